"""What a name says about a function or a variable. `checkLinks` and `check-links` read as `check_links`."""

import re
from functools import lru_cache

_VERDICT_WORD = (
    r"fail(ed|s|ures?)?|err(or)?s?|ok(ay)?|bad|good|pass(ed|es)?|(in)?valid|success(ful)?|clean|broken"
    r"|problems?|violations?|issues?|findings?|rc|ret(v|val|code)?|returncode|status|code|results?|verdict"
)
_VERDICT = re.compile(rf"(\w+_)?({_VERDICT_WORD})(_(found|seen|count))?")
# `allow_failure` and `exit_on_error` are options.
_OPTION = re.compile(r"(^|_)(allow|ignore|skip|on|expect|expected|missing|exist)_")
_MODE = re.compile(r"(\w+_)?(strict|mode|verbose|quiet|debug|force|fix|ci|only|dry_run)")
_INDEX = re.compile(r"(\w+_)?(index|idx|pos|position|offset|cursor)|[ijk]")
_SUCCESS_STATUS = re.compile(r"(\w+_)?(OK|SUCCESS|PASS)")
_CHECK = re.compile(r"(\w+_)?(check|verify|validate|lint|audit)(_\w+)?|(run|main)(_\w+)?|\w+_(checks|gates?)")
_PREDICATE = re.compile(r"(is|has|have|can|should|looks|in|contains|needs|matches)(_\w+)?|\w+_(exists|p)")
_COMPLAINT = re.compile(r"echo|cat|info|write|\w*(log|err|warn|fail|say|print|report|msg|note|bad)\w*|red")
_PROBLEMS = r"problems?|err(or)?s?|violations?|failures?|findings?|offen[cs]es?|offenders?|issues?"
_PROBLEM_LIST = re.compile(rf"(all_)?({_PROBLEMS})")
_FINDINGS = re.compile(rf"(\w+_)?({_PROBLEMS}|messages?|msg|complaints?|diagnostics?|reason|diffs)(_\w+)?")
_REPORTER = re.compile(
    r"(\w+_)?(die|fail|fatal|abort|bail|report|complain|flag|err|error|problem|violation|finding|issue)"
)
_RULE_RUNNER = re.compile(
    r"(\w+_)?(check|expect|require|assert|ensure|forbid|ban|deny|verify|validate|lint|scan|test|run|step|must)\w*"
)
# `check_self_tests` is a gate about self-tests, not one of them.
_SELF_CHECK = re.compile(r"(?!(check|has|is|find|verify)_)(\w*_)?self_?(test|check)")
_TEST_CLASS = re.compile(r"tests?(_\w+)?|\w+_(tests?|test_case)")
_INVOCATION = re.compile(
    r"(\w+_)?(argv|args|arguments|opts|options|flags|env|environ|getenv|config|settings)"
)


@lru_cache(maxsize=4096)
def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|\W+", "_", name).strip("_").lower()


def is_verdict(name: str) -> bool:
    """Whether a variable or a key says how a check came out: `ok`, `has_errors`, `rc`."""
    return bool(_VERDICT.fullmatch(snake_case(name))) and not _OPTION.search(snake_case(name))


def is_index(name: str) -> bool:
    """Whether a variable says where the gate is in a file or a list: `i`, `line_index`."""
    return bool(_INDEX.fullmatch(snake_case(name)))


def is_mode(name: str) -> bool:
    """Whether a variable says how the gate is to behave: `strict`, `warn_only`, `mode`."""
    return bool(_MODE.fullmatch(snake_case(name)))


def is_success_status(name: str) -> bool:
    """Whether a constant stands for status 0: `OK`, `EXIT_SUCCESS`."""
    return bool(_SUCCESS_STATUS.fullmatch(name))


def is_check(name: str) -> bool:
    """Whether a function's result is a verdict: `check_links`, `main`, `all_ok`."""
    return bool(_CHECK.fullmatch(snake_case(name))) or is_verdict(name)


def is_predicate(name: str) -> bool:
    """Whether a function only answers a question: `is_old`, `has_header`."""
    return bool(_PREDICATE.fullmatch(snake_case(name)))


def is_complaint(name: str) -> bool:
    """Whether a function or a command tells the user something: `print`, `log_error`, `echo`."""
    return bool(_COMPLAINT.fullmatch(snake_case(name)))


def is_problems(name: str) -> bool:
    """Whether a list can hardly hold anything but findings: `errors`, `violations`."""
    return bool(_PROBLEM_LIST.fullmatch(snake_case(name)))


def is_findings(name: str) -> bool:
    """Whether a name may stand for findings: `link_errors`, `find_problems`, `message`."""
    return bool(_FINDINGS.fullmatch(snake_case(name)))


def is_reporter(name: str) -> bool:
    """Whether a function is there to record a finding: `die`, `report`, `add_error`."""
    return bool(_REPORTER.fullmatch(snake_case(name)))


def is_rule_runner(name: str) -> bool:
    """Whether a function may check whatever it is given: `expect`, `forbid`, `run_step`."""
    return bool(_RULE_RUNNER.fullmatch(snake_case(name)))


def is_self_check(name: str) -> bool:
    return bool(_SELF_CHECK.match(snake_case(name)))


def is_test_function(name: str) -> bool:
    return is_self_check(name) or snake_case(name).partition("_")[0] in ("test", "tests")


def is_test_class(name: str) -> bool:
    return is_self_check(name) or bool(_TEST_CLASS.fullmatch(snake_case(name)))


def is_invocation(name: str) -> bool:
    """Whether a variable holds how the gate was called: `argv`, `args`, `environ`."""
    return bool(_INVOCATION.fullmatch(snake_case(name)))
