from tests.support import Repo

GATE = '[gates.a]\nrun = "true"\n'


def marked(code, reason):
    return f"{code}  # gate:allow-clock {reason}\n"


def test_only_real_additions_and_removals_show(repo):
    project = Repo(repo.root / "sub")
    project.config(GATE)
    project.write("moved.py", marked("a()", "same") + marked("b()", "dropped"))
    project.write("old.py", "import a\n" + marked("c()", "renamed"))
    project.write("deleted.py", "import d\n" + marked("d()", "common"))
    repo.commit()
    repo.git("checkout", "-qb", "topic")
    project.write("moved.py", marked("new()", "same") + marked("a()", "same"))
    repo.commit()
    repo.git("checkout", "-q", "main")
    project.write("later.py", marked("e()", "only on main"))
    repo.commit()
    repo.git("checkout", "-q", "topic")
    (project.root / "old.py").rename(project.root / "new.py")
    (project.root / "deleted.py").unlink()
    project.write("unrelated.py", "import u\n" + marked("u()", "common"))
    index = (repo.root / ".git/index").read_bytes()
    code, document = project.json("exemptions", "--since", "main")
    added, removed = (
        [(it["path"], it["line"]) for it in document["since"][key]] for key in ("added", "removed")
    )
    assert code == 0
    assert added == [("moved.py", 1), ("unrelated.py", 2)]
    assert removed == [("deleted.py", 2), ("moved.py", 2)]
    assert (repo.root / ".git/index").read_bytes() == index


def test_blocks_and_baselines_are_compared(repo):
    config = GATE + '[exemptions]\nbaselines = ["sizes.txt", "gone.txt"]\n[blocks.a]\nreason = "{}"\n'
    repo.config(config.format("Legal"))
    repo.write("sizes.txt", "a\nb\n")
    repo.commit()
    repo.config(config.format("Sales"))
    repo.write("sizes.txt", "b\nc\nd\n")
    text = repo.run("exemptions", "--since", "HEAD").stdout
    for expected in (
        "+ block a  Sales",
        "- block a  Legal",
        "2 → 3 entries (+2, -1)",
        "NOT COMPARED gone.txt",
    ):
        assert expected in text


def test_an_unknown_ref_is_refused(repo):
    repo.config(GATE)
    repo.commit()
    done = repo.run("exemptions", "--since", "nowhere")
    assert (done.returncode, done.stdout) == (2, "")
    assert "nowhere" in done.stderr
