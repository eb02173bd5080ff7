"""A workspace behaves like the repository: a mistake in it would be a false survivor or a false kill."""

import os
import py_compile
import shutil
import subprocess
import sys

import pytest

from tests.proving.gates import (
    BAD_DATA,
    KILLS,
    PYTHON_GATE,
    SHELL_GATE,
    answers,
    assert_all_hold,
    assert_all_killed,
    copies,
    declare,
    prove,
    snapshot,
)
from tests.support import Repo

pytestmark = pytest.mark.usefixtures("backend")
only_copy = pytest.mark.parametrize("backend", ["copy"], indirect=True)
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs node")

LIBRARY = """\
import sys
def main(text):
    if "BAD" in text:
        return 1
    return 0
if __name__ == "__main__":
    sys.exit(main(open("data.txt").read()))
"""


def imports(python, module="rules"):
    return f"{python} -c 'import {module}; assert {module}.main(\"BAD\") == 1'"


def make_venv(repo):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.root / ".venv"], check=True)
    repo.write(".gitignore", ".venv/\n")
    return next((repo.root / ".venv/lib").glob("python*/site-packages"))


def test_every_way_to_find_the_root_leads_to_the_copy(repo):
    repo.write("check.py", PYTHON_GATE)
    (repo.root / "absolute.sh").symlink_to(repo.root / "check.sh")
    (repo.root / "round.sh").symlink_to("../project/check.sh")
    resolved = "python3 -c 'import pathlib; print(pathlib.Path(\"check.sh\").resolve())'"
    declare(
        repo,
        git=f'cd "$(git rev-parse --show-toplevel)" && {KILLS}',
        resolved=f'echo BAD > data.txt; ! sh "$({resolved})"',
        variable=f'cd "$WORKSPACE" && {KILLS}',
        pwd=f'cd "$PWD" && {KILLS}',
        absolute_link="echo BAD > data.txt; ! sh absolute.sh",
        round_link="echo BAD > data.txt; ! sh round.sh",
        clean_environment="mkdir x; cp check.sh x; cd x; echo BAD > data.txt; ! env -i sh check.sh",
    )
    repo.commit()
    before = snapshot(repo.root)
    assert_all_killed(repo, env={"WORKSPACE": str(repo.root)})
    assert snapshot(repo.root) == before


def test_a_scratch_folder_inside_the_repository_is_refused(repo):
    declare(repo, gate=KILLS)
    done = repo.run("mutate", env={"GATEBENCH_SCRATCH_DIR": str(repo.root / "tmp")})
    assert done.returncode == 2
    assert "is inside the repository" in done.stderr
    assert not (repo.root / "tmp").exists()


