"""Presents `gatebench exemptions`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from msgspec.structs import asdict

from gatebench.exemptions.blocks import is_orphan
from gatebench.exemptions.markers import Marker, MarkerUse
from gatebench.exemptions.report import ExemptionsReport
from gatebench.exemptions.since import ExemptionChanges
from gatebench.reports.output import say
from gatebench.reports.presenter import Presenter
from gatebench.reports.presenters.inventory import (
    block_fields,
    block_text,
    marker_text,
    print_inventory,
    print_marker,
    print_skipped,
    print_violations,
)
from gatebench.suite.schema import Block
from gatebench.text import counted, one_line


@dataclass(frozen=True)
class ExemptionsPresenter(Presenter):
    """Its text is the inventory, or the changes since a ref, and then the violations."""

    names_sandbox = True

    report: ExemptionsReport

    def print_text(self) -> None:
        report = self.report
        if report.changes:
            self._print_changes(report.changes)
        else:
            print_inventory(report)
        print_violations(report.violations)
        if report.marker_uses is not None:
            say(report.unused_summary)

    def _print_changes(self, changes: ExemptionChanges) -> None:
        inventory = self.report.inventory
        added = _lines(changes.added, changes.added_blocks)
        removed = _lines(changes.removed, changes.removed_blocks)
        counts = f"{len(added)} added, {len(removed)} removed"
        if changes.baselines:
            counts += f", {counted(len(changes.baselines), 'baseline')} changed"
        say(one_line(f"exemptions since {changes.ref} ({changes.base[:8]}): {counts}; {inventory.searched}"))
        for line in added:
            say(f"  + {line}")
        for line in removed:
            say(f"  - {line}")
        for baseline in changes.baselines:
            difference = f"+{len(baseline.added)}, -{len(baseline.removed)}"
            say(f"  baseline {one_line(baseline.path)}  {baseline.sizes} ({difference})")
            for entry in baseline.new_entries:
                say(f"    + {one_line(entry)}")
            for count in baseline.counts:
                say(f"    {one_line(count.name)}: {count.before} → {count.after}")
        print_skipped("NOT SEARCHED", inventory.skipped)
        print_skipped("NOT COMPARED", changes.skipped)
        for marker, use in (self.report.marker_uses or {}).items():
            print_marker(marker, use)

    def json_fields(self) -> dict[str, Any]:
        report, inventory = self.report, self.report.inventory
        uses = report.marker_uses or {}
        fields: dict[str, Any] = {
            "markers": [_marker_fields(marker, uses.get(marker)) for marker in inventory.markers],
            "blocks": self._blocks_fields(report.suite.blocks),
            "baselines": [asdict(baseline) for baseline in inventory.baselines],
            "accepts": [asdict(entry) for entry in report.acceptances],
            "searched": inventory.searched,
            "skipped": [asdict(entry) for entry in inventory.skipped],
        }
        if changes := report.changes:
            fields["since"] = {
                "ref": changes.ref,
                "base": changes.base,
                "added": [_marker_fields(marker, uses.get(marker)) for marker in changes.added],
                "removed": [_marker_fields(marker, None) for marker in changes.removed],
                "added_blocks": self._blocks_fields(changes.added_blocks),
                "removed_blocks": self._blocks_fields(changes.removed_blocks),
                "baselines": [asdict(baseline) for baseline in changes.baselines],
                "skipped": [asdict(entry) for entry in changes.skipped],
            }
        fields["violations"] = [asdict(violation) for violation in report.violations]
        return fields

    def _blocks_fields(self, blocks: Mapping[str, Block]) -> list[dict[str, Any]]:
        return [
            {
                **block_fields(gate_id, block),
                "expired": block.expired,
                "orphan": is_orphan(self.report.suite, gate_id),
            }
            for gate_id, block in blocks.items()
        ]


def _lines(markers: Iterable[Marker], blocks: Mapping[str, Block]) -> list[str]:
    lines = [marker_text(marker) for marker in markers]
    lines += [block_text(gate_id, block) for gate_id, block in blocks.items()]
    return lines


def _marker_fields(marker: Marker, use: MarkerUse | None) -> dict[str, Any]:
    fields = {
        "path": marker.path,
        "line": marker.line,
        "rule": marker.rule,
        "reason": marker.reason,
        "foreign": marker.foreign,
        "excused_line": marker.excused_line,
        "unused": None,
        "unused_reason": None,
    }
    if use:
        fields.update(unused=use.unused, unused_reason=use.reason)
    return fields
