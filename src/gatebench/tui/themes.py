"""Themes: validated TOML, turned into Textual's variables and the named styles that text is written in."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta
from msgspec.structs import asdict, replace
from rich.terminal_theme import TerminalTheme
from rich.theme import Theme as NamedStyles
from textual.color import Color
from textual.theme import Theme

from gatebench.errors import UserError
from gatebench.shipped import shipped
from gatebench.suite.schema import Table
from gatebench.suite.tables import read_tables

Colour = Annotated[str, Meta(pattern=r"\A#[0-9a-fA-F]{6}\Z")]


class InterfaceColours(Table, frozen=True):
    """A theme's `[interface]` table."""

    background: Colour
    surface: Colour
    foreground: Colour
    muted: Colour
    accent: Colour
    selection: Colour


class VerdictColours(Table, frozen=True):
    """A theme's `[verdicts]` table."""

    REGRESSION: Colour
    CRASHED: Colour
    UNMEASURABLE: Colour
    INCONCLUSIVE: Colour
    STALE_BLOCK: Colour
    BLOCKED: Colour
    PASS: Colour


class OutcomeColours(Table, frozen=True):
    """A theme's `[outcomes]` table."""

    SURVIVED: Colour
    UNMEASURABLE: Colour
    KILLED: Colour


class ThemeFile(Table, frozen=True):
    """The shape of a theme's TOML file."""

    dark: bool
    interface: InterfaceColours
    verdicts: VerdictColours
    outcomes: OutcomeColours

    def without_hues(self) -> ThemeFile:
        """The theme for NO_COLOR, in which only a pass is faint. As grey, red is fainter than green."""
        loud, faint = self.interface.foreground, self.interface.muted
        verdicts = VerdictColours(**dict.fromkeys(asdict(self.verdicts), loud) | {"PASS": faint})
        return replace(self, verdicts=verdicts, outcomes=OutcomeColours(loud, loud, KILLED=faint))

    def for_textual(self, name: str) -> Theme:
        colours = self.interface
        return Theme(
            name=name,
            dark=self.dark,
            primary=colours.accent,
            accent=colours.accent,
            foreground=colours.foreground,
            background=colours.background,
            surface=colours.surface,
            panel=colours.surface,
            success=self.verdicts.PASS,
            warning=self.verdicts.UNMEASURABLE,
            error=self.verdicts.REGRESSION,
            variables={
                "text-muted": colours.muted,
                "text-disabled": colours.muted,
                "scrollbar": f"{colours.muted}80",
                "scrollbar-background": colours.surface,
                "scrollbar-corner-color": colours.background,
            },
        )

    def terminal_colours(self) -> TerminalTheme:
        """The sixteen colours of syntax and of gates' output. Textual's yellow cannot be read on white."""
        colours, verdicts = self.interface, self.verdicts
        # Half way, so that black on a dark theme, or white on a light one, is not lost.
        grey = Color.parse(colours.background).blend(Color.parse(colours.foreground), 0.45).hex
        black, white = (grey, colours.foreground) if self.dark else (colours.foreground, grey)
        hues = [verdicts.REGRESSION, verdicts.PASS, verdicts.UNMEASURABLE]
        hues += [colours.accent, verdicts.CRASHED, verdicts.BLOCKED]
        palette = [colours.background, colours.foreground, black, *hues, white, colours.muted, *hues, white]
        background, foreground, *sixteen = (Color.parse(colour).rgb for colour in palette)
        return TerminalTheme(background, foreground, sixteen[:8], sixteen[8:])

    def named_styles(self) -> NamedStyles:
        """The styles that the views name, such as "good" and "doubt"."""
        colours = self.interface
        return NamedStyles(
            {
                **{f"verdict.{name}": colour for name, colour in asdict(self.verdicts).items()},
                **{f"outcome.{name}": colour for name, colour in asdict(self.outcomes).items()},
                "good": self.verdicts.PASS,
                "bad": f"bold {self.verdicts.REGRESSION}",
                "doubt": self.verdicts.UNMEASURABLE,
                "quiet": colours.muted,
                "accent": colours.accent,
                "key": f"bold {colours.accent}",
                "selected": f"on {colours.selection}",
                "match": f"reverse {colours.accent}",
            },
            inherit=False,
        )


def theme_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.toml"))


def load_themes(own_folder: Path) -> tuple[dict[str, ThemeFile], dict[str, str]]:
    """The themes, and the error of each that is broken, by name. A user's file wins over a shipped one."""
    themes, errors = {}, {}
    for file in theme_files(shipped("themes")) + theme_files(own_folder):
        try:
            themes[file.stem] = read_tables(file, str(file), ThemeFile)
        except UserError as error:
            before, pattern, _ = str(error).partition("a string matching regex")
            errors[file.stem] = before
            if pattern:
                errors[file.stem] += "a colour such as #1a2b3c"
    return themes, errors
