"""Seeded property: in any generated gate, each mutant parses and differs from it in one place."""

import random
import shutil
import subprocess
import textwrap

import pytest

from gatebench.sites.gate_sources import find_sources
from gatebench.suite.load import load_suite
from tests.proving.gates import declare, mutate

# By language: how a gate begins and ends, ways to fail, and things to nest them in.
PYTHON = (
    "import sys\nEXIT_BAD = 2\ndef main(found):\n    rc = 0\n    é = '→ exit(1)'\n{}\n    return rc\n"
    "sys.exit(main(sys.argv[1:]))\n",
    [
        *("return 1", "return EXIT_BAD", "return -1", "return(1)", "return len(found)", "rc = 1", "rc |= 4"),
        *("rc += len(found)", "sys.exit(3)", "exit(2)", "raise SystemExit('why: é')", "print('é'); return 1"),
        *("return 1 if found else 0", "return 0 if not found else 2", "return int(bool(found))  # return 1"),
        *("sys.exit(\n    f'{found}'\n    ' é'\n)", "return \\\n    1", "if found: return 1"),
        "sys.exit(2 if found else (1 if é else 0))",
    ],
    ["if found:\n{}", "for _ in found:\n{}", "try:\n    open(é)\nexcept OSError:\n{}", "with open(é):\n{}"],
)
SHELL = (
    'fail=0\ndie() {{ echo "é $1" >&2; exit 1; }}\n{}\nexit $fail\n',
    [
        *("exit 1", "exit 3  # exit 1", "fail=1", "fail=$((fail+1))", "test -f é || exit 2", "die why"),
        *(
            "grep -q é x && { echo '→ exit 1'; exit 1; }",
            'test -f x || exit "$?"',
            "test -f x || \\\n  fail=1",
        ),
        *("cat <<END\nexit 1\nEND\nexit 4", "case $1 in a) exit 1;; *) fail=2;; esac", 'exit "2"'),
    ],
    [
        "if [ -f x ]; then\n{}\nfi",
        "for f in *; do\n{}\ndone",
        "case $1 in\n*)\n{}\n;;\nesac",
        "test -f x || {{\n{}\n}}",
    ],
)
JAVASCRIPT = (
    "const BAD = 2;\nfunction run(found) {{\n  let failed = false;\n  const é = '→ process.exit(1)';\n{}\n"
    "  return failed ? 1 : 0;\n}}\nprocess.exit(run(process.argv.slice(2)));\n",
    [
        *(
            "process.exit(1);",
            "process.exit(BAD)",
            "process.exitCode = 1;",
            "return 1",
            "return(1);",
            "return BAD;",
        ),
        *(
            "failed = true; // return 1",
            "return found.length ? 1 : 0;",
            "console.log('é'); process.exit(\n3\n);",
        ),
        *("found.forEach(() => process.exit(1));", "failed ||= found.length > 0;", "return found.length;"),
    ],
    [
        "if (found[0]) {{\n{}\n}}",
        "for (const x of found) {{\n{}\n}}",
        "try {{ found.at(0) }} catch {{\n{}\n}}",
    ],
)


def generated(randomly, language):
    frame, failures, nests = language

    def block():
        text = randomly.choice(failures)
        for _ in range(randomly.randint(1, 3)):
            text = randomly.choice(nests).format(
                textwrap.indent(text, "    ") if language is PYTHON else text
            )
        return text

    body = "\n".join(block() for _ in range(randomly.randint(1, 4)))
    return frame.format(textwrap.indent(body, "    ") if language is PYTHON else body)


def mutants_of(repo, language, program, suffix):
    """The text of each mutant of 30 gates."""
    randomly = random.Random(suffix)
    sources = {f"g{number}": generated(randomly, language) for number in range(30)}
    for name, source in sources.items():
        line_end = "\n" if language is SHELL else randomly.choice(["\n", "\r\n"])
        repo.write(f"{name}.{suffix}", source.replace("\n", line_end).encode())
    declare(repo, **{name: {"run": f"{program} {name}.{suffix}"} for name in sources})
    suite, texts = load_suite(repo.root), []
    for name, mutants in mutate(repo, "--list", "--rules")[1].items():
        found = find_sources(repo.root, suite.gates[name])
        assert mutants, sources[name]
        for site, shown in zip(found.sites, mutants, strict=True):
            text = site.mutation.applied_to(found.content[site.path]).decode().replace("\r\n", "\n")
            assert_differs_in_one_place(sources[name], text, shown)
            texts.append(text)
        assert len(set(texts[-len(mutants) :])) == len(mutants), sources[name]
    assert len(texts) > 80
    return texts


def assert_differs_in_one_place(source, mutant, shown):
    """The lines that the report shows are all that changed, and they are one statement's at most."""
    before, after = shown["before"], shown["after"]
    assert before != after
    assert before.count("\n") <= 3
    starts = [0, *(at + 1 for at, character in enumerate(source) if character == "\n")]
    near = starts[max(0, shown["line"] - 4) : shown["line"] + 3]
    assert any(
        source.startswith(before, at) and mutant == source[:at] + after + source[at + len(before) :]
        for at in near
    ), (source, shown)


def test_python(repo):
    for text in mutants_of(repo, PYTHON, "python3", "py"):
        compile(text, text, "exec")


def test_shell(repo):
    for text in mutants_of(repo, SHELL, "sh", "sh"):
        assert subprocess.run(["sh", "-n"], input=text.encode()).returncode == 0, text


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_javascript(repo):
    texts = mutants_of(repo, JAVASCRIPT, "node", "js")
    parse = "for (const text of fs.readFileSync(0, 'utf8').split('\\0')) new vm.Script(text)"
    done = subprocess.run(["node", "-e", parse], input="\0".join(texts).encode(), capture_output=True)
    assert done.returncode == 0, done.stderr
