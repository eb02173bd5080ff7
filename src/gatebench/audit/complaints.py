"""Reads what a gate prints for an edit: which part of the edit it means, and what its complaint is."""

import os
import re
from collections.abc import Iterable, Sequence

from gatebench.audit.results import ShownFault
from gatebench.audit.splices import Splice, by_path, line_numbers
from gatebench.audit.trials import Outcome
from gatebench.doubts.output import all_tests_passed, is_finding, is_tool_error
from gatebench.running.raised_errors import last_error
from gatebench.suite.schema import Fault
from gatebench.text import plain

_PARSE_ERROR = re.compile(
    r"(?i)syntax ?error|invalid.syntax|\[syntax\]|pars(?:e|ing) error"
    r"|(?:failed to|not|couldn't|unable to) parse|cannot read|(?:invalid|malformed) (?:json|ya?ml|toml)"
    r"|Extra data: line|Expecting [^:]+: line|_FailedTest|compilation (?:error|abort)"
    r"|unexpected token|\bTS1\d{3}\b|\bSC10\d\d\b|\bE999\b"
)
_ALARM = re.compile(
    r"(?i)\b(?:errors?|fail(?:ed|ure)?|violations?|missing|invalid|banned|forbidden)\b|[✗❌✖]"
)
_ADVICE = re.compile(
    r"(?i)\b(?:warn(?:ing)?s?|advisory|informational|info|notice|non-?blocking|allowed|skip\w*|ignor\w+|exempt\w*)\b|⚠"
)
GREP_HIT = r"\s*([^\s:]+):(?:\d+:)?(.+)"
_PRAISE = re.compile(r"(?i)\W*(?:ok|pass|checking|checked|scanning)\b|\s*[✓✔✅]")
_COUNT = re.compile(
    r"(?i)(?<![\w:.])\d+ (?:[\w-]+ )?(?:error|fail|violation|problem|file|fixable|issue)"
    r"|\b\d+ (?:more|checked)"
)
# What differs between two complaints of one rule: quoted text, paths and numbers.
_PARTICULARS = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\S*[/.]\w\S*|U\+\w+|(?<![A-Z\d])\d+""")
# A probe shows in a line of source that a stack trace quotes.
_FRAME = re.compile(r"""^\s+(at |File "|[~^]+$)|__import__|getBuiltinModule""")
_MOST_GUESSES = 12
_LINES_READ = 300
_SHORTEST_EXPECT = 6
_LONGEST_EXPECT = 100


def planted_lines(fault: Fault) -> list[str]:
    """The lines that it adds, longest first."""
    lines = {line.strip() for text in fault.new_texts for line in text.split("\n")}
    return sorted((line for line in lines if len(line) > 2), key=lambda line: (-len(line), line))


def wordings(outcome: Outcome, clean: Outcome, planted: Iterable[str] = ()) -> set[str]:
    """The gate's own words in its new lines. Two faults that share them all break the same rule."""
    quoted = list(planted)[:_LINES_READ]
    usual = {wording(line) for line in clean.lines}
    lines = [line for line in outcome.new_lines[:_LINES_READ] if not _COUNT.search(line)]
    return {wording(line, quoted) for line in lines} - usual - {""}


def wording(line: str, planted: Iterable[str] = ()) -> str:
    for text in planted:
        if line.endswith(text) or (len(text) > 20 and text[:60] in line):
            line = line[: line.rfind(text[:60])]
            break
    return " ".join(re.findall(r"[^\W\d_]\w+", _PARTICULARS.sub(" ", line)))


def is_same_complaint(one: ShownFault, other: ShownFault) -> bool:
    """Whether they differ only in words from their faults, which a gate may quote in any manner."""
    quoted = " ".join([*planted_lines(one.fault), *planted_lines(other.fault)]).lower()
    first, second = (set(wording(shown.complaint).lower().split()) for shown in (one, other))
    return all(word in quoted for word in first ^ second)


def lost_lines(red: Outcome, silenced: Outcome) -> tuple[str, ...]:
    """The new lines that a mutant takes away, less the frames of a stack trace."""
    kept = set(silenced.lines)
    return tuple(line for line in red.new_lines if line not in kept and not _FRAME.search(line))


def parse_errors(outcome: Outcome) -> list[str]:
    return [line for line in outcome.new_lines if _PARSE_ERROR.search(line)]


def is_caught(outcome: Outcome) -> bool:
    """Whether the gate turned red by its own decision, and not because a program of its broke."""
    # A stack trace may be a failing test's. The verdict has told that from a crash already.
    lines = [line for line in outcome.new_lines if not line.startswith((" ", "Traceback"))]
    broke = [line for line in lines if is_tool_error(line) or "No such file or directory" in line]
    return outcome.is_red and all(_PARSE_ERROR.search(line) and "No such" not in line for line in broke)


def names(line: str, path: str) -> bool:
    """Whether the line has the path, or its end."""
    name = os.path.basename(path)
    if name not in line:
        return False
    spellings = re.findall(rf"(?:[\w.@+-]+/)*(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", line)
    return any(f"/{path}".endswith(f"/{os.path.normpath(one)}") for one in spellings)


def _quotes(line: str, planted: str) -> bool:
    """A plain word in the middle of a sentence may be the gate's own."""
    if len(planted) < 3 or planted not in line:
        return False
    return not planted.isalpha() or f" {planted} " not in line


