"""Checks that a mutant parses. Any control would kill one that does not, and that would prove nothing."""

import shlex

from msgspec.structs import replace

from gatebench.languages.all_languages import LANGUAGES
from gatebench.proving.concurrency import AsyncCache
from gatebench.proving.trials import run_gate_trial
from gatebench.running.result import Result, Verdict
from gatebench.sites.site import Site
from gatebench.suite.model import Gate
from gatebench.trials.runner import TrialRunner
from gatebench.trials.trial import Trial
from gatebench.trials.workspace import Workspace


class SyntaxCheck:
    """Checks one gate's mutants. Where the language's checker cannot tell, running the gate does."""

    def __init__(self, runner: TrialRunner, gate: Gate) -> None:
        self._runner, self._gate = runner, gate
        self._original_parses = AsyncCache()

    async def problem(self, site: Site, original: bytes, mutant: bytes) -> str | None:
        """Why the mutant cannot be measured. None if it parses."""
        if site.path.endswith(LANGUAGES[site.language].compiled_suffixes):
            return await self._compile_problem(site, mutant)
        if await self._parses(site, mutant):
            return None
        if await self._original_parses.get(site.path, lambda: self._parses(site, original)):
            return "the mutant does not parse; put the site on a plain line of its own"
        # The checker refuses the original too. The gate's own interpreter may be newer than it.
        result = await self._run_gate(site, mutant)
        if result.verdict != Verdict.CRASHED:
            return None
        return f"the mutant does not parse, and nor does {site.path} ({result.reason}); mend the gate first"

    async def _compile_problem(self, site: Site, mutant: bytes) -> str | None:
        result = await self._run_gate(site, mutant)
        complaint = LANGUAGES[site.language].compile_error
        compiler_refused = result.exit_code and complaint and complaint in result.output
        if compiler_refused or result.verdict == Verdict.CRASHED:
            return f"the mutant does not parse or compile ({result.reason}); try it by hand"
        return None

    async def _run_gate(self, site: Site, mutant: bytes) -> Result:
        return await run_gate_trial(
            self._runner, self._gate, lambda workspace: workspace.write(site.path, mutant)
        )

    async def _parses(self, site: Site, content: bytes) -> bool:
        language = LANGUAGES[site.language]
        if language.parses:
            return language.parses(content)
        assert language.syntax_command, "a language has either `parses` or `syntax_command`"
        command = language.syntax_command.format(path=shlex.quote(f"./{site.path}"))

        def edit(workspace: Workspace) -> None:
            workspace.write(site.path, content)

        trial = Trial(replace(self._gate, shell="sh", env={}, dir=None), edit, command)
        return (await self._runner.run_trial(trial)).result.verdict == Verdict.PASS
