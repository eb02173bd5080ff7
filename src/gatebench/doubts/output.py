"""Reads the output of a gate that exited 0 for a tool's error, a finding, or word that it did no work."""

import re

from gatebench.text import one_line, plain

_LONGEST_LINE = 400
_LONGEST_QUOTE = 160

# A tool names itself first. A gate's advice, which may quote the same words, does not.
_TOOL_ERROR = r"""(?x)
      ^[\w./+-]+:\ (?:.{1,200}:\ )?
        (?: (?:command\ )?not\ found$ | No\ such\ file\ or\ directory$ | Permission\ denied$
          | (?:cannot|can't)\ open\b.*No\ such\ file | Is\ a\ directory$ | Argument\ list\ too\ long$
          | [Bb]ad\ substitution$ | unbound\ variable$
          | (?:integer(?:\ expression)?|(?:unary|binary)\ operator)\ expected$ | unexpected\ operator$
          | Illegal\ (?:number|option)\b | [Ss]yntax\ error\b | (?:unrecognized|invalid|unknown)\ option\b )
    | ^(?:fatal|panic):\ \S
    | ^[ef]?grep:\ (?!warning|.*[Bb]inary\ file)
    | ^Traceback\ \(most\ recent\ call\ last\):
    | ^\ {4}at\ .*:\d+:\d+\)?$
    | ^Segmentation\ fault
    | ^Can(?:'t|not)\ .*\bat\ \S+\ line\ \d+
"""
# A warning or a note may name a missing file too, and a gate may say that it has not found something bad.
_NOT_A_TOOL = r"(?i)(?:ok|pass(?:ed)?|warn(?:ing)?|note|info|hint|tip|debug|rm|rmdir|skip(?:ped)?)\W"
_FINDING = r"""(?x)
      (?<![\w./<≤-])[1-9]\d*\ (?:failed|failing|failures?|errors?|violations?)
        (?:\ (?:found|detected|total)\b|\ in\ \d|\ *(?:$|[,.;:!)(|]))
    | (?i:\b(?:errors|failures|failed|violations))\ ?[:=]\ ?[1-9]\d*(?![\w.:/])
    | ^\S+[:(]\d+(?:[:,]\d+)?\)?:?\ (?:-\ )?(?:(?i:error)\b|[EF]\d{3}\ )
    | ^\ *(?:\[[^\]]{1,60}\]\ |[\w.-]{1,60}:\ |---\ )?\[?(?:FAIL|FAILED|ERROR|Error|error)\]?
        (?::\ *|\ (?=\S*[./])) (?!0\b|none\b)\S
    | ^::error[ :]
    | ^\ *(?:not\ ok\b|[✗❌✖]\ *(?!0\b|.*\b0\ errors)\w)
"""
# With one of these in it, a line tells of a failure that was meant, excused or mended.
_EXCUSED = (
    r"(?i)\b(?:expected to|as expected|expected (?:fail|error)|xfail|known|baselined?|allow(?:ed|list)"
    r"|ignored|suppressed|accepted|tolerated|budget|threshold|limit|ceiling|max(?:imum)?|fixed|retrying"
    r"|# TODO)\b"
    r"|^\W*(?:ok|pass|passed|warn|warning|note|info|hint|tip)\b|^\s*[✓✔✅]"
)
_QUOTED = r"""(?<!\w)(?:'[^']*'|"[^"]*"|`[^`]*`)"""
# Tests that pass often log errors on purpose.
_TESTS_PASSED = (
    r"(?m)^[= ]*[1-9]\d* passed\b.* in \d|^Ran [1-9]\d* tests? in .*\n+OK\b|^Tests:? +[1-9]\d* passed"
    r"|^\s*[1-9]\d* passing\b|^[#ℹ] pass [1-9]\d*\n[#ℹ] fail 0|^test result: ok\. [1-9]|^ok +\t"
)
_TESTS_FAILED = (
    r"(?m)^[= ]*[1-9]\d* failed\b.* in \d|^FAILED \(|^Tests:? +[1-9]\d* failed|^\s*[1-9]\d* failing$"
    r"|^test result: FAILED|^FAIL\t"
)
_NO_WORK = r"""(?xi)
      \bRan\ 0\ tests | \bno\ tests?\ (?:ran|(?:were\ |files\ )?found|to\ run) | \[no\ test\ files\]
    | \bcollected\ 0\ items | ^\s*0\ (?:passing|passed|examples)\b | ^[#ℹ]\ tests\ 0$ | ^running\ 0\ tests
    | ^[=\ ]*\d+\ (?:skipped|deselected)\b.*\ in\ \d | ^Tests:\ +(\d+)\ skipped,\ \1\ total
    | (?<![\w.])0\ (?:\w+\ )?(?:checked|scanned|linted|validated|examined|inspected)\b
    | \b(?:checked|scanned|linted|validated|examined|inspected|checking|scanning|linting):?\ 0\b(?![.,]\d)
    | ^g?make\S*:\ .*(?:is\ up\ to\ date|Nothing\ to\ be\ done)
    | \bnothing\ to\ (?:check|lint|scan|test|validate|verify)\b
    | \bno\ (?:\w+\ ){0,2}files\ (?:to\ (?:check|lint|scan|test|validate|verify)|found\ under|are\ present
        |matching\ the\ pattern|were\ (?:checked|scanned))
"""
_SKIPPING = r"(?i)\bskipping\b|^\W*skip(?:ped)?\W|: skip(?:ped)?\b|[,;-] skipped\W*$"
_FOR_WANT_OF = r"(?i)\bnot (?:installed|available|on (?:the )?PATH)|\bunavailable\b|command not found"
_SOME_WORK = (
    r"(?i)(?<![\w.])[1-9]\d* (?:\w+ )?(?:passed|passing|checked|scanned|linted|validated)\b"
    r"|\b(?:checked|scanned|linted|validated|running|ran):? [1-9]|\.\.\.Passed$|^ok +\t"
)


