"""`init` follows a step through make, package scripts, just and tox."""

import json

import pytest

from tests.discovery.projects import FAILS, found, init, install, workflow

SCRIPTS = {"check_a.py": FAILS, "check_b.py": FAILS}
BOTH = ["python3 check_a.py src", "python3 check_b.py"]


def package(**scripts):
    return {
        "package.json": json.dumps(
            {"scripts": {name.replace("_", ":"): text for name, text in scripts.items()}}
        )
    }


# A step, and the files behind it.
FOLLOWED = {
    "make": (
        "make -j2 lint WHERE=src",
        {
            "Makefile": "include more.mk\nX := $(shell touch ran)\nWHERE ?= docs\nlint: .venv a\n"
            "\t$(MAKE) b\n"
            ".venv:\n\tpip install .\na:\n\t@$(PY) check_a.py $(WHERE)\n",
            "more.mk": "PY = python3\nb:\n\t@echo b\n\t$(PY) \\\n\t  check_b.py\n",
        },
    ),
    "make's computed prerequisites": (
        "make verify",
        {"Makefile": f"ALL = a b\nverify: $(addprefix v-,$(ALL))\nv-a:\n\t{BOTH[0]}\nv-b:\n\t{BOTH[1]}\n"},
    ),
    "a target that also publishes": ("make ci", {"Makefile": f"ci:\n\t{BOTH[0]}\n\t{BOTH[1]}\n\tgit push\n"}),
    "npm": (
        "npm run lint",
        package(lint="npm run lint:a -- src && yarn lint:b", lint_a="python3 check_a.py", lint_b=BOTH[1]),
    ),
    "npm's pre script": ("npm test", package(pretest=BOTH[0], test=BOTH[1])),
    "run-s": ("pnpm run all", package(all="run-s lint:*", lint_a=BOTH[0], lint_b=BOTH[1])),
    "a script that lists package scripts": (
        "bash verify.sh",
        package(a=BOTH[0], b=BOTH[1])
        | {"verify.sh": 'ALL=(\n"a" # (first)\n"b"\n)\nfor c in "${ALL[@]}"; do npm run "$c"; done\n'},
    ),
    "just": (
        "just lint",
        {
            "justfile": 'py := "python3"\n\nlint: (a) && b\n'.replace("(a)", "a")
            + 'a where="src":\n    @{{py}} check_a.py {{ where }}\n\nb:\n    python3 check_b.py\n'
        },
    ),
    "tox.ini": (
        "tox -e lint",
        {
            "tox.ini": (
                "[testenv]\ncommands =\n  py311: pytest\n"
                "  lint: python3 check_a.py {posargs:src}\n"
                f"  lint: {BOTH[1]}\n"
            )
        },
    ),
    "tox in pyproject.toml": (
        "uv run tox run -e lint",
        {"pyproject.toml": f"[tool.tox.env.lint]\ncommands = {json.dumps([one.split() for one in BOTH])}\n"},
    ),
}


@pytest.mark.parametrize("name", FOLLOWED)
def test_a_task_is_split_into_its_checks(repo, name):
    step, files = FOLLOWED[name]
    assert [gate["run"] for gate in init(repo, SCRIPTS | files | workflow(step)).values()] == BOTH
    assert not (repo.root / "ran").exists()


def test_a_task_that_also_runs_pre_commit_keeps_its_other_checks(repo):
    hooks = {".pre-commit-config.yaml": "repos: [{repo: local, hooks: [{id: a, entry: 'true'}]}]"}
    files = {"Makefile": "lint:\n\tpython3 check_a.py --fix\n\tpython3 check_b.py\n\tpre-commit run -a\n"}
    assert list(init(repo, SCRIPTS | hooks | files | workflow("make lint"))) == ["lint", "a"]


