import html
import json
import re
from xml.etree import ElementTree

import pytest

from gatebench.reports.formats.github import append_step_summary
from gatebench.reports.presenter import Case
from tests.support import Repo

EVERY_VERDICT = """
    [gates.pass]
    run = "true"
    [gates.blocked]
    run = "false"
    [gates.inconclusive]
    run = "echo INCONCLUSIVE"
    [gates.unmeasurable]
    run = "exit 3"
    [gates.crashed]
    run = "exit 127"
    [gates.stale]
    run = "true"
    [gates.regression]
    label = "No clock, ever: 100%"
    run = "echo app.py:2: a clock; exit 1"
    [blocks.blocked]
    reason = "Legal"
    [blocks.stale]
    reason = "Legal"
    """
ROUGH_TEXT = (
    "\n::error::forged\n  ::stop-commands::x\r::notice::forged\n##[error]forged ##vso[task.x]\n"
    "%0A::notice::x ]]></system-out><a b='&amp;'> \x1b[31m\x1bc \x01\ufffe\u2028::notice::x | ![i](x) `\n"
)


def commands(done):
    """What GitHub's runner would obey, on either stream."""
    log = done.stdout + done.stderr
    assert "##[" not in log
    return [line.strip() for line in log.splitlines() if line.strip().startswith("::")]


def junit(file):
    """For each test case, its marks: none for a pass."""
    return [
        (case.get("classname"), *(f"{mark.tag} {mark.get('type')}" for mark in case if mark.get("type")))
        for case in ElementTree.parse(file).iter("testcase")
    ]


