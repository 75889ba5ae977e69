"""The least that a host does: connect a conversation, pass on the owner's grant, run a worker."""

import json

from peerturn import Brief, Claim, Executor, Identity, Runtime, Worker


class CannedModel(Executor):
    """Stands where your model goes. Give it `claim.model_input` and `claim.response_schema`."""

    def run(self, claim: Claim) -> str:
        if claim.response_schema is None:
            return "The build is green."
        answer = {
            "decision": "adopt",
            "reason": "Invoice 1042 shows it.",
            "text": "Yes. Round once, after the conversion.",
            "request_revision": claim.revision,
            "request_digest": claim.digest,
        }
        return json.dumps(answer)


def main() -> None:
    with Runtime(":memory:", executors=["canned"]) as runtime, Worker(runtime, CannedModel()):
        identity = Identity(
            provider="local",
            operator="owner",
            audience="private",
            project="/srv/billing",
            executor="canned",
            native_thread="thread-1",
        )
        conversation = runtime.connect("billing", identity, title="Billing service")

        requester = runtime.register("release", "planner")
        requester.open_source("invoice-fix", "Ship the invoice fix")
        conversation.allow("invoice-fix")  # Only ever on the owner's say.

        conversation.submit("Is the build green?", key="message-1")
        brief = Brief(
            purpose="Can the export round a total twice?",
            context="Totals are summed per line and then converted.",
            acceptance=["Gives an invoice that shows it"],
            return_requirement="A verdict and the smallest fix",
        )
        recipient = requester.discover("invoice-fix").recipients[0].recipient
        receipt = requester.request("invoice-fix", recipient, "rounding-1", brief)

        requester.wait(receipt.request_id, timeout=60)
        for result in requester.read():
            print(f"The requester got: {result.decision}. {result.text}")
            requester.consume(result.request_id, result.key)

        for entry in conversation.transcript():
            print(f"{entry.label}: {entry.message}\n  {entry.reply}")


if __name__ == "__main__":
    main()