def test_stale_bytecode_hides_no_mutant(repo, tmp_path):
    # Python never checks this cache against its source: the worst case of a same-size, same-second edit.
    unchecked = "python3 -m compileall -q --invalidation-mode unchecked-hash rules.py"
    source = repo.write("rules.py", LIBRARY)
    py_compile.compile(source, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    declare(repo, gate={"run": "python3 rules.py", "controls": [f"{imports('python3 -B')} && {unchecked}"]})
    for environment in ({}, {"PYTHONPYCACHEPREFIX": str(tmp_path / "cache")}):
        assert_all_killed(repo, "--site", "rules.py:4", "--jobs", 1, env=environment)


def test_a_mutants_bytecode_does_not_outlive_it(repo):
    repo.write("rules.py", LIBRARY)
    unchecked = "python3 -m compileall -q --invalidation-mode unchecked-hash rules.py"
    control = f"{imports('python3 -B')}; status=$?; {unchecked}; exit $status"
    declare(repo, gate={"run": "python3 rules.py", "controls": [control]})
    assert_all_killed(repo, "--site", "rules.py:4", "--jobs", 1)


def test_bytecode_kept_under_a_links_name_hides_no_mutant(repo):
    repo.write("real/rules.py", LIBRARY)
    (repo.root / "rules.py").symlink_to("real/rules.py")
    unchecked = "python3 -m compileall -q --invalidation-mode unchecked-hash rules.py"
    control = f"{imports('python3 -B')} && {unchecked}"
    declare(repo, gate={"run": "python3 real/rules.py", "controls": [control]})
    assert_all_killed(repo, "--site", "real/rules.py:4", "--jobs", 1)


def test_an_editable_install_imports_the_copy(repo):
    packages = make_venv(repo)
    for folder, name in {
        "src": "by_path",
        "lib": "by_finder",
        "other": "by_link",
        "top": "by_variable",
    }.items():
        repo.write(f"{folder}/{name}.py", LIBRARY)
    (packages / "path.pth").write_text(f"{repo.root}/src\n")
    (packages / "by_link.py").symlink_to(repo.root / "other/by_link.py")
    (packages / "finder.pth").write_text("import finder\n")
    (packages / "finder.py").write_text(
        "import sys, importlib.util as util\n"
        "class Finder:\n"
        "    def find_spec(name, path=None, target=None):\n"
        "        if name == 'by_finder':\n"
        f"            return util.spec_from_file_location(name, '{repo.root}/lib/by_finder.py')\n"
        "sys.meta_path.append(Finder)\n"
    )
    files = sorted(path.relative_to(repo.root) for path in repo.root.glob("*/by_*.py"))
    declare(
        repo,
        **{
            file.stem: {"run": f"python3 {file}", "controls": [imports(".venv/bin/python", file.stem)]}
            for file in files
        },
    )
    sites = [f"--site={file}:4" for file in files]
    assert len(sites) == 4
    assert_all_killed(repo, *sites, env={"PYTHONPATH": f"{repo.root}/top"})


@needs_node
def test_a_workspace_link_in_node_modules_leads_to_the_copy(repo):
    repo.write(".gitignore", "node_modules/\n")
    repo.write("node_modules/word/index.js", "module.exports = 'BAD';\n")
    repo.write(
        "packages/gate/index.js",
        """
        if (require('fs').readFileSync('data.txt', 'utf8').includes(require('word'))) {
          process.exit(1);
        }
        """,
    )
    (repo.root / "node_modules/@team").mkdir()
    (repo.root / "node_modules/@team/gate").symlink_to("../../packages/gate")
    control = "echo BAD > data.txt; node -e \"require('@team/gate')\"; test $? = 1"
    declare(repo, gate={"run": "node packages/gate/index.js", "controls": [control]})
    assert_all_killed(repo)


def test_a_mutant_keeps_its_run_bit_and_its_line_ends(repo):
    repo.write("check.sh", f"#!/bin/sh\n{SHELL_GATE}", executable=True)
    repo.write("check.py", b"\xef\xbb\xbf" + PYTHON_GATE.replace("\n", "\r\n").encode())
    declare(
        repo,
        shell={"run": "./check.sh", "controls": ["./check.sh"]},
        python={
            "run": "python3 check.py",
            "controls": ["python3 check.py && test $(grep -c '\r' check.py) = 3"],
        },
    )
    _, report = repo.json("mutate")
    assert [one["outcome"] for gate in report["gates"] for one in gate["mutants"]] == ["SURVIVED"] * 2


def test_the_copy_holds_the_tree_as_it_is_now_with_its_git_and_dependencies(repo):
    make_venv(repo)
    repo.write(".gitignore", ".venv/\nnode_modules/\nbuild/\n.env\n")
    for path in ("node_modules/a/index.js", "build/out.txt", ".env", "edited", "deleted", "odd \n[name]*"):
        repo.write(path, "old\n")
    (repo.root / "empty").mkdir()
    (repo.root / "dangling").symlink_to("nowhere")
    os.mkfifo(repo.root / "build/pipe")
    repo.commit("First")
    repo.git("tag", "-a", "v1", "-m", "One")
    repo.write("edited", "new\n")
    repo.write("untracked", "new\n")
    repo.write("staged", "new\n")
    repo.git("add", "staged")
    (repo.root / "deleted").unlink()
    controls = [
        "test -f node_modules/a/index.js && .venv/bin/python -c ''",
        "test -f build/out.txt && test -f .env && test -d empty && test -L dangling",
        "grep -q new edited untracked && test ! -e deleted",
        'test "$(git describe)" = v1 && test "$(git branch --show-current)" = main',
        "git show HEAD:edited | grep -q old",
        'test "$(git status --porcelain)" = "$STATUS"',
        'test "$(basename "$PWD")" = project',
        'test "$URL" = "$(echo "$URL_WITHOUT_COLON" | tr + :)"',
    ]
    declare(repo, gate={"controls": controls})
    url = f"http:/{repo.root}/page"
    environment = {"URL": url, "URL_WITHOUT_COLON": url.replace(":", "+")}
    assert_all_hold(repo, env=environment | {"STATUS": repo.git("status", "--porcelain").rstrip("\n")})


def test_a_control_cannot_reach_the_real_repository_by_accident(repo, tmp_path):
    remote = Repo(tmp_path / "remote.git")
    remote.git("init", "-q", "--bare")
    repo.git("remote", "add", "origin", str(remote.root))
    repo.write(".gitignore", "build/\n")
    repo.write("build/out.txt", "real\n")
    (repo.root / "link").symlink_to(repo.root / "data.txt")
    controls = [
        "git push -q origin main; true",
        "echo x > new && git add -A && git commit -nqm x && git branch other && git gc -q --prune=now",
        "echo x > link && grep -q x data.txt",
        "echo x > build/out.txt && git clean -qxdf && git stash -q",
        'test "$UV_NO_SYNC" = 1',
    ]
    declare(repo, gate={"controls": controls})
    repo.commit()
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n", executable=True)
    before = snapshot(repo.root), snapshot(remote.root)
    assert_all_hold(repo)
    assert (snapshot(repo.root), snapshot(remote.root)) == before


def test_a_fault_is_never_planted_through_a_link(repo, tmp_path):
    outside = Repo(tmp_path / "outside")
    outside.write("file.txt", "real\n")
    (repo.root / "file-link").symlink_to(outside.root / "file.txt")
    (repo.root / "folder-link").symlink_to(outside.root)
    repo.write(".gitignore", "node_modules/\n")
    repo.write("node_modules/a/data.txt", "fine\n")
    faults = [
        {"name": "write", "write": {"file-link": "x"}},
        {"name": "append", "append": {"folder-link/file.txt": "x"}},
        {"name": "delete", "delete": ["folder-link/file.txt"]},
        {"name": "shared write", "write": {"node_modules/a/data.txt": "BAD"}},
        {"name": "shared delete", "delete": ["node_modules/a/data.txt"]},
        {"name": "the link itself", "delete": ["folder-link"]},
    ]
    declare(
        repo, gate={"run": "grep -qs fine node_modules/a/data.txt && test -L folder-link", "faults": faults}
    )
    before = snapshot(repo.root), snapshot(outside.root)
    _, controls = prove(repo)
    refused = {name for name, answer in controls.items() if "is a link, or behind one" in answer}
    assert refused == {"write", "append", "delete"}
    assert all(controls[name].startswith("ok") for name in controls.keys() - refused), controls
    assert (snapshot(repo.root), snapshot(outside.root)) == before


def test_whatever_a_control_does_is_undone_before_the_next(repo):
    repo.write("folder/kept.txt", "kept\n")
    intact = (
        "grep -qx fine data.txt && test -f folder/kept.txt && test ! -x data.txt"
        ' && test -z "$(git status -s)" && test "$(git rev-list --count HEAD)" = 1 && test ! -e ../beside'
    )
    wrecks = [
        "cp -p data.txt ../time; echo FINE > data.txt; touch -r ../time data.txt",
        "chmod +x data.txt; touch new ../beside",
        "rm -r folder; echo x > folder; rm data.txt; mkdir data.txt",
        "mkdir -p locked/in; chmod 0 locked/in; chmod 500 locked folder",
        "git rm -q data.txt; git commit -qm gone",
        "rm -rf .git",
        "cd ..; rm -rf project; ln -s . project; true",
        "true",
    ]
    declare(repo, gate={"controls": [f"{intact} && {{ {wreck}; }}" for wreck in wrecks]})
    repo.commit()
    assert_all_hold(repo, "--jobs", 1)


def test_a_fault_sees_no_cache_that_a_control_left(repo):
    repo.write("rules.py", LIBRARY)
    fault = {"name": "clean", "write": {"note": "x"}, "verdict": "PASS"}
    declare(repo, first=imports("python3"), second={"run": "test ! -e __pycache__", "faults": [fault]})
    assert prove(repo, "--jobs", 1)[1]["clean"].startswith("ok")


@pytest.mark.parametrize("layout", ["subfolder", "worktree", "no git", "no commit", "detached", "sha256"])
def test_any_kind_of_root(repo, tmp_path, layout):
    if layout in ("no git", "sha256"):
        shutil.rmtree(repo.root / ".git")
    if layout == "sha256":
        repo.git("init", "-q", "--object-format=sha256")
    suite = Repo(repo.root / "tools/gates") if layout == "subfolder" else repo
    in_git = "! git rev-parse" if layout == "no git" else "git ls-files --error-unmatch data.txt"
    declare(suite, control=f"{in_git} && {{ {KILLS}; }}", fault={"faults": [BAD_DATA]})
    if layout == "no commit":
        repo.git("add", "-A")
    elif layout != "no git":
        repo.commit()
    if layout == "detached":
        repo.git("checkout", "-q", "--detach")
    if layout == "worktree":
        repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
        suite = Repo(tmp_path / "linked")
    before = snapshot(repo.root)
    assert_all_killed(suite)
    assert snapshot(repo.root) == before


@only_copy
def test_no_ignored_folder_is_shared_and_a_huge_one_is_left_out_unless_declared(repo):
    repo.write(".gitignore", "out/\ntarget/\n")
    for n in range(2100):
        repo.write(f"out/{n}", b"")
    repo.write("out/report.txt", "real\n")
    repo.write("target/docs/index", "real\n")
    os.truncate(repo.write("target/debug/huge", ""), 300 << 20)
    repo.write("check.sh", "cp data.txt out/report.txt && cp data.txt t*t/ && ! grep BAD out/report.txt\n")
    declare(repo, gate={"faults": [BAD_DATA]})
    done = repo.run("prove")
    assert (done.returncode, "left out of the scratch copy: target/;" in done.stderr) == (0, True)
    assert (repo.read("out/report.txt"), (repo.root / "target/data.txt").exists()) == ("real\n", False)
    declare(repo, gate={"inputs": ["target/docs/"], "controls": ["test -f target/docs/index"]})
    done = repo.run("prove")
    assert (done.returncode, "left out of the scratch copy: target/debug/;" in done.stderr) == (3, True)


@pytest.mark.parametrize(
    "write",
    [
        "echo x >> node_modules/a/index.js && grep -q x node_modules/a/index.js",
        "touch .venv/lib/new && test -e .venv/lib/new",
        "rm node_modules/a/index.js && test ! -e node_modules/a/index.js",
        "mkdir .venv/lib/__pycache__ node_modules/.cache && touch .venv/lib/__pycache__/a.pyc",
    ],
)
def test_a_write_to_a_dependency_directory_works_and_is_discarded(repo, write):
    make_venv(repo)
    repo.write("node_modules/a/index.js", "")
    is_intact = "test -e node_modules/a/index.js -a ! -s node_modules/a/index.js -a ! -e .venv/lib/new"
    declare(repo, gate={"run": f"{is_intact} && {write} && sh check.sh", "faults": [BAD_DATA]})
    before = snapshot(repo.root)
    assert_all_hold(repo, "--jobs", 1)
    assert snapshot(repo.root) == before


def test_a_fault_is_staged_for_a_gate_that_asks_git_only_on_some_paths(repo):
    """The first fault's run never opens the index, so staging is skipped until a run does."""
    run = "sh check.sh || exit 1; test ! -e new.txt || ! git grep --cached BAD new.txt"
    declare(repo, gate={"run": run, "faults": [BAD_DATA, {"write": {"new.txt": "BAD\n"}}]})
    repo.commit()
    assert_all_hold(repo, "--jobs", 1)


def test_signals_do_not_make_a_shells_guarded_calls_fail(repo):
    """Each child's end may interrupt the shell while it waits for the guard."""
    loop = "for i in $(seq 300); do true & echo x > out.txt; read -r line < out.txt; done"
    declare(repo, gate=f"set -e; {loop}; set +e; {KILLS}")
    assert_all_hold(repo)


def test_a_directory_can_be_renamed(repo):
    repo.write("old/inner/a.txt", "kept\n")
    os.mkfifo(repo.root / "old/pipe")
    rename = "python3 -c \"import os; os.rename('old', 'new')\" && grep -q kept new/inner/a.txt"
    declare(repo, gate={"run": f"{rename} && test ! -e old && sh check.sh", "faults": [BAD_DATA]})
    assert_all_hold(repo, "--jobs", 1)
    assert repo.read("old/inner/a.txt") == "kept\n"


@pytest.mark.parametrize("place", [".venv", "../environment"])
def test_a_control_that_cleans_its_environment_still_imports_the_copy(repo, place):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.root / place], check=True)
    environment = (repo.root / place).resolve()
    (next(environment.glob("lib/python*/site-packages")) / "rules.pth").write_text(f"{repo.root}/src\n")
    script = f"#!{environment}/bin/python\nimport rules\nassert rules.main('BAD') == 1\n"
    repo.write(environment / "bin/try-rules", script, executable=True)
    repo.write(".gitignore", ".venv/\n")
    repo.write("src/rules.py", LIBRARY)
    controls = {"python": imports('env -i PATH="$PATH" python'), "script": 'env -i PATH="$PATH" try-rules'}
    declare(repo, **{name: {"run": "python src/rules.py", "controls": [it]} for name, it in controls.items()})
    before = snapshot(repo.root), snapshot(environment)
    assert_all_killed(repo, "--site=src/rules.py:4", env={"PATH": f"{environment}/bin:{os.environ['PATH']}"})
    assert (snapshot(repo.root), snapshot(environment)) == before


