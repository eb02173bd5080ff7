"""A command that checks, with what its job has done before it."""

from dataclasses import dataclass, replace

from gatebench.discovery.ci.model import Job
from gatebench.discovery.steps.command import Command


@dataclass(frozen=True)
class Check:
    command: Command
    job: Job
    # The commands that must run in front of it, and all those that CI has run by then.
    preparation: tuple[Command, ...] = ()
    earlier: tuple[Command, ...] = ()
    # It is the only check of its step, so the step's name is its own.
    is_whole_step: bool = True
    job_publishes: bool = False

    @property
    def parts(self) -> list[Command]:
        return [*self.preparation, self.command]

    def unticked(self, why: str) -> Check:
        """An earlier reason stands."""
        step = self.command.step
        return replace(
            self, command=replace(self.command, step=replace(step, why_unticked=step.why_unticked or why))
        )

    def left_to_ci(self, why: str) -> Check:
        step = self.command.step
        return replace(
            self, command=replace(self.command, step=replace(step, why_only_ci=step.why_only_ci or why))
        )
