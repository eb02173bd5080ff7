"""Finds where a gate's own text drops the status of a check."""

import re
from pathlib import Path

from gatebench.languages.source_files import SourceFiles
from gatebench.suite.cautions import dropped_status
from gatebench.suite.model import Gate

_BARE_CALL = r"(?m)^(?:if .*[:)] *)?[ \t]*(?:await +|asyncio\.run\()?main\("
_FAILING_RETURN = r"\breturn\b.*(?:[1-9]|[A-Z]{2})"


def why_status_is_dropped(root: Path, gate: Gate) -> str | None:
    if caution := dropped_status(root, gate):
        return f"it {caution}"
    files = SourceFiles(root)
    if not any(_may_drop_main(files.text_of(path)) for path in gate.sources):
        return None
    # Parsing costs more than most gates take, so only a script that looks like it is parsed.
    from gatebench.sites.gate_sources import find_sources
    from gatebench.sites.site import CANNOT_FAIL_NOTES

    return next((note for note in find_sources(root, gate).notes if note.endswith(CANNOT_FAIL_NOTES)), None)


def _may_drop_main(text: str) -> bool:
    if "def main(" not in text and "function main(" not in text:
        return False
    is_never_called = len(re.findall(r"\bmain\b", text)) == 1
    return is_never_called or bool(re.search(_BARE_CALL, text) and re.search(_FAILING_RETURN, text))
