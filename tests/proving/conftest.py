import pytest


@pytest.fixture
def notes(tmp_path, monkeypatch, no_sandbox):
    """A folder, $NOTES, where a control remembers things from one run to the next."""
    folder = tmp_path / "notes"
    folder.mkdir()
    monkeypatch.setenv("NOTES", str(folder))
    return folder


@pytest.fixture(autouse=True)
def quick_node(monkeypatch):
    """With this set, node takes several times as long to start."""
    monkeypatch.delenv("NODE_EXTRA_CA_CERTS", raising=False)
