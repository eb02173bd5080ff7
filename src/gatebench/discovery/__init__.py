"""Finds the checks that a repository already has, and writes them into a config. Nothing found is run.

`ci/` and `tasks/` read files into steps, `steps/` makes gates of those, and `search` puts it all together.
"""

from gatebench.discovery.config import init_root, refuse_existing, render_config, update_config, write_config
from gatebench.discovery.gaps import Gaps, compare_with_suite
from gatebench.discovery.proposal import CiOnly, Discovery, Proposal
from gatebench.discovery.search import discover

__all__ = [
    "CiOnly",
    "Discovery",
    "Gaps",
    "Proposal",
    "compare_with_suite",
    "discover",
    "init_root",
    "refuse_existing",
    "render_config",
    "update_config",
    "write_config",
]
