import os

import pytest

# It drops root's capabilities, and makes root's files those of user 1000.
AS_ORDINARY_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]


@pytest.fixture(params=["current user", *(["ordinary user"] if os.geteuid() == 0 else [])])
def launcher(request):
    """The words to put before gatebench. Root and other users get their namespaces in different ways."""
    return AS_ORDINARY_USER if request.param == "ordinary user" else []


@pytest.fixture(autouse=True)
def quick_node(monkeypatch):
    """With this set, node takes several times as long to start."""
    monkeypatch.delenv("NODE_EXTRA_CA_CERTS", raising=False)
