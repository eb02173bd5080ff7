"""What a search of a repository found."""

from dataclasses import dataclass, field, replace

from gatebench.suite.schema import Block, Exemptions, ShellName


@dataclass(frozen=True)
class Proposal:
    """A gate that `init` offers."""

    id: str
    label: str
    run: str
    controls: tuple[str, ...] = ()
    origin: str = ""
    watch: bool = True
    # The repository script that `run` starts, if there is one.
    script: str | None = None
    # Declared only where `run` does not name that script.
    sources: tuple[str, ...] = ()
    # A registry's gate runs whether or not it is chosen.
    registered: bool = False
    # What was guessed, for the user to check.
    cautions: tuple[str, ...] = ()
    block: Block | None = None
    # The errors by which its script fails, if it has no other way.
    raises: tuple[str, ...] = ()
    shell: ShellName = "sh"
    env: dict[str, str] = field(default_factory=dict)
    dir: str | None = None
    isolated: bool = False
    accept: dict[str, str] = field(default_factory=dict)
    # The CI job that runs it, as `file: name`. Empty if none does.
    job: str = ""
    why_unticked: str | None = None
    is_test: bool = False
    is_fixer: bool = False
    is_of_a_matrix: bool = False
    # A local hook's entry, which pre-commit runs.
    runs: str = ""

    @property
    def source(self) -> str:
        """The heading under which it is listed."""
        if self.job:
            return self.job
        if self.registered or self.origin.startswith(".pre-commit"):
            return self.origin.partition(":")[0]
        return "scripts and tasks, by name"

    @property
    def ticked(self) -> bool:
        return self.why_unticked is None

    def with_id(self, gate_id: str) -> Proposal:
        return replace(self, id=gate_id, label=gate_id if self.label == self.id else self.label)

    def facts(self) -> list[tuple[str, str]]:
        """What a person is shown of it, each with a short name."""
        facts = [("unticked", self.why_unticked or ""), ("run", self.run), ("in", self.dir or "")]
        facts.append(("env", " ".join(f"{name}={value}" for name, value in self.env.items())))
        facts += [("control", control) for control in self.controls]
        facts += [("from", self.origin), ("block", self.block.reason if self.block else "")]
        if self.isolated and not self.origin.startswith(".pre-commit"):
            facts.append(("note", "it may write files, so it runs in a sandbox"))
        if self.is_test:
            facts.append(("note", "it is a test suite, so it is not watched"))
        facts += [("note", caution) for caution in self.cautions]
        return [(name, text) for name, text in facts if text]


@dataclass(frozen=True)
class CiOnly:
    """A check that only CI can run."""

    name: str
    origin: str
    job: str
    why: str


@dataclass(frozen=True)
class Discovery:
    """The proposed gates, where they were looked for, and notes on what was left out."""

    gates: list[Proposal]
    searched: str
    notes: list[str] = field(default_factory=list)
    registry: str | None = None
    ci_only: list[CiOnly] = field(default_factory=list)
    exemptions: Exemptions = field(default_factory=Exemptions)
    # The notes on faults in files, behind which a check may hide.
    unread: list[str] = field(default_factory=list)

    @property
    def ticked(self) -> list[str]:
        return [gate.id for gate in self.gates if gate.ticked]

    def excuses(self) -> list[tuple[str, str]]:
        """The repository's own markers and baselines, for a person."""
        found = {"markers": self.exemptions.words, "baselines": self.exemptions.baselines}
        return [(name, ", ".join(items)) for name, items in found.items() if items]
