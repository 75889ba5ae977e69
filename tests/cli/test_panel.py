"""Every action of the panel, by keys, on a real store."""

import re
import sqlite3
from contextlib import closing

import pytest
from attrs import evolve
from rich.cells import cell_len
from textual import events

from peerturn import testing
from peerturn.cli.panel.board import CONVERSATIONS_AT_ONCE
from support.panel import in_a_loop, opened
from support.steps import sql, unchanged
from support.terminal import answer_next, failed, run, wanting, withheld

HOSTILE = "[b]x[/] [@click=app.quit]y \x1b[2J\u202e\nFORGED"
SPELLED = r"[b]x[/] [@click=app.quit]y \x1b[2J\u202e"


def grant_of(runtime, session_id, source="fix-1"):
    return next((g for g in runtime.grants(session_id) if g.parent_request_id == source), None)


@in_a_loop
async def test_it_starts_on_a_waiting_source_and_only_y_allows_it(scene, runtime, path):
    scene.ask()
    wanting(runtime)
    async with opened(path) as panel:
        await panel.is_on("Fix the rounding", "new", "agent · goal")
        for refusal in "n", "escape":
            await panel.press("a")
            await panel.sees("Fix the rounding", "session-1", "at most 30 Turns", inside="#dialog")
            await panel.press("enter", "a", refusal)
            await panel.is_on("Fix the rounding")
        assert grant_of(runtime, "session-1") is None
        await panel.press("a", "y")
        await panel.sees("fix-1 may now ask session-1", "No source is waiting", "0/30 an hour")
    assert grant_of(runtime, "session-1").turns_per_hour == 30


@in_a_loop
async def test_a_reaches_a_source_that_arrives_after_the_panel_has_opened(scene, runtime, path):
    async with opened(path) as panel:
        wanting(runtime)
        await panel.sees("a Allow a waiting source")
        await panel.press("a")
        await panel.sees("Fix the rounding", "session-1", inside="#dialog")
        assert grant_of(runtime, "session-1") is None
        await panel.press("y")
        await panel.sees("fix-1 may now ask session-1")


@in_a_loop
async def test_the_confirmation_chooses_the_conversation_and_the_budget(runtime, path):
    testing.scene(runtime, "billing"), testing.scene(runtime, "docs", title="Docs site")
    wanting(runtime)
    async with opened(path) as panel:
        await panel.press("a")
        await panel.sees("billing · 1 of 2", inside="#foot")
        await panel.press("right", "b")
        await panel.sees("Docs site · docs · 2 of 2", "at most 100 Turns", inside="#foot")
        await panel.press("y")
        await panel.sees("may now ask docs")
    assert (grant_of(runtime, "billing"), grant_of(runtime, "docs").turns_per_hour) == (None, 100)


@in_a_loop
async def test_a_conversation_that_changes_under_the_question_is_not_allowed(scene, runtime, path):
    wanting(runtime)
    async with opened(path) as panel:
        await panel.press("a")
        await panel.sees("Fix the rounding", inside="#dialog")
        scene.conversation.observe(evolve(scene.conversation.identity, project="elsewhere"))
        await panel.press("y")
        await panel.sees("changed while you were being asked")
    assert grant_of(runtime, "session-1") is None


@in_a_loop
async def test_r_revokes_while_disconnected(scene, path):
    scene.conversation.disconnect()
    async with opened(path) as panel:
        await panel.press("3", "r")
        await panel.sees("Ship the invoice fix", "Revoke this grant?", inside="#dialog")
        assert scene.conversation.grants()[0].state == "allowed"
        await panel.press("y")
        await panel.is_on("revoked")
        await panel.press("a")
        await panel.sees("The conversation cannot receive")
    assert scene.conversation.grants()[0].state == "revoked"


@in_a_loop
async def test_s_stops_a_turn_and_then_forces_it(scene, path):
    receipt = scene.ask()
    scene.conversation.claim()
    async with opened(path) as panel:
        await panel.press("4", "s", "y")
        await panel.is_on("interrupting")
        await panel.press("s")
        await panel.sees("Force Turn")
        await panel.press("y")
        await panel.is_on("stopped by the owner")
    assert scene.runtime.turn(receipt.turn_key).cause == "stopped"


@in_a_loop
async def test_d_dismisses_a_waiting_source_and_a_failed_request(scene, runtime, path):
    receipt = failed(scene)
    wanting(runtime)
    async with opened(path) as panel:
        await panel.press("d")
        await panel.sees("No source is waiting")
        await panel.press("4", "d")
        await panel.sees("is dismissed")
    assert not runtime.source("fix-1").waiting
    assert runtime.request(receipt.request_id).dismissed


