"""The keys `shell`, `env` and `dir`."""

import pytest

CHECK = """
    import os, sys
    if "--self-test" in sys.argv:
        sys.exit(os.environ["LEVEL"] != "strict" or not os.path.exists("page.txt"))
    if os.environ["LEVEL"] == "strict" and "bad" in open("page.txt").read():
        sys.exit(1)
    """


def test_shell_env_and_dir_hold_for_the_gate_its_controls_and_its_faults(repo):
    repo.write("my web/check.py", CHECK)
    repo.write("my web/page.txt", "good\n")
    repo.config("""
        [gates.a]
        run = "[[ -n $LEVEL ]] && python3 check.py"
        shell = "bash"
        dir = "my web"
        env = { LEVEL = "strict" }
        controls = ["[[ -n $LEVEL ]] && python3 check.py --self-test"]
        faults = [
          { append = { "my web/page.txt" = "bad" } },
          { append = { "my web/page.txt" = "bad" }, env = { LEVEL = "lax" }, verdict = "PASS" },
        ]
        """)
    repo.commit()
    assert repo.verdicts() == {"a": "PASS"}
    assert repo.run("prove").returncode == 0
    assert "my web/check.py:5" in repo.run("mutate", "--list").stdout
    assert repo.run("mutate").returncode == 0
    repo.write("my web/page.txt", "bad\n")
    assert repo.verdicts() == {"a": "REGRESSION"}


def test_a_gate_whose_dir_is_gone_does_not_run_in_the_root(repo):
    repo.config('[gates.a]\nrun = "touch ran"\ndir = "gone"\n')
    assert (repo.verdicts(), (repo.root / "ran").exists()) == ({"a": "CRASHED"}, False)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('dir = "../up"', "gates.a.dir"),
        ('shell = "fish"', "shell"),
        ('env = { "A=B" = "c" }', "no variable's name"),
    ],
)
def test_a_bad_value_is_refused(repo, line, words):
    repo.config(f'[gates.a]\nrun = "true"\n{line}\n')
    done = repo.run("run")
    assert (done.returncode, words in done.stderr) == (2, True)


def test_a_change_of_env_ends_a_cached_pass(repo):
    repo.write("a.txt", "good\n")
    for word, verdict in (("good", "PASS"), ("other", "REGRESSION")):
        repo.config(f"[gates.a]\nrun = 'grep -q $WORD a.txt'\nenv = {{ WORD = '{word}' }}\n")
        assert repo.verdicts("--cached") == {"a": verdict}
