"""`gatebench completion`"""

import click
from click.shell_completion import BashComplete, FishComplete, ShellComplete, ZshComplete

from gatebench.reports.output import emit

_SHELLS: dict[str, type[ShellComplete]] = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
def command(shell: str) -> None:
    """Print a script that completes commands, gate ids and tags.

    \b
    Examples:
      eval "$(gatebench completion bash)"    in ~/.bashrc
      eval "$(gatebench completion zsh)"     in ~/.zshrc, after compinit
      gatebench completion fish > ~/.config/fish/completions/gatebench.fish
    """
    commands = click.get_current_context().find_root().command
    emit(_SHELLS[shell](commands, {}, "gatebench", "_GATEBENCH_COMPLETE").source())