@in_a_loop
async def test_it_starts_on_a_withheld_answer_and_p_shows_it_before_releasing(runtime, path):
    testing.scene(runtime, "a-busy-one").ask()
    scene = testing.scene(runtime, "quiet")
    withheld(scene)
    async with opened(path) as panel:
        await panel.is_on("withheld")
        await panel.press("a", "y")
        await panel.sees("may now ask quiet")
        await panel.press("p")
        await panel.sees("The secret plan", inside="#dialog")
        assert scene.requester.read() == []
        await panel.press("y")
        await panel.is_on("Conclusion awaiting")
    assert [result.text for result in scene.requester.read()] == ["The secret plan"]


@in_a_loop
async def test_u_resumes_a_paused_queue(scene, path):
    scene.ask(), scene.ask("Held up")
    scene.conversation.claim().outage("Please log in", retry_after=600)
    async with opened(path) as panel:
        await panel.is_on("Held up")
        await panel.sees("Please log in", "paused until")
        await panel.press("u")
        await panel.sees("no longer paused")
    assert scene.conversation.claim().turn.message == "Held up"


@in_a_loop
async def test_i_says_all_that_is_typed_or_pasted_and_none_of_it_is_a_command(scene, path):
    async with opened(path) as panel:
        await panel.press("i", *"quit ")
        await panel.sees("quit", inside="#prompt")
        panel.app.post_message(events.Paste("one\ntwo"))
        await panel.sees("one↵two")
        await panel.press("enter")
        await panel.sees("is queued")
        await panel.press("i", *"   ", "enter")
        await panel.sees("blank")
        await panel.sees("Say to", inside="#prompt")
    assert [turn.message for turn in scene.conversation.turns()] == ["quit one\ntwo"]


@in_a_loop
async def test_enter_expands_a_request_whole_and_looking_changes_nothing(scene, path):
    first = scene.ask("First purpose")
    answer_next(scene, "Old answer")
    scene.revise(first)
    answer_next(scene, "- **New** answer", decision="defer")
    with unchanged(path):
        async with opened(path, size=(80, 24)) as panel:
            await panel.press("4", "enter")
            await panel.sees("• New answer", "defer", "Conclusion awaiting requester")
            for part in (
                "Old answer",
                "Acceptance",
                "Return requirement",
                "First purpose",
                "Timeline",
            ):
                await panel.repeat("j", until=part)
            await panel.press("escape", "t")
            await panel.sees("Collaborator", "Old answer", inside="#dialog")
            await panel.press("q", "?")
            await panel.sees("Revoke a grant")
            await panel.press("q", "q")
            await panel.until(lambda: panel.app.return_code == 0)


@in_a_loop
async def test_a_refresh_never_changes_what_a_key_is_about_to_act_on(scene, runtime, path):
    requester = wanting(runtime, "first", "The one that was read")
    async with opened(path) as panel:
        await panel.is_on("The one that was read")
        wanting(runtime, "second", "An intruder")
        await panel.sees("An intruder")
        await panel.is_on("The one that was read")
        requester.close_source("first")
        await panel.until(lambda: "Allow this source" not in panel.text)
        await panel.press("a", "y", "d", "k")
        await panel.is_on("An intruder")
        await panel.until(lambda: "The one that was read" not in panel.box("#waiting"))
    assert runtime.source("second").waiting


@in_a_loop
async def test_the_cursor_follows_its_turn_as_the_queue_moves(scene, path):
    first, second = scene.ask("First"), scene.say("Second")
    async with opened(path) as panel:
        await panel.press("4", "j")
        await panel.is_on("2 Second")
        answer_next(scene)
        await panel.is_on("1 Second")
        await panel.press("s", "y")
        await panel.sees("is stopped")
    states = [scene.runtime.turn(key).state for key in (first.turn_key, second.key)]
    assert states == ["published", "cancelled"]


@in_a_loop
async def test_scrolling_and_the_filter_reach_conversations_beyond_the_first_page(runtime, path):
    with runtime.transaction():
        for number in range(60):
            testing.scene(runtime, f"s{number:02}", title=f"Team {number:02}")
    async with opened(path) as panel:
        await panel.press("/", *"team 57", "enter")
        await panel.is_on("Team 57")
        await panel.until(lambda: panel.box("#conversations").count("Team") == 1)
        await panel.press("escape")
        await panel.until(lambda: panel.box("#conversations").count("Team") > 1)
        await panel.is_on("Team 57")
        await panel.repeat("end", until="Team 59")


@in_a_loop
async def test_it_looks_past_a_page_of_conversations_that_need_nothing(runtime, path):
    for number in range(CONVERSATIONS_AT_ONCE + 1):
        busy = testing.scene(runtime, f"busy-{number:02}")
        busy.ask()
        assert busy.conversation.claim()
    failed(testing.scene(runtime, "quiet"))
    async with opened(path) as panel:
        await panel.is_on("failed")
        await panel.sees("Queue · quiet")


