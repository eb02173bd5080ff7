"""Pieces that several reports share: the inventory, its markers and blocks, and the violations."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import asdict

from gatebench.exemptions.blocks import is_orphan
from gatebench.exemptions.inventory import Skipped
from gatebench.exemptions.markers import Marker, MarkerUse
from gatebench.exemptions.report import ExemptionsReport
from gatebench.exemptions.violations import Violation
from gatebench.reports.output import say
from gatebench.suite.schema import Block
from gatebench.text import counted, one_line

_USE_WORDS = {True: "UNUSED", False: "needed", None: "cannot tell"}


def print_inventory(report: ExemptionsReport) -> None:
    inventory, uses = report.inventory, report.marker_uses or {}
    counts = [counted(len(inventory.markers), "marker"), counted(len(report.suite.blocks), "block")]
    if inventory.baselines:
        counts.append(counted(len(inventory.baselines), "baseline"))
    if report.acceptances:
        counts.append(counted(len(report.acceptances), "accept"))
    if inventory.skipped:
        counts.append(f"{len(inventory.skipped)} not searched")
    say(f"exemptions: {', '.join(counts)}; {one_line(inventory.searched)}")
    for marker in inventory.markers:
        print_marker(marker, uses.get(marker))
    for gate_id, block in report.suite.blocks.items():
        line = block_text(gate_id, block)
        if is_orphan(report.suite, gate_id):
            line += "  [orphan: no such gate]"
        say(f"  {line}")
    for entry in report.acceptances:
        say(f"  accept {one_line(entry.gate)}  {entry.kind}  {one_line(entry.reason)}")
        say("    " + one_line(f"{_USE_WORDS[entry.unused]}: {entry.evidence}"))
    for baseline in inventory.baselines:
        say(f"  baseline {one_line(baseline.path)}  {one_line(baseline.size)}")
    print_skipped("NOT SEARCHED", inventory.skipped)


def print_violations(violations: Sequence[Violation]) -> None:
    if violations:
        say(f"violations: {len(violations)}")
    for violation in violations:
        say(f"  {one_line(violation.place)}  {violation.kind}  {one_line(violation.message)}")


def print_skipped(heading: str, skipped: Iterable[Skipped]) -> None:
    for entry in skipped:
        say(f"  {heading} {one_line(entry.path)}: {one_line(entry.why)}")


def print_marker(marker: Marker, use: MarkerUse | None) -> None:
    say(f"  {marker_text(marker)}")
    if use:
        say("    " + one_line(f"{_USE_WORDS[use.unused]}: {use.reason}"))


def marker_text(marker: Marker) -> str:
    reason = marker.reason
    if marker.lacks_reason:
        reason = "(no reason)"
    columns = (f"{marker.path}:{marker.line}", marker.rule, reason)
    return "  ".join(map(one_line, columns)).rstrip()


def block_text(gate_id: str, block: Block) -> str:
    terms = []
    if block.expect:
        terms.append(f"expects '{block.expect}'")
    else:
        terms.append("excuses any failure")
    if block.owner:
        terms.append(f"owner {block.owner}")
    if block.expired:
        terms.append(f"EXPIRED after {block.until}")
    elif block.until:
        terms.append(f"until {block.until}")
    return f"block {one_line(gate_id)}  {one_line(block.reason)} ({one_line('; '.join(terms))})"


def block_fields(gate_id: str, block: Block) -> dict[str, Any]:
    return {"gate": gate_id, **asdict(block)}
