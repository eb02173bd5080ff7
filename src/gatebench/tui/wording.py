"""Small pieces of styled text that several views share. The style names are the theme's."""

from collections.abc import Iterable

from rich.style import Style
from rich.text import Text

from gatebench.audit.results import Standing
from gatebench.proving.judgement import UNTRIED, ProofStanding
from gatebench.proving.results import Outcome
from gatebench.running.result import Verdict
from gatebench.text import one_line
from gatebench.workbench.gate_state import GateStanding, GateState, NoVerdict
from gatebench.workbench.live_audit import WAITING

# The glyph and the style of each reason for having no verdict.
_NO_VERDICT_LOOKS: dict[NoVerdict, tuple[str, str]] = {
    "running": ("▸", "accent"),
    "queued": ("…", "quiet"),
    "held": ("↻", "doubt"),
    "outdated": ("○", "doubt"),
    "not run": ("○", "doubt"),
}
_STANDING_STYLES = {Standing.DEAD: "bad", Standing.UNPROVEN: "doubt", Standing.PROVEN: "good"}
_SCORE_STYLES = {
    ProofStanding.FAILED: "bad",
    ProofStanding.UNPROVEN: "doubt",
    ProofStanding.PARTIAL: "quiet",
    ProofStanding.PROVEN: "good",
}


def style_of(standing: GateStanding) -> str:
    return _looks_of(standing)[1]


def badge(standing: GateStanding) -> Text:
    """The standing with its glyph, such as `✓ PASS`."""
    glyph, style = _looks_of(standing)
    return _bold(f"{glyph} {standing}", style)


def gate_badge(state: GateState) -> Text:
    """The gate's badge. A pass with a doubt never looks like a clean one."""
    if state.doubts:
        return _bold("? PASS, doubt", "doubt")
    return badge(state.standing)


def _looks_of(standing: GateStanding) -> tuple[str, str]:
    if isinstance(standing, Verdict):
        return standing.glyph, f"verdict.{standing}"
    return _NO_VERDICT_LOOKS[standing]


def outcome_badge(outcome: Outcome) -> Text:
    return _bold(f"{outcome.glyph} {outcome}", f"outcome.{outcome}")


def _bold(words: str, style: str) -> Text:
    text = Text.styled(words, style)
    text.stylize("bold")
    return text


def safe(words: str, style: str = "") -> Text:
    """Text from a gate or a file, on one line and without control characters."""
    if style:
        return Text.styled(one_line(words), style)
    return Text(one_line(words))


def fit(text: Text, width: int, *, pad: bool = True) -> Text:
    """A copy that is cut to the width with an ellipsis, or padded to it."""
    if width <= 0:
        return Text()
    # Measuring a very long line is slow, so most of it goes first.
    longest = 2 * width + 2
    fitted = text[:longest] if len(text) > longest else text.copy()
    fitted.truncate(width, overflow="ellipsis", pad=pad)
    return fitted


def spread(left: Text, right: Text, width: int) -> Text:
    """A line with a text at each end. The left one is cut first."""
    right = fit(right, width, pad=False)
    if right.cell_len >= width:
        return right
    return Text.assemble(fit(left, width - right.cell_len - 1), " ", right)


def dotted(parts: Iterable[Text]) -> Text:
    """The parts that are not empty, with dots between them."""
    return Text.styled(" · ", "quiet").join(part for part in parts if part)


def clickable(text: Text, action: str) -> Text:
    """Makes a click on the text run one of the screen's actions."""
    text.stylize(Style.from_meta({"action": action}))
    return text


def recent_marks(state: GateState, most: int) -> Text:
    """A glyph for each of the gate's last verdicts."""
    return Text.assemble(*((verdict.glyph, style_of(verdict)) for verdict in state.recent[-most:]))


def standing_badge(standing: Standing) -> Text:
    return _bold(f"{standing.glyph} {standing}", _STANDING_STYLES[standing])


def score(state: GateState, keys: dict[str, str], *, names_a_key: bool = True) -> Text:
    """How far the gate is proven, such as `3/3 killed`. Until a control is tried, the audit speaks."""

    def press(action: str) -> str:
        return f": press {keys[action]}" if names_a_key else ""

    audit, report = state.audit, state.proof.score
    if audit.step:
        return Text.styled("audit queued" if audit.step == WAITING else "auditing…", "quiet")
    if audit.is_dead:
        return standing_badge(Standing.DEAD)
    is_only_audited = report.summary == UNTRIED and state.is_proven
    if (state.gate.has_controls or state.proof.activity) and not is_only_audited:
        return Text.styled(report.summary, _SCORE_STYLES[report.standing])
    if state.found_faults:
        return Text.styled(f"can fail{press('keep')}", "good")
    if is_only_audited:
        return Text.styled("can fail", "good")
    if audit.result and not audit.result.faults:
        return Text.styled("unproven", "doubt")
    return Text.styled(f"no control{press('audit')}", "doubt")


def seconds(duration: float) -> str:
    if duration < 100:
        return f"{duration:.1f}s"
    return f"{duration / 60:.0f}m"
