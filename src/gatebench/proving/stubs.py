"""Contents that replace a gate's script in a trial, to learn whether a control depends on it."""

from gatebench.languages.all_languages import LANGUAGES, LanguageName
from gatebench.proving.faults import with_line_ends_of

# For a language that gatebench does not know.
_SYNTAX_ERROR = b") gatebench made this copy crash (\n"


def emptied_script(content: bytes) -> bytes:
    """The script with nothing left but its `#!` line, so that it starts and does nothing."""
    if not content.startswith(b"#!"):
        return b""
    return content.partition(b"\n")[0] + b"\n"


def crashing_script(content: bytes, language: LanguageName | None) -> bytes:
    """The script, made to fail as soon as it is run or loaded."""
    if language is None:
        return emptied_script(content) + _SYNTAX_ERROR
    return emptied_script(content) + LANGUAGES[language].crash_statement


def commented_script(content: bytes, language: LanguageName) -> bytes:
    """The script with a comment added at its end, laid out so that no formatter objects."""
    record = LANGUAGES[language]
    blank_lines = "\n" * record.blank_lines_before_comment
    ending = f"\n{blank_lines}{record.line_comment} Unchanged.\n"
    return content.rstrip(b"\r\n") + with_line_ends_of(content, ending)
