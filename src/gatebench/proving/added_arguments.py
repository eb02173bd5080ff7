"""Adds a fault's `args` to a gate's command."""

import os

from tree_sitter import Node

from gatebench.languages.shell.grammar import parse_shell
from gatebench.languages.syntax_trees import ancestors, descendants, text
from gatebench.sites.policy.commands import Purpose, purpose_of
from gatebench.suite.model import Gate


def run_with(gate: Gate, words: str) -> str:
    """`run`, with the words after the call of the gate's script, or else after its last check.

    At the very end of `check.py | tee log`, they would make `tee` fail, and so seem to prove the gate.
    """
    source = gate.run.encode()
    commands = [
        node for node in descendants(parse_shell(source)) if node.type == "command" and not _is_inner(node)
    ]
    names = [os.path.basename(script.path) for script in gate.scripts]
    scripts = [command for command in commands if any(name in text(command) for name in names)]
    checks = [command for command in commands if purpose_of(text(command).split()) != Purpose.PLUMBING]
    end = (scripts or checks or commands)[-1].end_byte if commands else len(source)
    return f"{source[:end].decode()} {words}{source[end:].decode()}"


def _is_inner(command: Node) -> bool:
    """Whether it only makes an argument of another."""
    return any(around.type == "command" for around in ancestors(command))
