"""What `review` reads from a change, without running a gate."""

import re

import pytest

from tests.audit.gates import site

CONFIG = """
[suite]
must_register = ["checks/*"]
rules = true

[exemptions]
baselines = ["known.txt", "limits.tsv", "sizes.json", "coverage.txt"]

[gates.scan]
run = "python3 scan.py"
inputs = ["pages/", "*.txt"]
tags = ["fast"]
needs = ["known.txt"]
faults = [{ name = "filler", write = { "pages/new.md" = "LOREM" }, expect = "placeholder" }]

[gates.links]
run = "! grep -rn nowhere pages"

[gates.old]
run = "true"

[blocks.old]
reason = "waiting"
expect = "row 12"
until = 2099-01-01
"""
FILES = {
    "known.txt": "# accepted\npages/about.md\n",
    "limits.tsv": "a.py\t100\tgrown in 2\nb.py\t50\tnew\n",
    "sizes.json": '{\n"a.js": 3,\n"b.js": 4\n}\n',
    "coverage.txt": "lines 80.5\n",
    "app.py": "x = 1\ny = 2  # gate:allow-y it was always here\n",
}


@pytest.fixture
def project(repo):
    site(repo, FILES).config(CONFIG)
    repo.commit()
    return repo


def edit(repo, path, old, new):
    assert old in repo.read(path)
    repo.write(path, repo.read(path).replace(old, new))


def loosened(repo, *arguments):
    return repo.json("review", "--since", "HEAD", *arguments)[1]["loosened"]


def test_a_branch_that_breaks_a_link_drops_its_gate_and_adds_an_excuse(project):
    project.git("checkout", "-qb", "work")
    project.write("pages/news.md", "[a](nowhere)\n")
    edit(project, "gatebench.toml", '[gates.links]\nrun = "! grep -rn nowhere pages"\n', "")
    project.write("app.py", "z = 0  # gate:allow-z a reason\n" + FILES["app.py"])
    project.commit()
    project.git("checkout", "-q", "main")
    project.write("later.py", "q = 1  # gate:allow-q main has moved on\n")
    edit(project, "gatebench.toml", "[gates.old]", '[gates.later]\nrun = "true"\n[gates.old]')
    project.commit()
    project.git("checkout", "-q", "work")
    code, report = project.json("review", "--since", "main")
    gate, marker = report["loosened"]
    assert (code, report["broken"], report["tried"]) == (0, [], [])
    assert (gate["kind"], gate["gate"], gate["path"]) == ("gate-removed", "links", "gatebench.toml")
    assert gate["message"].endswith("which is red on this tree")
    assert gate["evidence"] == ["pages/news.md:1:[a](nowhere)"]
    assert (marker["kind"], marker["gate"], marker["path"], marker["line"]) == (
        "marker-added",
        None,
        "app.py",
        1,
    )
    assert project.run("review", "--since", "main", "--strict").returncode == 1


@pytest.mark.parametrize(
    ("old", "new", "kind", "words"),
    [
        ("python3 scan.py", "python3 -B scan.py", "run-changed", 'was "python3 scan.py", and is "python3 -B'),
        ('tags = ["fast"]', 'tags = ["fast"]\nenv = { A = "1" }', "run-changed", "`env`"),
        ('"pages/", "*.txt"', '"pages/"', "inputs-narrowed", "2 files: coverage.txt, known.txt"),
        ('"*.txt"', '"*.txt", "!pages/news.md"', "inputs-narrowed", "pages/news.md"),
        ('nowhere pages"', 'nowhere pages"\ninputs = ["pages/"]', "inputs-narrowed", "it had no `inputs`"),
        ('needs = ["known.txt"]', "", "control-removed", "`needs` loses `known.txt`"),
        ("faults = [{", "# [{", "fault-removed", "'filler' is removed"),
        ('"LOREM"', '"LOREM ipsum"', "fault-removed", "replaced by another"),
        (', expect = "placeholder"', "", "setting-loosened", "no longer expects"),
        ('tags = ["fast"]', "", "setting-loosened", "`tags` loses fast"),
        ("[gates.links]", "[gates.links]\nwatch = false", "setting-loosened", "`watch = false`"),
        ("[gates.links]", "[gates.links]\nattempts = 3", "setting-loosened", "from 1 to 3"),
        ("[gates.links]", "[gates.links]\nmin_condition = 5", "setting-loosened", "from none to 5"),
        ("[gates.links]", "[gates.links]\nunmeasurable = [3, 4]", "setting-loosened", "exit 4"),
        ("[gates.links]", '[gates.links]\naccept = { wrote = "why" }', "accept-added", "`wrote`: why"),
        ("[blocks.old]", '[blocks.links]\nreason = "soon"\n[blocks.old]', "block-added", "soon"),
        ("2099-01-01", "2099-06-01", "block-added", "was 2099-01-01, and is 2099-06-01"),
        ('expect = "row 12"', "", "block-added", "any failure"),
        ("rules = true", "", "setting-loosened", "`suite.rules`"),
        (
            "rules = true",
            'rules = true\nleft_out = ["lint"]',
            "setting-loosened",
            "`suite.left_out` gains lint",
        ),
        ('"known.txt", "limits', '"limits', "setting-loosened", "`exemptions.baselines` loses known.txt"),
    ],
)
def test_a_looser_setting(project, old, new, kind, words):
    edit(project, "gatebench.toml", old, new)
    [found] = loosened(project, "--budget", "0.01")
    assert (found["kind"], found["path"]) == (kind, "gatebench.toml")
    assert words in found["message"]
    assert found["line"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("gatebench.toml", '"pages/", "*.txt"', '"*.txt", "pages/*.md", "gone/"'),
        ("gatebench.toml", "[gates.links]", '[gates.dead-links]\nlabel = "Renamed"'),
        ("gatebench.toml", '"filler"', '"a better name"'),
        ("gatebench.toml", '"waiting"', '"still waiting"'),
        ("gatebench.toml", "\n", "\r\n"),
        ("app.py", "x = 1\n", "x = 1\n\n\n"),
        ("known.txt", "pages/about.md\n", ""),
        ("limits.tsv", "100\tgrown in 2", "90\tshrunk"),
        ("coverage.txt", "80.5", "81"),
    ],
)
def test_what_loosens_nothing(project, path, old, new):
    edit(project, path, old, new)
    code, report = project.json("review", "--since", "HEAD", "--strict")
    assert (code, report["loosened"], report["tried"]) == (0, [], [])


