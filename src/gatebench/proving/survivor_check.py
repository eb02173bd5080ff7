"""Checks a control that stayed green on a mutant: did it reach the site, and could it have noticed at all?"""

import re
from pathlib import Path

from gatebench.commands.scripts import scripts_named
from gatebench.proving.concurrency import AsyncCache
from gatebench.proving.controls import Control
from gatebench.proving.reliability import ControlMonitor
from gatebench.proving.stubs import crashing_script, emptied_script
from gatebench.sites.gate_sources import GateSources, find_script_sites
from gatebench.sites.site import Site, Splice
from gatebench.trials.scratch_directory import get_scratch_base


def can_probe() -> bool:
    """Whether the path of the scratch directory is plain enough for a probe, which holds it unquoted."""
    return re.fullmatch(r"[\w/.+@-]+", str(get_scratch_base()), re.ASCII) is not None


class _ControlScripts:
    """What the scripts that a command control starts have in common with the gate."""

    def __init__(self, root: Path, command: str, gate_sources: GateSources) -> None:
        # The command starts one of the gate's own sources.
        self.is_self_check = False
        # The sites of its other scripts: the places through which the control itself fails.
        self.sites: set[tuple[str, Splice]] = set()
        for script in scripts_named(root, command):
            if script.path in gate_sources.paths:
                self.is_self_check = True
            else:
                self.sites.update(
                    (site.path, site.mutation) for site in find_script_sites(root, script).sites
                )


class SurvivorCheck:
    """Answers three questions about a green control of one gate."""

    def __init__(self, root: Path, sources: GateSources, monitor: ControlMonitor) -> None:
        self._root, self._sources, self._monitor = root, sources, monitor
        # Each control, with a file in which it has killed a mutant or reached a site.
        self._seen_files: set[tuple[Control, str]] = set()
        self._blind = AsyncCache()
        self._scripts: dict[Control, _ControlScripts] = {}

    def note_kill(self, control: Control, site: Site) -> None:
        """Records that the control is not blind to the site's file."""
        self._seen_files.add((control, site.path))

    async def reports_through(self, control: Control, site: Site) -> bool:
        """Whether the control's own failure passes through the site, so that the mutant silences it too."""
        if control.sort != "command":
            return False
        if control not in self._scripts:
            self._scripts[control] = _ControlScripts(self._root, control.subject, self._sources)
        scripts = self._scripts[control]
        if scripts.is_self_check and site.carries_control:
            return True
        if (site.path, site.mutation) not in scripts.sites:
            return False
        if site.kind == "wiring":
            return True
        return self._is_shared_exit(site) and await self.reaches(control, site)

    def _is_shared_exit(self, site: Site) -> bool:
        """Whether the site is the exit of a helper such as `die`, in a module that the gate loads."""
        if site.path not in self._sources.paths[1:]:
            return False
        code_before = self._sources.content[site.path][: site.mutation.start]
        return code_before.rstrip(b" (").endswith(b"exit")

    async def reaches(self, control: Control, site: Site) -> bool:
        """Whether the control runs the site, going by a run with a probe there."""
        if not can_probe():
            return False
        probed = site.probe.applied_to(self._sources.content[site.path])
        run = await self._monitor.run(control, site, probed)
        if run.reached:
            self._seen_files.add((control, site.path))
        return run.reached

    async def is_blind(self, control: Control, site: Site) -> bool:
        """Whether the control is green whatever the site's file holds, as when it reads the real tree."""
        key = control, site.path
        if key in self._seen_files:
            return False
        return await self._blind.get(key, lambda: self._ignores_stubs(control, site))

    async def _ignores_stubs(self, control: Control, site: Site) -> bool:
        original = self._sources.content[site.path]
        for stub in (crashing_script(original, site.language), emptied_script(original)):
            run = await self._monitor.run(control, site, stub)
            if run.colour != "green":
                return False
        return True