def test_a_makefiles_exports_go_with_its_checks(repo):
    files = {
        "Makefile": "export PYTHONPATH = src\nlint:\n\tpython3 check_a.py\n",
        "check_a.py": "import own\n",
    }
    init(repo, files | {"src/own.py": ""} | workflow("make lint"))
    assert repo.verdicts() == {"check_a": "PASS"}


def test_a_target_that_generates_and_compares_stays_whole_and_is_isolated(repo):
    files = {
        "Makefile": "gen:\n\tcp in out\nverify: gen\n\tgit diff --exit-code\n",
        "in": "new\n",
        "out": "old\n",
    }
    assert init(repo, files | workflow("make verify")) == {"verify": {"run": "make verify", "isolated": True}}
    assert (repo.verdicts(), repo.read("out")) == ({"verify": "REGRESSION"}, "old\n")


def test_a_target_that_cannot_be_worked_out_stays_a_call_of_make(repo):
    files = {"Makefile": "lint:\n\tpython3 check_a.py $(patsubst %.c,%.o,a.c)\n"}
    assert init(repo, SCRIPTS | files | workflow("make lint"))["lint"]["run"] == "make lint"


def test_a_packages_own_program_is_found_and_never_downloaded(repo, monkeypatch):
    install(repo, monkeypatch, "npm", "npx", "ruff")
    scripts = {
        "scripts": {"lint": "eslint . && prettier --check . && ruff check"},
        "devDependencies": {"eslint": "9"},
    }
    files = {"package.json": json.dumps(scripts)} | workflow("npm ci", "npm run lint")
    why = "its npm packages are not installed; CI gets them with `npm ci`"
    assert [(gate["run"], gate["why_unticked"]) for gate in found(repo, files)["gates"]] == [
        ("ruff check", None),
        ("npx --no-install eslint .", why),
        ("npx --no-install prettier --check .", why),
    ]
    assert [gate["ticked"] for gate in found(repo, {"node_modules/a": ""})["gates"]] == [True, True, True]


def test_a_tool_of_the_repositorys_own_environment_is_used(repo):
    files = {
        ".venv/bin/python": "#!/bin/sh\n",
        ".venv/bin/own-lint": "#!/bin/sh\nexit 1\n",
        ".gitignore": ".venv\n",
    }
    init(repo, files | workflow("own-lint"))
    assert repo.verdicts() == {"own-lint": "REGRESSION"}


def test_what_a_script_needs_is_looked_for(repo):
    scripts = {
        "check_a.sh": "no-such-lint src\n",
        "check_b.sh": "if command -v no-such-lint; then no-such-lint; fi\n",
        "check_c.py": "import no_such_module\n",
    }
    gates = found(repo, scripts | workflow("sh check_a.sh", "sh check_b.sh", "python3 check_c.py"))["gates"]
    assert {gate["id"]: gate["why_unticked"] for gate in gates} == {
        "check_a": "no-such-lint is not installed",
        "check_b": None,
        "check_c": "the Python module no_such_module is not installed",
    }


def test_a_recipe_keeps_its_set_e(repo):
    recipe = b"lint:\n\tset -e; for f in src/*.sh; do bash -n $$f; done\n"
    init(repo, workflow("make lint") | {"Makefile": recipe, "src/a.sh": "if\n", "src/b.sh": "true\n"})
    assert repo.run("run").returncode == 1


@pytest.mark.parametrize("option", ["--directory=sub", "-Csub", "--file=sub/Makefile", "-fsub/Makefile"])
def test_an_option_of_make_with_its_value_attached(repo, option):
    files = {"Makefile": b"lint:\n\tpython3 check_a.py\n", "sub/Makefile": b"lint:\n\tpython3 check_b.py\n"}
    scripts = SCRIPTS | {"sub/check_b.py": FAILS}
    gates = found(repo, workflow(f"make {option} lint") | files | scripts)["gates"]
    assert [gate["run"] for gate in gates if gate["job"]] == ["python3 check_b.py"]
