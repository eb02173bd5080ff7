"""The manual's examples work, and its links lead somewhere."""

import re
import subprocess

import pytest

from gatebench.cli.demo import copy_sample
from gatebench.suite.load import load_suite
from gatebench.suite.schema import Config
from gatebench.suite.tables import read_tables
from gatebench.tui.actions import ACTIONS, keys_with
from gatebench.tui.settings import SettingsFile
from gatebench.workbench.tour_file import load_tour
from tests.support import PROJECT

PAGES = [PROJECT / "README.md", PROJECT / "sample_repo/README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text()), 1)
    ]


@pytest.mark.parametrize("block", blocks("console"))
def test_a_shell_example_prints_what_it_shows(tmp_path, block):
    """Its commands run in a copy of the sample. Each other line must be printed; `...` is anything."""
    copy_sample(tmp_path / "sample")
    lines = block.splitlines()
    script = "\n".join(line[2:] for line in lines if line.startswith("$ "))
    done = subprocess.run(
        ["sh", "-c", f"exec 2>&1\n{script}"], cwd=tmp_path / "sample", capture_output=True, text=True
    )
    shown = [line.strip() for line in lines if line.strip() and not line.startswith("$ ")]
    assert shown
    for line in shown:
        assert re.search(".*".join(map(re.escape, line.split("..."))), done.stdout), done.stdout


@pytest.mark.parametrize("block", blocks("toml"))
def test_a_toml_example_is_accepted(tmp_path, block):
    file = tmp_path / "example.toml"
    file.write_text(block)
    if block.startswith("# tour.toml"):
        assert load_tour(file, load_suite(PROJECT / "sample_repo")).steps
    elif block.startswith("# settings.toml"):
        assert keys_with(read_tables(file, "example", SettingsFile).keys, "example")
    else:
        assert read_tables(file, "example", Config)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_every_link_has_its_target(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]


def test_the_readme_lists_every_page():
    readme = (PROJECT / "README.md").read_text()
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


def test_every_action_is_listed_with_its_key():
    pages = "".join((PROJECT / "docs" / name).read_text() for name in ("watch.md", "workshop.md"))
    assert [one.name for one in ACTIONS if f"| `{one.key}` | `{one.name}` |" not in pages] == []
