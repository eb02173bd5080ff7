"""Every page loads, and reports its score. gatebench judges the scores."""

import csv
import sys
from pathlib import Path

REPORT = Path("recorded/speed.csv")
FLOOR = 75


def read_report():
    lines = REPORT.read_text("utf-8-sig").splitlines() if REPORT.is_file() else []
    rows = [
        (number, row) for number, row in enumerate(csv.reader(lines), start=1) if row and row[0][:1] != "#"
    ]
    return rows[1:]


def main():
    rows = read_report()
    if not rows:
        print("could not read the report")
        return 3
    for _, (page, _, score, cpu) in rows:
        print(f"READING name={page} value={score} floor={FLOOR} condition={cpu}")
    # A slow machine can lower a score, but it cannot lose a page.
    broken = [f"{REPORT}:{line} {page} gave {status}" for line, (page, status, *_) in rows if status != "200"]
    if broken:
        print(*broken, sep="\n")
        return 1
    print(f"{len(rows)} pages load; lowest {min(float(row[2]) for _, row in rows):g}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
