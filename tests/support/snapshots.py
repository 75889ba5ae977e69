"""Copies of a store's rows, so that one runtime can be put back and sent another way.

SQLite's `deserialize` would do too, but it makes the connection parse its schema and prepare every
statement again, which costs several times the call under test.
"""

from operator import itemgetter

# Journal positions and free text. They tell how a state was reached, not what can happen next.
_HISTORY = ("id", "position", "result_seq", "last_event", "detail")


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
        self._essence = itemgetter(*(i for i, name in enumerate(entry) if name not in _HISTORY))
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
            if rows is not current[name]:
                columns, wanted, present = self._columns[name], set(rows), set(current[name])
                self.connection.executemany(
                    f"DELETE FROM {name} WHERE {columns[0]} = ?",
                    [row[:1] for row in present - wanted],
                )
                self.connection.executemany(
                    f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", wanted - present
                )
        self._current, self._changes = snapshot, self.connection.total_changes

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
            sorted((keys[entry], text) for entry, _, text in snapshot["peerturn_outputs"]),
            sorted(row[1:4] for row in snapshot["peerturn_grants"]),
            snapshot["peerturn_conversations"],
            snapshot["peerturn_sources"],
        )
