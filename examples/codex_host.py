"""A host that has a Codex client of its own, and shares it with the executor.

It needs `pip install ".[codex]"` and a Codex that is logged in, and makes three model turns on a
new read-only thread in the current folder.
"""

import getpass
import os

from openai_codex import ApprovalMode, Codex, Sandbox

from peerturn import Brief, Identity, Runtime, Worker
from peerturn.executors.codex import CodexExecutor


def main() -> None:
    project = os.getcwd()
    with Codex() as codex, Runtime(":memory:") as runtime:
        thread = codex.thread_start(
            cwd=project, sandbox=Sandbox.read_only, approval_mode=ApprovalMode.deny_all
        )
        thread.run("Look around this project, so that you can answer questions about it.")

        identity = Identity(
            provider="openai",
            operator=getpass.getuser(),
            audience="private",
            project=project,
            executor="codex",
            native_thread=thread.id,
        )
        conversation = runtime.connect("project", identity)
        executor = CodexExecutor(runtime, codex)
        # From here on, a change of account, provider or folder is noticed.
        conversation.observe(executor.observe("project"))

        requester = runtime.register("release", "planner")
        requester.open_source("release-notes", "Write the release notes")
        recipient = conversation.allow("release-notes").recipient

        # From now on the person's input goes through the queue too, and not to `thread.run`.
        conversation.submit("Which part would you read first?", key="message-1")
        brief = Brief(
            purpose="What does this project do?",
            context="The release notes open with one sentence about it.",
            acceptance=["Names the file that says so"],
            return_requirement="One sentence",
        )
        requester.request("release-notes", recipient, "summary-1", brief)
        Worker(runtime, executor, turn_timeout=600).drain()

        for entry in conversation.transcript():
            print(f"{entry.label}: {entry.message}\n  {entry.reply or entry.state}")


if __name__ == "__main__":
    main()
