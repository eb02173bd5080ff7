"""Compares two suites' declarations, and says what the later one checks less."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from gatebench.exemptions.violations import config_line
from gatebench.repo.files import list_files, patterns
from gatebench.review.gate_pairs import same_fault_in
from gatebench.review.results import LoosenedKind, Remark
from gatebench.suite.load import started_in
from gatebench.suite.model import Gate, Suite
from gatebench.suite.schema import CONFIG_NAME
from gatebench.suite.toml_text import value_text
from gatebench.text import counted, listed


def place_in_suite(suite: Suite, *keys: str) -> tuple[str, int | None]:
    """The file and line that declare these keys. A registry's gate may have no table."""
    line = config_line(suite, keys)
    if line is None and suite.registry and keys[0] == "gates":
        return suite.registry, None
    return CONFIG_NAME, line


def _missing(items: Iterable[object], among: Collection[object]) -> list[str]:
    return [str(item) for item in items if item not in among]


class LoosenedSettings:
    """`earlier` has the counterpart in `before` of each gate of `suite` that has one."""

    def __init__(self, before: Suite, suite: Suite, earlier: dict[str, Gate]) -> None:
        self._before, self._suite, self._earlier = before, suite, earlier

    def of_the_suite(self) -> Iterator[Remark]:
        before, suite = self._before, self._suite
        old, new = before.exemptions, suite.exemptions
        removed = [name for name in before.gates if name not in suite.gates]
        differences = {
            ("suite", "left_out", "gains"): _missing(suite.left_out, [*before.left_out, *removed]),
            ("suite", "must_register", "loses"): _missing(before.must_register, suite.must_register),
            ("exemptions", "exclude", "gains"): _missing(new.exclude, old.exclude),
        }
        for key in ("prefixes", "words", "patterns", "baselines"):
            differences["exemptions", key, "loses"] = _missing(getattr(old, key), getattr(new, key))
        for (table, key, verb), items in differences.items():
            if items:
                message = f"`{table}.{key}` {verb} {listed(items, 8)}"
                yield Remark("setting-loosened", None, *place_in_suite(suite, table, key), message)
        if before.rules and not suite.rules:
            place = place_in_suite(suite, "suite", "rules")
            yield Remark("setting-loosened", None, *place, "`suite.rules` is turned off")

    def of_the_gates(self) -> Iterator[Remark]:
        for gate in self._suite.gates.values():
            old = self._earlier.get(gate.id)
            yield from self._excuses(old, gate)
            for kind, key, message in self._differences(old, gate) if old else ():
                yield Remark(kind, gate.id, *place_in_suite(self._suite, "gates", gate.id, key), message)

    def _excuses(self, old: Gate | None, gate: Gate) -> Iterator[Remark]:
        for kind, reason in gate.accept.items():
            if old is None or kind not in old.accept:
                place = place_in_suite(self._suite, "gates", gate.id, "accept")
                yield Remark("accept-added", gate.id, *place, f"it accepts `{kind}`: {reason}")
        if message := _block_change(old, gate):
            yield Remark("block-added", gate.id, *place_in_suite(self._suite, "blocks", gate.id), message)

    def _differences(self, old: Gate, gate: Gate) -> Iterator[tuple[LoosenedKind, str, str]]:
        """The kind, the key and the message of each."""
        for (key, was), now in zip(_start_of(old).items(), _start_of(gate).values(), strict=True):
            if was != now:
                yield "run-changed", key, f"`{key}` was {value_text(was)}, and is {value_text(now)}"
        if message := self._narrowed_inputs(old, gate):
            yield "inputs-narrowed", "inputs", message
        for key in ("controls", "needs", "tools"):
            for item in _missing(getattr(old, key), getattr(gate, key)):
                yield "control-removed", key, f"`{key}` loses `{item}`"
        yield from _removed_faults(old, gate)
        for key, message in _looser_settings(old, gate):
            yield "setting-loosened", key, message

    @cached_property
    def _files(self) -> list[str]:
        return list_files(self._suite.root)

    def _narrowed_inputs(self, old: Gate, gate: Gate) -> str | None:
        """It goes by the files that the patterns match today, so another spelling is no change."""
        if gate.inputs is None or gate.inputs == old.inputs:
            return None
        if old.inputs is None:
            return f"it had no `inputs`, and now only {value_text(gate.inputs)} reruns it"
        was, now = patterns(old.inputs), patterns(gate.inputs)
        lost = [path for path in self._files if was.match_file(path) and not now.match_file(path)]
        if not lost:
            return None
        change = f"`inputs` was {value_text(old.inputs)}, and is {value_text(gate.inputs)}"
        return f"{change}, which leaves out {counted(len(lost), 'file')}: {listed(lost)}"


def _start_of(gate: Gate) -> dict[str, object]:
    """The keys that decide what it starts, as they are written."""
    run = gate.run.removeprefix(started_in(gate.dir, ""))
    return {
        "run": run,
        "dir": gate.dir or ".",
        "shell": gate.shell,
        "env": gate.env,
        "isolated": gate.isolated,
        "network": gate.network,
    }


def _block_change(old: Gate | None, gate: Gate) -> str | None:
    was, now = old.block if old else None, gate.block
    if now is None:
        return None
    if was is None:
        return f"it is blocked, so its failure no longer stops a build: {now.reason}"
    if was.until and (now.until is None or now.until > was.until):
        return f"the last day of its block was {was.until}, and is {now.until or 'not set'}"
    if was.expect and was.expect not in (now.expect or ""):
        excused = f"'{now.expect}'" if now.expect else "any failure"
        return f"its block excused '{was.expect}', and now excuses {excused}"
    return None


def _removed_faults(old: Gate, gate: Gate) -> Iterator[tuple[LoosenedKind, str, str]]:
    for fault in old.faults:
        kept = same_fault_in(gate, fault)
        if kept is None:
            has_namesake = any(one.name == fault.name for one in gate.faults)
            fate = "is replaced by another of that name" if has_namesake else "is removed"
            yield "fault-removed", "faults", f"the fault '{fault.name}' {fate}"
        elif fault.expect and not kept.expect:
            yield "setting-loosened", "faults", f"the fault '{kept.name}' no longer expects '{fault.expect}'"
        elif lost := _missing(fault.forbid, kept.forbid):
            yield "setting-loosened", "faults", f"the fault '{kept.name}' no longer forbids {listed(lost)}"


def _looser_settings(old: Gate, gate: Gate) -> Iterator[tuple[str, str]]:
    """The key and the message of each."""
    if codes := _missing(gate.unmeasurable, old.unmeasurable):
        yield "unmeasurable", f"exit {listed(codes)} now means that it could not look"
    if old.unmeasurable_output and gate.unmeasurable_output != old.unmeasurable_output:
        yield (
            "unmeasurable_output",
            f"printing '{old.unmeasurable_output}' no longer means that it could not look",
        )
    if gate.attempts > old.attempts:
        yield "attempts", f"`attempts` is raised from {old.attempts} to {gate.attempts}"
    if gate.min_condition is not None and (
        old.min_condition is None or gate.min_condition > old.min_condition
    ):
        was = "none" if old.min_condition is None else f"{old.min_condition:g}"
        yield "min_condition", f"`min_condition` is raised from {was} to {gate.min_condition:g}"
    if old.watch and not gate.watch:
        yield "watch", "it has `watch = false`, so the workbench and the audit leave it out"
    if tags := _missing(old.tags, gate.tags):
        yield "tags", f"`tags` loses {listed(tags)}, so a run by that tag leaves it out"
