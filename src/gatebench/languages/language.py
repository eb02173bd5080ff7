"""The record that describes a language."""

from collections.abc import Callable

from msgspec import Struct

from gatebench.languages.failed_run import FailedRun, UncaughtError
from gatebench.languages.imports import ImportResolver
from gatebench.languages.source_files import SourceFiles


class Interpreter(Struct, frozen=True, kw_only=True):
    """How to find the script among an interpreter's arguments. Each pattern matches one whole word."""

    programs: str
    # With these it runs inline code, or only checks the file that follows.
    no_script_options: str
    # The word after one of these is its value, and not the script.
    value_options: str | None = None
    # The word after this is a shell command.
    command_option: str | None = None
    # The word after this is the name of a module to run.
    module_option: str | None = None
    # The files that such a name may stand for, in the order in which it tries them.
    module_files: Callable[[str], list[str]] = lambda name: []
    # A word that may stand before the script, as in `deno run`.
    subcommand: str | None = None
    # These programs take the name of a task where others take a script, as in `bun run lint`.
    task_runners: str | None = None
    # What it appends to a path that names no file.
    script_endings: tuple[str, ...] = ()


class Language(Struct, frozen=True, kw_only=True):
    """All that the rest of gatebench needs to know of a language, apart from where its sites are."""

    # Each file suffix, with the tree-sitter grammar that reads it. The first is the usual one.
    grammars: dict[str, str]
    # Files that only declare types. They are no scripts.
    declaration_suffixes: tuple[str, ...] = ()

    interpreter: Interpreter
    # Programs other than the interpreter that mark the language in a `#!` line.
    shebang_programs: tuple[str, ...] = ()
    # What `init` starts a script with, where the repository shows no other way.
    usual_program: str

    # These import their modules when called: their patterns are slow to compile, and seldom all needed.
    # A resolver for the imports of the program that starts at a path.
    resolver: Callable[[SourceFiles, str], ImportResolver]
    # Why a failed run counts as crashed, if its output has this language's signs of that.
    find_crash: Callable[[FailedRun], str | None]
    # The last uncaught error in a run's output.
    last_error: Callable[[str], UncaughtError | None] = lambda output: None

    line_comment: str
    # A pattern for the start of a comment of any kind.
    comment_start: bytes
    # How many blank lines its formatters want before a comment that ends a file.
    blank_lines_before_comment: int = 1

    # A line that makes a script fail as soon as it is run or loaded.
    crash_statement: bytes

    # Whether a text parses, where gatebench can tell in its own process.
    parses: Callable[[bytes], bool] | None = None
    # Otherwise, a shell command that exits 0 if the file `{path}` parses.
    syntax_command: str | None = None
    # Files that neither can judge, as they are compiled first. Only running the gate tells.
    compiled_suffixes: tuple[str, ...] = ()
    # What their compiler prints when it refuses one.
    compile_error: str | None = None

    @property
    def suffixes(self) -> tuple[str, ...]:
        return tuple(self.grammars)

    def grammar_for(self, path: str) -> str:
        """The grammar for the file's suffix, or the usual one for a script that has none."""
        for suffix, grammar in self.grammars.items():
            if path.lower().endswith(suffix):
                return grammar
        return next(iter(self.grammars.values()))
