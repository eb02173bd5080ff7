"""Each script marks the lines that are sites with their kinds, and fails when it is run."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sites.shapes import (
    assert_each_check_has_its_own_mutant,
    assert_mutants_report_success,
    described,
    marked,
    sites_of,
)

POSIX = {
    "exit": "echo found\nexit 1  #: status",
    "after or": "false || exit 2  #: status",
    "in braces": "false || { echo found; exit 1; }  #: status",
    "in a subshell": "set -e\nfalse || (echo found; exit 1)  #: status\necho ''>/dev/null",
    "quoted": 'exit "1"  #: status',
    "redirected": "exit 1 >/dev/null  #: status",
    "die": 'die() {\n  echo "$*"\n  exit 1  #: status\n}\nfalse || die found  #: rule',
    "die with a code": 'die() {\n  exit "$1"  #: wiring\n}\ndie 2  #: status',
    "die with a default": 'die() {\n  exit "${2:-1}"  #: status\n}\ndie why',
    "die with a named code": 'die() {\n  code=$1\n  shift\n  exit "$code"  #: wiring\n}\ndie 4 a  #: status',
    "constant": "readonly BAD=4\nOK=0\n[ -e nothing ] && exit $OK\nexit $BAD  #: status",
    "case": "case a in\n  b) exit 0 ;;\n  *) exit 2 ;;  #: status\nesac",
    "flag as status": "fail=0\nfalse || fail=1  #: flag\nexit $fail  #: wiring",
    "flag in a guard": 'fail=0\nfail=1  #: flag\nif [ "$fail" -ne 0 ]; then exit 1; fi  #: status',
    "flag never set up": 'false || fail=1  #: flag\n[ -z "$fail" ] || exit 1  #: status',
    "flag with a default": 'false || fail=1  #: flag\nexit "${fail:-0}"  #: wiring',
    "exported flag": "export fail=0\nfalse || export fail=1  #: flag\nexit $fail  #: wiring",
    "two on a line": "a=0 fail=0\nfalse || a=1 fail=1  #: flag\nexit $fail  #: wiring",
    "lowered flag": 'ok=1\nfalse || ok=0  #: flag\n[ "$ok" = 1 ] || exit 1  #: status',
    "word as flag": "state=clean\nfalse || state=dirty  #: flag\n[ $state = clean ] || exit 1  #: status",
    "flag as command": "bad=false\nfalse || bad=true  #: flag\nif $bad; then exit 1; fi  #: status",
    "flag in a case": "bad=0\nfalse || bad=1  #: flag\ncase $bad in\n0) ;;\n*) exit 1 ;;  #: status\nesac",
    "flag in a helper": "fail=0\nbad() {\n  echo $1\n  fail=1  #: flag\n}\nbad a\nexit $fail  #: wiring",
    "counter": "n=0\nfor x in a b; do\n  n=$((n+1))  #: flag\ndone\n[ $n -eq 0 ] || exit 1  #: status",
    "counter by expr": "n=0\nn=$(expr $n + 1)  #: flag\nexit $n  #: wiring",
    "counter by colon": "n=0\n: $((n += 1))  #: flag\nexit $n  #: wiring",
    "counter of counts": "n=0\nn=$((n + $(touch ran; echo 2)))  #: flag\nrm ran\nexit $n  #: wiring",
    "sum of counters": "a=0\nb=0\na=$((a + 1))  #: flag\n[ $((a + b)) -eq 0 ] || exit 1  #: status",
    "early success": "n=0\nn=$((n + 1))  #: flag\n[ $n -eq 0 ] && exit 0\nexit 1  #: status",
    "arithmetic status": "n=0\nn=$((n + 1))  #: flag\nexit $((n > 0))  #: status",
    "computed status": "exit $(echo found >ran; echo 1)  #: wiring",
    "saved status": "false\nrc=$?  #: flag\necho done\nexit $rc  #: wiring",
    "saved after or": "rc=0\nfalse || rc=$?  #: flag\nexit $rc  #: wiring",
    "saved and tested": "false\nrc=$?  #: flag\nif [ $rc -ne 0 ]; then exit 1; fi  #: status",
    "last status": "false\nexit $?  #: wiring",
    "bare exit": "false\nexit  #: wiring",
    "bare exit after or": "false || exit  #: wiring",
    "last command": "echo a >file\n! grep a file  #: wiring",
    "last test": 'n=0\nn=$((n + 1))  #: flag\n[ "$n" -eq 0 ]  #: wiring',
    "last pipeline": "echo a |  #: wiring\n  grep b",
    "last negated pipeline": "! echo a | grep a  #: wiring",
    "last with redirections": "grep a </dev/null >out 2>&1  #: wiring",
    "last with a here-document": "grep b <<END  #: wiring\na\nEND\n",
    "last with a semicolon": "false;  #: wiring",
    "last of each branch": "if true; then\n  false  #: wiring\nelse\n  grep a b  #: wiring\nfi",
    "last before a report": "false && echo ok >/dev/null  #: wiring",
    "last of a chain": "false && grep a b  #: wiring",
    "last fallback": "false || false  #: wiring",
    "last in a subshell": "(cd . && false)  #: wiring",
    "last loop in a pipeline": "echo a | while read x; do\n  exit 1  #: status\ndone",
    "exec": "exec sh -c 'echo found; exit 1'  #: wiring",
    "main": 'main() {\n  return 1  #: status\n}\nmain "$@"  #: wiring',
    "main's local": "main() {\n  local rc=0\n  false || rc=1  #: flag\n  return $rc\n}\nmain  #: wiring",
    "main after a bare return": "main() {\n  false || return  #: wiring\n  true\n}\nmain  #: wiring",
    "check that complains": "look() {\n  echo found\n  return 1  #: status\n}\nlook || exit 1  #: status",
    "errexit and a function": "set -e\nlook() {\n  return 1  #: status\n}\nlook\n:",
    "errexit and a test": "set -eu\n[ -e nothing ]  #: wiring\n:",
    "trap": "end() {\n  exit 1  #: status\n}\ntrap end EXIT",
    "runner": 'rc=0\nstep() {\n  "$@" || rc=1  #: flag\n}\nstep false\nexit $rc  #: wiring',
    "after a long pipeline": "echo a | cat | cat  # shown\nexit 1 >/dev/null  #: status",
    "loop over the arguments": "set -- a\nfor x do\n  exit 1  #: status\ndone",
    "bracket in a pattern": 'x="[a] b"\necho "${x#*] }"\nexit 1  #: status',
    "flag around a setting": "bad=0\nfalse || bad=1  #: flag\nif [ $bad = 1 ]; then\n"
    '  [ -n "$WARN" ] || exit 1  #: status\nfi',
    "saved from a check": "check_a() {\n  return 1  #: status\n}\ncheck_a\nrc=$?\n"
    "[ $rc = 0 ] || exit 1  #: status",
    "check picked by its ending": "a_pass() {\n  false || return 2  #: status\n}\nkind=a\n"
    '"${kind}_pass" || exit 1  #: status',
    "spare descriptor": "exec 7>&1\n{ echo found >&7; exit 1; }  #: status",
}
BASH = {
    "increment": "n=0\n((n++))  #: flag\nexit $n  #: wiring",
    "increment under errexit": "set -e\nn=0\n((++n))  #: flag\nif ((n > 0)); then exit 1; fi  #: status",
    "increment or true": "n=0\n((n += 1)) || true  #: flag\n((n == 0))  #: wiring",
    "let": "n=0\nlet n+=1  #: flag\n[[ $n -gt 0 ]] && exit 1  #: status\nexit 0",
    "let with a sign": 'let n=0\nlet "n = $n + 1"  #: flag\n[[ $n -gt 0 ]] && exit 1  #: status\nexit 0',
    "let with a number": "let bad=0\nlet bad=1  #: flag\n[[ $bad = 1 ]] && exit 1  #: status\nexit 0",
    "count that is only tested for being set": 'n=$((n + 1))\n[ -z "$n" ] || exit 1  #: status',
    "declared integer": "declare -i n=0\nn+=1  #: flag\nexit $n  #: wiring",
    "or-accumulator": "rc=0\nfalse\nrc=$((rc | $?))  #: flag\nexit $rc  #: wiring",
    "substring": 'x=ab i=1\necho "${x:$i:1}"\n[ a \\< b ] && exit 1  #: status',
    "here-string after redirections": "if ! grep b >/dev/null 2>&1 <<<a; then exit 1; fi  #: status",
    "negative": "exit -1  #: status",
    "function keyword": "function lib::die {\n  exit 1  #: status\n}\nlib::die",
    "pipefail": "set -o pipefail\nfalse | tee out  #: wiring",
    "pipe status": 'false | cat\nexit "${PIPESTATUS[0]}"  #: wiring',
    "array length": "bad=(a)\nexit ${#bad[@]}  #: status",
    "array in a guard": "bad=()\nbad+=(a)  #: rule\nif ((${#bad[@]})); then exit 1; fi  #: status",
    "here-string": "grep -q b <<<a  #: wiring",
    "loop over a process": "fail=0\nwhile read -r x; do\n  fail=1  #: flag\ndone < <(echo a)\n"
    "exit $fail  #: wiring",
    "main guard": 'main() {\n  exit 1  #: status\n}\nif [[ "${BASH_SOURCE[0]}" == "$0" ]]; then main; fi',
}


@pytest.mark.parametrize("source", POSIX.values(), ids=POSIX)
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_site_that_is_reached_turns_the_gate_green(tmp_path, source, shell):
    assert_mutants_report_success(tmp_path, {"gate.sh": source}, shell)


@pytest.mark.parametrize("source", BASH.values(), ids=BASH)
def test_so_does_one_in_bash_syntax(tmp_path, source):
    assert_mutants_report_success(tmp_path, {"gate.sh": source}, "bash")


NOT_SITES = {
    "text": "# exit 1\necho 'exit 1' \"exit 1\"\ncat <<END\nexit 1\nfail=1\nEND\nawk '{ exit 1 }' a\n:",
    "success": "exit 0\nexit 256",
    "predicate": "is_old() {\n  return 1\n}\nif is_old; then echo old; fi",
    "predicate in a guard": "known() {\n  [ -e a ] || return 1\n}\nknown || exit 1  #: status",
    "predicate before a bare return": """
