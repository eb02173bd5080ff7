"""Write the site: python3 -m app.build"""

import csv
import html
import re
import time
from pathlib import Path

from app import clock, moon


def render(text):
    text = html.escape(re.sub(r"<!--.*?-->", "", text))
    text = re.sub(r"!\[(.*?)\]\((.*?)\)", r'<img alt="\1" src="\2">', text)
    text = re.sub(r"\[(.*?)\]\((.*?)\)", r'<a href="\2">\1</a>', text)
    return "".join(f"<p>{paragraph.strip()}</p>\n" for paragraph in text.split("\n\n"))


def articles():
    for post in sorted(Path("posts").glob("*.md")):
        _, header, body = post.read_text("utf-8").split("---\n", 2)
        yield f"posts/{post.stem}.html", re.search(r"title: (.*)", header)[1], body
    for plant in csv.DictReader(Path("catalog/plants.csv").read_text("utf-8").splitlines()):
        spec = Path(f"catalog/specs/{plant['id']}.spec").read_text("utf-8")
        yield f"plants/{plant['id']}.html", plant["name"], spec.replace("\n", "\n\n").strip()


def main():
    elapsed, day = clock.stopwatch(), clock.build_day()
    pages = list(articles())
    contents = [f"{day}: a {moon.phase(day)} moon.", *(f"[{title}](/{path})" for path, title, _ in pages)]
    pages.append(("index.html", "The Allotment Almanac", "\n\n".join(contents)))
    for path, title, body in pages:
        page = Path("site", path)
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(f"<!doctype html>\n<title>{html.escape(title)}</title>\n{render(body)}", "utf-8")
    finished = time.ctime()  # gate:allow-wall-clock for the build log, never a page
    print(f"{finished}: {len(pages)} pages in {elapsed():.2f} s")


if __name__ == "__main__":
    main()
