"""Reads and checks the file that `gatebench eval` takes: cases, each with the outcome of every run."""

import json
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from gatebench.errors import UserError
from gatebench.limits import EVAL_BYTES, read_text

_KEYS = ("cases", "id", "hard", "runs")
_SHAPE = '{"cases": [{"id": "a", "hard": true, "runs": [true, false]}]}, or the bare list'


class EvalCase(NamedTuple):
    """One test: whether it must never fail, and whether it passed in each run."""

    hard: bool
    runs: list[bool]


class EvalFile(NamedTuple):
    """A file's cases, by id. Every case has the same number of runs."""

    name: str
    cases: dict[str, EvalCase]


def read_eval_file(path: Path, name: str) -> EvalFile:
    """Raises UserError, which calls the file `name` and says what is wrong with it."""
    text = read_text(path, name, EVAL_BYTES)
    try:
        document = json.loads(text, object_pairs_hook=_object) if text.strip() else []
        return EvalFile(name, _cases(document))
    except json.JSONDecodeError as error:
        found = text[error.pos : error.pos + 30].partition("\n")[0]
        place = repr(found) if found else "the end of the line"
        cause = f"{error.msg.removesuffix(' at')} at {place}"
        raise UserError(f"{name}:{error.lineno}:{error.colno}: not JSON: {cause}") from error
    except RecursionError as error:
        raise UserError(f"{name}: nested too deeply; expected {_SHAPE}") from error
    except ValueError as error:
        raise UserError(f"{name}: {error}") from error


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object as a dict, refusing one of our keys that is given twice."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        # JSON would keep the last, and so could lose a `hard` or a failed run.
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1 and key in _KEYS:
                raise ValueError(f'"{key}" is given twice in one object')
    return fields


def _cases(document: object) -> dict[str, EvalCase]:
    entries = document.get("cases") if isinstance(document, dict) else document
    if not isinstance(entries, list):
        raise ValueError(f"expected {_SHAPE}")
    if not entries:
        raise ValueError("empty: it holds no case, so nothing was evaluated")
    cases: dict[str, EvalCase] = {}
    for number, entry in enumerate(entries, 1):
        case_id = _id(entry, number)
        if case_id in cases:
            raise ValueError(f"duplicate id: case '{case_id[:80]}' appears twice")
        try:
            cases[case_id] = _case(entry)
        except ValueError as error:
            raise ValueError(f"case '{case_id[:80]}': {error}") from error
    first_id, first = next(iter(cases.items()))
    for case_id, case in cases.items():
        if len(case.runs) != len(first.runs):
            raise ValueError(
                f"ragged: every case needs the same number of runs, but '{first_id[:80]}' has"
                f" {len(first.runs)} and '{case_id[:80]}' has {len(case.runs)}"
            )
    return cases


def _id(entry: object, number: int) -> str:
    given = entry.get("id") if isinstance(entry, dict) else None
    if type(given) not in (str, int) or not str(given).strip():
        raise ValueError(f'case number {number} must be an object with an "id", text or a whole number')
    return unicodedata.normalize("NFC", str(given).strip())


def _case(entry: dict[str, Any]) -> EvalCase:
    for key in entry:
        # Other keys are the harness's own, but a `hard` that went unseen would let a failure through.
        has_its_letters = sorted(key.strip().lower()) == sorted("hard")
        if has_its_letters and key != "hard":
            raise ValueError(f'write "hard", not "{key}"')
    hard, runs = entry.get("hard", False), entry.get("runs")
    if not isinstance(hard, bool):
        raise ValueError(f'"hard" must be true or false, not {_shown(hard)}')
    if not isinstance(runs, list) or not runs:
        raise ValueError('"runs" must be a list with at least one true or false')
    for number, run in enumerate(runs, 1):
        if not isinstance(run, bool):
            raise ValueError(f"run {number} must be true or false, not {_shown(run)}")
    return EvalCase(hard, runs)


def _shown(value: object) -> str:
    return json.dumps(value)[:40]