def pointed_at(splices: Sequence[Splice], outcome: Outcome) -> list[list[Splice]]:
    """The parts of an edit that the gate's new lines seem to mean: single splices, and then whole files."""
    files = by_path(splices)
    numbers = dict(line_numbers(splices))
    meant_singly: set[Splice] = set()
    named: list[str] = []
    for line in outcome.new_lines[:_LINES_READ]:
        here = [path for path in files if names(line, path)]
        named += here
        near = files[named[-1]] if named else splices
        said = {int(number) for number in re.findall(r"(?:[:(]|line |^\s*)(\d{1,7})[:,)\s]", f"{line} ")[:1]}
        meant = [splice for splice in near if named and any(number in numbers[splice] for number in said)]
        quoted = [one for one in near if len(one.lines) == 1 and _quotes(line, one.lines[0])]
        quoted = [one for one in quoted if not any(one.lines[0] in path for path in here)]
        for splice in meant or sorted(quoted, key=lambda splice: -len(splice.lines[0]))[:1]:
            meant_singly.add(splice)
    # The edit has the likeliest places and lines first.
    singles = {splice.lines: splice for splice in reversed(splices) if splice in meant_singly}
    in_order = [[splice] for splice in splices if singles.get(splice.lines) is splice]
    whole = [in_file for path, in_file in files.items() if path in named]
    return [*in_order[:_MOST_GUESSES], *whole[:_MOST_GUESSES]]


def complaint_in(outcome: Outcome, clean: Outcome, fault: Fault, known: set[str]) -> str:
    """The new line that best says what is wrong. `known` are the wordings of other faults."""
    planted = planted_lines(fault)
    fresh = wordings(outcome, clean, planted) - known

    def weight(line: str) -> int:
        words = wording(line, planted)
        is_located = any(names(line, path) for path in fault.paths)
        is_alarm = bool(_ALARM.search(words) or re.match(r"\W*[A-Z]{1,4}\d{3,4}\b", line))
        is_count = bool(_COUNT.search(line))
        return (
            3 * (words in fresh)
            + 3 * is_alarm
            + 2 * is_located
            - 3 * is_count
            - 3 * bool(_ADVICE.search(words))
        )

    lines = outcome.new_lines[:_LINES_READ]
    if error := last_error("\n".join(outcome.lines)):
        # Its own words follow the stack trace, which quotes the gate's source.
        lines = (
            tuple(line for line in lines if re.match(rf"[\w.]*\b{re.escape(error.name)}\b", line)) or lines
        )
    return max(lines, key=weight, default="").strip()


def expect_for(complaint: str, red: Outcome, clean: Outcome) -> str | None:
    """The complaint's longest run of words without a number, as counts and line numbers will change."""
    assert red.result
    fragments = [part.strip(" \t:;,(") for part in re.split(r"(?<![A-Za-z\d])\d+(?![A-Za-z\d])", complaint)]
    printed, usual = plain(red.result.output), "\n".join(clean.lines)
    # A path that the gate prints in full is the scratch copy's.
    if in_full := [word for word in complaint.split() if f"/{word}" in printed and f" {word}" not in printed]:
        splitter = "|".join(map(re.escape, in_full))
        fragments = [part.strip(" \t:;,(") for one in fragments for part in re.split(splitter, one)]
    fragments += [word for word in complaint.split() if word not in in_full or not any(fragments)]
    for fragment in sorted(fragments, key=lambda part: (" " in part, len(part)), reverse=True):
        if len(fragment) > _LONGEST_EXPECT:
            fragment = fragment[:_LONGEST_EXPECT].rpartition(" ")[0].rstrip()
        if len(fragment) >= _SHORTEST_EXPECT and fragment in printed and fragment not in usual:
            return fragment
    return complaint if complaint and complaint in printed and complaint not in usual else None


def unheeded_finding(outcome: Outcome, clean: Outcome, fault: Fault) -> str | None:
    """A line in which a gate that passes reports the edit. One that comes with a warning is only advice."""
    if not outcome.passes or outcome.rewritten or all_tests_passed("\n".join(outcome.lines)):
        return None
    usual = {wording(line) for line in clean.lines if is_finding(line)}
    planted = planted_lines(fault)
    for line in outcome.new_lines[:_LINES_READ]:
        place = re.match(GREP_HIT, line)
        is_hit = place and any(names(place[1], path) for path in fault.paths) and place[2].strip() in planted
        if is_hit or (is_finding(line) and wording(line) not in usual and line.strip() not in planted):
            index = outcome.lines.index(line)
            around = [*outcome.lines[max(0, index - 2) : index], *outcome.new_lines]
            is_advice = any(
                _ADVICE.search(wording(one, planted)) for one in ([line] if not is_hit else around)
            )
            if not is_advice:
                return line.strip()
    return None


def reactions(outcome: Outcome, clean: Outcome, fault: Fault) -> list[str]:
    """The new lines of a gate that passes, in words that it does not use otherwise. None if one is advice."""
    planted = planted_lines(fault)
    fresh = wordings(outcome, clean, planted)
    if not outcome.passes or outcome.rewritten or any(_ADVICE.search(words) for words in fresh):
        return []
    lines = [line for line in outcome.new_lines if not is_tool_error(line) and line.strip() not in planted]
    return [line.strip() for line in lines if wording(line, planted) in fresh and not _PRAISE.match(line)]
