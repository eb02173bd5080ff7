"""`init` on GitHub workflows: a step keeps its meaning, and nothing but a check is offered."""

import tomllib

import pytest

from tests.discovery.projects import FAILS, WORKFLOW, found, init, install, offered, workflow, write_all

WANTS_STRICT = "import os, sys\nsys.exit(os.environ.get('LEVEL') == 'strict')\n"
FAILS_IF_GIVEN_B = "import sys\nsys.exit('b' in sys.argv)\n"
RUN_IT = "python3 check_level.py"
# In each, CI is red, and a gate that had lost a part of the step would be green.
RED_IN_CI = {
    "the step's env": workflow({"run": RUN_IT, "env": {"LEVEL": "strict"}}),
    "the job's env": workflow(RUN_IT, job={"env": {"LEVEL": "strict"}}),
    "the workflow's env": workflow(RUN_IT, env={"LEVEL": "strict"}),
    "the innermost env": workflow({"run": RUN_IT, "env": {"LEVEL": "strict"}}, env={"LEVEL": "lax"}),
    "export": workflow(f"export LEVEL=strict\n{RUN_IT}"),
    "a computed export": workflow(f"export LEVEL=$(echo strict)\n{RUN_IT}"),
    "a variable": workflow("word=b\npython3 check_args.py $word"),
    "a loop's variable": workflow('for one in a b; do last=$one; done\npython3 check_args.py "$last"'),
    "an earlier step's variable": workflow('echo "LEVEL=strict" >> $GITHUB_ENV', RUN_IT),
    "negation": workflow("! grep -r TODO docs"),
    "braces": workflow("python3 check_args.py {a,b}"),
    "bash's test": workflow("if [[ -f docs/a.md ]]; then echo found; exit 1; fi"),
    "a failure before the end of a block": workflow("for one in b a; do python3 check_args.py $one; done"),
    "pipefail": workflow({"run": "python3 check_args.py b | cat", "shell": "bash"}),
    "a working directory": workflow({"run": "! grep TODO a.md", "working-directory": "docs"}),
    "a default directory": workflow("! grep TODO a.md", defaults={"run": {"working-directory": "docs"}}),
    "cd": workflow("cd docs\npython3 ../check_args.py b"),
    "the workspace": workflow(
        {"run": "python3 $GITHUB_WORKSPACE/check_args.py b", "working-directory": "docs"}
    ),
    "a kept status": workflow(
        "python3 check_args.py b || failed=1\npython3 check_args.py a\nexit ${failed:-0}"
    ),
    "an expression": workflow("python3 check_args.py ${{ env.WORD }}", env={"WORD": "b"}),
    "output that a later line reads": workflow("python3 -c 'print(1)' check > out.txt\ntest ! -s out.txt"),
    "a value from before a cd": workflow('word=$(cat word.txt)\ncd docs\npython3 ../check_args.py "$word"'),
    "CI's own variable": workflow("python3 check_ci.py")
    | {"check_ci.py": "import os\nexit('CI' in os.environ)\n"},
    "a check before an upload": workflow("! grep -r TODO docs", "twine upload dist/*"),
    "a summary": workflow("python3 check_args.py b >> $GITHUB_STEP_SUMMARY"),
}


