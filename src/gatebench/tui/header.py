"""The top of the screen: the counts of verdicts, and every lasting problem that no pane shows."""

from rich.text import Text

from gatebench.text import counted, listed
from gatebench.tui.wording import clickable, dotted, fit, safe, spread, style_of
from gatebench.workbench.bench import Workbench

_MOST_NOTICES = 3


def header_lines(
    bench: Workbench, settings_errors: list[str], keys: dict[str, str], width: int
) -> list[Text]:
    notices = _error_lines(bench, settings_errors, width) + _ci_lines(bench, keys) + _problem_lines(bench)
    return _title_lines(bench, width) + [fit(line, width) for line in notices[:_MOST_NOTICES]]


def audit_offer(keys: dict[str, str], width: int) -> Text:
    words = Text.assemble(
        "Can these gates fail? ",
        (keys["audit_all"], "key"),
        " audits them all, ",
        (keys["audit"], "key"),
        " the chosen one.",
    )
    return fit(clickable(words, "act('audit_all')"), width)


def _ci_lines(bench: Workbench, keys: dict[str, str]) -> list[Text]:
    """What `init --check` would fail for."""
    if bench.gaps and (names := [gate.id for gate in bench.gaps.new_in_ci]):
        words = (
            f"? CI runs {counted(len(names), 'check')} that the suite lacks "
            f"(press {keys['add_checks']}): {listed(names)}"
        )
    elif bench.gaps and bench.gaps.found.unread:
        words = f"? {bench.gaps.found.unread[0]}"
    else:
        return []
    return [clickable(safe(words, "doubt"), "act('add_checks')")]


def _title_lines(bench: Workbench, width: int) -> list[Text]:
    """One line if the name and the counts fit on it, and else the counts go below."""
    counts = _counts(bench)
    all_counts = dotted(counts)
    short_title = Text.assemble(safe(bench.root.name, "bold"), "  ", _watching(bench))
    title = Text.assemble(("gatebench", "key"), (" · ", "quiet"), short_title)
    for left in (title, short_title):
        if left.cell_len + all_counts.cell_len + 2 <= width:
            return [spread(left, all_counts, width)]
    return [title, *_packed(counts, width)]


def _counts(bench: Workbench) -> list[Text]:
    counts = []
    if bench.alerts:
        counts.append(Text.styled(counted(len(bench.alerts), "alert"), "doubt"))
    if warnings := bench.exemptions.warnings:
        counts.append(Text.styled(counted(len(warnings), "warning"), "doubt"))
    if violations := bench.exemptions.violations:
        counts.append(Text.styled(counted(len(violations), "violation"), "bad"))
    failing = sum(len(state.proof.failing) for state in bench.states.values())
    if failing == 1:
        counts.append(Text.styled("1 control fails", "bad"))
    elif failing:
        counts.append(Text.styled(f"{failing} controls fail", "bad"))
    if dead := sum(state.audit.is_dead for state in bench.states.values()):
        counts.append(Text.styled(f"{dead} DEAD", "bad"))
    if in_doubt := sum(bool(state.doubts) for state in bench.states.values()):
        counts.append(Text.styled(f"{in_doubt} in doubt", "doubt"))
    for standing, count in bench.standing_counts():
        counts.append(Text.styled(f"{count} {standing}", style_of(standing)))
    proven = sum(state.is_proven for state in bench.states.values())
    counts.append(Text(f"{proven} of {len(bench.states)} proven"))
    if left_out := len(bench.suite.gates) - len(bench.states):
        counts.append(Text.styled(f"{left_out} left out", "doubt"))
    if bench.gaps and (only_in_ci := bench.gaps.left_to_ci):
        counts.append(clickable(Text.styled(f"{only_in_ci} left to CI", "quiet"), "act('add_checks')"))
    return counts


def _packed(parts: list[Text], width: int) -> list[Text]:
    """As many parts on each line as fit."""
    lines = parts[:1]
    for part in parts[1:]:
        joined = dotted([lines[-1], part])
        if joined.cell_len <= width:
            lines[-1] = joined
        else:
            lines.append(part)
    return lines


def _watching(bench: Workbench) -> Text:
    status = bench.watch_status
    if status and status.blind:
        return Text.styled("NOT WATCHING", "bad")
    if bench.is_paused:
        word = Text.styled("PAUSED", "doubt")
    elif status is None or bench.exemptions.report is None:
        # Until the first search has ended, a violation or a warning may still come.
        word = Text.styled("starting", "quiet")
    elif bench.is_reloading:
        word = Text.styled("loading", "quiet")
    elif status.polling:
        word = Text.styled("polling", "quiet")
    else:
        word = Text.styled("watching", "quiet")
    return clickable(word, "act('pause')")


def _error_lines(bench: Workbench, settings_errors: list[str], width: int) -> list[Text]:
    errors = []
    if bench.watch_status and bench.watch_status.blind:
        errors.append(bench.watch_status.blind)
    if bench.config_error:
        errors.append(f"{bench.config_error} (the last good suite goes on)")
    if bench.exemptions.error:
        errors.append(bench.exemptions.error)
    lines = []
    for error in errors + settings_errors:
        lines += _on_two_lines(safe(f"! {error}", "bad"), width)
    return lines


def _on_two_lines(notice: Text, width: int) -> list[Text]:
    """Breaks a notice that is too long, if it has a space in the second half of the line."""
    cut = notice.plain.rfind(" ", 0, width) + 1
    if notice.cell_len <= width or cut <= width // 2:
        return [notice]
    return [notice[:cut], Text.assemble("  ", notice[cut:])]


def _problem_lines(bench: Workbench) -> list[Text]:
    """The first violation and the first warning, which lead to the inspector, and the alerts."""
    lines = []
    if violations := bench.exemptions.violations:
        first = violations[0]
        lines.append(
            clickable(safe(f"✗ violation at {first.place}: {first.message}", "bad"), "act('inspect')")
        )
    if warnings := bench.exemptions.warnings:
        lines.append(clickable(safe(f"? {warnings[0]}", "doubt"), "act('inspect')"))
    if len(bench.alerts) == 1:
        alert = bench.alerts[0]
        lines.append(safe(f"~ {alert.gate} is going dark ({alert.rule}): {alert.message}", "doubt"))
    elif bench.alerts:
        gates = [f"{alert.gate} ({alert.rule})" for alert in bench.alerts]
        lines.append(safe(f"~ going dark: {listed(gates)}", "doubt"))
    return lines
