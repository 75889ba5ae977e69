"""What the panel shows of one row, read from the store. Nothing here writes."""

from functools import cached_property

from peerturn import render
from peerturn.cli.context import Options
from peerturn.cli.looking import item_view
from peerturn.handles.runtime import Runtime
from peerturn.machines.errors import PeerturnError
from peerturn.machines.lifecycle.sources import Grant
from peerturn.machines.status import ConversationStatus, StatusItem
from peerturn.render.conversation import conversation_panel
from peerturn.render.grants import source_panel
from peerturn.render.layout import View, warning
from peerturn.render.rows import Subject
from peerturn.render.words import Words

_LATEST_TURNS = 20
# The panel has keys for these, or they are the requester's to run.
_UNSUGGESTED = "allow", "dismiss", "release", "resume", "stop", "manager-inbox"


class Details:
    def __init__(self, options: Options, words: Words) -> None:
        self._options, self._words, self._db = options, words, options.typed_db

    @cached_property
    def runtime(self) -> Runtime:
        return self._options.open("read")

    def close(self) -> None:
        if "runtime" in vars(self):
            self.runtime.close()

    def of(self, subject: Subject) -> View:
        """An error is shown in their place, so that the owner can still stop or revoke."""
        try:
            return self._of(subject)
        except PeerturnError as error:
            return warning(str(error))

    def _of(self, subject: Subject) -> View:
        words, runtime = self._words, self.runtime
        match subject:
            case StatusItem():
                return item_view(runtime, subject, lang=words.lang, db=self._db, omit=_UNSUGGESTED)
            case ConversationStatus():
                return conversation_panel(subject, words, self._db)
            case Grant():
                return source_panel(runtime.source(subject.parent_request_id), subject, words)
        return source_panel(subject, None, words)

    def transcript(self, session_id: str) -> View:
        entries = self.runtime.conversation(session_id).transcript(limit=_LATEST_TURNS)
        return render.transcript_panel(entries[::-1], lang=self._words.lang)
