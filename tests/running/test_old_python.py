"""`gatebench.startup` is loaded by a gate's own Python, which may be much older than gatebench's."""

import os

import pytest

OLD_PYTHON = os.environ.get("OLD_PYTHON")

pytestmark = pytest.mark.skipif(not OLD_PYTHON, reason="OLD_PYTHON does not name an old Python")


def test_the_read_hook_reports_from_an_old_python(repo):
    repo.write("check.py", "open('data.txt').read()\n")
    repo.write("data.txt", "fine\n")
    repo.write("other.txt", "fine\n")
    repo.config(f'[gates.a]\nrun = "{OLD_PYTHON} check.py"\nobserve = false\n')
    repo.commit()
    assert [(gate["verdict"], gate["output"]) for gate in repo.json("run")[1]["gates"]] == [("PASS", "")]
    assert repo.json("coverage")[1]["unread"] == ["gatebench.toml", "other.txt"]


def test_the_import_redirect_works_in_an_old_python(repo):
    repo.write("lib/rules.py", "import sys\nsys.exit('BAD' in open('data.txt').read())\n")
    repo.write("data.txt", "fine\n")
    repo.config(f"""
        [gates.a]
        run = "PYTHONPATH=$PYTHONPATH:{repo.root}/lib {OLD_PYTHON} -c 'import rules'"
        faults = [{{ write = {{ "lib/rules.py" = "raise SystemExit('edited')" }}, expect = "edited" }}]
        """)
    assert repo.run("prove", env={"GATEBENCH_SANDBOX": "copy"}).returncode == 0
