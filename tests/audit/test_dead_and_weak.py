"""Dead checks and weaknesses, each beside a sound gate that must not be accused."""

import pytest

from tests.audit.gates import audited, kinds, site
from tests.support import Repo

QUOTA = """
    count=$(grep -r LOREM pages | wc -l)
    grep -rn LOREM pages
    test "$count" -le 20
"""


@pytest.mark.parametrize(
    ("script", "evidence"),
    [
        ("python3 scan.py | cat", "prints `pages/planted.md:1 error: placeholder text`, and exits 0"),
        ("set -e\n! grep -rn LOREM pages\n! grep -rn IPSUM pages\n", "prints `pages/planted.md:1:LOREM`"),
        ("python3 scan.py >/dev/null\n! grep -rn IPSUM pages\n", "scan.py was made to report a finding"),
        ("grep -rq LOREM pages && (echo 'Please finish the page'; exit 1); exit 0", "prints `Please finish"),
        ("ruff check -q scan.py >/dev/null || true", "ruff was made to report a finding"),
    ],
)
def test_a_check_that_cannot_fail_is_dead_even_beside_one_that_can(repo, script, evidence):
    code, document = site(repo, {"ci.sh": script}, gate="sh ci.sh").json("audit")
    (gate,) = document["gates"]
    assert (code, gate["standing"]) == (1, "DEAD")
    assert evidence in gate["reason"]


@pytest.mark.parametrize(
    "script",
    [
        'test -z "$(python3 scan.py || true)"',
        "ruff --version || true\npython3 scan.py",
        "grep -rq IPSUM pages && echo 'warning: filler' && grep -rn IPSUM pages\npython3 scan.py",
        QUOTA,
        "if sh check-layout.sh; then echo 'the new layout'; fi\npython3 scan.py",
        "grep -Hn '^About' pages/about.md",
    ],
)
def test_a_sound_gate_is_not_called_dead(repo, script):
    gate = audited(site(repo, {"ci.sh": script, "check-layout.sh": "test -d pages"}, gate="sh ci.sh"))["gate"]
    assert (gate["standing"] != "DEAD", gate["doubts"]) == (True, [])


def test_a_step_that_only_advises_can_be_accepted_in_a_gate_that_can_fail(repo):
    advises = "grep -rn IPSUM pages || true"
    site(repo, {"a.sh": f"{advises}\npython3 scan.py", "b.sh": advises}, alive="sh a.sh", dead="sh b.sh")
    accepts = [f'gates.{name}.accept.dropped-status = "advice"\n' for name in ("alive", "dead")]
    repo.config(repo.read("gatebench.toml") + "".join(accepts))
    assert [gate["standing"] for gate in audited(repo).values()] == ["PROVEN", "DEAD"]


@pytest.mark.parametrize(
    ("script", "expected", "words"),
    [
        ("! grep -rq LOREM pages", {"empty", "broken-tool"}, "when grep fails"),
        ("ls pages/*.md >/dev/null || exit 3; grep -rq LOREM pages; test $? = 1", set(), ""),
        ("for page in pages/*.md; do grep -q LOREM $page; test $? = 1; done", {"placement"}, "sorts first"),
        ("set -- pages/*.md; grep -q LOREM $1; test $? = 1", {"placement", "empty"}, "sorts last"),
        ("ls pages/* >/dev/null || exit 3; git grep -q LOREM pages; test $? = 1", {"placement"}, "untracked"),
    ],
)
def test_weaknesses_fail_only_a_strict_audit(repo, script, expected, words):
    code, document = site(repo, {"ci.sh": script}, gate="sh ci.sh").json("audit")
    (gate,) = document["gates"]
    assert (code, gate["standing"], kinds(gate["weaknesses"])) == (0, "PROVEN", expected)
    assert words in str(gate["weaknesses"])
    assert repo.run("audit", "--strict").returncode == bool(expected)


def test_an_accepted_weakness_is_listed_until_it_is_mended(repo):
    site(repo, gate="python3 scan.py")
    repo.config(repo.read("gatebench.toml") + 'gates.gate.accept = { empty = "a new site has no page" }\n')
    assert repo.run("audit", "--strict").returncode == 0
    code, document = repo.json("exemptions", "--unused")
    assert (code, [(one["kind"], one["unused"]) for one in document["accepts"]]) == (0, [("empty", False)])
    repo.write("scan.py", "import os\nos.listdir('pages') or exit(3)\n" + repo.read("scan.py"))
    code, document = repo.json("exemptions", "--unused")
    assert (code, document["accepts"][0]["unused"]) == (1, True)


@pytest.mark.parametrize(
    ("run", "kind", "words"),
    [
        ("ruff format -q lib", "wrote", "given an edit, it changed lib/"),
        (
            'test -z "$(git diff --name-only no-such-ref 2>/dev/null)"',
            "output",
            "it hides a tool's error: fatal:",
        ),
    ],
)
def test_doubts_that_only_an_audit_can_raise(repo, run, kind, words):
    site(repo, {"lib/a.py": "A = 1\n"}, gate=run)
    assert repo.json("run")[1]["gates"][0]["doubts"] == []
    code, document = repo.json("audit")
    messages = {doubt["kind"]: doubt["message"] for doubt in document["gates"][0]["doubts"]}
    assert (code, words in messages[kind]) == (1, True)


def test_a_copy_has_the_space_that_is_in_the_real_path(tmp_path):
    repo = site(Repo(tmp_path / "my work/site").init(), gate="set -- $PWD; test $# -gt 1 || python3 scan.py")
    gate = audited(repo)["gate"]
    assert (gate["standing"], kinds(gate["doubts"])) == ("UNPROVEN", {"read-nothing"})


def test_a_sandbox_that_behaves_otherwise_than_the_last_real_run_proves_nothing(repo, monkeypatch):
    monkeypatch.setenv("GATEBENCH_SANDBOX", "copy")  # whose git has no hooks
    site(repo, gate="test ! -d .git/hooks || exit 1; grep -rq LOREM pages; test $? = 1")
    assert repo.verdicts("--cached") == {"gate": "REGRESSION"}
    gate = audited(repo)["gate"]
    assert gate["standing"] == "UNPROVEN"
    assert "in the real tree it is REGRESSION" in gate["reason"]
