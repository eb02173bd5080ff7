"""How large an input may be. Each limit is far above real use; past it, gatebench refuses."""

from pathlib import Path

from gatebench.errors import UserError

MEGABYTE = 1024 * 1024
CONFIG_BYTES = 2 * MEGABYTE
SOURCE_BYTES = 2 * MEGABYTE
EVAL_BYTES = 50 * MEGABYTE
GATES = 2000
# Linux takes no longer argument than 128 kB.
COMMAND_CHARACTERS = 30_000


def read_text(path: Path, name: str, limit: int) -> str:
    """Read a UTF-8 file, less any BOM and with plain line ends. Any trouble is a UserError about `name`."""
    try:
        with path.open("rb") as stream:
            content = stream.read(limit + 1)  # a pipe or a device has no size to ask for
        if len(content) > limit:
            raise UserError(f"{name}: larger than the limit of {limit // MEGABYTE} MB")
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise UserError(f"{name}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{name}:{line}: not UTF-8 text; save the file as UTF-8") from error
