"""Copies of a store's rows, so that one runtime can be put back and sent another way.

SQLite's `deserialize` would do too, but it makes the connection parse its schema and prepare every
statement again, which costs several times the call under test.
"""

from operator import itemgetter

# Journal positions and free text tell how a state was reached, not what can happen next. Nor do
# times, of which the model keeps what matters.
_HISTORY = ("id", "position", "result_seq", "last_event", "detail", "detail_checksum", "asked_in")
# Their first column is no key.
_REWRITTEN_WHOLE = ("peerturn_spending", "peerturn_servers")
_COUNTED_BY_TRIGGERS = "peerturn_requesters"


class Snapshots:
    def __init__(self, connection):
        self.connection = connection
        names = connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        self._columns = {
            name: [column[1] for column in connection.execute(f"PRAGMA table_info({name})")]
            for (name,) in names
        }
        self._queries = {
            name: f"SELECT {', '.join(columns)} FROM {name} ORDER BY 1"
            for name, columns in self._columns.items()
        }
        entry = self._columns["peerturn_entries"]
        essence = [name for name in entry if name not in _HISTORY and not name.endswith("_at")]
        self._essence = itemgetter(*map(entry.index, essence))
        self._places = itemgetter(*map(entry.index, ("lane", "position", "result_seq")))
        self._current, self._changes = {}, None

    def take(self):
        """Every row of every table. While none has changed it is the very same object."""
        if self._changes != self.connection.total_changes:
            self._changes = self.connection.total_changes
            earlier, execute = self._current, self.connection.execute
            tables = {name: execute(sql).fetchall() for name, sql in self._queries.items()}
            if changed := {n: rows for n, rows in tables.items() if rows != earlier.get(n)}:
                self._current = earlier | changed
        return self._current

    def restore(self, snapshot):
        current = self.take()
        if current is snapshot:
            return
        for name, rows in snapshot.items():
            # Putting the entries back makes the triggers put their count back.
            if rows is not current[name] and name != _COUNTED_BY_TRIGGERS:
                self._replace(name, set(current[name]), set(rows))
        self._current, self._changes = snapshot, self.connection.total_changes

    def _replace(self, table, present, wanted):
        columns = self._columns[table]
        same = set() if table in _REWRITTEN_WHOLE else present & wanted
        self.connection.executemany(
            f"DELETE FROM {table} WHERE {columns[0]} = ?", [row[:1] for row in present - same]
        )
        self.connection.executemany(
            f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", wanted - same
        )

    def state(self, snapshot):
        """What a snapshot holds apart from its history. Orders count only where they still act."""
        entries = snapshot["peerturn_entries"]
        keys = {row[0]: row[1] for row in entries}
        places = [(*self._places(row), row[1]) for row in entries]
        queue = sorted((at, key) for lane, at, _, key in places if lane == "queued")
        owed = sorted((at, key) for lane, at, _, key in places if lane == "owed")
        inbox = sorted((at, key) for lane, _, at, key in places if lane == "returned")
        return (
            sorted(map(self._essence, entries)),
            [key for _, key in queue + owed + inbox],
            sorted((keys[entry], text) for entry, _, text, _ in snapshot["peerturn_outputs"]),
            sorted(row[1:4] for row in snapshot["peerturn_grants"]),
            snapshot["peerturn_conversations"],
            [row[:2] for row in snapshot["peerturn_pauses"]],
        )
