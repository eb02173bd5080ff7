"""Observes any command, through its system calls."""

from msgspec.structs import replace

from gatebench.running.observers.interface import Observation, Observer
from gatebench.running.supervised_shell import SupervisedShell
from gatebench.running.trace import Trace, Untraced


class Tracer:
    """The `Observer` that adds a trace to what another one sees."""

    def __init__(self, other: Observer, shell: SupervisedShell) -> None:
        self.command = other.command
        self.environment = other.environment
        self._other = other
        self._shell = shell

    def finish(self) -> Observation:
        observation, report = self._other.finish(), self._shell.report
        if "paths" in report:
            trace = Trace(
                paths=tuple(report["paths"]),
                uses=report["uses"],
                fingerprints=report["fingerprints"],
                unseen=report["unseen"],
                is_settled=report["is_settled"],
                stops=report["stops"],
            )
            reads = replace(observation.reads, trace=trace.sharing_its_paths())
            return replace(observation, reads=reads)
        if "untraceable" in report:
            untraced = Untraced(report["untraceable"], will_recur=True)
        else:
            untraced = Untraced(report.get("not_started", "its tracer ended too soon"))
        return Observation(replace(observation.reads, untraced=untraced), has_interfered=True)