skipped() {
  return 1
}
report() {
  if skipped; then return; fi
  skipped && return
  echo found
}
report""",
    "predicate behind a predicate": 'set -e\nthere() {\n  [ -e "$1" ]\n}\nready() {\n  there a\n}\n'
    "if ready; then echo a; fi",
    "status of a negation": "if ! look; then exit $?; fi",
    "subshell as predicate": "if (cd a || exit 1); then echo a; fi",
    "function never called": "unused() {\n  exit 1\n}\necho ok",
    "counter of files": 'n=0\nn=$((n + 1))\n[ "$n" -gt 0 ] || exit 3  #: status',
    "counter only printed": 'n=0\nn=$((n + 1))\necho "$n"',
    "option": 'strict=0\ncase $1 in --strict) strict=1 ;; esac\n[ "$strict" = 0 ] || exit 1  #: status',
    "switch around a section": """
present=0
[ -e a ] && present=1
if [ $present = 1 ]; then
  echo looking
  if grep -q bad a; then exit 1; fi  #: status
fi""",
    "retry count": "n=0\nuntil ping; do\n  n=$((n + 1))\n  [ $n -lt 5 ] || exit 1  #: status\n  :\ndone",
    "another function's local": "a() {\n  local rc=1\n}\na\nrc=0\nexit $rc",
    "variable for one command": "fail=0\nfail=1 env\nexit $fail",
    "status saved after a success": """
