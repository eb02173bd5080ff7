"""What a script's name and text tell about it."""

import ast
import os
import re
import warnings

from gatebench.commands.calls import calls
from gatebench.discovery.searched_files import SearchedFiles
from gatebench.languages.all_languages import LANGUAGES, OTHER_PROGRAM_BY_SUFFIX, language_of
from gatebench.text import one_line

CHECK_NAME = r"(^|/)(check[-_]|verify|validate|lint)[^/]*$"
TEST_FOLDER = re.compile(r"(^|/)(tests?|__tests__|spec|testing)/")
_SLOW_PROGRAM = re.compile(
    r"gh|curl|wget|gcc|g\+\+|cc|c\+\+|clang|clang\+\+|cmake|cargo(?! fmt)|rustc|tsc|javac|mvn"
    r"|gradle|swiftc|ghc"
    r"|dotnet|xcodebuild|go(?=\W+(?:build|test|vet|run)\b)"
)
_SLOW_PROGRAM_IN_STRING = re.compile(rf"""[(\[=]\s*f?["'`](?:npx\W+)?({_SLOW_PROGRAM.pattern})["'` ]""")
_STARTS_PROGRAMS = re.compile(r"subprocess|os\.system|os\.popen|child_process|execa|system\(")
_NOT_PROSE = re.compile(r"^#!|coding[:=]|shellcheck|eslint|SPDX|Copyright|use strict|frozen_string")
_NO_SUMMARY = re.compile(
    r"(?i)^usage|///|licen[cs]e[d ]? ?(under|:)|\(c\)|©|rights reserved|free software"
    r"|this (file|source code)|^project\b|^part of|^\W|^v?\d|CI guard"
)
_LONGEST_LABEL = 72
_OPENING_COMMENT = re.compile(
    r"""r?"{3}(.*?)(?:"{3}|\Z)|r?'{3}(.*?)(?:'{3}|\Z)|/\*(.*?)(?:\*/|\Z)|((?:(?:#|//)[^\n]*\n?)+)""",
    re.DOTALL,
)


def is_script(files: SearchedFiles, path: str) -> bool:
    file = files.root / path
    if language := language_of(file):
        return not path.endswith(LANGUAGES[language].declaration_suffixes)
    if file.suffix:
        return file.suffix in OTHER_PROGRAM_BY_SUFFIX
    return os.access(file, os.X_OK) and files.text(path).startswith("#!")


def code_of(text: str) -> str:
    """The text without comments and docstrings."""
    text = re.sub(r'(?ms)^[ \t]*r?(""".*?"""|\'\'\'.*?\'\'\'|/\*.*?\*/)', "", text)
    return re.sub(r"(?m)(^[ \t]*(#|//)|[ \t](#|//) ).*", "", text)


def code_in(files: SearchedFiles, path: str) -> str:
    """`code_of` a file, worked out once for a search."""
    return files.once(("code", path), lambda: code_of(files.text(path)))


def accepted_flag(text: str, flag: str) -> str | None:
    """The spelling of `flag`, a pattern, where the code compares an argument with it."""
    found = re.search(rf"""(?m)["']({flag})["']|(?:^|[|=]|\bin)[ \t]*({flag}) *[)|\]]""", code_of(text))
    return (found[1] or found[2]) if found else None


def slow_program_in_shell(text: str) -> str | None:
    """A metered or slow program that a shell command or script starts."""
    for call in calls(text):
        found = _SLOW_PROGRAM.match(" ".join(call.words))
        if found and found[0] == call.words[0] and not call.only_looks_it_up:
            return found[0]
    return None


def slow_program_in_code(text: str) -> str | None:
    """A metered or slow program that a script in any other language starts."""
    if not _STARTS_PROGRAMS.search(text):
        return None
    found = _SLOW_PROGRAM_IN_STRING.search(code_of(text))
    return found[1] if found else None


def why_it_checks_nothing(files: SearchedFiles, path: str) -> str | None:
    """What kind of file it is, if it would exit 0 without a look at the repository when started."""
    text, language = files.text(path), language_of(files.root / path)
    code = code_in(files, path)
    if not code.strip():
        return "an empty script"
    if language == "python" and not _acts_when_run(text):
        return "a library module"
    if not language and "lib" in path.split("/") and not text.startswith("#!"):
        return "a library module"
    exports = language == "javascript" and re.search(r"(?m)^(export |module\.exports|exports\.)", code)
    if exports and not re.search(r"process\.(exit|argv)|require\.main|import\.meta\.main|Deno\.exit", code):
        return "a library module"
    reads_stdin = re.search(r"(sys|process)\.stdin|readFileSync\(0", code)
    if reads_stdin and not re.search("argv|argparse|isatty", code):
        return "a filter of standard input, which is empty for a gate"
    return None


def summary(path: str, text: str) -> str | None:
    """The first sentence of the opening comment or docstring, if it is short and no licence or logo."""
    lines = [line for line in text.split("\n")[:20] if not _NOT_PROSE.search(line)]
    opening = _OPENING_COMMENT.match("\n".join(lines).strip())
    if not opening:
        return None
    prose = re.sub(r"(?m)^[ \t]*[#/*]+|[-=]{3,}", "", opening[opening.lastindex or 0])
    prose = re.sub(rf"^\S*{re.escape(os.path.basename(path))}\W*", "", prose.strip())
    # A line that starts with a capital starts a sentence, whether or not the last one has a full stop.
    sentence = one_line(re.split(r"\.(?:\s|$)|\n\s*\n|(?<!,)\n\s*(?=[A-Z][a-z])", prose)[0])
    sentence = sentence.removeprefix("CI guard: ")
    sentence = sentence.removeprefix("@fileoverview ").removeprefix("@file ")
    is_prose = " " in sentence and len(re.findall(r"[^\W\d_]| ", sentence)) > 0.7 * len(sentence)
    if not is_prose or len(sentence) > _LONGEST_LABEL or _NO_SUMMARY.search(sentence):
        return None
    return sentence


def _acts_when_run(text: str) -> bool:
    """Whether a Python file calls, raises or asserts anything outside its definitions."""
    try:
        with warnings.catch_warnings(action="ignore"):
            pending: list[ast.AST] = list(ast.parse(text).body)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return True  # perhaps newer syntax than ours; if it is broken, running it will say so
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Raise | ast.Assert):
            return True
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            return True
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            pending += ast.iter_child_nodes(node)
    return False