def test_a_control_that_restores_files_with_git_does_not_undo_the_mutant(repo):
    ways = {"checkout": "git checkout -q -- .", "reset": "git reset -q --hard", "stash": "git stash -q"}
    gates = {name: f"echo x >> data.txt; {way}; {KILLS}" for name, way in ways.items()}
    declare(repo, **gates, history=f"git checkout -q first -- check.sh; {KILLS}")
    repo.commit()
    repo.git("tag", "first")
    found = answers(repo)
    assert {name: found[name].split(":")[0] for name in ways} == dict.fromkeys(ways, "KILLED")
    assert found["history"].startswith("UNMEASURABLE")
    assert "it rewrote check.sh" in found["history"]


def test_a_submodule_has_a_git_of_its_own_in_the_copy(repo):
    library = repo.add_submodule("library", {"a.txt": "fine\n", "check.sh": SHELL_GATE})
    faults = [{"append": {"library/a.txt": "BAD\n"}}, {"write": {"library/new.txt": "BAD\n"}}]
    same = 'test "$(git submodule status)$(git status -s)" = "$STATUS" && git -C library tag x'
    declare(
        repo,
        gate={"run": "! git grep --recurse-submodules BAD -- '*.txt'", "faults": faults, "controls": [same]},
    )
    repo.commit()
    before = snapshot(library.root), snapshot(repo.root)
    assert_all_hold(repo, env={"STATUS": repo.git("submodule", "status").rstrip("\n")})
    assert (snapshot(library.root), snapshot(repo.root)) == before


