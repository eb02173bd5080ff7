"""A page that depends on when it was built cannot be built again."""

import ast
import sys
from pathlib import Path

CLOCKS = ("time.time", "time.time_ns", "time.ctime", "date.today", "datetime.now", "datetime.utcnow")
MARKER = "# gate:allow-wall-clock"


def clock_calls(path):
    text = path.read_text("utf-8-sig")
    lines = ["", *text.split("\n")]
    for node in ast.walk(ast.parse(text, str(path))):
        if isinstance(node, ast.Call) and (name := ast.unparse(node.func)).endswith(CLOCKS):
            excused = MARKER in lines[node.lineno] or lines[node.lineno - 1].lstrip().startswith(MARKER)
            if not excused:
                yield f"{path}:{node.lineno} {name}()"


def main():
    paths = sorted(Path("app").rglob("*.py"))
    if not paths:
        print("could not look: no code in app/")
        return 3
    try:
        calls = [call for path in paths for call in clock_calls(path)]
    except SyntaxError as error:
        print(f"{error.filename}:{error.lineno} could not parse it")
        return 3
    if calls:
        print(*calls, sep="\n")
        return 1
    print(f"OK: {len(paths)} files")
    return 0


if __name__ == "__main__":
    sys.exit(main())
