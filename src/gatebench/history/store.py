"""Stores every result, and answers questions about past ones."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from gatebench.history.database import Database
from gatebench.limits import MEGABYTE
from gatebench.repo.state import Warn, state_folder
from gatebench.running.result import Reading, Result, Verdict

Origin = Literal["run", "workbench"]

TAIL_CHARACTERS = 8000
# The most results, and bytes of their text. Each origin has its own room: saves never push out a `run`.
ROOM: dict[Origin, tuple[int, int]] = {"run": (100_000, 200 * MEGABYTE), "workbench": (20_000, 40 * MEGABYTE)}

_COLUMNS = "gate, time, verdict, reason, exit_code, seconds, git_commit, origin, output, readings"
_READINGS = msgspec.json.Decoder(tuple[Reading, ...])


class StoredResult(msgspec.Struct, frozen=True, array_like=True):
    """A result as the store holds it. Its fields are in the order of `_COLUMNS`."""

    gate: str
    time: float
    verdict: Verdict
    reason: str
    exit_code: int | None
    seconds: float
    commit: str | None
    origin: Origin
    # The tail, with its colours.
    output: str
    readings: tuple[Reading, ...]


class RunVerdict(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A `run` result without its text: cheap enough to load by the hundred thousand."""

    id: int
    time: float
    verdict: Verdict


class History:
    """One root's store, for any thread.

    If the store cannot be used, there is one warning, each answer is empty, and `trouble` says why.
    """

    def __init__(self, root: Path, warn: Warn) -> None:
        self._database = Database(state_folder(root) / "history.sqlite3", warn)
        # The `run` results that `record` could not store.
        self.unrecorded: list[Result] = []

    @property
    def trouble(self) -> str | None:
        return self._database.trouble

    def record(self, results: Iterable[Result], origin: Origin, commit: str | None) -> None:
        """Store the results, and drop the oldest ones that no longer fit."""
        batch = list(results)

        def write(connection: sqlite3.Connection) -> None:
            for result in batch:
                _insert(connection, result, origin, commit)
            _prune(connection, origin)

        if batch and not self._database.write(write) and origin == "run":
            self.unrecorded += batch

    def results(self, gate: str | None, limit: int, origin: Origin | None = None) -> list[StoredResult]:
        """The newest results, newest first: of one gate or of all, and of one origin or of both."""
        filters = {
            column: value for column, value in (("gate", gate), ("origin", origin)) if value is not None
        }
        # Each index is named after the columns that it serves.
        index = "results_by_" + ("_".join(filters) or "time")
        where = " AND ".join(f"{column} = ?" for column in filters) or "1"
        query = (
            f"SELECT {_COLUMNS} FROM results INDEXED BY {index} WHERE {where}"
            " ORDER BY time DESC, id DESC LIMIT ?"
        )

        def read(connection: sqlite3.Connection) -> list[StoredResult]:
            return [_stored(row) for row in connection.execute(query, (*filters.values(), limit))]

        return self._database.read(read, [])

    def last_runs(self, gate_ids: Iterable[str]) -> list[StoredResult]:
        """The newest `run` result of each of these gates that has one."""
        query = (
            f"SELECT {_COLUMNS} FROM results WHERE gate = ? AND origin = 'run'"
            " ORDER BY time DESC, id DESC LIMIT 1"
        )
        return list(self._result_for_each(gate_ids, query).values())

    def results_by_id(self, ids: Iterable[int]) -> dict[int, StoredResult]:
        """The whole results behind some `RunVerdict`s. One that was pruned meanwhile is left out."""
        return self._result_for_each(ids, f"SELECT {_COLUMNS} FROM results WHERE id = ?")

    def recent_verdicts(self, gate_ids: Iterable[str], most: int) -> dict[str, list[Verdict]]:
        """The last verdicts of each of these gates, oldest first."""
        query = "SELECT verdict FROM results WHERE gate = ? ORDER BY time DESC, id DESC LIMIT ?"
        nothing: dict[str, list[Verdict]] = {gate: [] for gate in gate_ids}

        def read(connection: sqlite3.Connection) -> dict[str, list[Verdict]]:
            verdicts = {}
            for gate in nothing:
                newest_first = [verdict for (verdict,) in connection.execute(query, (gate, most))]
                verdicts[gate] = newest_first[::-1]
            return msgspec.convert(verdicts, dict[str, list[Verdict]])

        return self._database.read(read, nothing)

    def measuring_gates(self) -> set[str]:
        """The gates that are known to print readings."""
        return {gate for (gate,) in self._rows("SELECT gate FROM measuring", tuple[str])}

    def run_verdicts(self, gate_ids: Iterable[str]) -> list[list[RunVerdict]]:
        """Each gate's `run` results, oldest first."""
        query = "SELECT id, time, verdict FROM results WHERE gate = ? AND origin = 'run' ORDER BY time, id"

        def read(connection: sqlite3.Connection) -> list[list[RunVerdict]]:
            return [
                msgspec.convert(connection.execute(query, (gate,)).fetchall(), list[RunVerdict])
                for gate in gate_ids
            ]

        return self._database.read(read, [])

    def run_readings(self, gate: str) -> list[Reading]:
        """Every reading of a gate's `run`s, oldest first."""
        query = "SELECT readings FROM results WHERE gate = ? AND origin = 'run' ORDER BY time"

        def read(connection: sqlite3.Connection) -> list[Reading]:
            readings: list[Reading] = []
            for (text,) in connection.execute(query, (gate,)):
                readings += _READINGS.decode(str(text))
            return readings

        return self._database.read(read, [])

    def run_counts(
        self, gate_ids: Iterable[str], verdicts: Sequence[Verdict], after: float, until: float
    ) -> dict[str, tuple[int, int]]:
        """For each gate with a `run` in a span of time: how many had one of the verdicts, and of how many."""
        placeholders = ", ".join("?" for _ in verdicts)
        query = (
            f"SELECT sum(verdict IN ({placeholders})), count(*) FROM results"
            " WHERE gate = ? AND origin = 'run' AND time > ? AND time <= ?"
        )

        def read(connection: sqlite3.Connection) -> dict[str, tuple[int, int]]:
            counts = {}
            for gate in gate_ids:
                matching, runs = connection.execute(query, (*verdicts, gate, after, until)).fetchone()
                if runs:
                    counts[gate] = matching, runs
            return counts

        return self._database.read(read, {})

    def run_totals(self) -> Counter[tuple[str, Verdict]]:
        """How many `run` results each gate has ever had of each verdict, pruned ones included."""
        rows = self._rows("SELECT gate, verdict, count FROM totals", tuple[str, Verdict, int])
        return Counter({(gate, verdict): count for gate, verdict, count in rows})

    def first_runs(self) -> dict[str, float]:
        """The time of each gate's first `run`, from which its totals count."""
        return dict(self._rows("SELECT gate, min(since) FROM totals GROUP BY gate", tuple[str, float]))

    def close(self) -> None:
        """Returns once a `record` in another thread has finished. Nothing stays open between calls."""
        self._database.wait_for_writes()

    def _result_for_each[K](self, keys: Iterable[K], query: str) -> dict[K, StoredResult]:
        """The result that the query finds for each key, if it finds one."""

        def read(connection: sqlite3.Connection) -> dict[K, StoredResult]:
            results = {}
            for key in keys:
                if row := connection.execute(query, (key,)).fetchone():
                    results[key] = _stored(row)
            return results

        return self._database.read(read, {})

    def _rows(self, query: str, shape: Any) -> list[Any]:
        """All rows of a query, each converted to the type `shape`."""
        return self._database.read(
            lambda connection: msgspec.convert(connection.execute(query).fetchall(), list[shape]), []
        )


