"""One gate, drawn as a pane."""

from rich.text import Text

from gatebench.tui.gists import gist
from gatebench.tui.wording import fit, gate_badge, recent_marks, safe, score, seconds, spread, style_of
from gatebench.workbench.gate_state import OPENED, GateState

# By action.
Keys = dict[str, str]

PANE_HEIGHT = 6


def appearance(state: GateState, keys: Keys) -> object:
    """Everything that a pane or a row is drawn from. While it is equal, they need not be drawn again."""
    printed = state.output and (state.started, state.output.length)
    standing = state.phase, state.why, state.outdated, state.held
    proof = (
        state.proof.score,
        state.proof.activity,
        state.is_disproved,
        state.audit,
        keys["audit"],
        keys["keep"],
    )
    return state.gate, state.result, standing, printed, tuple(state.recent), proof


def pane(state: GateState, keys: Keys, width: int, *, is_selected: bool) -> list[Text]:
    """The label, the gist, why it ran and the score, in a frame with the verdict above and the id below."""
    if is_selected:
        corners, across, down = "┏┓┗┛", "━", "┃"
    else:
        corners, across, down = "╭╮╰╯", "─", "│"
    style = _frame_style(state, is_selected=is_selected)
    took = ""
    if state.result and state.phase == "idle":
        took = f" {seconds(state.result.seconds)} "
    title = fit(Text.assemble(" ", gate_badge(state), " "), width - 2 - len(took), pad=False)
    edge = across * (width - 2 - title.cell_len - len(took))
    lines = [Text.assemble((corners[0], style), title, (edge, style), (took, "quiet"), (corners[1], style))]
    for line in _pane_body(state, keys, width - 4):
        lines.append(Text.assemble((down, style), " ", fit(line, width - 4), " ", (down, style)))
    name = Text()
    if state.gate.label != state.gate.id:
        name = fit(Text.assemble(" ", safe(state.gate.id), " "), width - 2, pad=False)
    edge = across * (width - 2 - name.cell_len)
    lines.append(Text.assemble((corners[2], style), name, (edge + corners[3], style)))
    return lines


def _frame_style(state: GateState, *, is_selected: bool) -> str:
    if state.is_disproved:
        return "bad"
    if state.doubts:
        return "doubt"
    if state.phase == "idle" and not state.is_clean:
        return style_of(state.standing)
    if is_selected:
        return "accent"
    return "quiet"


def _pane_body(state: GateState, keys: Keys, width: int) -> list[Text]:
    why = ""
    if state.why and state.why != OPENED:
        why = f"← {state.why}"
        if len(why) > width:
            why = why.rsplit(" (", 1)[0]  # the rule in brackets goes first
    scored = score(state, keys)
    marks = recent_marks(state, max(1, width - scored.cell_len - 1))
    return [safe(state.gate.label, "bold"), gist(state), safe(why, "quiet"), spread(marks, scored, width)]