grep a b &&
  got=$? ||
  got=$?  #: flag
[ "$got" = 0 ] || exit 1  #: status""",
    "count that only picks the words of a success": """
bad=0; odd=0
grep a b || bad=1  #: flag
grep c d || odd=1
if [ $bad = 0 ] && [ $odd = 0 ]; then echo spotless
elif [ $bad = 0 ]; then echo tolerable
else exit 1  #: status
fi""",
    "count that only picks an early success": """
bad=0; odd=0
grep a b || bad=1  #: flag
grep c d || odd=1
if [ $bad = 0 -a $odd = 0 ]; then exit 0; fi
if [ $bad = 0 ]; then echo tolerable; exit 0; fi
exit 1  #: status""",
    "under a trap that decides": "trap 'rm a; exit $s' EXIT\ngrep a b",
    "after a trap is taken back": "trap 'exit 1' EXIT\ntrap - EXIT\ngrep a b  #: wiring",
    "under a trap that may not be set": "[ -e a ] && trap 'exit 1' EXIT\ngrep a b  #: wiring",
    "last print": "echo done | tee log",
    "excused last command": "grep a b || true",
    "redirecting exec": "exec >log 2>&1\nexec 3<&0",
}
PROVE = "prove() {\n  grep -q a b || exit 8\n  return 1\n}\n"
CONTROLS = {
    "branch": 'if [ "${1:-}" = --self-test ]; then\n  prove\n  exit $?\nfi\nexit 1  #: status',
    "list": '[[ $1 == "--self-check" ]] && { prove; exit; }\nexit 1  #: status',
    "case": "case $1 in\n  -t|--selftest) prove ;;\n  *) exit 1 ;;  #: status\nesac",
    "declared word": 'if [ "$1" = drill ]; then prove; exit 7; fi\nexit 1  #: status',
    "after the gate's branch": 'if [ "$1" != --self-test ]; then\n  exit 1  #: status\nfi\nprove',
    "switch": """
own=0
for word in "$@"; do
  case $word in --self-test) own=1 ;; esac
done
if [ "$own" -eq 1 ]; then prove; exit; fi
exit 1  #: status""",
    "mode": """
mode=check
[ "$1" = --self-test ] && mode=own
case $mode in
  own) prove ;;
  check) exit 1 ;;  #: status
esac""",
    "named as a test": 'run_self_test() {\n  exit 1\n}\n[ -n "$OWN" ] && run_self_test\nexit 1  #: status',
    "gate about self-tests": "check_self_tests() {\n  exit 1  #: status\n}\ncheck_self_tests",
    "shared helper": """
die() {
  exit 1  #: status+control
}
if [ "$1" = --self-test ]; then true || die; exit 0; fi
grep a b || die  #: rule""",
    "shared exit": """
rc=0
if [ "$1" = --self-test ]; then
  prove || rc=1
else
  grep a b || rc=1  #: flag
fi
exit $rc  #: wiring+control""",
    "returns through main": """
main() {
  if [ "$1" = --self-test ]; then prove; return; fi
  return 1  #: status
}
main "$@"  #: wiring+control""",
    "gate under test": """
look() {
  return 1  #: status
}
if [ "$1" = --self-test ]; then
  if look; then exit 1; fi
  exit 0
fi
look  #: wiring""",
}


