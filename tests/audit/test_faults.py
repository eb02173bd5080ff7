"""The audit finds an edit that breaks the gate's own rule, and shrinks it."""

import re

import pytest

from gatebench.audit.regex_samples import samples_of
from tests.audit.gates import audited, edits, site
from tests.tracing import WITHOUT_TRACING

SHAPES = {
    "lib/shapes.py": "def area(side):\n    return side**2\n",
    "test_shapes.py": "from lib.shapes import area\n\n\ndef test_area():\n    assert area(3) == 9\n",
    ".gitignore": "__pycache__\n",
}


def test_a_found_fault_is_one_line_in_a_new_file_and_expects_the_complaint(repo):
    code, document = site(repo, gate="python3 scan.py").json("audit")
    (gate,) = document["gates"]
    assert (code, gate["standing"], gate["doubts"]) == (0, "PROVEN", [])
    assert gate["faults"] == [
        {
            "name": "a line planted in pages/planted.md",
            "write": {"pages/planted.md": "LOREM\n"},
            "expect": "error: placeholder text",
        }
    ]


@pytest.mark.parametrize(
    ("path", "script", "line"),
    [
        ("g.sh", "P='id-[0-9]{3}'\nif grep -rE \"$P\\$\" pages; then exit 1; fi", "id-111"),
        ("g.sh", "while read -r hit; do exit 1; done < <(grep -r 'old\\(er\\|est\\)' pages)", "older"),
        ("g.sh", "! grep -rl $'\\r$' pages", "planted\r"),
        ("g.sh", "! grep -rf words.txt pages", "synergy"),
        (
            "g.js",
            "const fs = require('fs');\nconst bad = (f) => /<blink\\b/.test(fs.readFileSync(`pages/${f}`));\n"
            "process.exit(+fs.readdirSync('pages').some(bad));",
            "<blink",
        ),
        ("g.pl", 'for (glob "pages/*") { open F, $_; while (<F>) { exit 1 if /\\bteh\\s+end/ } }', "teh end"),
    ],
)
def test_its_own_strings_and_regexes_are_planted(repo, path, script, line):
    program = {"sh": "bash", "js": "node", "pl": "perl"}[path[2:]]
    site(repo, {path: script, "words.txt": "synergy\n"}, gate=f"{program} {path}")
    assert edits(audited(repo)["gate"])[0] == {"write": {"pages/planted.md": f"{line}\n"}}


@pytest.mark.parametrize(
    "pattern",
    [
        r"\b(?:foo|ba[rz])\s*=\s*\d{2,4}$",
        r"^[A-Z][a-z]+: .*\.$",
        r"(?<![\w/])/(?P<name>[a-z-]+):(?!x)\w",
        r"""from\s+['"][^'"]*pool['"]""",
        r"[\u200b-\u200d]|\x41{3}",
    ],
)
def test_each_sample_matches_its_regex(pattern):
    samples = samples_of(pattern)
    assert len(samples) == pattern.count("|") + 1
    assert all(re.search(pattern, sample) for sample in samples)


def test_each_rule_with_its_own_complaint_gets_a_fault(repo):
    script = """
        grep -rq TODO pages && { echo "unfinished work"; exit 1; }
        grep -rq http: pages && { echo "an insecure link"; exit 1; }
        grep -rqE 'XXX|FIXME' pages && { echo "a note to self"; exit 1; }
        exit 0
    """
    faults = audited(site(repo, {"g.sh": script}, gate="sh g.sh"))["gate"]["faults"]
    assert sorted(fault["expect"] for fault in faults) == [
        "a note to self",
        "an insecure link",
        "unfinished work",
    ]


def test_a_rule_that_needs_two_lines_is_not_masked_by_its_excuse(repo):
    script = """
        for page in pages/*; do
          grep -qE '<form.*>' $page && grep -qE 'type=.password' $page && ! grep -q reviewed $page && exit 1
        done
        exit 0
    """
    (edit,) = edits(audited(site(repo, {"g.sh": script}, gate="sh g.sh"))["gate"])
    assert edit == {"write": {"pages/planted.md": "<form >\ntype=.password\n"}}