@in_a_loop
async def test_it_starts_on_a_withheld_answer_however_many_queues_are_unserved(runtime, path):
    for number in range(CONVERSATIONS_AT_ONCE + 1):
        testing.scene(runtime, f"busy-{number:02}").ask()
    withheld(testing.scene(runtime, "quiet"))
    async with opened(path) as panel:
        await panel.is_on("withheld")
        await panel.sees("Queue · quiet")


@in_a_loop
async def test_scrolling_passes_each_conversation_once_and_the_urgent_ones_first(runtime, path):
    idle, running = [f"a{n:02}" for n in range(3)], [f"z{n:02}" for n in range(12)]
    failed = [f"m{n:02}" for n in range(12)]
    for name in idle + running + failed:
        each = testing.scene(runtime, name, title=name)
        if name not in idle:
            each.ask()
            claim = each.conversation.claim()
        if name in failed:
            claim.fail("No model")
    async with opened(path) as panel:
        await panel.press("2", "home")
        for name in running + failed + idle:
            await panel.is_on(name)
            await panel.press("down")


@in_a_loop
async def test_the_count_of_conversations_follows_the_store_under_a_filter(scene, runtime, path):
    async with opened(path) as panel:
        await panel.press("2", "/", *"session", "enter")
        await panel.sees("/session", "1 conversation")
        testing.scene(runtime, "another")
        await panel.sees("2 conversations")


@in_a_loop
async def test_a_store_that_is_gone_is_reported_until_it_is_back(scene, path):
    async with opened(path) as panel:
        aside = path.rename(path.with_name("aside"))
        await panel.sees("was deleted or replaced")
        await panel.press("?")
        await panel.sees("Revoke a grant")
        await panel.press("q")
        await panel.sees("was deleted or replaced")
        aside.rename(path)
        await panel.until(lambda: "was deleted" not in panel.text)


@in_a_loop
async def test_a_damaged_brief_is_marked_and_its_turn_can_be_stopped(scene, path):
    receipt = scene.ask()
    sql(path, "UPDATE peerturn_inputs SET brief = brief || ' '")
    async with opened(path) as panel:
        await panel.press("4", "s")
        await panel.sees("checksum", "for good?", inside="#dialog")
        await panel.press("y")
        await panel.sees("is stopped")
    assert scene.runtime.item(receipt.request_id).cause == "stopped"


@in_a_loop
async def test_the_lists_show_behind_a_dialog_whatever_size_the_terminal_takes(scene, path):
    async with opened(path, size=(100, 30)) as panel:
        await panel.press("?")
        for width, height in (160, 45), (90, 32), (170, 50):
            await panel.pilot.resize_terminal(width, height)
            await panel.until(lambda: panel.painted[-2].endswith("╯"))
            assert {len(line) for line in panel.painted} == {width}
            assert len(panel.painted) == height
            assert "q Quit" in panel.painted[-1]
            await panel.sees("Revoke a grant", inside="#dialog")


@in_a_loop
async def test_a_filter_that_hides_every_row_does_not_say_that_there_are_none(scene, path):
    scene.ask()
    async with opened(path) as panel:
        await panel.press("4", "/", *"zzz", "enter")
        await panel.sees("Nothing matches.", inside="#queue")


@in_a_loop
async def test_a_filter_finds_a_request_by_the_start_of_its_id_and_not_by_its_middle(scene, path):
    request_id = scene.ask("Round once").request_id
    async with opened(path) as panel:
        await panel.press("4", "/", *request_id[20:30], "enter")
        await panel.sees("Nothing matches.", inside="#queue")
        await panel.press("escape", "/", *request_id[:10], "enter")
        await panel.sees(f"/{request_id[:10]}", "Round once", inside="#queue")


@in_a_loop
async def test_the_mouse_selects_expands_and_presses_a_key(scene, path):
    scene.ask("First"), scene.ask("Second")
    async with opened(path) as panel:
        await panel.click("Second")
        await panel.is_on("Second")
        await panel.click("Second", times=2)
        await panel.until(lambda: "Conversations" not in panel.text)
        await panel.click("s Stop")
        await panel.click("y Stop")
        await panel.sees("is stopped")
    assert [turn.state for turn in scene.conversation.turns()] == ["failed", "queued"]


@in_a_loop
async def test_the_wheel_and_the_bar_scroll_a_list_and_leave_its_cursor(scene, path):
    for number in range(40):
        scene.conversation.submit(f"Message {number:02}", key=f"k{number}")
    async with opened(path, size=(160, 30)) as panel:
        await panel.press("4")
        await panel.is_on("Message 00")
        await panel.wheel("#queue", events.MouseScrollDown, notches=3)
        await panel.until(lambda: "Message 02" not in panel.box("#queue"))
        assert "Message 03" in panel.box("#queue")
        await panel.wheel("#queue", events.MouseScrollUp, notches=9)
        await panel.is_on("Message 00")

        for _ in range(2):  # Reaching the end of a page reads the next.
            await panel.drag_bar_to_the_end("#queue")
        await panel.sees("Message 39", inside="#queue")
        await panel.sees("Message 00", inside="#details")
        await panel.click("Message 38")
        await panel.sees("Message 38", inside="#details")


