"""The queries, one file for each group of tables."""

from peerturn.persistence.sqlite.connection import Connection
from peerturn.persistence.tables.conversations import Conversations
from peerturn.persistence.tables.entries import Entries
from peerturn.persistence.tables.grants import Grants
from peerturn.persistence.tables.journal import Journal
from peerturn.persistence.tables.queues import Queues
from peerturn.persistence.tables.requesters import Requesters
from peerturn.persistence.tables.servers import Servers
from peerturn.persistence.tables.settings import Settings
from peerturn.persistence.tables.sources import Sources
from peerturn.persistence.tables.texts import Texts


class Tables:
    def __init__(self, db: Connection) -> None:
        self.journal = Journal(db)
        self.settings = Settings(db)
        self.conversations = Conversations(db)
        self.requesters = Requesters(db)
        self.sources = Sources(db, self.journal)
        self.grants = Grants(db, self.journal)
        self.entries = Entries(db, self.journal)
        self.queues = Queues(db, self.entries)
        self.servers = Servers(db)
        self.texts = Texts(db)