def test_the_copy_has_the_repositorys_filters_and_upstreams(repo):
    repo.git("config", "filter.loud.clean", "tr a-z A-Z")
    repo.write(".gitattributes", "data.txt filter=loud\n")
    fault = {"write": {"data.txt": "bad\n"}}
    declare(
        repo, gate={"run": "git log @{u} >/dev/null && ! git grep --cached BAD data.txt", "faults": [fault]}
    )
    repo.commit()
    repo.git("remote", "add", "origin", str(repo.root))
    repo.git("fetch", "-q", "origin")
    repo.git("branch", "-u", "origin/main")
    assert_all_hold(repo)


def test_the_copy_has_the_keys_that_git_crypts_filter_needs(repo):
    """The filter stands in for git-crypt's: it is required, and fails without its key in the git folder."""
    repo.write(".git/git-crypt/keys/default", "n-za-m")
    cipher = 'key=$(cat "$(git rev-parse --git-dir)/git-crypt/keys/default") && tr a-z "$key"'
    for name, value in {"clean": cipher, "smudge": cipher, "required": "true"}.items():
        repo.git("config", f"filter.git-crypt.{name}", value)
    repo.write(".gitattributes", "data.txt filter=git-crypt\n")
    decrypts = "rm data.txt && git checkout -q data.txt && grep -q fine data.txt"
    fault = {"write": {"data.txt": "bad\n"}}
    declare(repo, gate={"run": "! git grep --cached onq data.txt", "faults": [fault], "controls": [decrypts]})
    repo.commit()
    assert repo.git("show", "HEAD:data.txt") == "svar\n"
    assert_all_hold(repo)