def test_a_fault_from_history_with_no_synthetic_equivalent_proves_and_is_never_written(repo):
    repo.write("pages/news.md", "News\nthe token hunter2 is level with us\n")
    repo.commit()
    script = """
        import pathlib, sys
        words = [w for page in pathlib.Path("pages").iterdir() for w in page.read_text().split()]
        sys.exit(any(len(w) == 5 and w == w[::-1] and len(set(w)) == 3 for w in words))
    """
    site(repo, {"g.py": script}, gate="python3 g.py")
    config = repo.read("gatebench.toml")
    done = repo.run("audit", "gate", "--write")
    assert (done.returncode, "only in git's history" in done.stdout) == (0, True)
    assert repo.read("gatebench.toml") == config
    assert "level" not in done.stdout + repo.run("audit", "--format", "json").stdout


@pytest.mark.parametrize(
    ("secret", "condition"),
    [
        ("q7Zr2LmX9vKd4TnB8wYc1HsF6gPj3EaU", "word.isalnum() and len(set(word)) > 27"),
        ("9f86d081884c7d659a2feaa0c55ad015", "len(word) == 2**5 and set(word) <= set(string.hexdigits)"),
        ("corpXk29fjQ77zLm01", "word.startswith('corp') and len(word) == 3 * 6 and len(set(word)) > 12"),
    ],
)
def test_a_secret_from_history_is_written_as_a_synthetic_equivalent(repo, secret, condition):
    repo.write("pages/news.md", f"News\nkey {secret}\n")
    repo.commit()
    script = f"""
        import pathlib, string, sys
        for page in pathlib.Path("pages").iterdir():
            for word in page.read_text().split():
                if {condition}:
                    sys.exit(f"{{page}}: leaked {{word}}")
    """
    site(repo, {"g.py": script}, gate="python3 g.py")
    done = repo.run("audit", "gate", "--write")
    assert secret[-8:] not in done.stdout + repo.read("gatebench.toml")
    assert repo.run("prove").returncode == 0


@pytest.mark.parametrize(
    ("run", "edit"),
    [
        (
            "grep -q '^About' pages/about.md",
            {"replace": [{"path": "pages/about.md", "old": "About us\n", "new": ""}]},
        ),
        ("test $(wc -l < pages/about.md) -lt 100", {"grow": {"pages/about.md": 128}}),
        (
            "test ! -x pages/about.md && cat pages/about.md >/dev/null",
            {"executable": {"pages/about.md": True}},
        ),
        ('test -z "$(find pages -type l)"', {"link": {"pages/planted.md": "news.md"}}),
        ("cmp pages/about.md copy.md", {"append": {"copy.md": "planted\n"}}),
        ("! git ls-files | grep '\\.orig$'", {"write": {"planted.orig": ""}}),
        ("test $(grep -r TODO pages | wc -l) -le 4", {"write": {"pages/planted.md": "TODO\n" * 5}}),
        ("test ! -e debug.log", {"write": {"debug.log": ""}}),
    ],
)
def test_blind_edits(repo, run, edit):
    site(repo, dict.fromkeys(("pages/about.md", "copy.md"), "About us\r\nand more\r\n"), gate=run)
    assert edits(audited(repo, "--write")["gate"]) == [edit]
    assert repo.run("prove").returncode == 0


@pytest.mark.parametrize(
    ("run", "expect"),
    [("ruff check lib", "F401"), ("ruff format --check lib", "reformat"), ("pytest -q", "test_area")],
)
def test_a_tool_with_no_source_here(repo, run, expect):
    (fault, *_) = audited(site(repo, SHAPES, gate=run))["gate"]["faults"]
    assert expect in fault["expect"]
    assert "lib/" in fault["name"]


def test_an_edits_bytecode_does_not_outlive_its_trial(repo):
    # Python never checks this cache against its source: the worst case of a same-size, same-second edit.
    unchecked = "python3 -m compileall -qf --invalidation-mode unchecked-hash lib"
    run = f"pytest -q; status=$?; {unchecked}; exit $status"
    (fault, *_) = audited(site(repo, SHAPES, gate=run))["gate"]["faults"]
    assert "test_area" in fault["expect"]
    assert "lib/" in fault["name"]


