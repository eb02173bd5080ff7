"""Each sort of entry in the inspector, as a row and in full."""

from msgspec import Struct
from rich.text import Text

from gatebench.doubts.accepted import Acceptance
from gatebench.exemptions.baselines import Baseline
from gatebench.exemptions.blocks import BlockState, block_state
from gatebench.exemptions.inventory import Skipped
from gatebench.exemptions.markers import Marker
from gatebench.exemptions.violations import Violation
from gatebench.running.findings import Finding
from gatebench.suite.schema import CONFIG_NAME, Block
from gatebench.text import age
from gatebench.tui.wording import dotted, fit, safe
from gatebench.workbench.bench import Workbench


class DeclaredBlock(Struct, frozen=True):
    """A block, with the id of the gate that it is declared for."""

    gate: str
    block: Block


class SuiteWarning(Struct, frozen=True):
    """One of the warnings that `run` prints. It has no place in a file."""

    message: str


InspectorEntry = Violation | SuiteWarning | DeclaredBlock | Acceptance | Baseline | Skipped | Marker

# The glyph, the style and the meaning of each state of a block.
_BLOCK_LOOKS: dict[BlockState, tuple[str, str, str]] = {
    "holding": ("■", "verdict.BLOCKED", "The gate fails as the block expects."),
    "stale": ("◇", "verdict.STALE_BLOCK", "The gate passes, so the block excuses nothing and fails the run."),
    "expired": ("✗", "bad", "Its last day has passed, so it excuses nothing."),
    "not matching": ("✗", "bad", "The gate fails, but not in the way that the block expects."),
    "orphan": ("✗", "bad", "No gate has this id."),
    "unknown": ("?", "doubt", "The gate has no current verdict that a block could excuse."),
}
_STATUS_WIDTH = 15
_AUTHOR_WIDTH = 28
# From these widths on, a row shows the reason, and the author too.
_WIDTH_FOR_REASON = 60
_WIDTH_FOR_AUTHOR = 100


def state_of_block(bench: Workbench, declared: DeclaredBlock) -> BlockState:
    verdict = None
    if declared.gate in bench.states:
        verdict = bench.states[declared.gate].current_verdict
    return block_state(bench.suite, declared.gate, verdict)


def columns_of(entry: InspectorEntry) -> tuple[str, str, str]:
    """Its sort or rule, where it is, and why. The filter searches these."""
    if isinstance(entry, Marker):
        return entry.rule, f"{entry.path}:{entry.line}", entry.reason
    if isinstance(entry, Violation):
        return entry.kind, entry.place, entry.message
    if isinstance(entry, SuiteWarning):
        return "warning", "", entry.message
    if isinstance(entry, DeclaredBlock):
        return "block", entry.gate, _block_in_words(entry.block)
    if isinstance(entry, Acceptance):
        return f"accept {entry.kind}", entry.gate, entry.reason
    if isinstance(entry, Baseline):
        size = entry.entries if entry.total is None else entry.size
        return "baseline", entry.path, entry.problem or f"accepted problems: {size}"
    return "not searched", entry.path, entry.why


def _block_in_words(block: Block) -> str:
    parts = [block.reason]
    if block.owner:
        parts.append(block.owner)
    if block.until:
        parts.append(f"until {block.until}")
    return " · ".join(parts)


def place_of(bench: Workbench, entry: InspectorEntry) -> Finding:
    """Where the editor opens."""
    if isinstance(entry, SuiteWarning):
        return Finding(bench.settings_file, 1)
    if isinstance(entry, DeclaredBlock):
        return Finding(CONFIG_NAME, bench.exemptions.config_lines.get(("blocks", entry.gate)) or 1)
    if isinstance(entry, Acceptance):
        return Finding(CONFIG_NAME, bench.exemptions.config_lines.get(("gates", entry.gate, "accept")) or 1)
    if isinstance(entry, Marker | Violation):
        return Finding(entry.path, entry.line or 1)
    return Finding(entry.path, 1)


