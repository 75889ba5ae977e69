"""Tours of the calls and of the commands. Each leaves as much unfinished work as it found."""

from attrs import evolve

from benchmarks.timing import PEERTURN, run
from benchmarks.workload import BRIEF, answer, ask, new_key
from peerturn import testing

SESSION = "session-0000"
DATA = {"attachment": "invoice.pdf", "pages": 3}


def scene_in(runtime):
    return testing.scene(runtime, SESSION)


def calls(scene, timed):
    for tour in (_asking, _looking, _talking, _granting):
        tour(scene, lambda call, *args, **options: timed(call.__name__, call, *args, **options))


def _asking(scene, timed):
    conversation, requester = scene.conversation, scene.requester
    whom = scene.parent_request_id, scene.recipient
    request_id = timed(requester.request, *whom, new_key(), BRIEF).request_id
    claim = timed(conversation.claim)
    timed(claim.report, DATA)
    timed(claim.save_output, answer(claim.digest))
    timed(claim.publish)
    timed(requester.wait, request_id, timeout=0)
    timed(requester.wait_any, [request_id], timeout=0)
    timed(requester.has_results)
    timed(requester.peek)
    [result] = timed(requester.read, request_id=request_id)
    timed(requester.consume, request_id, result.key)
    timed(requester.inspect, request_id)
    timed(scene.runtime.resolve, "request", request_id[:12])
    timed(scene.runtime.item, request_id)
    timed(scene.runtime.timeline, request_id)
    timed(scene.cancel, timed(scene.revise, ask(scene)))


def _looking(scene, timed):
    timed(scene.requester.agenda)
    timed(scene.runtime.status)
    timed(scene.runtime.latest_events)
    timed(scene.runtime.grants)
    timed(scene.conversation.sources, limit=20)
    for page in (scene.conversation.transcript, scene.conversation.requests):
        timed(page, limit=20)
    timed(scene.runtime.recover)


def _talking(scene, timed):
    conversation = scene.conversation
    timed(conversation.observe, conversation.identity)
    timed(conversation.stop, scene.say().key)
    timed(conversation.submit, "What is in this?", key=new_key(), data=DATA)
    timed(conversation.claim().finish, "An invoice.")
    receipt = ask(scene)
    timed(conversation.claim().outage, "The model is overloaded.")
    timed(conversation.resume)
    timed(conversation.dismiss, receipt.request_id)
    scene.cancel(receipt)


def _granting(scene, timed):
    conversation, requester, source = scene.conversation, scene.requester, new_key()
    timed(requester.open_source, source, "Check the totals")
    timed(scene.runtime.decline, source)
    timed(requester.ask_for_grant, source)
    timed(conversation.allow, source, turns_per_hour=30)
    timed(requester.discover, source)
    request_id, claim = _running(scene, source)
    timed(conversation.revoke, source)
    claim.finish(answer(claim.digest))
    conversation.allow(source)
    timed(conversation.release, request_id)
    _consume(scene, request_id)
    timed(requester.close_source, source)


def commands(scene, timed):
    def command(name, *arguments):
        timed(name, run, [PEERTURN, "--db", scene.runtime.path, *name.split(), *arguments])

    source, key = new_key(), new_key()
    scene.requester.open_source(source, "Check the totals")
    command("sources")
    command("allow", SESSION, source, "--yes")
    request_id, claim = _running(scene, source)
    command("revoke", SESSION, source)
    claim.finish(answer(claim.digest))
    scene.conversation.allow(source)
    command("release", request_id)
    command("wait", request_id)
    command("show", request_id[:12])
    _consume(scene, request_id)
    command("source close", source)

    command("say", SESSION, "How is it going?", "--key", key)
    command("stop", key)
    receipt = ask(scene)
    scene.conversation.claim().outage("The model is overloaded.")
    command("resume", SESSION)
    command("dismiss", receipt.request_id)
    scene.cancel(receipt)

    command("transcript", SESSION)
    for name in ("status", "grants", "history", "recover", "executors", "--help"):
        command(name)
    command("disconnect", SESSION)
    scene_in(scene.runtime)


def _running(scene, source):
    return ask(evolve(scene, parent_request_id=source)).request_id, scene.conversation.claim()


def _consume(scene, request_id):
    [result] = scene.requester.read(request_id=request_id)
    scene.requester.consume(request_id, result.key)
