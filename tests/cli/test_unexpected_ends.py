"""A command that is cut short never exits 0."""

import errno

import pytest
from click.testing import CliRunner

from gatebench.cli import options
from gatebench.cli.main import commands


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [
        (OSError(errno.EIO, "Input/output error", "gates.registry"), 2, "gates.registry"),
        (KeyboardInterrupt(), 130, "gatebench: interrupted"),
    ],
    ids=["system error", "Ctrl+C while no gate runs"],
)
@pytest.mark.parametrize("command", ["run", "prove", "mutate"])
def test_it_says_why_in_one_line(monkeypatch, command, error, code, message):
    def cut_short(*_):
        raise error

    monkeypatch.setattr(options, "start_folder", cut_short)
    done = CliRunner().invoke(commands, [command])
    assert (done.exit_code, done.stdout) == (code, "")
    (line,) = done.stderr.splitlines()
    assert message in line
