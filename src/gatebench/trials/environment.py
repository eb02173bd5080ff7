"""The environment variables of a sandboxed command, and the directories in which its tools keep state."""

import os
import re
from pathlib import Path

from gatebench.repo.git import unlocated_environment
from gatebench.trials.workspace import Access

# Variables that name a directory to which tools write as they run.
_STATE_VARIABLE = re.compile(
    r"HOME|XDG_\w+_HOME|XDG_RUNTIME_DIR|PRE_COMMIT_HOME|PREK_HOME|(?i:\w*(CACHE|(CACHE|STORE|TARGET)_DIR))"
)
# Variables that name installed packages, with their defaults below the home directory. Compilers rebuild
# everything when such a path changes.
PACKAGE_DIRECTORIES = {"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup", "GOPATH": "go", "GOMODCACHE": ""}
# Programs write to these without asking $TMPDIR.
TEMPORARY_DIRECTORIES = ("/tmp", "/var/tmp", "/dev/shm")
# A trial's tools use what is installed.
NO_INSTALLATION = {"UV_NO_SYNC": "1", "pnpm_config_verify_deps_before_run": "false"}
# Without these, tools would ask a registry for updates, and the sandbox would deny that.
_OFFLINE = {
    "UV_OFFLINE": "1",
    "npm_config_prefer_offline": "true",
    "npm_config_update_notifier": "false",
    "pnpm_config_update_notifier": "false",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1",
    "DO_NOT_TRACK": "1",
}


def build_environment(access: Access) -> dict[str, str]:
    """Return our environment, adapted to a command with `access`."""
    environment = unlocated_environment()
    # Git's file system monitor watches the real tree.
    add_git_settings(environment, {"core.fsmonitor": "false", "gc.auto": "0", "maintenance.auto": "false"})
    if access.is_real_run:
        return environment
    # Bytecode that is kept outside the workspace would hide a mutant of the same size and second.
    environment |= NO_INSTALLATION | {"PYTHONPYCACHEPREFIX": ""}
    return environment if access.allows_network else environment | _OFFLINE


def add_git_settings(environment: dict[str, str], settings: dict[str, str]) -> None:
    """Add the variables that give git these `settings`, after any that are there."""
    for key, value in settings.items():
        count = environment.get("GIT_CONFIG_COUNT", "")
        index = int(count) if count.isdigit() else 0
        environment[f"GIT_CONFIG_KEY_{index}"], environment[f"GIT_CONFIG_VALUE_{index}"] = key, value
        environment["GIT_CONFIG_COUNT"] = str(index + 1)


def get_state_directories() -> dict[str, Path]:
    """Return, by variable, the resolved directories in which tools keep their caches and other state."""
    return {
        name: Path(value).resolve()
        for name, value in os.environ.items()
        if _STATE_VARIABLE.fullmatch(name) and name not in PACKAGE_DIRECTORIES
        if value.startswith("/") and value != "/" and os.path.isdir(value)
    }
