"""Chooses the sites that `mutate` tries: by place, by what has changed, and by shard."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gatebench.errors import UserError
from gatebench.sites.gate_sources import GateSources, find_sources
from gatebench.sites.site import Site
from gatebench.suite.model import Gate, Suite
from gatebench.text import listed

Notify = Callable[[str], None]


@dataclass(frozen=True)
class GateSites:
    """A gate, and those of its sites that are to be tried. They are none only if the gate has none."""

    gate: Gate
    sources: GateSources
    sites: Sequence[Site]
    with_rules: bool = True


def all_sites(root: Path, gates: Sequence[Gate], *, with_rules: bool = True) -> list[GateSites]:
    chosen = []
    for gate in gates:
        sources = find_sources(root, gate)
        sites = [site for site in sources.sites if with_rules or site.kind != "rule"]
        chosen.append(GateSites(gate, sources, sites, with_rules))
    return chosen


def at_places(chosen: Sequence[GateSites], places: Sequence[str], root: Path, start: Path) -> list[GateSites]:
    """Keeps the sites at `places`, each PATH:LINE[:COLUMN]. A path is from `start`, or else `root`.

    To name a place that has only rules is to ask for them.
    """
    wanted: set[Site] = set()
    for place in places:
        wanted.update(_sites_at(chosen, place, root, start))
    kept = []
    for one in chosen:
        if sites := [site for site in one.sources.sites if site in wanted]:
            kept.append(replace(one, sites=sites))
    return kept


def _sites_at(chosen: Sequence[GateSites], place: str, root: Path, start: Path) -> list[Site]:
    parts = re.fullmatch(r"(?P<path>.+?):(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?", place.strip())
    if not parts:
        raise UserError(f"--site {place}: write PATH:LINE")
    file = start / parts["path"]
    if not os.path.exists(file):
        file = root / parts["path"]
    path = os.path.relpath(os.path.realpath(file), root)

    in_file: list[Site] = []
    for one in chosen:
        in_file += [site for site in one.sources.sites if site.path == path]
    if not in_file:
        raise UserError(f"--site {place}: no chosen gate has a site in {path}; see `gatebench mutate --list`")
    found = [site for site in in_file if site.line == int(parts["line"])]
    if parts["column"]:
        found = [site for site in found if site.column == int(parts["column"])]
    if not found:
        positions = sorted({(site.line, site.column) for site in in_file})
        known = [f"{line}:{column}" for line, column in positions]
        raise UserError(f"--site {place}: there is no site there; {path} has them at {listed(known, 20)}")
    asked_for = {site for one in chosen for site in one.sites}
    return [site for site in found if site in asked_for] or found


def changed_since_ref(chosen: Sequence[GateSites], suite: Suite, ref: str, notify: Notify) -> list[GateSites]:
    """Keeps the gates whose sources or controls have changed since the merge base with `ref`."""
    from gatebench.changes.since import since  # only --since needs it

    changes = since(suite, ref)
    if changes.nothing_differs:
        notify(f"Nothing differs from {ref}, so --since leaves no gate out.")
    kept = [one for one in chosen if changes.affects_proof(one.gate, one.sources)]
    if not kept:
        notify(f"No gate's sources or controls have changed since {ref}, so no mutant ran.")
    return kept


def parse_shard(shard: str) -> tuple[int, int]:
    """K - 1 and N, of K/N."""
    numbers = re.fullmatch(r"(\d{1,6})/(\d{1,6})", shard)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise UserError(f"--shard {shard}: write K/N with K from 1 to N, such as 2/4")
    return int(numbers[1]) - 1, int(numbers[2])


def in_shard(chosen: Sequence[GateSites], shard: str, notify: Notify) -> list[GateSites]:
    """Keeps every Nth site from the Kth on, for a `shard` of K/N. A gate with no site counts as one."""
    remainder, count = parse_shard(shard)
    kept = []
    position = 0
    for one in chosen:
        sites = [site for at, site in enumerate(one.sites, position) if at % count == remainder]
        if sites or position % count == remainder:
            kept.append(replace(one, sites=sites))
        position += max(1, len(one.sites))
    if not kept:
        notify(f"Shard {shard} was dealt no site, so no mutant ran.")
    return kept
