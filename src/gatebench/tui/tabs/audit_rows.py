"""The rows in which the Controls tab shows a gate's audit."""

from collections.abc import Iterator

from msgspec import Struct
from rich.text import Text

from gatebench.audit.fault_words import FROM_HISTORY, edit_lines
from gatebench.audit.results import GateAudit, ShownFault, Standing
from gatebench.text import counted
from gatebench.tui.wording import fit, safe, standing_badge
from gatebench.workbench.gate_state import GateState

_STATUS_WIDTH = 11


class AuditRow(Struct, frozen=True):
    line: Text
    details: tuple[Text, ...]


def _row(status: Text, sort: str, name: str, *details: Text) -> AuditRow:
    return AuditRow(Text.assemble(fit(status, _STATUS_WIDTH), (f"{sort:<7} ", "quiet"), safe(name)), details)


def audit_rows(state: GateState, keys: dict[str, str]) -> list[AuditRow]:
    """What is worst comes first."""
    audit = state.audit
    if audit.step:
        words = "It edits what the gate reads, in a sandbox. Your saves still come first."
        return [_row(Text.styled("▸ running", "accent"), "audit", audit.step, safe(words, "quiet"))]
    if audit.error:
        return [_row(Text.styled("? no answer", "doubt"), "audit", audit.error, safe(audit.error, "doubt"))]
    return list(_result_rows(state, audit.result, keys)) if audit.result else []


def _result_rows(state: GateState, result: GateAudit, keys: dict[str, str]) -> Iterator[AuditRow]:
    notes = [safe(f"Note: {note}.", "quiet") for note in result.notes]
    for check in result.dead:
        evidence = _edit(check.edit, "It prints this, and exits 0:") if check.edit else [safe(check.message)]
        remedy = safe(f"Remedy: {check.remedy}.")
        yield _row(standing_badge(Standing.DEAD), "audit", check.message, *evidence, remedy, *notes)
    if result.standing == Standing.UNPROVEN:
        reason = result.reason.replace("press `a`", f"press {keys['add_fault']}")
        yield _row(standing_badge(Standing.UNPROVEN), "audit", reason, safe(reason), *notes)
    found = state.found_faults
    which = "it" if len(found) == 1 else f"all {counted(len(found), 'found fault')}"
    for shown in found:
        keep = safe(f"Press {keys['keep']} to keep {which} in gatebench.toml.", "accent")
        yield _row(
            Text.styled("+ found", "good"),
            "fault",
            shown.fault.name,
            *_edit(shown, "It turns red:"),
            keep,
            *notes,
        )
    if result.faults and not found and not result.dead:
        evidence = _edit(result.faults[0], "It turns red:")
        yield _row(standing_badge(Standing.PROVEN), "audit", result.reason, *evidence, *notes)
    if unproven := result.unproven_rules:
        advice = f"Press {keys['mutate_all']}, and then {keys['add_fault']} on each survivor."
        yield _row(
            Text.styled("? unproven", "doubt"), "audit", unproven, safe(unproven), safe(advice, "quiet")
        )
    for doubt in result.doubts:
        yield _row(
            Text.styled("? doubt", "doubt"), "audit", f"{doubt.kind}: {doubt.message}", safe(doubt.message)
        )
    for weakness in result.weaknesses:
        accept = safe(f'If that is fine, say why: accept = {{ {weakness.kind} = "…" }}', "quiet")
        yield _row(
            Text.styled("~ weakness", "doubt"),
            "audit",
            f"{weakness.kind}: {weakness.message}",
            safe(weakness.message),
            accept,
        )


def _edit(shown: ShownFault, answer: str) -> list[Text]:
    """The planted lines, and below them the gate's complaint."""
    lines = [safe(shown.fault.name, "bold")]
    for line in edit_lines(shown.fault):
        lines.append(Text.styled(line, "good" if line[0] == "+" else "bad"))
    if shown.is_from_history:
        lines.append(safe(f"Note: {FROM_HISTORY}.", "doubt"))
    return [*lines, Text.assemble((f"{answer} ", "quiet"), safe(shown.complaint or "(without a word)"))]
