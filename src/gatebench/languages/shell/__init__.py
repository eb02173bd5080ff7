"""POSIX shell and bash."""

from gatebench.languages.failed_run import FailedRun
from gatebench.languages.imports import ImportResolver
from gatebench.languages.language import Interpreter, Language
from gatebench.languages.source_files import SourceFiles


def _resolver(files: SourceFiles, entry: str) -> ImportResolver:
    from gatebench.languages.shell.imports import ShellResolver

    return ShellResolver(files, entry)


def _find_crash(run: FailedRun) -> str | None:
    from gatebench.languages.shell.crashes import find_crash

    return find_crash(run)


SHELL = Language(
    grammars={".sh": "bash", ".bash": "bash"},
    interpreter=Interpreter(
        programs=r"(ba|da|z|k)?sh|source|\.",
        no_script_options=r"-n|-s",
        value_options=r"-[a-z]*[oO]",
        command_option=r"-[a-z]*c",
    ),
    usual_program="bash",
    resolver=_resolver,
    find_crash=_find_crash,
    line_comment="#",
    comment_start=rb"#",
    crash_statement=b"exit 97\n",
    syntax_command="bash -O extglob -n {path} || sh -n {path}",
)
