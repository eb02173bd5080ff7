"""The audit finds a fault for each rule, and says which it found none for."""

import pytest

from tests.audit.gates import audited, site

SETTINGS = '{\n  "name": "a",\n  "port": 8080,\n  "needs": {\n    "b": "1.0"\n  }\n}\n'
GATES = {
    "python3 gate.py": """
        import re, sys
        from pathlib import Path

        problems = []
        for page in sorted(Path("pages").iterdir()):
            text = page.read_text()
            if page.suffix == ".orig":
                problems.append(f"{page}: wrong")
            if not text.endswith("\\n"):
                problems.append(f"{page}: wrong")
            for line in text.splitlines():
                if line.startswith("import") and "*" in line:
                    problems.append(f"{page}: wrong")
                if len(line) > 300:
                    problems.append(f"{page}: wrong")
                for path in re.findall(r"`([^`]+)`", line):
                    if path.startswith("docs/"):
                        problems.append(f"{page}: wrong")
        print(*problems)
        sys.exit(1 if problems else 0)
    """,
    "python3 settings.py": """
        import json, sys

        def require(holds, message):
            if not holds:
                problems.append(message)

        package, problems = json.load(open("data.json")), []
        require(not package.get("private"), "it is private")
        require(package["name"] == package["name"].lower(), "it has capitals")
        require(package["port"] >= 1024, "the port is low")
        for version in package["needs"].values():
            require(not version.startswith("^"), "a version is loose")
        print(problems)
        sys.exit(1 if problems else 0)
    """,
    "sh gate.sh": """
        set -e
        die() { echo "$1"; exit 1; }
        [ -f pages/news.md ] || die "no news"
        grep -q About pages/about.md || die "no about"
        ! grep -rq 'secret *=' pages || die "a secret"
        [ "$(wc -l < pages/news.md)" -le 50 ] || die "too long"
        env test ! -e core.dump
        echo ok
    """,
    "node gate.js": """
        const text = require("fs").readFileSync("pages/news.md", "utf8")
        async function main() {
          if (text.includes("\\t")) throw new Error("a tab")
          if (/\\bvar \\w+/.test(text)) throw new Error("a var")
          if (text.split("\\n").some((line) => line !== line.trimEnd())) throw new Error("a space")
        }
        main().catch((error) => { console.log(error.message); process.exit(1) })
    """,
}


@pytest.mark.parametrize("run", GATES)
def test_what_it_writes_kills_every_rule(repo, run):
    site(repo, {run.split()[1]: GATES[run], "data.json": SETTINGS}, gate=run)
    rules = audited(repo, "--write")["gate"]["rules"]
    assert [rule for rule in rules if not rule["fault"]] == []
    assert sum(rule["kind"] == "rule" for rule in rules) >= 3
    assert "all KILLED" in repo.run("mutate", "--rules").stdout


def test_a_rule_that_no_edit_reaches_is_named(repo):
    gate = 'e=""\ngrep -rq LOREM pages && e="$e a"\n[ -n "$NEVER" ] && e="$e b"\n[ -z "$e" ] || exit 1\n'
    site(repo, {"gate.sh": gate}, gate="sh gate.sh")
    assert [(rule["line"], bool(rule["fault"])) for rule in audited(repo)["gate"]["rules"]] == [
        (2, True),
        (3, False),
        (4, True),
    ]
    assert "none for 1 of 3 sites" in repo.run("audit").stdout
    assert "no fault was found for 1 of 3 sites: gate.sh:3" in repo.run("audit", "gate").stdout


def test_a_gate_that_fails_by_raising_is_proven_once_it_says_so(repo):
    gate = 'if "LOREM" in open("pages/news.md").read():\n    raise ValueError("there is filler text")\n'
    run = "python3 gate.py"
    site(repo, {"gate.py": gate}, plain=run, declared={"run": run, "raises": ["ValueError"]})
    found = audited(repo)
    assert 'set raises = ["ValueError"]' in found["plain"]["reason"]
    assert found["declared"]["faults"][0]["expect"] == "ValueError: there is filler text"


def test_a_rule_for_a_missing_file_does_not_prove_a_gate_whose_own_rule_is_dead(repo):
    gate = """
        rc=0
        ls pages/news.md || rc=1
        [ 1 = 2 ] && grep -q LOREM pages/news.md && rc=1
        exit $rc
    """
    site(repo, {"gate.sh": gate}, gate="sh gate.sh")
    assert audited(repo)["gate"]["standing"] == "UNPROVEN"


def test_an_edit_that_breaks_two_rules_expects_the_words_of_its_own(repo):
    gate = """
        text, problems = open("pages/news.md").read(), []
        if "LOREM" in text or "IPSUM" in text:
            problems.append("error: pages/news.md is invalid, and has failed")
        if "IPSUM" in text:
            problems.append("it has filler")
        print(*problems, sep="\\n")
        raise SystemExit(bool(problems))
    """
    site(repo, {"gate.py": gate}, gate="python3 gate.py")
    repo.config(
        '[gates.gate]\nrun = "python3 gate.py"\n[[gates.gate.faults]]\nappend."pages/news.md" = "IPSUM"\n'
    )
    assert "it has filler" in [fault.get("expect") for fault in audited(repo, "--write")["gate"]["faults"]]
    assert "all KILLED" in repo.run("mutate", "--rules").stdout
