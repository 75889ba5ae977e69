"""Carrying a deed out: each asks the owner what it must, and makes one call."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from textual.screen import Screen

from peerturn.cli import deciding
from peerturn.cli.consent import Offer, conversations_for
from peerturn.cli.context import Options
from peerturn.cli.looking import id_of
from peerturn.cli.panel.details import Details
from peerturn.cli.panel.dialogs import Confirm, Consent, Dialog
from peerturn.cli.panel.keys import help_view
from peerturn.cli.panel.prompt import Prompt
from peerturn.machines.errors import PeerturnError
from peerturn.machines.lifecycle.sources import Grant
from peerturn.machines.status import ConversationStatus, StatusItem
from peerturn.render.layout import View, warning
from peerturn.render.request import withheld_view
from peerturn.render.words import Words, short_turn


class Doer:
    def __init__(
        self,
        screen: Screen[Any],
        options: Options,
        words: Words,
        report: Callable[[View], None],
    ) -> None:
        self.details = Details(options, words)
        self._screen, self._options = screen, options
        self._words, self._report = words, report
        self._one_at_a_time = asyncio.Lock()

    async def allow(self, source_id: str, session_id: str | None, *, choose: bool = False) -> None:
        runtime = self.details.runtime
        choices = (
            conversations_for(runtime, source_id) if choose or not session_id else [session_id]
        )
        choices.sort(key=lambda each: each != session_id)
        dialog = Consent(choices, partial(Offer.of, runtime, source_id), self._words)
        await self._screen.app.push_screen(
            dialog, lambda offer: self._start(deciding.allow, offer) if offer else None
        )

    async def revoke(self, grant: Grant) -> None:
        question = self._words(
            "Revoke this grant? Its queued requests fail, and a running one's answer is withheld."
        )
        names = grant.recipient.session_id, grant.parent_request_id
        view = self.details.of(grant)
        await self._confirm(self._words("Revoke"), view, question, deciding.revoke, *names)

    async def stop(self, item: StatusItem) -> None:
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
        await self._confirm(words("Stop"), self.details.of(item), question, stop, item.turn_key)

    async def release(self, item: StatusItem) -> None:
        words = self._words
        view = withheld_view(self.details.runtime.request(id_of(item)), words)
        question = words("Release this answer to its requester?")
        await self._confirm(words("Release"), view, question, deciding.release, item)

    async def decline(self, source_id: str) -> None:
        self._start(deciding.decline, source_id)

    async def dismiss(self, item: StatusItem) -> None:
        self._start(deciding.dismiss, item)

    async def resume(self, session_id: str) -> None:
        self._start(deciding.resume, session_id)

    async def say(
        self, conversation: ConversationStatus, text: str = "", refusal: View | None = None
    ) -> None:
        def send(typed: str | None) -> None:
            if typed:
                again = partial(self.say, conversation, typed)
                self._start(deciding.say, conversation.session_id, typed, otherwise=again)

        title = self._words("Say to {name}", name=conversation.title or conversation.session_id)
        await self._screen.app.push_screen(Prompt(title, text, note=refusal), send)

    async def transcript(self, conversation: ConversationStatus) -> None:
        view = self.details.transcript(conversation.session_id)
        await self._screen.app.push_screen(Dialog(self._words("Transcript"), view, self._words))

    async def help(self) -> None:
        await self._screen.app.push_screen(
            Dialog(self._words("Help"), help_view(self._words), self._words)
        )

    async def filter(self, title: str, text: str, apply: Callable[[str], None]) -> None:
        prompt = Prompt(self._words("Filter: {list}", list=title), text, on_change=apply)
        await self._screen.app.push_screen(prompt, lambda typed: apply(typed or ""))

    async def _confirm(
        self, title: str, view: View, question: str, decide: deciding.Decide, *args: object
    ) -> None:
        dialog = Confirm(title, view, question, self._words)
        await self._screen.app.push_screen(
            dialog, lambda yes: self._start(decide, *args) if yes else None
        )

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
