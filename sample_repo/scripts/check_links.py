"""A link within the site leads to another page that the build makes."""

import re
import sys
from pathlib import Path

MARKER = "<!-- gate:allow-dead-link"


def links(post):
    lines = ["", *post.read_text("utf-8-sig").splitlines()]
    for number, line in enumerate(lines):
        if MARKER not in line and not lines[number - 1].startswith(MARKER):
            for target in re.findall(r"\]\((/[^)#]*\.html)", line):
                yield post, number, target


def find_problems(found, pages):
    problems = []
    for post, number, target in found:
        if target not in pages:
            problems.append(f"{post}:{number} dead link {target}")
        if target == f"/posts/{post.stem}.html":
            problems.append(f"{post}:{number} links to itself")
    return problems


def main():
    posts = sorted(Path("posts").glob("*.md"))
    pages = {"/index.html", *(f"/posts/{post.stem}.html" for post in posts)}
    pages |= {f"/plants/{spec.stem}.html" for spec in Path("catalog/specs").glob("*.spec")}
    found = [link for post in posts for link in links(post)]
    problems = find_problems(found, pages)
    if problems:
        print(*problems, sep="\n")
        return 1
    if not found:
        print("could not look: no links in posts/")
        return 3
    print(f"OK: {len(found)} links")
    return 0


if __name__ == "__main__":
    sys.exit(main())
