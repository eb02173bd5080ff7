"""A gate's sites belong to the bytes in which they were found, whatever happens to the files meanwhile."""

import pytest

from gatebench.sites.collector import SiteCollector
from gatebench.sites.gate_sources import find_sources
from gatebench.suite.load import load_suite

SHARED = "import sys\ndef check():\n    if open('data').read():\n        sys.exit(1)\n"


@pytest.mark.parametrize(
    "change",
    [lambda file: file.unlink(missing_ok=True), lambda file: file.write_text(f"# a new line\n{SHARED}")],
    ids=["deleted", "saved"],
)
@pytest.mark.parametrize("run", ["python3 a.py", "python3 a.py && python3 b.py"])
def test_a_source_that_changes_during_the_search_keeps_the_bytes_of_its_sites(repo, monkeypatch, run, change):
    repo.write("shared.py", SHARED)
    for script in ("a.py", "b.py"):
        repo.write(script, "import shared\nshared.check()\n")
    repo.config(f'gates.gate.run = "{run}"\n')
    result = SiteCollector.result

    def change_the_file_and_end(collector):
        change(repo.root / "shared.py")
        return result(collector)

    monkeypatch.setattr(SiteCollector, "result", change_the_file_and_end)
    sources = find_sources(repo.root, load_suite(repo.root).gates["gate"])
    lines = [sources.changed_lines(site) for site in sources.sites]
    assert lines == [("        sys.exit(1)", "        sys.exit(0)")]


def test_a_script_that_a_shell_gate_starts_gets_a_note_until_it_is_a_source(repo):
    repo.write(
        "ci/all.sh", 'set -e\nhere=$(dirname "$0")\nsh "$here/install.sh"\npython3 -u "$here/links.py"\n'
    )
    repo.write("ci/install.sh", "")
    repo.write("ci/links.py", "raise SystemExit(1)\n")
    repo.config('[gates.all]\nrun = "sh ci/all.sh"\n')
    assert "ci/all.sh starts ci/links.py, whose sites are missing" in repo.run("mutate", "--list").stdout
    repo.config(repo.read("gatebench.toml") + 'sources = ["ci/all.sh", "ci/links.py"]\n')
    assert "starts" not in repo.run("mutate", "--list").stdout