def _stored(row: tuple[Any, ...]) -> StoredResult:
    *facts, readings = row
    return msgspec.convert((*facts, _READINGS.decode(str(readings))), StoredResult)


def _insert(connection: sqlite3.Connection, result: Result, origin: Origin, commit: str | None) -> None:
    """Add a result, and keep up the totals and the list of gates that print readings."""
    texts = (_tail(result.output), msgspec.json.encode(result.readings).decode())
    facts = (result.gate, result.time, result.verdict, result.reason, result.exit_code, result.seconds)
    size = sum(len(text.encode()) for text in (*texts, result.reason))
    connection.execute(
        f"INSERT INTO results ({_COLUMNS}, bytes) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*facts, commit, origin, *texts, size),
    )
    if origin == "run":
        connection.execute(
            "INSERT INTO totals (gate, verdict, count, since) VALUES (?, ?, 1, ?)"
            " ON CONFLICT (gate, verdict) DO UPDATE SET count = count + 1",
            (result.gate, result.verdict, result.time),
        )
    if result.readings:
        connection.execute("INSERT OR IGNORE INTO measuring VALUES (?)", (result.gate,))
    elif result.verdict == Verdict.PASS:  # a failure may have ended before it measured
        connection.execute("DELETE FROM measuring WHERE gate = ?", (result.gate,))


def _tail(output: str) -> str:
    if len(output) <= TAIL_CHARACTERS:
        return output
    end = output[-TAIL_CHARACTERS:]
    # From the start of a line, so that no colour code is cut in half.
    line_start = end.find("\n", 0, TAIL_CHARACTERS // 2) + 1
    return "[... earlier output cut ...]\n" + end[line_start:]


def _prune(connection: sqlite3.Connection, origin: Origin) -> None:
    """Delete the origin's oldest results, one at a time, until the rest fit in its room."""
    oldest = "SELECT id FROM results WHERE origin = :origin ORDER BY time, id LIMIT 1"
    crowded = "SELECT results > :results OR bytes > :bytes FROM usage WHERE origin = :origin"
    most_results, most_bytes = ROOM[origin]
    room = {"origin": origin, "results": most_results, "bytes": most_bytes}
    while connection.execute(f"DELETE FROM results WHERE id = ({oldest}) AND ({crowded})", room).rowcount:
        pass
