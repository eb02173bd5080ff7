"""Python."""

import warnings

from gatebench.languages.failed_run import FailedRun, UncaughtError
from gatebench.languages.imports import ImportResolver
from gatebench.languages.language import Interpreter, Language
from gatebench.languages.source_files import SourceFiles


def _module_files(module: str) -> list[str]:
    stem = module.replace(".", "/")
    return [f"{stem}.py", f"{stem}/__main__.py", f"src/{stem}.py", f"src/{stem}/__main__.py"]


def _compiles(source: bytes) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(source, "mutant", "exec", dont_inherit=True)
        except SyntaxError, ValueError, RecursionError:
            return False
    return True


def _resolver(files: SourceFiles, entry: str) -> ImportResolver:
    from gatebench.languages.python.imports import PythonResolver

    return PythonResolver(files, entry)


def _find_crash(run: FailedRun) -> str | None:
    from gatebench.languages.python.crashes import find_crash

    return find_crash(run)


def _last_error(output: str) -> UncaughtError | None:
    from gatebench.languages.python.crashes import last_error

    return last_error(output)


PYTHON = Language(
    grammars={".py": "python", ".pyi": "python", ".pyw": "python"},
    declaration_suffixes=(".pyi",),
    interpreter=Interpreter(
        programs=r"(python|pypy)[\d.]*t?",
        no_script_options=r"-[A-Za-z]*c|-",
        value_options=r"-W|-X",
        module_option=r"-[A-Za-z]*m",
        module_files=_module_files,
        script_endings=("/__main__.py",),
    ),
    shebang_programs=("uv",),
    usual_program="python3",
    resolver=_resolver,
    find_crash=_find_crash,
    last_error=_last_error,
    line_comment="#",
    comment_start=rb"#",
    blank_lines_before_comment=2,
    crash_statement=b"raise RuntimeError('gatebench made this copy crash')\n",
    parses=_compiles,
)
