from contextlib import ExitStack, closing

import pytest

from gatebench.running import supervisor_server
from tests.tracing import REFUSE_TRACING
from tests.workbench.harness import Live, Watch


@pytest.fixture
def tracing_refused(monkeypatch):
    """The kernel refuses to trace for `live`, which so goes by the rules for untraced gates."""
    server = supervisor_server.SERVER
    monkeypatch.setattr(supervisor_server, "_SERVE", REFUSE_TRACING + supervisor_server._SERVE)
    monkeypatch.setattr(server, "why_unavailable", None)
    monkeypatch.setattr(server, "_running", None)
    yield
    server._stop()


@pytest.fixture(params=["traced", "refused"])
def is_traced(request):
    if request.param == "refused":
        request.getfixturevalue("tracing_refused")
    return request.param == "traced"


@pytest.fixture
def watch(repo):
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(closing(Watch(repo, *arguments, **options)))


@pytest.fixture
def live(repo):
    with ExitStack() as stack:
        yield lambda where=repo, **options: stack.enter_context(closing(Live(where, **options)))