@pytest.mark.parametrize("index", ["--no-sparse-index", "--sparse-index"])
def test_the_copy_of_a_sparse_checkout_is_just_as_sparse(repo, index):
    is_sparse = (
        'test "$(git sparse-checkout list)" = kept && test -z "$(git status -s)"'
        " && git sparse-checkout reapply && test -e kept/a.txt && test ! -e absent"
    )
    fault = {"write": {"kept/new.txt": "BAD\n"}}
    declare(repo, gate={"run": "! git grep --cached BAD kept", "faults": [fault], "controls": [is_sparse]})
    for folder in ("kept", "absent"):
        repo.write(f"{folder}/a.txt", "fine\n")
    repo.commit()
    repo.git("sparse-checkout", "set", "--cone", index, "kept")
    before = snapshot(repo.root)
    assert_all_hold(repo)
    # Git itself may store an unreachable tree when it lists a subfolder of a sparse index.
    after = {
        path: seen for path, seen in snapshot(repo.root).items() if path in before or "/objects/" not in path
    }
    assert after == before


@only_copy
def test_the_copy_of_a_partial_clone_fetches_into_itself_and_cannot_push(repo, tmp_path):
    declare(repo, gate="git show HEAD~1:data.txt | grep -q fine && ! git push -q origin HEAD:refs/heads/new")
    repo.commit()
    repo.write("data.txt", "newer\n")
    repo.commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", f"file://{repo.root}", str(tmp_path / "partial"))
    before = snapshot(tmp_path / "partial"), snapshot(repo.root)
    assert_all_hold(Repo(tmp_path / "partial"))
    assert (snapshot(tmp_path / "partial"), snapshot(repo.root)) == before


