"""Runs a gate's controls on edited sources, and finds the controls whose red cannot be relied on."""

from collections.abc import Mapping, Sequence

from gatebench.proving.concurrency import run_all
from gatebench.proving.controls import Control
from gatebench.proving.site_probes import SiteProbes
from gatebench.proving.stubs import commented_script
from gatebench.proving.trials import ControlRun, run_control, run_gate_trial, write_sources
from gatebench.running.result import Verdict
from gatebench.sites.gate_sources import GateSources
from gatebench.sites.site import Site
from gatebench.suite.model import Gate
from gatebench.trials.runner import TrialRunner
from gatebench.trials.workspace import EditError, Workspace

_STEADY_IT = "steady it, or give the gate a `lock`"


class ControlMonitor:
    """Remembers how each control has answered, so that a kill by an unreliable one does not count.

    A control is unreliable if it alternates, if it is red after any edit of a file, or if it stays red.
    """

    def __init__(self, runner: TrialRunner, gate: Gate, sources: GateSources) -> None:
        # The controls that do not count, each with why.
        self.unusable: dict[Control, str] = {}
        self._runner, self._gate, self._sources = runner, gate, sources
        # In the order of their kills.
        self._red_since_last_kill: dict[Control, None] = {}
        # Those that have been green on a mutant or a probe, and those whose red has then repeated.
        self._sometimes_green: set[Control] = set()
        self._steady: set[Control] = set()
        # By control and file: whether it has been green with any edit of that file.
        self._tolerates_edits: dict[tuple[Control, str], bool] = {}

    async def run(self, control: Control, site: Site, content: bytes, *, alone: bool = False) -> ControlRun:
        """Runs the control with `content` in place of the site's file."""
        files = {site.path: content}
        run = await run_control(self._runner, self._gate, control, files, alone=alone)
        if run.colour == "green":
            # A kill is confirmed alone, so a run that ends after it also began after it.
            self._red_since_last_kill.pop(control, None)
            self._tolerates_edits[control, site.path] = True
            if content != self._with_a_comment(site):
                self._sometimes_green.add(control)
        return run

    async def run_probed(self, probes: SiteProbes, controls: Sequence[Control]) -> dict[Control, ControlRun]:
        """The green runs of these faults with all the probes in place. None if the probes upset the gate."""

        def add_probes(workspace: Workspace) -> None:
            write_sources(workspace, probes.files)
            workspace.hide_from_git(list(probes.files))

        try:
            intact = await run_gate_trial(self._runner, self._gate, add_probes)
        except EditError:
            return {}
        if intact.verdict != Verdict.PASS:
            return {}
        runs = await run_all(run_control(self._runner, self._gate, one, probes.files) for one in controls)
        green = {control: run for control, run in zip(controls, runs, strict=True) if run.colour == "green"}
        self._tolerates_edits.update({(control, path): True for control in green for path in probes.files})
        return green

    async def confirm_kill(self, control: Control, site: Site) -> ControlRun:
        """Runs a control that was red on the site's mutant once more, with nothing else running."""
        mutant = site.mutation.applied_to(self._sources.content[site.path])
        run = await self.run(control, site, mutant, alone=True)
        if run.colour == "green":
            self.unusable[control] = f"is flaky: red, then green on the same mutant; {_STEADY_IT}"
        elif run.colour == "red":
            self._red_since_last_kill.pop(control, None)
            self._red_since_last_kill[control] = None
            self._tolerates_edits.setdefault((control, site.path), False)
        return run

    async def check_killers(self, kills: Mapping[Control, Site]) -> None:
        """Adds the unreliable controls to `unusable`. `kills` has a killed site for each control with any."""
        for control, site in kills.items():
            may_alternate = control in self._sometimes_green and control not in self._steady
            if may_alternate and control not in self.unusable:
                await self._check_steadiness(control, site)
        await run_all(
            self._check_harmless_edit(control, path)
            for (control, path), tolerates in list(self._tolerates_edits.items())
            if not tolerates and control not in self.unusable
        )
        await self._check_recoveries()

    async def _check_recoveries(self) -> None:
        """All faults run the same command, so the one that killed last speaks for the others, if it holds."""
        red = [control for control in self._red_since_last_kill if control not in self.unusable]
        faults = [control for control in red if control.fault]
        await run_all(map(self._check_recovery, [control for control in red if control not in faults[:-1]]))
        if faults and faults[-1] in self.unusable:
            await run_all(map(self._check_recovery, faults[:-1]))
        self._red_since_last_kill.clear()

    async def _check_steadiness(self, control: Control, site: Site) -> None:
        """Repeats a kill twice in a row, since a control that alternates can pass one confirmation."""
        for _ in range(2):
            await self.confirm_kill(control, site)
        self._steady.add(control)

    async def _check_harmless_edit(self, control: Control, path: str) -> None:
        """Runs it with only a comment added. A checksum of the gate would otherwise kill every mutant."""
        site = next(site for site in self._sources.sites if site.path == path)
        run = await self.run(control, site, self._with_a_comment(site))
        if run.colour != "green":
            await self._check_recovery(control)
            why = f"is red after any edit of {path}, even a comment; test what the gate does, not its text"
            self.unusable.setdefault(control, why)

    async def _check_recovery(self, control: Control) -> None:
        """Runs it with no edit. With its quota spent or its server down, it would kill every mutant."""
        run = await run_control(self._runner, self._gate, control, {})
        if run.colour != "green":
            self.unusable[control] = f"is flaky: green, then red without any mutant; {_STEADY_IT}"
        self._red_since_last_kill.pop(control, None)

    def _with_a_comment(self, site: Site) -> bytes:
        return commented_script(self._sources.content[site.path], site.language)
