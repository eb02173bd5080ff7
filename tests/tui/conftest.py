from contextlib import ExitStack

import pytest

from gatebench.cli.demo import copy_sample
from tests.support import GATEBENCH, Repo
from tests.terminal import LARGE, Terminal


@pytest.fixture
def sample(tmp_path):
    copy_sample(tmp_path / "sample_repo")
    return Repo(tmp_path / "sample_repo")


@pytest.fixture
def workbench():
    """Opens the installed command on a pty."""
    with ExitStack() as terminals:

        def start(repo, *arguments, size=LARGE, env=None, through=()):
            return terminals.enter_context(
                Terminal(repo, *through, GATEBENCH, *arguments, size=size, env=env)
            )

        yield start
