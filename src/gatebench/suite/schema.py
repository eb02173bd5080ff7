"""The shape of gatebench.toml. Validation and the editors' JSON Schema both come from here."""

from collections.abc import Collection
from datetime import date
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict
from msgspec.structs import replace as with_fields

CONFIG_NAME = "gatebench.toml"

Words = Annotated[str, Meta(pattern=r"\S")]
Seconds = Annotated[float, Meta(gt=0, le=7 * 24 * 3600)]
Count = Annotated[int, Meta(ge=1, le=1024)]
MOST_FILLER_LINES = 1_000_000
FillerLines = Annotated[int, Meta(ge=1, le=MOST_FILLER_LINES)]
Strings = tuple[Words, ...]
ErrorName = Annotated[str, Meta(pattern=r"^\s*[\w.$]*\w\s*$")]
DoubtKind = Literal["output", "wrote", "read-nothing", "outside-inputs", "idle-input", "dropped-status"]
WeaknessKind = Literal["empty", "broken-tool", "placement"]
ShellName = Literal["sh", "bash"]
# Where in git a fault's edits are put.
GitState = Literal["staged", "unstaged", "committed"]


def _about(description: str) -> Meta:
    return Meta(description=description)


class Table(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass


class Replacement(Table, frozen=True):
    path: Words
    old: Annotated[str, Meta(min_length=1)]
    new: str


class Edit(Table, frozen=True):
    """Changes to files, by path from the root."""

    write: Annotated[dict[str, str], _about("Path to its new text")] = {}
    append: Annotated[dict[str, str], _about("Path to the text added at its end")] = {}
    replace: Annotated[tuple[Replacement, ...], _about("Text to swap in a file")] = ()
    delete: Annotated[Strings, _about("Files or folders to remove")] = ()

    @property
    def paths(self) -> list[str]:
        return [*self.write, *self.append, *(swap.path for swap in self.replace), *self.delete]

    @property
    def new_texts(self) -> list[str]:
        return [*self.write.values(), *self.append.values(), *(swap.new for swap in self.replace)]


class Fault(Edit, frozen=True):
    """A negative control without code: an edit planted in a sandbox, which the gate must notice."""

    name: str = ""
    expect: Annotated[Words | None, _about("The gate must print this")] = None
    forbid: Annotated[Strings, _about("The gate must print none of these")] = ()
    verdict: Literal["REGRESSION", "UNMEASURABLE", "INCONCLUSIVE", "PASS"] = "REGRESSION"
    grow: Annotated[dict[str, FillerLines], _about("Path to how many lines of filler it gains")] = {}
    executable: Annotated[dict[str, bool], _about("Path to whether it has the run bit")] = {}
    link: Annotated[dict[str, Words], _about("Path of a new symbolic link to its target")] = {}
    state: Annotated[GitState, _about("Where in git the edits are put")] = "staged"
    args: Annotated[tuple[str, ...] | Words, _about("Added to `run`: a list of words, or shell text")] = ()
    env: Annotated[dict[str, str], _about("Variables that are set for the gate")] = {}

    @property
    def paths(self) -> list[str]:
        return [*super().paths, *self.grow, *self.executable, *self.link]

    def only(self, paths: Collection[str]) -> Fault:
        """The same fault, with its edits of these paths alone."""
        tables = {
            key: {path: value for path, value in getattr(self, key).items() if path in paths}
            for key in ("write", "append", "grow", "executable", "link")
        }
        swaps = tuple(swap for swap in self.replace if swap.path in paths)
        return with_fields(
            self, delete=tuple(path for path in self.delete if path in paths), replace=swaps, **tables
        )

    def __repr__(self) -> str:
        """A stored proof digests this. So a key after `verdict` is left out while it is at its default."""
        values, defaults = asdict(self), asdict(Fault())
        always = list(values)[: list(values).index("verdict") + 1]
        shown = [
            f"{key}={value!r}" for key, value in values.items() if key in always or value != defaults[key]
        ]
        return f"Fault({', '.join(shown)})"


class GateTable(Table, frozen=True):
    """A script whose exit code decides a build."""

    run: Annotated[Words | None, _about("A shell command. Leave out for a registry's gate")] = None
    shell: Annotated[ShellName, _about("The shell for `run` and the controls")] = "sh"
    env: Annotated[dict[str, str], _about("Variables that are set for `run` and the controls")] = {}
    dir: Annotated[Words | None, _about("The folder in which those start; by default the root")] = None
    isolated: Annotated[bool, _about("true: it runs in a sandbox, where a change is a REGRESSION")] = False
    network: Annotated[bool, _about("true: its trials may use the network and the host's servers")] = False
    label: Annotated[Words | None, _about("The principle that the gate keeps")] = None
    inputs: Annotated[Strings | None, _about("Gitignore patterns of the files that rerun it")] = None
    sources: Annotated[Strings | None, _about("Its scripts; by default found from `run`")] = None
    controls: Annotated[Strings, _about("Commands that exit 0 only if the gate can go red")] = ()
    needs: Annotated[Strings, _about("Files without which it must not pass")] = ()
    tools: Annotated[Strings, _about("Programs without which it must not pass")] = ()
    unmeasurable: Annotated[
        tuple[Annotated[int, Meta(ge=1, le=255)], ...], _about("Exit codes that mean: I could not look")
    ] = (3,)
    unmeasurable_output: Annotated[Words | None, _about("Printed with exit 0 when it could not look")] = None
    timeout: Annotated[Seconds | None, _about("Seconds, for its controls too")] = None
    tags: Annotated[Strings, _about("Names for --tag")] = ()
    exclusive: Annotated[bool | None, _about("Nothing else runs beside it")] = None
    lock: Annotated[Words | None, _about("Gates that share a lock take turns")] = None
    watch: Annotated[bool, _about("false: the workbench runs it only on request")] = True
    observe: Annotated[bool | None, _about("false: it is never traced. By default as the suite says")] = None
    cache: Annotated[bool, _about("false: `run --cached` always runs it")] = True
    min_condition: Annotated[float | None, _about("Below this the instrument is starved")] = None
    attempts: Annotated[Count, _about("Runs to try while it exits 0 with a missed reading")] = 1
    accept: Annotated[dict[str, Words], _about("A kind of doubt or weakness, and why it is fine")] = {}
    raises: Annotated[tuple[ErrorName, ...], _about("Errors by which its own code reports a finding")] = ()
    faults: tuple[Fault, ...] = ()


class Block(Table, frozen=True):
    """A human block: the gate is red, and waiting on a person."""

    reason: Words
    expect: Annotated[Words | None, _about("Only a failure that prints this is excused")] = None
    owner: str | None = None
    until: Annotated[date | None, _about("The last day on which it holds")] = None

    @property
    def expired(self) -> bool:
        return self.until is not None and date.today() > self.until


class SuiteTable(Table, frozen=True):
    registry: Annotated[Words | None, _about("A file of label|command lines")] = None
    must_register: Annotated[Strings | None, _about("A match that no gate runs is a violation")] = None
    timeout: Annotated[Seconds, _about("Seconds for each gate")] = 300
    jobs: Annotated[Count | None, _about("Gates at a time; by default the CPU count")] = None
    observe: Annotated[bool, _about("false: no gate is traced")] = True
    rules: Annotated[bool, _about("true: `mutate` tries each gate's rules too")] = False
    left_out: Annotated[Strings, _about("Ids of checks that `init` found, and that are no gates")] = ()


class Exemptions(Table, frozen=True):
    prefixes: Annotated[Strings, _about("PREFIX in PREFIX:allow-RULE")] = ("gate", "harness")
    words: Annotated[Strings, _about("Words that are markers by themselves, and need no reason")] = ()
    patterns: Annotated[Strings, _about("Other spellings: regexes with groups rule and reason")] = ()
    baselines: Annotated[Strings, _about("Ledgers of accepted problems")] = ()
    exclude: Annotated[Strings, _about("Gitignore patterns of files not searched")] = ()


class Config(Table, frozen=True):
    """gatebench.toml"""

    suite: SuiteTable = SuiteTable()
    gates: dict[str, GateTable] = {}
    blocks: dict[str, Block] = {}
    exemptions: Exemptions = Exemptions()
