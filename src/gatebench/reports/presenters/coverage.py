"""Presents `gatebench coverage`."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import asdict

from gatebench.changes.coverage import CoverageReport
from gatebench.changes.unread_groups import UnreadGroup
from gatebench.reports.output import say
from gatebench.reports.presenter import Presenter
from gatebench.text import counted, listed, one_line

# Of the odd ones out, and again of the rest.
_MOST_GROUPS = 12


@dataclass(frozen=True)
class CoveragePresenter(Presenter):
    """Its text is the odd ones out, the other unread files, and then the gates that may read more."""

    names_sandbox = True

    report: CoverageReport
    in_full: bool

    def print_text(self) -> None:
        report = self.report
        if not report.is_blind:
            self._print_groups([group for group in report.groups if group.is_odd])
            self._print_groups([group for group in report.groups if not group.is_odd])
        for caveat in report.caveats:
            say(one_line(f"? {caveat}"))
        say(f"coverage: {report.summary}")

    def _print_groups(self, groups: list[UnreadGroup]) -> None:
        shown = groups if self.in_full else groups[:_MOST_GROUPS]
        for group in shown:
            say(one_line(str(group)))
            if self.in_full:
                for path in group.unread:
                    say(f"    {one_line(path)}")
            else:
                say(f"    {one_line(listed(list(group.unread)))}")
        if rest := groups[len(shown) :]:
            files = counted(sum(len(group.unread) for group in rest), "file")
            say(f"and {files} in {counted(len(rest), 'further group')}; --all lists them")
        if groups:
            say()

    def json_fields(self) -> dict[str, Any]:
        return {
            "unread": self.report.unread,
            "gates": [asdict(gate) for gate in self.report.gates],
            "groups": [
                {
                    "folder": group.folder,
                    "suffix": group.suffix,
                    "unread": len(group.unread),
                    "odd": group.is_odd,
                    "message": str(group),
                }
                for group in self.report.groups
            ],
            "summary": self.report.summary,
        }
