import pytest

from tests.support import Repo, isolated_environment

pytest.register_assert_rewrite("tests.sites.shapes", "tests.proving.gates")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's state, config, git settings or CI variables."""
    for name, value in isolated_environment(tmp_path).items():
        if value is None:
            monkeypatch.delenv(name, raising=False)
        else:
            monkeypatch.setenv(name, value)


@pytest.fixture
def repo(tmp_path):
    """An empty git repository."""
    return Repo(tmp_path / "project").init()


@pytest.fixture
def no_sandbox(monkeypatch):
    """For a test whose gates keep state from one trial to the next, or signal to the test through files."""
    monkeypatch.setenv("GATEBENCH_SANDBOX", "none")


@pytest.fixture(params=["overlay", "copy"])
def backend(request, monkeypatch):
    monkeypatch.setenv("GATEBENCH_SANDBOX", request.param)
    return request.param
