"""Puts a fault into words."""

from collections.abc import Sequence
from itertools import chain, count

from gatebench.suite.schema import Fault
from gatebench.text import counted, listed

FROM_HISTORY = "its text exists only in git's history and may be a secret, so it is never saved"


def edit_lines(fault: Fault) -> list[str]:
    """What a fault does, in the manner of a diff."""
    lines = []
    for text in (*fault.write.values(), *fault.append.values()):
        lines += [f"+ {line}" for line in text.strip("\n").split("\n") if text]
    for swap in fault.replace:
        added, dropped = swap.new.split("\n"), []
        for line in swap.old.split("\n"):
            if line in added:
                added.remove(line)
            else:
                dropped.append(line)
        if not swap.new:
            added = []
        lines += [*(f"- {line}" for line in dropped), *(f"+ {line}" for line in added)]
    return [_made_visible(line) for line in lines]


def _made_visible(line: str) -> str:
    """With an escape for each character that a terminal would hide, and a dot for a space at the end."""
    shown = "".join(one if one.isprintable() else one.encode("unicode_escape").decode() for one in line[2:])
    return line[:2] + shown.rstrip(" ").ljust(len(shown), "·")


def unused_name(name: str, faults: Sequence[Fault]) -> str:
    """The name, with a number if one of these faults has it already."""
    taken = {fault.name for fault in faults}
    return next(one for one in chain([name], (f"{name} ({n})" for n in count(2))) if one not in taken)


def name_for(fault: Fault) -> str:
    """It quotes none of the planted text, which a gate might find in gatebench.toml."""
    paths = listed(list(dict.fromkeys(fault.paths)), most=2)
    signs = [line[0] for line in edit_lines(fault)]
    if fault.delete:
        return f"the deletion of {paths}"
    if fault.link:
        return f"a link at {paths}"
    if fault.grow:
        return f"{counted(max(fault.grow.values()), 'more line')} in {paths}"
    if fault.executable:
        return f"{paths} {'with' if any(fault.executable.values()) else 'without'} the run bit"
    if not signs:
        return f"an empty {paths}"
    verb = "changed in" if len(set(signs)) > 1 else "planted in" if "+" in signs else "dropped from"
    lines = max(signs.count("+"), signs.count("-"))
    return f"{'a line' if lines == 1 else f'{lines} lines'} {verb} {paths}"
