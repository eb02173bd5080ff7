"""Every photo in the ledger has a licence that lets us publish it."""

import csv
import sys
from pathlib import Path

LEDGER = Path("catalog/photos.csv")
ALLOWED = ("CC0-1.0", "CC-BY-4.0")


def main():
    rows = list(csv.DictReader(LEDGER.read_text("utf-8-sig").splitlines())) if LEDGER.is_file() else []
    if not rows:
        print("could not read the ledger")
        return 3
    unlicensed = []
    for line, row in enumerate(rows, start=2):
        if row["licence"] not in ALLOWED:
            print(f"{LEDGER}:{line} {row['licence']}")
            unlicensed.append(row["photo"])
    if unlicensed:
        print(f"{len(unlicensed)} unlicensed: {', '.join(unlicensed)}")
        return 1
    print(f"OK: {len(rows)} photos")
    return 0


if __name__ == "__main__":
    sys.exit(main())
