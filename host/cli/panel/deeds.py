"""What the owner can do from the panel. Each deed asks what it must, and makes one call."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

from textual.screen import Screen

from peerturn.cli import deciding
from peerturn.cli.consent import Offer, conversations_for
from peerturn.cli.context import Options
from peerturn.cli.looking import id_of
from peerturn.cli.panel.board import Board
from peerturn.cli.panel.dialogs import Confirm, Consent, Dialog
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import PeerturnError
from peerturn.machines.lifecycle.sources import Grant, Source
from peerturn.machines.lifecycle.tables import GRANT
from peerturn.machines.progress import Action
from peerturn.machines.status import ConversationStatus, StatusItem
from peerturn.render.layout import View, warning
from peerturn.render.request import withheld_view
from peerturn.render.rows import Subject
from peerturn.render.words import Words, short_turn

Write = Callable[[Runtime], deciding.Outcome]


class Deed(NamedTuple):
    label: str
    begin: Callable[[], Awaitable[object]]


class Deeds:
    def __init__(
        self,
        screen: Screen[Any],
        board: Board,
        options: Options,
        words: Words,
        report: Callable[[View], None],
    ) -> None:
        self._screen, self._board, self._options = screen, board, options
        self._words, self._report = words, report
        self._one_at_a_time = asyncio.Lock()

    def at_hand(
        self, subject: Subject | None, conversation: ConversationStatus | None, *, waiting: bool
    ) -> dict[str, Deed]:
        """By key. A source in the `waiting` list belongs to no conversation yet."""
        words, found = self._words, {}
        session_id = conversation.session_id if conversation else None

        def add(key: str, label: str, begin: Callable[..., Awaitable[object]], *args: Any) -> None:
            found[key] = Deed(label, partial(begin, *args))

        match subject:
            case Source(parent_request_id=source_id):
                add("a", words("Allow this source"), self._allow, source_id, session_id, waiting)
                if subject.waiting:
                    add("d", words("Dismiss"), self._write, deciding.decline, source_id)
            case Grant(parent_request_id=source_id):
                label = words("Change budget" if subject.stands else "Allow this source")
                add("a", label, self._allow, source_id, session_id, False)
                if "revoke" in GRANT.legal(subject.state):
                    add("r", words("Revoke"), self._revoke, subject)
            case StatusItem():
                if {Action.ALLOW, Action.RAISE_BUDGET} & {*subject.actions}:
                    label = words(
                        "Allow this source" if Action.ALLOW in subject.actions else "Change budget"
                    )
                    add("a", label, self._allow, subject.parent_request_id, session_id, False)
                if subject.may_release:
                    add("p", words("Release"), self._release, subject)
                if subject.may_stop:
                    add("s", words("Stop"), self._stop, subject)
                if subject.may_dismiss:
                    add("d", words("Dismiss"), self._write, deciding.dismiss, subject)
        if conversation and not waiting:
            if conversation.paused_until:
                add("u", words("Resume"), self._write, deciding.resume, session_id)
            add("i", words("Say"), self._say, conversation)
            add("t", words("Transcript"), self._transcript, conversation)
        return found

    async def _allow(self, source_id: str, session_id: str | None, choose: bool) -> None:
        runtime = self._board.runtime
        choices = (
            conversations_for(runtime, source_id) if choose or not session_id else [session_id]
        )
        choices.sort(key=lambda each: each != session_id)
        dialog = Consent(choices, partial(Offer.of, runtime, source_id), self._words)
        await self._screen.app.push_screen(
            dialog, lambda offer: self._start(deciding.allow, offer) if offer else None
        )

    async def _revoke(self, grant: Grant) -> None:
        question = self._words(
            "Revoke this grant? Its queued requests fail, and a running one's answer is withheld."
        )
        names = grant.recipient.session_id, grant.parent_request_id
        view = self._board.details(grant)
        await self._confirm(self._words("Revoke"), view, question, deciding.revoke, *names)

    async def _stop(self, item: StatusItem) -> None:
        words, name = self._words, short_turn(item.turn_key or "")
        if item.stopping:
            question = words(
                "Force Turn {turn} to end? Its executor may still be running it.", turn=name
            )
        elif item.answer_state:
            question = words("Give up the saved answer of Turn {turn} for good?", turn=name)
        else:
            question = words("Stop Turn {turn} for good?", turn=name)
        stop = partial(deciding.stop, force=item.stopping)
        await self._confirm(words("Stop"), self._board.details(item), question, stop, item.turn_key)

    async def _release(self, item: StatusItem) -> None:
        words = self._words
        view = withheld_view(self._board.runtime.request(id_of(item)), words)
        question = words("Release this answer to its requester?")
        await self._confirm(words("Release"), view, question, deciding.release, item)

    async def _say(
        self, conversation: ConversationStatus, text: str = "", refusal: View | None = None
    ) -> None:
        from peerturn.cli.panel.prompt import Prompt  # Late, since Textual's Input is large.

        def send(typed: str | None) -> None:
            if typed:
                again = partial(self._say, conversation, typed)
                self._start(deciding.say, conversation.session_id, typed, otherwise=again)

        title = self._words("Say to {name}", name=conversation.title or conversation.session_id)
        await self._screen.app.push_screen(Prompt(title, text, note=refusal), send)

    async def _transcript(self, conversation: ConversationStatus) -> None:
        view = self._board.transcript(conversation.session_id)
        await self._screen.app.push_screen(Dialog(self._words("Transcript"), view, self._words))

    async def _confirm(
        self, title: str, view: View, question: str, decide: deciding.Decide, *args: object
    ) -> None:
        dialog = Confirm(title, view, question, self._words)
        await self._screen.app.push_screen(
            dialog, lambda yes: self._start(decide, *args) if yes else None
        )

    async def _write(self, decide: deciding.Decide, *args: object) -> None:
        self._start(decide, *args)

    def _start(
        self,
        decide: deciding.Decide,
        *args: object,
        otherwise: Callable[[View], Awaitable[None]] | None = None,
    ) -> None:
        """Writes in a thread, since another process may hold the store's lock."""

        def write() -> View:
            with self._options.open("write") as runtime:
                return decide(runtime, self._words, *args).view

        async def write_and_report() -> None:
            try:
                async with self._one_at_a_time:
                    self._report(await asyncio.to_thread(write))
            except PeerturnError as error:
                if otherwise:
                    await otherwise(warning(str(error)))
                else:
                    self._report(warning(str(error)))

        self._screen.run_worker(write_and_report())