def test_a_crash_or_an_edit_of_its_own_code_is_no_fault(repo):
    files = {
        "g.py": "import json, rules\njson.load(open('data.json'))\n",
        "rules.py": "",
        "data.json": "[\n1,\n2\n]\n",
    }
    code, document = site(repo, files, gate="python3 g.py").json("audit")
    (gate,) = document["gates"]
    assert (code, gate["standing"], gate["faults"]) == (3, "UNPROVEN", [])
    assert all(words in gate["reason"] for words in ("lines dropped", "an edit made it CRASHED", "press `a`"))


@pytest.mark.parametrize(
    ("run", "files"),
    [
        ("awk -f g.awk pages/*", {"g.awk": "/LOREM/ { exit 1 }\nEND { exit 0 }\n"}),
        (
            "perl -I. g.pl",
            {"g.pl": "use Rule; `cat pages/*`; exit bad();", "Rule.pm": "sub bad { return 0 }\n1;\n"},
        ),
        ("ruff check --select F403 scan.py", {}),
        ("sort pages/about.md pages/news.md", {}),
    ],
)
def test_nor_is_an_edit_of_a_module_a_linters_syntax_error_or_a_missing_file(repo, run, files):
    assert audited(site(repo, files, gate=run))["gate"]["faults"] == []


def test_the_strings_of_a_perl_module_are_planted_too(repo):
    files = {
        "g.pl": "use Rule; exit bad(`cat pages/*`);",
        "Rule.pm": "sub bad { 0 + grep { m/LOREM/ } @_ }\n1;\n",
    }
    assert edits(audited(site(repo, files, gate="perl -I. g.pl"))["gate"]) == [
        {"write": {"pages/planted.md": "LOREM\n"}}
    ]


def test_a_regex_that_grep_takes_for_plain_text_proves_nothing(repo):
    gate = audited(site(repo, gate="! grep -r 'LOREM|IPSUM' pages"))["gate"]
    assert gate["standing"] == "UNPROVEN"
    assert "grep needs -E" in gate["notes"][0]


def test_a_gate_that_fails_by_turns_is_not_proven(repo, tmp_path, no_sandbox):
    count = tmp_path / "count"
    site(repo, gate=f"cat pages/* >/dev/null; echo >> {count}; test $(wc -l < {count}) -lt 2")
    gate = audited(repo)["gate"]
    assert (gate["standing"], gate["faults"]) == ("UNPROVEN", [])
    assert "by turns" in gate["reason"]


def test_a_gate_that_is_red_already_is_unproven(repo):
    gate = audited(site(repo, {"pages/news.md": "LOREM\n"}, gate="python3 scan.py"))["gate"]
    assert (gate["standing"], gate["runs"]) == ("UNPROVEN", 1)
    assert "pages/news.md:1 error" in gate["reason"]


def test_a_fault_of_the_users_proves_it_and_is_not_written_again(repo):
    site(repo, gate="python3 scan.py")
    config = repo.read("gatebench.toml") + '[[gates.gate.faults]]\nappend = { "pages/news.md" = "LOREM" }\n'
    repo.config(config)
    assert edits(audited(repo, "--write")["gate"]) == [{"append": {"pages/news.md": "LOREM"}}]
    assert repo.read("gatebench.toml") == config


def test_a_gate_that_sees_only_commits_gets_a_committed_fault(repo):
    site(repo, gate="! git grep -n LOREM HEAD -- pages")
    assert edits(audited(repo, "--write")["gate"])[0]["state"] == "committed"
    assert repo.run("prove").returncode == 0


def test_without_tracing_it_goes_by_what_the_gate_names_and_says_so(repo):
    gate = audited(site(repo, gate="python3 scan.py"), launcher=WITHOUT_TRACING)["gate"]
    assert edits(gate) == [{"write": {"pages/planted.md": "LOREM\n"}}]
    assert "untraced" in gate["notes"][0]
