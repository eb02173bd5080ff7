"""JavaScript and TypeScript."""

from gatebench.languages.failed_run import FailedRun, UncaughtError
from gatebench.languages.imports import ImportResolver
from gatebench.languages.language import Interpreter, Language
from gatebench.languages.source_files import SourceFiles

_PLAIN_GRAMMARS = {".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "javascript"}
_TYPED_GRAMMARS = {".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "tsx"}


def _resolver(files: SourceFiles, entry: str) -> ImportResolver:
    from gatebench.languages.javascript.imports import JavaScriptResolver

    return JavaScriptResolver(files, entry)


def _find_crash(run: FailedRun) -> str | None:
    from gatebench.languages.javascript.crashes import find_crash

    return find_crash(run)


def _last_error(output: str) -> UncaughtError | None:
    from gatebench.languages.javascript.crashes import last_error

    return last_error(output)


JAVASCRIPT = Language(
    grammars=_PLAIN_GRAMMARS | _TYPED_GRAMMARS,
    declaration_suffixes=(".d.ts",),
    interpreter=Interpreter(
        programs=r"node(js)?|tsx|ts-node|bun|deno",
        no_script_options=r"-[epc]|--(eval|print|check|test)|test|lint|fmt|check",
        value_options=r"-r|--(require|import|loader)",
        subcommand="run",
        task_runners="bun|deno",
        script_endings=(".js", "/index.js"),
    ),
    usual_program="node",
    resolver=_resolver,
    find_crash=_find_crash,
    last_error=_last_error,
    line_comment="//",
    comment_start=rb"/[/*]",
    crash_statement=b"throw new Error('gatebench made this copy crash');\n",
    syntax_command="node --check {path}",
    compiled_suffixes=tuple(_TYPED_GRAMMARS),
    compile_error="error TS",
)