@pytest.mark.parametrize("name", RED_IN_CI)
def test_a_step_keeps_its_meaning(repo, name, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    scripts = {
        "check_level.py": WANTS_STRICT,
        "check_args.py": FAILS_IF_GIVEN_B,
        "docs/a.md": "TODO\n",
        "word.txt": "b",
    }
    init(repo, scripts | RED_IN_CI[name])
    assert list(repo.verdicts().values()) == ["REGRESSION"]


def test_a_pipe_hides_a_failure_as_it_does_in_ci_and_that_is_a_doubt(repo):
    init(repo, {"check_a.py": FAILS} | workflow("python3 check_a.py | tee log.txt"))
    [gate] = repo.json("run")[1]["gates"]
    assert (gate["verdict"], [doubt["kind"] for doubt in gate["doubts"]]) == ("PASS", ["dropped-status"])
    assert not (repo.root / "log.txt").exists()


def test_each_check_of_a_step_is_a_gate_and_what_installs_is_not(repo, monkeypatch):
    log = install(repo, monkeypatch, "ruff", "pip", "pytest")
    step = (
        "pip install ruff && ruff --version\nruff check . && ruff format --check .\npytest --junitxml=out.xml"
    )
    gates = init(repo, workflow(step))
    assert not log.exists()
    assert gates == {
        "ruff-check": {"run": "ruff check ."},
        "ruff-format": {"run": "ruff format --check ."},
        "pytest": {"run": "pytest", "watch": False},
    }


NEVER_OFFERED = [
    "npm ci",
    "sudo apt-get install -y shellcheck",
    "python -m pip install flake8",
    "curl -sSf https://example.invalid/lint.sh | sh",
    "twine upload dist/*",
    "git push origin HEAD",
    "gh pr comment 1 --body checked",
    "./check-and-deploy.sh",
    "python3 check_docs.py --publish",
    "python3 check_docs.py publish",
    "bash check_then_push.sh",
    "bash check_deeper.sh",
    "PUBLISH=1 python3 check_docs.py",
    "if ruff check .; then git push; fi",
    "for one in a; do pip install $one && python3 check_docs.py; done",
    "python3 check_docs.py --token ${{ secrets.TOKEN }}",
    {"run": "python3 check_docs.py", "env": {"KEY": "${{ secrets.KEY }}"}},
    {"name": "Check the install", "run": "pip install ."},
]


@pytest.mark.parametrize("step", NEVER_OFFERED, ids=str)
def test_what_installs_publishes_or_needs_a_secret_is_never_offered(repo, step):
    scripts = {
        "check-and-deploy.sh": "#!/bin/sh\n",
        "check_then_push.sh": "git push\n",
        "check_deeper.sh": '"$(dirname "$0")/check_then_push.sh"\n',
        "check_docs.py": FAILS,
    }
    gates = found(repo, scripts | workflow(step, "test -f README.md"))["gates"]
    assert [gate["run"] for gate in gates if gate["job"] or gate["ticked"]] == ["test -f README.md"]


@pytest.mark.parametrize(
    "other", ["--fix_and_overwrite", "fix", "--write", "--publish", "--mode=fix", "--mode deploy"]
)
def test_of_two_calls_of_a_script_the_checking_one_is_taken(repo, other):
    steps = workflow(f"python3 check_copies.py {other}", "python3 check_copies.py")
    assert offered(repo, {"check_copies.py": FAILS} | steps) == {"check_copies": "python3 check_copies.py"}


@pytest.mark.parametrize(
    "steps", [["sh gen.sh\ngit diff --exit-code"], ["sh gen.sh", 'test -z "$(git status --porcelain)"']]
)
def test_generate_then_diff_is_isolated(repo, steps):
    files = {"gen.sh": "tr a-z A-Z < in.txt > out.txt\n", "in.txt": "a\n", "out.txt": "A\n"}
    [gate] = init(repo, files | workflow(*steps)).values()
    repo.write("unrelated.txt", "not committed\n")
    assert (gate["isolated"], list(repo.verdicts().values())) == (True, ["PASS"])
    repo.write("in.txt", "b\n")
    assert (list(repo.verdicts().values()), repo.read("out.txt")) == (["REGRESSION"], "A\n")


def test_a_script_that_leaves_a_file_is_isolated_and_stays_green(repo):
    [gate] = init(repo, {"check_a.py": "open('report.txt', 'w')\n"} | workflow("python3 check_a.py")).values()
    assert (gate["isolated"], list(gate["accept"])) == (True, ["wrote"])
    assert (repo.verdicts(), (repo.root / "report.txt").exists()) == ({"check_a": "PASS"}, False)
    assert [entry["unused"] for entry in repo.json("exemptions")[1]["accepts"]] == [False]


def test_a_script_that_regenerates_through_another_is_isolated_and_unticked_unless_ci_runs_it(repo):
    files = {
        "check-fresh.sh": "python3 gen.py\ngit diff --exit-code\n",
        "check-other.sh": "python3 gen.py\n",
        "gen.py": "open('out.txt', 'w')\n",
        "Makefile": "a:\n\tsh check-other.sh\n",
    }
    gates = found(repo, files | workflow("sh check-fresh.sh"))["gates"]
    assert [(gate["id"], gate["isolated"], gate["ticked"]) for gate in gates] == [
        ("check-fresh", True, True),
        ("check-other", True, False),
    ]


def test_a_check_of_what_is_put_together_for_a_release_is_unticked(repo):
    steps = workflow("cp -r docs /tmp/site/\ntest -f /tmp/site/index.md", "git push")
    [gate] = found(repo, steps)["gates"]
    assert (gate["why_unticked"], "cp -r" in gate["run"]) == (
        "it checks what its job goes on to publish",
        True,
    )


def test_a_step_that_edits_what_a_check_reads_goes_with_it(repo):
    init(repo, {"a.md": "TODO\n"} | workflow("sed -i s/TODO/done/ a.md", "! grep TODO a.md"))
    assert (list(repo.verdicts().values()), repo.read("a.md")) == (["PASS"], "TODO\n")


def test_a_script_of_many_tasks_is_judged_by_the_one_that_is_asked_for(repo):
    tasks = {"tasks.py": "import os\ndef release(): os.system('pip install twine'); os.system('git push')\n"}
    gates = found(repo, tasks | workflow("python3 tasks.py lint", "python3 tasks.py all"))["gates"]
    assert [(gate["run"], gate["ticked"]) for gate in gates] == [("python3 tasks.py lint", True)]


def test_uv_run_waits_for_its_environment(repo, monkeypatch):
    install(repo, monkeypatch, "uv")
    [gate] = found(repo, {"pyproject.toml": ""} | workflow("uv sync", "uv run mypy"))["gates"]
    assert gate["why_unticked"] == "the project's .venv is not installed; CI first runs `uv sync`"
    assert found(repo, {".venv/bin/python": ""})["gates"][0]["ticked"]


def test_set_up_for_cis_machine_never_goes_with_a_check(repo, monkeypatch):
    install(repo, monkeypatch, "black")
    step = "find /etc/apt -type f | xargs sed -i s/a/b/\nmkdir -p ~/bin\nuseradd ci\nblack --check ."
    assert offered(repo, workflow(step)) == {"black": "black --check ."}
    step = "find /etc/apt -type f | xargs sed -i s/a/b/\ntest -f a"
    assert list(offered(repo, workflow(step)).values()) == ["test -f a"]


def test_what_cannot_run_here_is_unticked_with_why(repo):
    steps = workflow(
        "pipx install no-such-lint",
        "no-such-lint src",
        {"run": "python3 check_soft.py", "continue-on-error": True},
        "python3 check_hard.py",
    )
    scripts = dict.fromkeys(("check_soft.py", "check_hard.py", "check_stray.py"), FAILS)
    assert {gate["id"]: gate["why_unticked"] for gate in found(repo, scripts | steps)["gates"]} == {
        "check_hard": None,
        "no-such-lint-src": "no-such-lint is not installed; CI gets it with `pipx install no-such-lint`",
        "check_soft": "CI goes on when it fails (continue-on-error)",
        "check_stray": "nothing calls it",
    }
    assert list(init(repo, {})) == ["check_hard"]
    left_out = tomllib.loads(repo.read("gatebench.toml"))["suite"]["left_out"]
    assert left_out == ["no-such-lint-src", "check_soft", "check_stray"]
    assert "and so not checked: no-such-lint-src, check_soft, check_stray" in repo.run("run").stdout


def test_with_nothing_ticked_nothing_is_written(repo):
    found(repo, workflow("no-such-lint"))
    done = repo.run("init", "--yes")
    assert (done.returncode, "no gate is ticked" in done.stderr) == (2, True)
    assert not (repo.root / "gatebench.toml").exists()


def test_checks_that_only_ci_can_run_are_counted_and_named(repo):
    title = {"run": 'sh verify-title.sh "$TITLE"', "env": {"TITLE": "${{ github.event.pull_request.title }}"}}
    steps = workflow({"uses": "actions/checkout@v4"}, title, {"uses": "github/codeql-action/analyze@v3"})
    document = found(repo, {"verify-title.sh": "exit 1\n"} | steps)
    assert document["gates"] == []
    assert {check["name"]: check["why"] for check in document["ci_only"]} == {
        "verify-title": "it needs github.event.pull_request.title, which only CI knows",
        "analyze": "it uses github/codeql-action/analyze",
    }
    assert "2 checks cannot run outside CI" in repo.run("init").stdout


def test_a_command_of_which_nothing_is_known_is_named(repo):
    assert found(repo, workflow("frobnicate src"))["notes"] == [
        f"passed over, as not known to be checks: frobnicate-src ({WORKFLOW}:1)"
    ]


def test_a_lint_action_becomes_its_command(repo):
    steps = workflow(
        {"uses": "astral-sh/ruff-action@v3", "with": {"args": "format --check", "src": "app"}},
        {"uses": "golangci/golangci-lint-action@v8", "with": {"working-directory": "app"}},
        {"uses": "hadolint/hadolint-action@v3", "with": {"config": "my rules.yml"}},
    )
    assert {(gate["run"], gate["dir"]) for gate in found(repo, {"app/a": ""} | steps)["gates"]} == {
        ("ruff format --check app", None),
        ("golangci-lint run", "app"),
        ("hadolint --config 'my rules.yml' Dockerfile", None),
    }


def test_local_actions_and_workflows_are_read_with_their_inputs(repo):
    files = {
        "check_a.py": FAILS,
        ".github/actions/lint/action.yml": """
            inputs: {where: {default: src}, level: {default: low}}
            runs:
              using: composite
              steps:
                - {shell: bash, run: 'python3 check_a.py ${{ inputs.where }} ${{ inputs.level }}'}
            """,
        ".github/workflows/called.yml": """
            on: {workflow_call: {inputs: {folder: {required: true}}}}
            jobs:
              lint: {steps: [{uses: ./.github/actions/lint, with: {where: '${{ inputs.folder }}'}}]}
            """,
        WORKFLOW: "on: push\njobs:\n  a: {uses: ./.github/workflows/called.yml, with: {folder: docs}}\n",
    }
    assert offered(repo, files) == {"check_a": "python3 check_a.py docs low"}


def test_a_matrix_gives_each_different_check_once(repo):
    matrix = {
        "os": ["windows-latest", "ubuntu-latest"],
        "python": ["3.11", "3.12"],
        "part": ["api", "web", "old"],
        "exclude": [{"part": "old"}],
        "include": [{"part": "web", "flag": "--strict"}],
    }
    steps = workflow(
        "python3 check_a.py ${{ matrix.part }} ${{ matrix.flag }}",
        {"run": "python3 check_a.py windows", "if": "runner.os == 'Windows'"},
        {"run": "python3 check_a.py logs", "if": "failure()"},
        job={"runs-on": "${{ matrix.os }}", "strategy": {"matrix": matrix}},
    )
    assert offered(repo, {"check_a.py": FAILS} | steps) == {
        "check_a": "python3 check_a.py api",
        "check_a-web": "python3 check_a.py web --strict",
    }


@pytest.mark.parametrize(
    ("on", "ticks"), [("schedule", [False]), ("issues", []), ({"push": {"tags": ["v*"]}}, [])]
)
def test_a_workflow_that_decides_no_change_ticks_nothing(repo, on, ticks):
    assert [gate["ticked"] for gate in found(repo, workflow("test -f a", on=on))["gates"]] == ticks


GOOD_JOB = "  good:\n    steps:\n      - run: python3 check_a.py\n"
BOMB = "".join(f"  l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 30))
# What follows `jobs:` on line 2, and how its note begins.
STRANGE = {
    "an open quote": ('  bad:\n    steps:\n      - run: "oops\n' + GOOD_JOB, ":5: not valid YAML"),
    "an open bracket": (GOOD_JOB + "  bad:\n    steps: [\n", ":"),
    "a tab": ("  bad:\n    steps:\n\t- run: a\n" + GOOD_JOB, ":5: not valid YAML"),
    "a stray colon": (GOOD_JOB + "  bad:\n    steps:\n      - run: a: b: c\n", ":8: not valid YAML"),
    "a control character": ("  bad:\n    name: \x01\n" + GOOD_JOB, ":4: not valid YAML"),
    "an alias without an anchor": ("  bad:\n    steps: *gone\n" + GOOD_JOB, ":4: *gone has no anchor"),
    "a merge of text": ("  bad:\n    <<: text\n    steps: []\n" + GOOD_JOB, ":4: `<<` takes a table"),
    "a job that is text": ("  bad: text\n" + GOOD_JOB, ":3: the job bad has no list"),
    "a uses that is a list": ("  bad: {uses: []}\n" + GOOD_JOB, ":3: the job bad has no list"),
    "a step that is a list": ("  bad:\n    steps:\n      - run: [a]\n" + GOOD_JOB, ":5: this step has no"),
    "a missing action": ("  bad:\n    steps:\n      - uses: ./gone\n" + GOOD_JOB, ":5: the action ./gone"),
    "a missing workflow": ("  bad:\n    uses: ./gone.yml\n" + GOOD_JOB, ":3: the workflow ./gone.yml"),
    "a computed matrix": (
        "  bad:\n    strategy:\n      matrix: ${{ fromJSON(needs.a.outputs.b) }}\n    steps: []\n" + GOOD_JOB,
        ":5: CI computes this matrix",
    ),
    "deep nesting": (f"  bad: {'[' * 500}{']' * 500}\n" + GOOD_JOB, ":3: not valid YAML"),
    "many aliases": ("  l0: &l0 [a]\n" + BOMB + GOOD_JOB, ":3: the job l0"),
}


@pytest.mark.parametrize("name", STRANGE)
def test_strange_yaml_costs_a_note_and_the_rest_is_read(repo, name):
    jobs, note = STRANGE[name]
    document = found(repo, {"check_a.py": FAILS, WORKFLOW: f"on: push\njobs:\n{jobs}".encode()})
    assert [(gate["id"], gate["job"]) for gate in document["gates"]] == [("check_a", "ci.yml: good")]
    assert document["notes"][0].startswith(WORKFLOW + note)


def test_anchors_and_merges_are_followed_in_a_file_saved_on_windows(repo):
    text = (
        "env: &env {LEVEL: strict}\nx: &base {env: *env, steps: [{run: RUN}]}\njobs:\n  a:\n    <<: *base\n"
    )
    saved = "\ufeff" + text.replace("RUN", RUN_IT).replace("\n", "\r\n")
    gates = init(repo, {"check_level.py": WANTS_STRICT, WORKFLOW: saved.encode()})
    assert gates == {"check_level": {"run": RUN_IT, "env": {"LEVEL": "strict"}}}


def test_the_same_repository_gives_the_same_gates_each_time(repo):
    names = [f"part{number}" for number in range(100)]
    files = {f"{name}.py": f"'USE_{name}'\n" for name in names}
    files["check_a.py"] = "".join(f"import {name}\n" for name in names)
    write_all(repo, files | workflow("python3 check_a.py", env={f"USE_{name}": "x" for name in names}))
    first, second = (repo.json("init", env={"PYTHONHASHSEED": seed})[1]["gates"] for seed in "12")
    assert first == second
    assert first[0]["env"]