@only_copy
@pytest.mark.parametrize(("depth", "code"), [(1200, 0), (2500, 2)])
def test_a_very_deep_tree_is_copied_or_refused_by_name(repo, depth, code):
    declare(repo, gate=KILLS)
    subprocess.run(["mkdir", "-p", "d/" * depth], cwd=repo.root, check=True)
    try:
        done = repo.run("prove")
    finally:
        subprocess.run(["rm", "-rf", "d"], cwd=repo.root, check=True)
    assert (done.returncode, "too long" in done.stderr, copies()) == (code, code == 2, [])


def test_what_a_gates_code_names_in_a_huge_ignored_folder_is_copied(repo):
    repo.write(".gitignore", "target/\n")
    repo.write("target/lint", "#!/bin/sh\n! grep BAD data.txt\n", executable=True)
    os.truncate(repo.write("target/huge", ""), 300 << 20)
    repo.write("check.sh", "target/lint\n")
    declare(repo, gate={"faults": [BAD_DATA]})
    assert_all_hold(repo)


def test_an_ignored_directory_that_a_link_keeps_elsewhere_is_private(repo, tmp_path):
    repo.write(".gitignore", "out\n")
    repo.write(tmp_path / "out/report", "real\n")
    (repo.root / "out").symlink_to(tmp_path / "out")
    declare(repo, gate={"run": "cp data.txt out/report && ! grep BAD out/report", "faults": [BAD_DATA]})
    assert_all_hold(repo)
    assert repo.read("out/report") == "real\n"