@pytest.mark.parametrize("source", NOT_SITES.values(), ids=NOT_SITES)
def test_what_is_no_site(tmp_path, source):
    files = {"gate.sh": source}
    assert described(sites_of(tmp_path, files)) == marked(files)


@pytest.mark.parametrize("source", CONTROLS.values(), ids=CONTROLS)
def test_the_controls_own_code_holds_no_site(tmp_path, source):
    files = {"gate.sh": PROVE + source}
    assert described(sites_of(tmp_path, files, "drill")) == marked(files)


@pytest.mark.parametrize(
    "line",
    [
        ". scripts/lib/common.sh",
        'source "$(dirname "$0")/lib/common.sh"',
        'HERE="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"\n. "$HERE/lib/common.sh"',
        'ROOT=$(dirname "$0")/..\n. "${ROOT}/scripts/lib/common.sh"',
        '. "${0%/*}"/lib/common.sh',
    ],
)
def test_follows_sourced_files(tmp_path, line):
    library = 'die() {\n  exit 1  #: status\n}\nif [ "${BASH_SOURCE[0]}" = "$0" ]; then exit 2; fi\n'
    files = {"scripts/gate.sh": f"{line}\ndie", "scripts/lib/common.sh": library}
    assert assert_mutants_report_success(tmp_path, files, "bash").sources == list(files)


