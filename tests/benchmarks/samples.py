"""The text of the files in the benchmark's repositories."""

# Reads one data file, and computes for a while. Nothing declares what it reads.
BUSY_GATE = """\
import json
import sys
from pathlib import Path

word = json.loads(Path("data/{name}.json").read_text())["word"]
total = sum(number * number for number in range({rounds}))
print("saw", word)
sys.exit(1 if word.startswith("bad") else 0)
"""

# 25 lines, with four failure paths.
SIZE_GATE = '''\
"""No text file is empty, too long or too wide."""
import sys
from pathlib import Path


def main(folder):
    files = sorted(Path(folder).glob("*.txt"))
    if not files:
        print("no files to check")
        return 3
    failed = False
    for file in files:
        lines = file.read_text().splitlines()
        if not lines or len(lines) > 100:
            print(f"{file}: {len(lines)} lines")
            failed = True
        for number, line in enumerate(lines, 1):
            if len(line) > 80:
                print(f"{file}:{number} is too wide")
                failed = True
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
'''

# Runs the gate end to end on each of its paths, after a pause.
SIZE_CONTROL = """\
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def status(*texts):
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(texts):
            Path(folder, f"{{number}}.txt").write_text(text)
        return subprocess.run([sys.executable, "check_size.py", folder]).returncode


time.sleep({pause})
assert [status("fine"), status(), status(""), status("x" * 81)] == [0, 3, 1, 1]
"""

SIZE_SUITE = """\
[gates.size]
run = "python3 check_size.py notes"
controls = ["python3 test_size.py"]
"""

_PYTHON = '''\
def total_{number}(rows, limit={seed}):
    """The sum of the rows that are in range."""
    kept = [row for row in rows if 0 <= row["size"] < limit]{comment}
    if not kept:
        raise ValueError(f"no row is below {{limit}}")
    # Sizes are whole numbers.
    return sum(row["size"] for row in kept)


'''
_TYPESCRIPT = """\
/** The sum of the rows that are in range. */
export function total{number}(rows: Row[], limit = {seed}): number {{
  const kept = rows.filter((row) => row.size >= 0 && row.size < limit);{comment}
  if (kept.length === 0) {{
    throw new Error(`no row is below ${{limit}}`);
  }}
  return kept.reduce((sum, row) => sum + row.size, 0);
}}

"""
_FUNCTIONS = 10


def module(suffix, seed, markers):
    """90 lines of Python or TypeScript."""
    function, leader = (_PYTHON, "#") if suffix == "py" else (_TYPESCRIPT, "//")
    comments = [f"  {leader} gate:allow-rule{at} excuse {seed}.{at}" for at in range(markers)]
    comments += [""] * (_FUNCTIONS - markers)
    return "".join(
        function.format(number=number, seed=seed, comment=comment) for number, comment in enumerate(comments)
    )


# By language: the gate's command, its start, one function that raises the flag, and its end.
FLAG_GATES = {
    "Python": (
        "python3 gate.py",
        "import sys\nbad = False\n",
        "def check_@():\n    global bad\n    if '@' in sys.argv:\n        bad = True\ncheck_@()\n",
        "sys.exit(1 if bad else 0)\n",
    ),
    "shell": (
        "sh gate.sh",
        "bad=0\n",
        "check_@() {\n  if [ -f @ ]; then bad=1; fi\n}\ncheck_@\n",
        "[ $bad = 0 ] || exit 1\n",
    ),
    "JavaScript": (
        "node gate.js",
        "let bad = false;\n",
        "function check_@() {\n  if (process.argv[@]) bad = true;\n}\ncheck_@();\n",
        "process.exit(bad ? 1 : 0);\n",
    ),
}


# Shell gates like those of garrytan/gbrain in their number, their time, and the files that each reads.
_GREPS = """\
for rule in $(seq {rules}); do
  grep -rnE "never_$rule\\(|TO(DO|BE)$rule" {folder} | sort
done
"""
_EACH_LINE = """\
find src -type f -print0 | xargs -0 awk '
  { for (at = 1; at < length($0); at++) if (substr($0, at, 6) == "never_") print FILENAME }'
"""
_FEW_FILES = """\
for file in config/*/*/m0000[0-{last}].*; do
  grep -c never "$file" | tr -d 0
done
"""
# It is red while the first word of a file starts with "bad".
_WORD = 'read -r word < {}; echo "saw $word"; [[ $word != bad* ]] || exit 1\n'
SCANNER = 'cd "$(git rev-parse --show-toplevel)"\n{}echo "OK: ${{word:+saw $word}}"\n'
SCANNERS = {
    "readme": _GREPS.format(rules=4, folder="docs") + _WORD.format("README.md"),
    "tests": _GREPS.format(rules=3, folder="test") + _WORD.format("test/word.ts"),
    **{f"grep_{number}": _GREPS.format(rules=1 + number % 2, folder="src") for number in range(9)},
    **{f"awk_{number}": _EACH_LINE for number in range(4)},
    **{f"small_{number}": _FEW_FILES.format(last=2 + number % 7) for number in range(13)},
}
