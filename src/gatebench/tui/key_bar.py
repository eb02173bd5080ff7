"""The bar of keys at the bottom of the screen. Each can be clicked."""

from collections.abc import Sequence

from rich.text import Text

from gatebench.tui.actions import BY_NAME
from gatebench.tui.wording import clickable


def key_hints(names: Sequence[str], keys: dict[str, str]) -> Text:
    return Text("  ").join(
        clickable(Text.assemble((keys[name], "key"), f" {BY_NAME[name].brief}"), f"act('{name}')")
        for name in names
    )


def key_bar(offers: Sequence[str], keys: dict[str, str], width: int) -> Text:
    """As many of the offers as fit. Help and quit always do."""
    for count in range(len(offers), 0, -1):
        bar = key_hints([*offers[:count], "help", "quit"], keys)
        if bar.cell_len <= width:
            return bar
    return key_hints(["help", "quit"], keys)
