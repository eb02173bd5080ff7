"""Real tools give the same verdict in a trial as outside it, and start with warm caches."""

import asyncio

import pytest

from gatebench.proving.gate_runner import create_runner
from gatebench.repo.files import TOOL_CACHES
from gatebench.suite.load import load_suite
from gatebench.trials.session import TrialSession
from gatebench.trials.trial import Trial
from tests.proving.gates import assert_all_hold, declare, snapshot

pytestmark = pytest.mark.usefixtures("backend")

HOOKS = """
    repos:
      - repo: local
        hooks:
          - {id: fix, name: fix, language: system, types: [python], entry: sed -i s/bad/good/}
    """


def test_mypy_and_pre_commit_pass_in_a_trial_and_fail_for_a_fault(repo, tmp_path, monkeypatch, launcher):
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    repo.write(".pre-commit-config.yaml", HOOKS)
    repo.write("app.py", "count: int = 1\n")
    faults = [{"append": {"app.py": "bad: str = 1\n"}}]
    declare(
        repo,
        types={"run": "mypy app.py", "faults": faults},
        hook={"run": "pre-commit run fix --all-files", "isolated": True, "faults": faults},
    )
    repo.commit()
    assert repo.verdicts() == {"types": "PASS", "hook": "PASS"}
    before = snapshot(repo.root), snapshot(home)
    assert_all_hold(repo, launcher=launcher)
    assert (snapshot(repo.root), snapshot(home)) == before


@pytest.mark.parametrize("cache", [".mypy_cache", "~/.cache/tool"])
def test_a_later_trial_starts_with_the_cache_of_the_first(repo, cache, monkeypatch, tmp_path):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    declare(repo, gate={"run": f"ls {cache} 2> /dev/null; mkdir -p {cache}; touch {cache}/filled"})
    gate = load_suite(repo.root).gates["gate"]

    async def run_twice():
        with TrialSession(repo.root) as session:
            runner = await create_runner(session, [gate])
            trials = Trial(gate, exports_caches=True), Trial(gate, kept_caches=TOOL_CACHES)
            return [(await runner.run_trial(trial)).result.output.split() for trial in trials]

    assert asyncio.run(run_twice()) == [[], ["filled"]]