def entry_row(bench: Workbench, entry: InspectorEntry, width: int) -> Text:
    """The status and the columns, as far as the width allows."""
    rule, where, why = columns_of(entry)
    status = fit(_status(bench, entry), _STATUS_WIDTH)
    if isinstance(entry, SuiteWarning):
        return Text.assemble(status, safe(why))
    rule_width = max(10, width // 7)
    line = Text.assemble(status, fit(safe(rule, "accent"), rule_width), " ")
    if width < _WIDTH_FOR_REASON:
        return line + _keeping_the_end(where, max(2, width - line.cell_len))
    reason = safe(why) if why else Text.styled("no reason", "quiet")
    line = Text.assemble(line, _keeping_the_end(where, max(17, width // 4)), " ", reason)
    if width < _WIDTH_FOR_AUTHOR or not isinstance(entry, Marker):
        return line
    author = _author(bench, Finding(entry.path, entry.line))
    return Text.assemble(fit(line, width - _AUTHOR_WIDTH - 1), " ", fit(author, _AUTHOR_WIDTH))


def _keeping_the_end(path: str, width: int) -> Text:
    if len(path) > width:
        path = f"…{path[1 - width :]}"
    return fit(safe(path), width)


def entry_details(bench: Workbench, entry: InspectorEntry) -> list[Text]:
    """The lines that are shown below the list for the selected entry."""
    if isinstance(entry, SuiteWarning):
        return []  # it has no code, so the preview shows it whole
    rule, where, why = columns_of(entry)
    heading = [safe(rule, "accent"), safe(where, "bold")]
    if isinstance(entry, Marker | DeclaredBlock):
        heading.append(_author(bench, place_of(bench, entry)))
    lines = [dotted(heading), safe(why)]
    uses = bench.exemptions.marker_uses
    if isinstance(entry, DeclaredBlock):
        _, _, meaning = _BLOCK_LOOKS[state_of_block(bench, entry)]
        lines.append(dotted([_status(bench, entry), Text(meaning)]))
    elif isinstance(entry, Acceptance):
        lines.append(dotted([_status(bench, entry), safe(entry.evidence)]))
    elif isinstance(entry, Marker) and entry in uses and entry not in bench.exemptions.on_trial:
        lines.append(dotted([_status(bench, entry), safe(uses[entry].reason)]))
    return lines


def _status(bench: Workbench, entry: InspectorEntry) -> Text:
    if isinstance(entry, Marker):
        return _marker_status(bench, entry)
    if isinstance(entry, Violation):
        return Text.styled("✗ violation", "bad")
    if isinstance(entry, SuiteWarning):
        return Text.styled("? warning", "doubt")
    if isinstance(entry, DeclaredBlock):
        state = state_of_block(bench, entry)
        glyph, style, _ = _BLOCK_LOOKS[state]
        return Text.styled(f"{glyph} {state}", style)
    if isinstance(entry, Acceptance):
        return _use_status(unused=entry.unused)
    if isinstance(entry, Baseline) and not entry.problem:
        return Text.styled("≡ ledger", "quiet")
    return Text.styled("? unread", "doubt")


def _marker_status(bench: Workbench, marker: Marker) -> Text:
    if marker in bench.exemptions.on_trial:
        return Text.styled("▸ testing", "accent")
    use = bench.exemptions.marker_uses.get(marker)
    if use is None:
        return Text.styled("· suppression" if marker.foreign else "· marker", "quiet")
    return _use_status(unused=use.unused)


def _use_status(*, unused: bool | None) -> Text:
    if unused is None:
        return Text.styled("? cannot tell", "doubt")
    if unused:
        return Text.styled("✗ UNUSED", "bad")
    return Text.styled("✓ needed", "good")


def _author(bench: Workbench, place: Finding) -> Text:
    """The line's age and author, or nothing until git has answered."""
    authors = bench.authors_of(place.path)
    if authors is None:
        return Text()
    written = authors.get(place.line)
    if written is None:
        return safe("not committed", "quiet")
    return safe(f"{age(written.time)}, {written.author}", "quiet")