@pytest.fixture
def report(tmp_path):
    def report(repo, *arguments):
        environment = {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
        done = repo.run(*arguments, "--format", "github", "--junit", tmp_path / "junit.xml", env=environment)
        return done, tmp_path / "junit.xml", (tmp_path / "summary.md").read_text()

    return report


def test_every_verdict_stays_distinct_from_a_pass(repo, report, tmp_path):
    suite = Repo(repo.root / "service")
    suite.config(EVERY_VERDICT)
    suite.write("app.py", "import time\ntime.time()  # gate:allow-clock\n")
    (tmp_path / "summary.md").write_text("earlier\n")
    done, xml, summary = report(suite, "run")
    assert done.returncode == 1
    assert junit(xml) == [
        ("pass",),
        ("blocked", "skipped BLOCKED"),
        ("inconclusive", "skipped INCONCLUSIVE"),
        ("unmeasurable", "error UNMEASURABLE"),
        ("crashed", "error CRASHED"),
        ("stale", "failure STALE_BLOCK"),
        ("regression", "failure REGRESSION"),
        ("violations", "failure VIOLATION"),
    ]
    totals = ElementTree.parse(xml).find("testsuite").attrib
    assert [totals[key] for key in ("tests", "failures", "errors", "skipped")] == ["8", "3", "2", "2"]

    annotations = commands(done)
    assert [re.match(r"::(\w+) title=(\w+)", line).groups() for line in annotations] == [
        *(("error", word) for word in ("STALE_BLOCK", "REGRESSION", "VIOLATION", "UNMEASURABLE", "CRASHED")),
        *(("warning", word) for word in ("BLOCKED", "INCONCLUSIVE")),
    ]
    assert annotations[1] == (
        "::error title=REGRESSION%3A No clock%2C ever%3A 100%25 (regression),file=service/app.py,line=2"
        "::exit 1%0Aapp.py:2: a clock"
    )
    assert summary.startswith("earlier\n### gates: 3 of 7 failed")
    assert "| exit 1<br><code>app.py:2: a clock</code> |" in summary.replace("&#58;", ":")
    for gate in ("pass", "blocked", "inconclusive", "unmeasurable"):
        assert f"| {gate.upper()} | {gate} |" in summary

    document = suite.json("run")[1]
    assert document["version"] == 1
    assert [gate["verdict"] for gate in document["gates"]][:4] == [
        *("PASS", "BLOCKED", "INCONCLUSIVE", "UNMEASURABLE")
    ]
    assert document["gates"][0].keys() >= {
        "id",
        "label",
        "verdict",
        "reason",
        "exit_code",
        "seconds",
        "output",
    }
    [violation] = document["violations"]
    assert (violation["kind"], violation["path"], violation["line"]) == ("no-reason", "app.py", 2)


def test_a_gate_that_did_not_run_is_no_pass_and_strict_fails_what_it_would_skip(repo, report):
    repo.config(EVERY_VERDICT)
    done, xml, summary = report(repo, "run", "--strict", "inconclusive")
    assert junit(xml)[:2] == [("inconclusive", "failure INCONCLUSIVE"), ("pass", "skipped NOT_RUN")]
    assert [line[:26] for line in commands(done)] == ["::error title=INCONCLUSIVE"]
    assert "| NOT_RUN | pass |" in summary


def test_a_gates_text_stays_text(repo, report):
    rough = json.dumps(ROUGH_TEXT)
    repo.write("said.txt", ROUGH_TEXT.encode() + b"\0\xff the end\n")
    repo.config(
        f'[gates.{rough}]\nlabel = {rough}\nrun = "cat said.txt; exit 1"\n[blocks.{rough}]\nreason = {rough}'
    )
    done, xml, summary = report(repo, "run")
    [annotation] = commands(done)
    assert "##vso[" not in done.stdout + done.stderr  # Azure's spelling
    assert re.fullmatch(r"::warning title=[^,:]+::.*%250A.* the end", annotation)
    [case] = ElementTree.parse(xml).iter("testcase")
    assert "]]></system-out><a b='&amp;'>" in case.findtext("system-out")
    assert "\n::error::forged\n" in case.findtext("system-out")
    assert not re.search(r"(?m)^\s*::|##(vso)?\[", xml.read_text())
    [row] = summary.splitlines()[4:-1]
    assert row.count("|") == 4
    assert not set("<>[]`\x1b") & set(re.sub("<br>|</?code>", "", row))
    assert "]]></system-out><a b='&amp;'>" in html.unescape(row)

    for form in ("text", "json"):
        done = repo.run("run", "--format", form)
        assert commands(done) == []
    assert "##[error]forged" in json.loads(done.stdout)["gates"][0]["output"]
    assert commands(repo.run("history", "--output")) == []


def test_every_outcome_of_mutate_stays_distinct_from_a_kill(repo, report):
    repo.write(
        "check.sh",
        """
        if [ -e a ]; then exit 1; fi
        if [ -e b ]; then echo '##[error]</a>'; exit 1; fi
        # gate:allow-survivor only on a full disk
        if [ -e c ]; then exit 1; fi
        exit 0
        """,
    )
    repo.write("lone.sh", "if [ -e a ]; then exit 1; fi\nexit 0\n")
    repo.config(
        """
        [gates.check]
        run = "sh check.sh"
        faults = [{ name = "a", write = { "a" = "x" } }]
        [gates.lone]
        run = "sh lone.sh"
        [gates.siteless]
        run = "true"
        """
    )
    repo.commit()
    done, xml, summary = report(repo, "mutate")
    assert done.returncode == 1
    assert junit(xml) == [
        ("check",),
        ("check", "failure SURVIVED"),
        ("check", "skipped SURVIVED"),
        ("lone", "error UNMEASURABLE"),
        ("siteless", "error UNMEASURABLE"),
    ]
    pattern = r"::(\w+) title=(\w+)[^,:]*(?:,file=([\w.]+),line=(\d+))?::"
    assert [re.match(pattern, line).groups() for line in commands(done)] == [
        ("error", "SURVIVED", "check.sh", "2"),
        ("error", "UNMEASURABLE", "lone.sh", "1"),
        ("error", "UNMEASURABLE", None, None),
        ("warning", "SURVIVED", "check.sh", "4"),
    ]
    assert summary.startswith("### mutate: 1 of 4 mutants killed, 1 survived, 1 accepted, 1 unmeasurable")
    [mutant] = repo.json("mutate", "--site", "check.sh:1")[1]["gates"][0]["mutants"]
    assert mutant.keys() >= {"path", "line", "column", "kind", "before", "after", "outcome", "reason"}
    assert (mutant["path"], mutant["line"], mutant["outcome"]) == ("check.sh", 1, "KILLED")


def test_a_source_that_was_not_searched_for_sites_is_in_the_reports(repo, report):
    repo.write("check.sh", "if [ -e a ]; then exit 1; fi\nexit 0\n")
    repo.write("rules.rb", "exit 1\n")
    repo.config(
        """
        [gates.check]
        run = "sh check.sh"
        sources = ["check.sh", "rules.rb"]
        faults = [{ write = { "a" = "x" } }]
        """
    )
    done, xml, summary = report(repo, "mutate")
    assert done.returncode == 0
    assert junit(xml) == [("check",), ("check", "skipped NOTE")]
    [annotation] = commands(done)
    assert re.match(r"::warning title=NOTE.*::rules.rb is not Python", annotation)
    assert "| NOTE |" in summary


@pytest.mark.parametrize(
    "arguments",
    [
        "run --junit absent/out",
        "run --metrics absent/out",
        "run --format github",
        "mutate --junit absent/out",
    ],
)
def test_a_report_that_cannot_be_written_is_exit_2(repo, arguments):
    repo.config('[gates.a]\nrun = "true"')
    done = repo.run(*arguments.split(), env={"GITHUB_STEP_SUMMARY": "absent/out"})
    assert done.returncode == 2
    assert re.search(r"absent/out: .*could not be written", done.stderr)


def test_a_long_summary_keeps_its_failures_and_stays_within_githubs_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    passes = [Case("g", f"mutant {n}", "passed", "KILLED", "x" * 400) for n in range(4000)]
    append_step_summary("mutate", [*passes, Case("g", "last", "failure", "SURVIVED", "why")])
    summary = (tmp_path / "summary.md").read_text()
    assert len(summary.encode()) < 1024 * 1024
    assert "| SURVIVED | last | why |" in summary
    assert f"| {4000 - summary.count('KILLED')} more |" in summary


# The attributes that junit-10.xsd, of Jenkins' xUnit plugin, allows on each element.
JENKINS_ALLOWS = {
    "testsuites": "name time tests failures errors",
    "testsuite": "name tests failures errors group time skipped timestamp hostname id package file log url",
    "testcase": "name time classname group",
    **dict.fromkeys(("failure", "error", "skipped"), "type message"),
    "system-out": "",
}


def test_junit_has_only_what_jenkins_allows_unless_places_are_asked_for(repo):
    repo.config(EVERY_VERDICT)
    repo.write("app.py", "import time\ntime.time()\n")
    repo.run("run", "--junit", "out.xml")
    document = ElementTree.parse(repo.root / "out.xml")
    used = {(element.tag, name) for element in document.iter() for name in element.attrib}
    assert {(tag, name) for tag, name in used if name not in JENKINS_ALLOWS[tag].split()} == set()
    assert document.find(".//*[@classname='regression']/failure").text.endswith("\nat app.py:2")
    repo.run("run", "--junit", "out.xml", "--junit-places")
    case = ElementTree.parse(repo.root / "out.xml").find(".//*[@classname='regression']")
    assert (case.get("file"), case.get("line")) == ("app.py", "2")


@pytest.mark.parametrize(
    "arguments",
    ["run typo", "run --typo", "run --since nowhere", "mutate --shard 0/1", "run --jobs 0", "-C nowhere run"],
)
def test_exit_2_leaves_no_older_junit_file(repo, arguments):
    repo.config('[gates.a]\nrun = "true"')
    repo.run("run", "--junit", "out.xml")
    assert repo.run(*arguments.split(), "--junit=out.xml").returncode == 2
    assert junit(repo.root / "out.xml") == [("gatebench", "error NOT_FINISHED")]


def test_another_report_that_cannot_be_written_leaves_the_fresh_junit_file(repo):
    repo.config('[gates.a]\nrun = "true"')
    assert repo.run("run", "--junit", "out.xml", "--metrics", "absent/out").returncode == 2
    assert junit(repo.root / "out.xml") == [("a",)]
