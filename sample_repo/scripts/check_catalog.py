"""Every row of the catalog has one spec, and every spec has its row."""

import csv
import sys
from pathlib import Path

CATALOG = Path("catalog/plants.csv")
SPECS = Path("catalog/specs")


def find_problems(rows, specs):
    problems = [] if rows else [f"{CATALOG}:1 EMPTY"]
    for index, plant in enumerate(rows):
        if plant not in specs:
            problems.append(f"{CATALOG}:{index + 2} DANGLING {plant}")
        if plant in rows[:index]:
            problems.append(f"{CATALOG}:{index + 2} DUPLICATE {plant}")
    return problems + [f"{SPECS}/{spec}.spec:1 ORPHAN" for spec in sorted(specs - set(rows))]


def self_check():
    broken = {
        "EMPTY": find_problems([], set()),
        "DANGLING": find_problems(["kale"], set()),
        "DUPLICATE": find_problems(["kale", "kale"], {"kale"}),
        "ORPHAN": find_problems(["kale"], {"kale", "leek"}),
    }
    missed = [kind for kind, problems in broken.items() if kind not in " ".join(problems)]
    print(f"not noticed: {', '.join(missed)}" if missed else "all branches proven red")
    return 1 if missed else 0


def main():
    if "--self-check" in sys.argv:
        return self_check()
    rows = [row["id"] for row in csv.DictReader(CATALOG.read_text("utf-8-sig").splitlines())]
    problems = find_problems(rows, {spec.stem for spec in SPECS.glob("*.spec")})
    if problems:
        print(*problems, sep="\n")
        return 1
    print(f"OK: {len(rows)} rows")
    return 0


if __name__ == "__main__":
    sys.exit(main())
