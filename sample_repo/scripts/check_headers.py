"""Every post opens with a header that gives its title and a real date."""

import re
import sys
from datetime import date
from pathlib import Path


def header_problems(text):
    """Pairs of a line number and what is wrong there."""
    header = re.match(r"---\n(.*?\n)---\n", text, re.DOTALL)
    if not header:
        return [(1, "no header")]
    problems = [(1, f"no {key}") for key in ("title", "date") if not re.search(rf"(?m)^{key}: \S", header[1])]
    for number, line in enumerate(header[1].splitlines(), start=2):
        if line.startswith("date: "):
            try:
                date.fromisoformat(line.removeprefix("date: ").strip())
            except ValueError:
                problems.append((number, "not a date"))
    return problems


def main():
    posts = sorted(Path("posts").glob("*.md"))
    problems = [
        f"{post}:{number} {problem}"
        for post in posts
        for number, problem in header_problems(post.read_text("utf-8-sig"))
    ]
    if problems:
        print(*problems, sep="\n")
        return 1
    if not posts:
        print("could not look: no posts")
        return 3
    print(f"OK: {len(posts)} posts")
    return 0


if __name__ == "__main__":
    sys.exit(main())
