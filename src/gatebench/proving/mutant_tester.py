"""Tries one gate's mutants against its controls. Every outcome comes from real runs."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from gatebench.proving.concurrency import AsyncCache, run_all
from gatebench.proving.control_order import ControlOrder
from gatebench.proving.controls import Control, controls_of
from gatebench.proving.listing import list_mutants
from gatebench.proving.prove import prove_controls
from gatebench.proving.reliability import ControlMonitor
from gatebench.proving.results import ControlResult, Mutant, Outcome
from gatebench.proving.site_probes import SiteProbes
from gatebench.proving.survivor_check import SurvivorCheck, can_probe
from gatebench.proving.syntax import SyntaxCheck
from gatebench.proving.trials import ControlRun
from gatebench.sites.gate_sources import GateSources
from gatebench.sites.site import Site
from gatebench.suite.model import Gate
from gatebench.suite.schema import Exemptions
from gatebench.text import one_line
from gatebench.trials.runner import TrialRunner
from gatebench.trials.workspace import EditError

OnMutant = Callable[[Mutant], None]

# Of a fault and a site. With fewer, trying each fault costs no more than finding out which to try.
_PAIRS_WORTH_PROBING = 9


class MutantTester:
    """Tries mutants of one gate. What it learns of the controls holds until the tree or the gate changes."""

    def __init__(self, runner: TrialRunner, gate: Gate, sources: GateSources, exemptions: Exemptions) -> None:
        self.runner, self.gate, self.sources = runner, gate, sources
        self._untried = list_mutants(sources, exemptions)
        self._controls = controls_of(gate)
        self._order = ControlOrder(self._controls)
        self._probed_runs: dict[Control, ControlRun] = {}
        self._monitor = ControlMonitor(runner, gate, sources)
        self._survivor_check = SurvivorCheck(runner.root, sources, self._monitor)
        self._syntax = SyntaxCheck(runner, gate)
        self._cache = AsyncCache()
        # For each killed or surviving site, the control that decided it.
        self._decided_by: dict[Site, Control] = {}

    @property
    def unusable(self) -> list[str]:
        """For each control that does not count, why."""
        return [one_line(f"'{control.name}' {why}") for control, why in self._monitor.unusable.items()]

    async def control_results(self) -> list[ControlResult]:
        """How the controls do with no mutant. They run once, and one that fails does not count."""
        results = await self._cache.get("results", self._prove_controls)
        for control, result in zip(self._controls, results, strict=True):
            if result.is_denied:
                self._monitor.unusable[control] = f"gives no answer: {result.reason}"
            elif not result.ok:
                why = f"is red without the mutant ({result.reason}); mend it first"
                self._monitor.unusable[control] = why
        return results

    async def _prove_controls(self) -> list[ControlResult]:
        return await prove_controls(self.runner, self.gate, self._probed_runs)

    async def _probe_faults(self) -> None:
        """Learns which sites each fault reaches. The same runs show that the faults hold with no mutant."""
        probes = SiteProbes(self.sources, self.sources.sites)
        faults = []
        for control in self._controls:
            # A fault that edits a source might miss its text among the probes.
            if control.fault and probes.files.keys().isdisjoint(control.fault.paths):
                faults.append(control)
        self._probed_runs = await self._monitor.run_probed(probes, faults)
        for control, run in self._probed_runs.items():
            self._order.note_run(control, run, probes)

    async def try_sites(self, sites: Sequence[Site], on_mutant: OnMutant | None = None) -> list[Mutant]:
        """The mutants of these sites, each with its outcome.

        `on_mutant` gets provisional outcomes, then the final one, and another if a control proves unreliable.
        """
        if (
            len(self.gate.faults) > 1
            and len(self.gate.faults) * len(sites) >= _PAIRS_WORTH_PROBING
            and can_probe()
        ):
            await self._cache.get("probes", self._probe_faults)
        await self.control_results()
        announce = on_mutant or _ignore
        mutants: dict[Site, Mutant] = {}

        async def try_site(site: Site) -> None:
            mutants[site] = await self._try_site(site, announce)
            announce(mutants[site])

        pending = list(sites)
        while pending:
            await run_all(map(try_site, pending))
            killed = [site for site in sites if mutants[site].outcome == Outcome.KILLED]
            await self._monitor.check_killers({self._decided_by[site]: site for site in killed})
            # An outcome that rests on an unreliable control is worked out again without it.
            pending = [site for site in sites if self._decided_by.get(site) in self._monitor.unusable]
        return [mutants[site] for site in sites]

    async def _try_site(self, site: Site, on_mutant: OnMutant) -> Mutant:
        if not self._controls:
            return self._unmeasurable(site, "no control; add a command to `controls`, or a fault")
        original = self.sources.content[site.path]
        content = site.mutation.applied_to(original)
        mutant = await self._run_controls(site, content, on_mutant)
        # The syntax check comes last, so that it never delays the provisional outcome.
        try:
            problem = await self._syntax.problem(site, original, content)
        except EditError as error:
            problem = str(error)
        if problem:
            return self._unmeasurable(site, problem)
        return mutant

    async def _run_controls(self, site: Site, content: bytes, on_mutant: OnMutant) -> Mutant:
        """Runs the controls on the mutant, one by one, until one is red twice."""
        unusable = self._monitor.unusable
        green: dict[Control, ControlRun] = {}
        no_answers: list[str] = []
        for control in self._order.for_site(site, unusable):
            if control in unusable:
                continue
            run = await self._monitor.run(control, site, content)
            if run.colour == "red":
                reason = f"by '{control.name}': {run.reason}"
                killed = self._decided(site, Outcome.KILLED, reason, control, run)
                on_mutant(replace(killed, provisional=True))
                run = await self._monitor.confirm_kill(control, site)
                if run.colour == "red" and control not in unusable:
                    self._survivor_check.note_kill(control, site)
                    self._order.note_kill(control)
                    return killed
            if run.colour == "void":
                no_answers.append(_no_answer(control, run))
            elif control not in unusable:
                green[control] = run
        if no_answers:
            return self._unmeasurable(site, no_answers[0])
        return await self._judge_survivor(site, green, on_mutant)

    async def _judge_survivor(
        self, site: Site, green: dict[Control, ControlRun], on_mutant: OnMutant
    ) -> Mutant:
        """SURVIVED if one of the green controls could have noticed the mutant, else UNMEASURABLE."""
        not_counted = self.unusable
        counted = []
        for control in green:
            if await self._survivor_check.reports_through(control, site):
                why = f"'{control.name}' reports its own status through this site; a fault settles it"
                not_counted.append(why)
            else:
                counted.append(control)
        if counted:
            first = counted[0]
            mutant = self._decided(site, Outcome.SURVIVED, "every control stayed green", first, green[first])
            on_mutant(replace(mutant, provisional=True))

        could_notice = []
        for control in counted:
            reaches = self._order.reaches(control, site)
            if reaches or (reaches is None and await self._survivor_check.reaches(control, site)):
                reason = f"'{control.name}' stayed green though it reached line {site.line}"
                return self._survived(site, reason, not_counted, control, green[control])
            if reaches is None and await self._survivor_check.is_blind(control, site):
                not_counted.append(
                    f"'{control.name}' is blind to the copy: green with {site.path} emptied, and green with "
                    "it made to crash; have it get as far as that file, and by a relative path"
                )
            else:
                could_notice.append(control)
        if not could_notice:
            return self._unmeasurable(site, f"no usable control: {'; '.join(not_counted)}")
        if can_probe():
            reason = f"no control reached line {site.line}"
        else:
            reason = f"no control was seen to reach line {site.line}"
        return self._survived(site, reason, not_counted, could_notice[0], green[could_notice[0]])

    def _survived(
        self, site: Site, reason: str, not_counted: list[str], control: Control, run: ControlRun
    ) -> Mutant:
        if not_counted:
            reason += f"; not counted: {'; '.join(not_counted)}"
        return self._decided(site, Outcome.SURVIVED, reason, control, run)

    def _unmeasurable(self, site: Site, reason: str) -> Mutant:
        self._decided_by.pop(site, None)
        return replace(self._untried[site], outcome=Outcome.UNMEASURABLE, reason=one_line(reason))

    def _decided(
        self, site: Site, outcome: Outcome, reason: str, control: Control, run: ControlRun
    ) -> Mutant:
        self._decided_by[site] = control
        return replace(
            self._untried[site],
            outcome=outcome,
            reason=one_line(reason),
            control=control.name,
            output=run.output_to_keep,
            on_broken_tree=control.sort != "command",
        )


def _ignore(mutant: Mutant) -> None:
    pass


def _no_answer(control: Control, run: ControlRun) -> str:
    reason = f"'{control.name}' gave no answer ({run.reason}); try this mutant by hand"
    if "timed out" in run.reason:
        reason += ", or raise `timeout`"
    return reason