@in_a_loop
async def test_a_double_click_expands_the_row_that_its_first_click_chose(scene, runtime, path):
    for number in range(5):
        wanting(runtime, f"fix-{number}", f"Job {number}")
        scene.say(f"Message {number}")
    async with opened(path, size=(60, 24)) as panel:
        await panel.is_on("Job 4")
        # The first click folds the list above, which moves another row under the mouse.
        await panel.click("Ship the invoice fix", times=2)
        await panel.sees("Details", "Ship the invoice fix", inside="#details")


@in_a_loop
async def test_a_size_that_the_terminal_has_had_before_is_drawn_as_it_was(scene, path):
    scene.say("Hello")
    async with opened(path, size=(60, 24)) as panel:
        await panel.press("4")
        for size in [(160, 30), (60, 24)] * 2:
            await panel.pilot.resize_terminal(*size)
            await panel.until(lambda: panel.lines[0].endswith(" 1 conversation "))
            await panel.sees("s Stop", "t Transcript", "q Quit", inside="#keys")
        await panel.pilot.resize_terminal(160, 30)
        await panel.press("1")
        await panel.pilot.resize_terminal(60, 24)
        await panel.pilot.resize_terminal(160, 30)
        await panel.press("4")
        await panel.pilot.resize_terminal(60, 24)
        await panel.sees("s Stop", "t Transcript", "q Quit", inside="#keys")


@pytest.mark.parametrize("size", [(60, 12), (80, 16), (80, 22), (100, 12)])
@in_a_loop
async def test_a_low_terminal_shows_the_cursor_and_the_whole_question(scene, runtime, path, size):
    testing.scene(runtime, "session-2"), scene.say("Hello")
    for number in range(5):
        wanting(runtime, f"fix-{number}", f"Job {number}" + "\nand more" * 30)
    async with opened(path, size=size) as panel:
        for key, row in zip("2341", ["session-1", "Ship the", "Hello", "Job 4"], strict=True):
            await panel.press(key)
            await panel.is_on(row)
        await panel.press("a")
        await panel.sees("Job 4", "session-1", "30 Turns", "n Cancel", "b Budget", inside="#dialog")
        await panel.press("end")
        await panel.sees("closes.", inside="#dialog")


@in_a_loop
async def test_keys_are_answered_while_another_process_holds_the_lock(scene, path):
    failed(scene)
    async with opened(path) as panel:
        with closing(sqlite3.connect(path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            await panel.press("d", "2")
            await panel.is_on("session-1")
        await panel.sees("is dismissed")


@pytest.mark.parametrize(("lang", "allow"), [("en", "Allow this source"), ("zh", "允许此来源")])
@in_a_loop
async def test_hostile_text_stays_text_and_cannot_hide_the_question(runtime, path, lang, allow):
    scene = testing.scene(runtime, title=HOSTILE, purpose=HOSTILE)
    scene.ask(HOSTILE)
    wanting(runtime, purpose=HOSTILE + "\nConversation  another" * 80)
    async with opened(path, size=(60, 24), lang=lang) as panel:
        for keys in "a", "n2", "i", ["escape", "3", "r"], "n4", ["enter"], "s", "nt":
            await panel.press(*keys)
            await panel.pilot.pause()
            await panel.sees(SPELLED[:22])
            assert all(line.isprintable() and cell_len(line) == 60 for line in panel.lines)
            assert not re.search("^.? *FORGED", panel.text, re.MULTILINE)
            if keys == "a":
                await panel.sees(SPELLED[:22], "30", f"y {allow}", inside="#foot")


@in_a_loop
async def test_a_tiny_terminal_an_erasure_and_ctrl_c_in_a_dialog_are_all_survived(scene, path):
    scene.say("1\n" * 100_000)
    async with opened(path) as panel:
        await panel.press("4", "enter", "end", "escape")
        await panel.pilot.resize_terminal(8, 3)
        await panel.press("?", "escape", "pagedown")
        await panel.pilot.resize_terminal(100, 30)
        scene.conversation.erase()
        await panel.sees("0 conversations", "No requests yet")
        await panel.press("2", "i", "s", "t", "?", "ctrl+c")
        await panel.until(lambda: panel.app.return_code == 0)


def test_without_a_terminal_it_points_to_status(scene):
    assert "peerturn status" in run("panel", status=1).stderr
