"""Each item of the published feed links to the post that has its title."""

import sys
from pathlib import Path
from xml.etree import ElementTree

FEED = Path("recorded/feed.xml")
EXIT_UNMEASURABLE = 3


def wrong_links(text, items):
    for item in items:
        title, link = item.findtext("title", ""), item.findtext("link", "")
        post = Path("posts", f"{Path(link).stem}.md")
        if not post.is_file() or f"title: {title}\n" not in post.read_text("utf-8"):
            line = text.partition(f"<title>{title}<")[0].count("\n") + 1
            yield f"{FEED}:{line} wrong post for '{title}'"


def main():
    try:
        text = FEED.read_text("utf-8-sig")
        items = ElementTree.fromstring(text).findall("channel/item")
        if not items:
            raise ValueError("it has no items")
    except (OSError, ValueError, ElementTree.ParseError) as error:
        # An outage says nothing about the links, good or bad.
        print(f"could not read the feed: {error}")
        return EXIT_UNMEASURABLE
    wrong = list(wrong_links(text, items))
    if wrong:
        print(*wrong, sep="\n")
        return 1
    print(f"OK: {len(items)} items")
    return 0


if __name__ == "__main__":
    sys.exit(main())