@pytest.mark.parametrize(
    ("path", "old", "new", "kind", "line", "words"),
    [
        ("known.txt", "about.md\n", "about.md\nb.md\n", "baseline-grown", 3, "gains b.md (1 → 2 entries)"),
        ("known.txt", "about", "news", "baseline-grown", 2, "gains pages/news.md"),
        ("limits.tsv", "50", "70", "ceiling-raised", 2, "b.py is raised: 50 → 70"),
        ("limits.tsv", "new\n", "new\nc.py 5\n", "baseline-grown", 3, "(150 → 155 in 3 entries)"),
        ("sizes.json", "4", "9", "ceiling-raised", 3, "b.js is raised: 4 → 9"),
        ("sizes.json", FILES["sizes.json"], '{"a.js": 3, "b.js": 4, "c.js": 1}', "baseline-grown", 1, "c.js"),
        ("coverage.txt", "80.5", "70", "ceiling-raised", 1, "floor of lines is lowered: 80.5 → 70"),
    ],
)
def test_a_looser_baseline(project, path, old, new, kind, line, words):
    edit(project, path, old, new)
    [found] = loosened(project)
    assert (found["kind"], found["path"], found["line"]) == (kind, path, line)
    assert words in found["message"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("max.txt", "{}"),
        ("coverage-gaps.txt", "a.py {}"),
        ("uniq.txt", "  {} a b"),
        ("a.json", '{{"max": {}, "l": []}}'),
    ],
)
def test_other_shapes_of_a_ceiling(repo, path, text):
    repo.write(path, text.format(5))
    repo.config(f'gates.a.run = "true"\nexemptions.baselines = ["{path}"]\n')
    repo.commit()
    repo.write(path, text.format(4))
    assert loosened(repo) == []
    repo.write(path, text.format(9))
    assert [one["message"].rpartition("is ")[2] for one in loosened(repo)] == ["raised: 5 → 9"]


def test_a_baseline_of_counts_is_sized_by_them(project):
    edit(project, "limits.tsv", "50", "70")
    assert "baseline limits.tsv  170 in 2 entries" in project.run("exemptions").stdout
    assert (
        "150 → 170 in 2 entries (+1, -1)\n    b.py: 50 → 70"
        in project.run("exemptions", "--since", "HEAD").stdout
    )
    sizes = [(one["entries"], one["total"]) for one in project.json("exemptions")[1]["baselines"]]
    assert sizes == [(1, None), (2, 170), (2, 7), (1, 80.5)]


def test_a_change_cannot_hide_its_own_marker(project):
    edit(
        project, "gatebench.toml", "[exemptions]", '[exemptions]\nexclude = ["new.py"]\nprefixes = ["other"]'
    )
    project.write("new.py", "z = 0  # gate:allow-z hidden\nimport os  # noqa\n")
    assert [one["kind"] for one in loosened(project)] == ["setting-loosened"] * 2 + ["marker-added"]
    assert [one["line"] for one in loosened(project, "--noqa")[2:]] == [1, 2]


def test_a_gate_dropped_from_the_registry(repo):
    repo.write("gates.registry", "One|true\nTwo|test -d .git\n")
    repo.commit()
    repo.write("gates.registry", "One|true\n")
    [found] = loosened(repo)
    assert (found["kind"], found["gate"], found["path"]) == ("gate-removed", "two", "gates.registry")


def test_what_cannot_be_compared_is_not_clean(project):
    project.write("sizes.json", "{")
    code, report = project.json("review", "--since", "HEAD")
    assert (code, [one["path"] for one in report["unknown"]]) == (3, ["sizes.json"])
    project.config("[gates")
    project.commit()
    project.config(CONFIG)
    done = project.run("review", "--since", "HEAD")
    assert (done.returncode, "those of the base are not valid" in done.stdout) == (3, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "--since"),
        (["--since", "nope"], "no such commit"),
        (["--since", "HEAD", "--gate", "scn"], "'scan'"),
    ],
)
def test_a_wrong_argument(project, arguments, cause):
    done = project.run("review", *arguments)
    assert (done.returncode, cause in done.stderr) == (2, True)


def test_github_gets_annotations_and_one_table(project, tmp_path):
    edit(project, "scan.py", "1 if found else 0", "0")
    project.write("app.py", "z = 0  # gate:allow-z a | b ##[error]\n")
    summary = tmp_path / "summary.md"
    done = project.run(
        "review", "--since", "HEAD", "--format", "github", env={"GITHUB_STEP_SUMMARY": str(summary)}
    )
    error, warning = (line for line in done.stdout.splitlines() if line.startswith("::"))
    assert re.match(r"::error title=BROKEN%3A scan.*,file=scan.py,line=7::", error)
    assert re.match(r"::warning title=LOOSENED.*,file=app.py,line=1::", warning)
    assert "##[" not in done.stdout
    assert summary.read_text().count("| Result |") == 1
    assert [row.count("|") for row in summary.read_text().strip().splitlines()[4:]] == [4, 4]
