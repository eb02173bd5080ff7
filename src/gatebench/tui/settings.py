"""The user's own settings and themes, which hold for every repository."""

import os
from contextlib import suppress
from pathlib import Path

from gatebench import limits
from gatebench.errors import UserError
from gatebench.repo.atomic import write_atomically
from gatebench.suite.schema import Table
from gatebench.suite.tables import read_tables, suggestion
from gatebench.tui.actions import keys_with
from gatebench.tui.themes import ThemeFile, load_themes, theme_files

DEFAULT_THEME = "dark"


class SettingsFile(Table, frozen=True):
    """The shape of settings.toml."""

    theme: str = DEFAULT_THEME
    bell: bool = False
    keys: dict[str, str] = {}


def config_folder() -> Path:
    if folder := os.environ.get("GATEBENCH_CONFIG_DIR"):
        return Path(folder).absolute()
    import platformdirs

    return platformdirs.user_config_path("gatebench")


class Settings:
    """The settings in force. A broken file is named in `errors`, and what was last read from it stays."""

    def __init__(self, theme: str | None = None) -> None:
        """`theme` is the one that `--theme` names."""
        self._file = config_folder() / "settings.toml"
        self._themes_folder = config_folder() / "themes"
        self._stamps: list[object] = []
        self._saved = SettingsFile()
        self.theme = DEFAULT_THEME
        self.bell = False
        self.keys = keys_with({}, "")
        self.themes: dict[str, ThemeFile] = {}
        self._broken: dict[str, str] = {}
        self.errors: list[str] = []
        self.reload()
        if theme is not None and theme not in self.themes:
            hint = suggestion(theme, list(self.themes))
            raise UserError(self._broken.get(theme) or f"no theme is named '{theme}'; {hint}")
        self.theme = theme or self.theme

    def reload(self) -> bool:
        """Reads everything again if one of the user's files has changed. Returns whether one had."""
        stamps = [_stamp(file) for file in (self._file, *theme_files(self._themes_folder))]
        if stamps == self._stamps:
            return False
        themes, self._broken = load_themes(self._themes_folder)
        self._stamps = stamps
        self.errors = list(self._broken.values())
        self.themes = themes | {name: self.themes[name] for name in self._broken if name in self.themes}
        try:
            self._read()
        except UserError as error:
            self.errors.append(str(error))
        if self.theme not in self.themes:
            self.theme = DEFAULT_THEME
        return True

    def _read(self) -> None:
        name = str(self._file)
        saved = read_tables(self._file, name, SettingsFile) if self._file.exists() else SettingsFile()
        self.keys = keys_with(saved.keys, name)
        self.bell = saved.bell
        if saved.theme not in self.themes:
            hint = suggestion(saved.theme, list(self.themes))
            raise UserError(f"{name}: no theme is named '{saved.theme}'; {hint}")
        # Only a change of the file's theme overrides `--theme`.
        if saved.theme != self._saved.theme:
            self.theme = saved.theme
        self._saved = saved

    def remember(self, key: str, value: str | bool) -> None:
        """Writes one setting to the file, and leaves the rest of it as it is."""
        import tomlkit
        from tomlkit.exceptions import TOMLKitError

        name = str(self._file)
        try:
            text = limits.read_text(self._file, name, limits.CONFIG_BYTES) if self._file.exists() else ""
            document = tomlkit.parse(text)
            document[key] = value
            self._file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._file, tomlkit.dumps(document).encode())
        except (OSError, TOMLKitError) as error:
            raise UserError(f"{name}: the choice could not be saved: {error}") from error


def _stamp(file: Path) -> object:
    with suppress(OSError):
        status = file.stat()
        return file, status.st_mtime_ns, status.st_size
    return None