def doubt_in_output(output: str) -> str | None:
    """What the output gives away, in words, with the line that shows it."""
    text = plain(output)
    if not text.strip():
        return None
    lines = [line.rstrip()[:_LONGEST_LINE] for line in text.split("\n") if line.strip()]
    if not all_tests_passed(text):
        if line := next(filter(is_tool_error, lines), None):
            return f"it printed a tool's error: {quote(line)}"
        if line := next(filter(is_finding, lines), None):
            return f"it printed a finding: {quote(line)}"
    if line := _no_work_line(text, lines):
        return f"it says that it did no work: {quote(line)}"
    return None


def all_tests_passed(text: str) -> bool:
    return bool(re.search(_TESTS_PASSED, text)) and not re.search(_TESTS_FAILED, text)


def quote(line: str) -> str:
    words = one_line(line)
    if len(words) > _LONGEST_QUOTE:
        return f"{words[:_LONGEST_QUOTE]}…"
    return words


def is_tool_error(line: str) -> bool:
    return re.search(_TOOL_ERROR, line) is not None and not re.match(_NOT_A_TOOL, line)


def is_finding(line: str) -> bool:
    """Whether the line reports a failure, by its wording alone."""
    if not re.search(_FINDING, line):
        return False
    unquoted = re.sub(_QUOTED, "quoted", line)
    return re.search(_FINDING, unquoted) is not None and not re.search(_EXCUSED, unquoted)


def _no_work_line(text: str, lines: list[str]) -> str | None:
    """A gate may skip one file or one part, so its word counts only if nothing shows other work."""
    if all_skipped := re.search(r"(?m)^Ran (\d+) tests? in .*\n+(OK \(skipped=\1\))", text):
        return all_skipped[2]
    for_want = [line for line in lines if re.search(_SKIPPING, line) and re.search(_FOR_WANT_OF, line)]
    if for_want and not re.search(_TESTS_PASSED, text):
        return for_want[0]
    said = [line for line in lines if re.search(_NO_WORK, line)]
    if said and said[0].startswith(("make", "gmake")) and len(said) < len(lines):
        said = [line for line in said if not re.match(r"g?make\[", line)]  # one folder of several
    said += filter(_skips_it_all, lines[-1:])
    if said and not any(re.search(_SOME_WORK, line) for line in lines):
        return said[0]
    return None


def _skips_it_all(line: str) -> bool:
    """`skipping logo.png` leaves out one file, and `no config, skipping` the whole check."""
    one_part = r"(?i)\bskip(?:ping|ped)?:? +(?:(?:\w+ ){0,3}(?:\S*[./]\w|files?\b|director|folder)|\d)"
    return re.search(_SKIPPING, line) is not None and not re.search(one_part, line)