def test_never_reads_through_a_link(tmp_path):
    (tmp_path / "elsewhere.sh").write_text("exit 1\n")
    (tmp_path / "root").mkdir()
    (tmp_path / "root/lib.sh").symlink_to(tmp_path / "elsewhere.sh")
    found = sites_of(tmp_path / "root", {"gate.sh": ". ./lib.sh\n:"})
    assert (found.sites, found.sources) == ([], ["gate.sh"])
    assert "did not follow" in found.notes[0]


@pytest.mark.parametrize(
    ("source", "note"),
    [
        ("set -e\nmake build\nruff check", "taken for set-up"),
        ("trap 'exit 1' ERR\n:", "`trap`"),
        ('. "$HOME/lib.sh"\n:', "did not follow"),
        ("echo ok", "no failing status"),
        ("", "no failing status"),
        (b"\0\xff\xfe (", "could not follow"),
        ("if then fi (((\nexit 1", "could not follow"),
        ("true && " * 3000 + "exit 1", "too deeply"),
    ],
    ids=range(8),
)
def test_says_what_it_could_not_follow(tmp_path, source, note):
    assert note in "\n".join(sites_of(tmp_path, {"gate.sh": source}).notes)


def test_positions_count_characters_whatever_the_line_ends(tmp_path):
    found = sites_of(tmp_path, {"gate.sh": "\ufeffecho é || exit 1\r\nrc=0\r\na || rc=1\r\nexit $rc\r\n"})
    assert [(site.line, site.column) for site in found.sites] == [(1, 11), (3, 6), (4, 1)]


SIMPLE = ["exit 1", "exit $rc", "exit", "rc=1", "rc=$?", "((rc++))", "f", "! grep a b", "[ $rc = 0 ]"]
FORMS = [
    "{} || {}",
    "{} && {}",
    "{{ {}; {}; }} >out",
    "( {}; {} )",
    "{} 2>&1 | {}",
    "if {}; then {}; fi",
    "while {}; do {}; done",
    "case a in a) {} ;; *) {} ;; esac",
]
STATEMENTS = st.recursive(
    st.sampled_from(SIMPLE).map("{{ {}; }}".format) | st.sampled_from(SIMPLE[:-2]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(STATEMENTS, min_size=1, max_size=3))
def test_every_mutant_parses_and_differs_in_one_line(tmp_path_factory, statements):
    source = "\n".join(["rc=0", "f() { return 1; }", *statements, ""]).encode()
    edited = []
    for site in sites_of(tmp_path_factory.getbasetemp() / "generated", {"gate.sh": source}).sites:
        for splice in (site.mutation, site.probe):
            edited.append(splice.applied_to(source))
            pairs = enumerate(zip(source.split(b"\n"), edited[-1].split(b"\n"), strict=True), 1)
            assert [number for number, (old, new) in pairs if old != new] == [site.line]
    assert subprocess.run(["bash", "-n"], input=b"".join(edited), capture_output=True).stderr == b""


@pytest.mark.parametrize("step", ["rc + $?", "rc | $?", "$? | rc", "rc || $?", "$? > rc ? $? : rc"])
def test_a_mutant_of_one_check_keeps_what_an_earlier_one_found(tmp_path, step):
    line = f"! {{}}; rc=$(({step}))"
    assert_each_check_has_its_own_mutant(tmp_path, "gate.sh", "rc=0", line, "exit $rc", "sh")
