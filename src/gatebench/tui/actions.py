"""The one table of actions. It feeds the keys, the key bar, the help screen and the palette."""

from collections.abc import Mapping
from string import ascii_uppercase
from typing import Literal

from msgspec import Struct
from textual.binding import Binding, BindingType
from textual.keys import Keys

from gatebench.errors import UserError
from gatebench.suite.tables import suggestion

Scope = Literal["gates", "inspector", "tour", "anywhere"]


class Action(Struct, frozen=True):
    """Something that a key does."""

    scope: Scope
    # Users name it in their settings, so it must not change.
    name: str
    key: str
    # Its words in the key bar, and in help and the palette.
    brief: str
    about: str
    # Settings from before it was added may use its key, which it then leaves to them.
    gives_way: bool = False


ACTIONS = (
    Action("gates", "audit", "A", "audit", "Audit the gate: find out whether it can fail", True),
    Action("gates", "keep", "K", "keep", "Keep the faults that the audit found, in gatebench.toml", True),
    Action("gates", "mutate", "m", "mutate", "Mutate one site: the chosen one, else the next untried"),
    Action("gates", "mutate_all", "M", "all sites", "Mutate all the gate's sites"),
    Action("gates", "prove", "p", "prove", "Prove the gate's controls"),
    Action(
        "gates", "add_fault", "a", "add fault", "Add a fault: your red edit, or one that kills the survivor"
    ),
    Action("gates", "block", "b", "block", "Declare, edit or lift the gate's block"),
    Action("gates", "rerun", "r", "rerun", "Rerun the gate"),
    Action("gates", "edit", "e", "edit", "Open your editor at the finding or site"),
    Action("gates", "search", "/", "find", "Filter the gates, and search the text that is shown"),
    Action("gates", "next_match", "n", "next", "Go to the next match"),
    Action("gates", "previous_match", "N", "previous", "Go to the previous match"),
    Action("gates", "next_item", "]", "next", "Choose the next finding, site, control or result"),
    Action("gates", "previous_item", "[", "previous", "Choose the previous finding, site, control or result"),
    Action("gates", "show_output", "1", "output", "Show the Output tab"),
    Action("gates", "show_source", "2", "source", "Show the Source tab"),
    Action("gates", "show_controls", "3", "controls", "Show the Controls tab"),
    Action("gates", "show_history", "4", "history", "Show the History tab"),
    Action("gates", "hide_passing", "f", "hide passing", "Hide or show passing gates"),
    Action("gates", "group", "#", "group", "Group the gates by tag, or stop", True),
    Action("gates", "zoom", "z", "zoom", "Zoom in on the gate, or out"),
    Action("gates", "follow", "F", "follow", "Follow the end of the output, or stop"),
    Action("gates", "wrap", "w", "wrap", "Wrap long lines, or stop"),
    Action("gates", "copy", "y", "copy", "Copy the text that is shown"),
    Action("inspector", "test_marker", "u", "unused?", "Test whether the marker is still needed"),
    Action("inspector", "edit_excuse", "e", "edit", "Open your editor at the excuse"),
    Action("inspector", "filter", "/", "filter", "Filter the excuses as you type"),
    Action("inspector", "sort", "s", "sort", "Sort the markers by file, rule or age"),
    Action("inspector", "since", "n", "new since", "Show only what is new since a git ref"),
    Action("inspector", "other_tools", "o", "other tools", "List other tools' suppressions too, or stop"),
    Action("inspector", "coverage", "c", "coverage", "Show the files that no gate reads, or go back", True),
    Action("inspector", "edit_block", "b", "block", "Edit the block"),
    Action("inspector", "lift_block", "l", "lift", "Lift the block, if it is stale or an orphan"),
    Action("tour", "do_step", "d", "do it", "Do this step of the tour"),
    Action("tour", "next_step", ".", "next", "Go to the tour's next step"),
    Action("tour", "previous_step", ",", "back", "Go to the tour's previous step"),
    Action("tour", "reset_step", "x", "reset", "Undo this step's edits"),
    Action("tour", "hide_tour", "t", "hide", "Hide or show the tour"),
    Action("anywhere", "inspect", "i", "inspector", "Open or close the inspector"),
    Action("anywhere", "rerun_all", "R", "rerun all", "Rerun every gate"),
    Action("anywhere", "audit_all", "L", "audit all", "Audit all gates, in the background", True),
    Action(
        "anywhere", "add_checks", "+", "add checks", "List the checks that are no gates, and add some", True
    ),
    Action("anywhere", "pause", "space", "pause", "Pause or resume watching"),
    Action("anywhere", "bell", "B", "bell", "Ring the bell when a gate turns red, or stop"),
    Action("anywhere", "theme", "T", "theme", "Choose a theme"),
    Action("anywhere", "palette", "ctrl+p", "commands", "Open the command palette"),
    Action("anywhere", "help", "?", "help", "Explain the keys and the verdicts"),
    Action("anywhere", "quit", "q", "quit", "Quit"),
)
BY_NAME = {action.name: action for action in ACTIONS}

MOVING_KEYS = (
    *("up", "down", "left", "right", "h", "j", "k", "g", "G", "home", "end", "pageup", "pagedown"),
    *("tab", "shift+tab", "enter", "escape", "ctrl+c"),
)


_SPARE_KEYS = (*(f"f{number}" for number in range(2, 25)), *ascii_uppercase)


def bindings(*scopes: Scope) -> list[BindingType]:
    return [
        priority_binding(textual_key(action.key), action.name, action.name)
        for action in ACTIONS
        if action.scope in scopes
    ]


def priority_binding(keys: str, action: str, id: str | None = None) -> Binding:
    """A binding that goes before those of the focused widget. A text field still gets its letters."""
    return Binding(keys, action, show=False, priority=True, id=id)


def textual_key(key: str) -> str:
    """Textual reads a comma as a separator of keys, and a plus as one of modifiers."""
    return {",": "comma", "+": "plus"}.get(key, key)


def keys_with(chosen: Mapping[str, str], file: str) -> dict[str, str]:
    """Each action's key, with the user's choices in `file`. They are checked here, as Textual does not."""
    named = {key.value for key in Keys}
    for name, key in chosen.items():
        if name not in BY_NAME:
            raise UserError(f"{file}: unknown action 'keys.{name}'; {suggestion(name, list(BY_NAME))}")
        if key not in named and not (len(key) == 1 and key.isprintable() and key != " "):
            raise UserError(f"{file}: keys.{name}: '{key}' is no key; try a character, ctrl+x, f5 or space")
        if key in MOVING_KEYS:
            raise UserError(f"{file}: keys.{name}: '{key}' is kept for moving about")
    keys = {action.name: chosen.get(action.name, action.key) for action in ACTIONS}
    for action in ACTIONS:
        if action.gives_way and action.name not in chosen and _rival(action.name, keys):
            keys[action.name] = next(key for key in _SPARE_KEYS if key not in keys.values())
    for name in chosen:
        if rival := _rival(name, keys):
            raise UserError(f"{file}: keys.{name}: '{keys[name]}' is also the key of {rival}")
    return keys


def _rival(name: str, keys: Mapping[str, str]) -> str | None:
    """Another action that has the same key in the same view."""
    for other in ACTIONS:
        in_other_views = {BY_NAME[name].scope, other.scope} == {"gates", "inspector"}
        if other.name != name and keys[other.name] == keys[name] and not in_other_views:
            return other.name
    return None
