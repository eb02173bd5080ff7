"""The tables of the store, as the steps that build them."""

import sqlite3

# Step N takes a store from version N - 1 to N. Append a step; never edit one that was released.
MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE results (
            id INTEGER PRIMARY KEY, gate TEXT NOT NULL, origin TEXT NOT NULL, time REAL NOT NULL,
            verdict TEXT NOT NULL, reason TEXT NOT NULL, exit_code INTEGER, seconds REAL NOT NULL,
            git_commit TEXT, bytes INTEGER NOT NULL, readings TEXT NOT NULL, output TEXT NOT NULL)""",
        "CREATE INDEX results_by_time ON results (time)",
        "CREATE INDEX results_by_gate ON results (gate, time)",
        "CREATE INDEX results_by_origin ON results (origin, time, id, gate, verdict)",
        # Every `run` result ever, so that pruning lowers no counter.
        """CREATE TABLE totals (
            gate TEXT NOT NULL, verdict TEXT NOT NULL, count INTEGER NOT NULL,
            PRIMARY KEY (gate, verdict))""",
        "CREATE TABLE measuring (gate TEXT PRIMARY KEY)",
        # What each origin holds, so that pruning need not count.
        "CREATE TABLE usage (origin TEXT PRIMARY KEY, results INTEGER NOT NULL, bytes INTEGER NOT NULL)",
        "INSERT INTO usage VALUES ('run', 0, 0), ('workbench', 0, 0)",
        """CREATE TRIGGER added AFTER INSERT ON results BEGIN
            UPDATE usage SET results = results + 1, bytes = bytes + new.bytes WHERE origin = new.origin;
        END""",
        """CREATE TRIGGER removed AFTER DELETE ON results BEGIN
            UPDATE usage SET results = results - 1, bytes = bytes - old.bytes WHERE origin = old.origin;
        END""",
    ],
    [
        # When each count began, for the Prometheus rules.
        "ALTER TABLE totals ADD COLUMN since REAL NOT NULL DEFAULT 0",
        """UPDATE totals SET since = coalesce(
            (SELECT min(time) FROM results WHERE gate = totals.gate AND origin = 'run'), 0)""",
        "CREATE INDEX results_by_gate_origin ON results (gate, origin, time, id, verdict)",
    ],
]


class NewerStoreError(Exception):
    """A later gatebench wrote the store, so this one must leave it alone."""


def migrate(connection: sqlite3.Connection) -> None:
    """Bring a store up to date, wholly or not at all."""
    if _version(connection) == len(MIGRATIONS):
        return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Asked again under the lock: another process may have got here first.
        for step in MIGRATIONS[_version(connection) :]:
            for statement in step:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise NewerStoreError(f"a newer gatebench wrote it (schema {version}); upgrade to use it")
    return version
