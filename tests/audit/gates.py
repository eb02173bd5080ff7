"""Small suites to audit."""

from tests.workbench.harness import declare

SCAN = """
    import sys
    from pathlib import Path

    found = [page for page in sorted(Path("pages").glob("*.md")) if "LOREM" in page.read_text()]
    for page in found:
        print(f"{page}:1 error: placeholder text")
    sys.exit(1 if found else 0)
"""


def site(repo, files=None, **gates):
    """A committed repository with two pages, `scan.py`, these further files and these gates."""
    for path, text in (
        {"pages/about.md": "About us\n", "pages/news.md": "News\n", "scan.py": SCAN} | (files or {})
    ).items():
        repo.write(path, text)
    declare(repo, **gates)
    repo.commit()
    return repo


def audited(repo, *arguments, **options):
    """Each gate's audit, by its id."""
    return {gate["id"]: gate for gate in repo.json("audit", *arguments, **options)[1]["gates"]}


def kinds(entries):
    return {entry["kind"] for entry in entries}


def edits(gate):
    """Its faults, without their names and `expect`."""
    return [{key: one[key] for key in one.keys() - {"name", "expect"}} for one in gate["faults"]]
