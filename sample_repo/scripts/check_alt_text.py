"""A ratchet: no new image lacks alt text, and a mended one leaves the baseline."""

import re
import sys
from pathlib import Path

BASELINE = Path("scripts/alt-text-baseline.txt")


def numbered(path):
    return enumerate(path.read_text("utf-8-sig").splitlines(), start=1)


def main():
    posts = sorted(Path("posts").glob("*.md"))
    if not posts or not BASELINE.is_file():
        print("could not look: no posts, or no baseline")
        return 3
    accepted = {line.strip(): number for number, line in numbered(BASELINE) if re.match(r"\s*[^#\s]", line)}
    bare = {
        f"{post} {image}": f"{post}:{number}"
        for post in posts
        for number, line in numbered(post)
        for image in re.findall(r"!\[\s*\]\((.*?)\)", line)
    }
    problems = [f"{place} no alt text" for entry, place in bare.items() if entry not in accepted]
    problems += [
        f"{BASELINE}:{line} mended: remove it" for entry, line in accepted.items() if entry not in bare
    ]
    if problems:
        print(*problems, sep="\n")
        return 1
    print(f"OK: none new, {len(accepted)} to mend")
    return 0


if __name__ == "__main__":
    sys.exit(main())
