"""Puts a probe at many sites at once, so that one run shows which of them it reaches."""

from collections.abc import Sequence
from dataclasses import replace

from gatebench.sites.gate_sources import GateSources
from gatebench.sites.site import PROBE_PATH, Site


class SiteProbes:
    """Of two probes that overlap, the earlier of `sites` gets its place."""

    def __init__(self, sources: GateSources, sites: Sequence[Site]) -> None:
        self.sites: list[Site] = []
        taken: dict[str, bytearray] = {}
        for site in sites:
            bytes_taken = taken.setdefault(site.path, bytearray(len(sources.content[site.path]) + 2))
            start, end = site.probe.start, site.probe.end
            if not any(bytes_taken[start : end + 1]):
                bytes_taken[start : end + 1] = b"\1" * (end + 1 - start)
                self.sites.append(site)
        # The sources with the probes in them. Each probe creates a file with its number.
        self.files = {path: sources.content[path] for path in taken}
        for number, site in sorted(enumerate(self.sites), key=lambda pair: -pair[1].probe.start):
            numbered = site.probe.text.replace(PROBE_PATH, PROBE_PATH + b".%d" % number)
            self.files[site.path] = replace(site.probe, text=numbered).applied_to(self.files[site.path])

    def reached(self, numbers: frozenset[int]) -> frozenset[Site]:
        return frozenset(self.sites[number] for number in numbers if number < len(self.sites))
