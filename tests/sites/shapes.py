"""Scripts that mark their own sites, as in `exit 1  #: status` or `exit(1); //: status`."""

import os
import re
import subprocess

from gatebench.commands.scripts import Script
from gatebench.languages.all_languages import language_of
from gatebench.sites.gate_sources import find_script_sites
from gatebench.sites.site import PROBE_PATH


def sites_of(root, files, *control_flags, arguments=(), raises=()):
    """The first file is the gate."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    entry = next(iter(files))
    script = Script(entry, language_of(root / entry), tuple(arguments))
    return find_script_sites(root, script, frozenset(control_flags), raises=raises)


def marked(files):
    return sorted(
        (name, number, kind)
        for name, source in files.items()
        for number, line in enumerate(source.split("\n"), 1)
        for kinds in re.findall(r"(?:#|//): (.*)", line)
        for kind in kinds.split()
    )


def described(found):
    return sorted(
        (site.path, site.line, site.kind + "+control" * site.carries_control) for site in found.sites
    )


def assert_mutants_report_success(root, files, interpreter):
    """The gate fails as written. A probe changes nothing, and a mutant that is reached only the status."""
    found = sites_of(root, files)
    assert described(found) == marked(files)
    assert not found.notes

    def run(site=None, splice=None):
        if site:
            edited = splice.applied_to(files[site.path].encode())
            (root / site.path).write_bytes(edited.replace(PROBE_PATH, bytes(touched)))
        command = [interpreter, next(iter(files))]
        # With NODE_EXTRA_CA_CERTS set, node takes several times as long to start.
        environment = {"PATH": os.environ["PATH"]}
        done = subprocess.run(command, cwd=root, env=environment, input=b"", capture_output=True)
        if site:
            (root / site.path).write_bytes(files[site.path].encode())
        return done.returncode, done.stdout, done.stderr

    touched, reached = root / "reached", 0
    status, out, err = run()
    assert status != 0
    assert not err
    for site in found.sites:
        assert run(site, site.probe) == (status, out, err), site
        mutated, printed, complained = run(site, site.mutation)
        assert (mutated, complained) == (0 if touched.exists() else status, err), site
        assert printed == out or (site.kind == "rule" and touched.exists()), site
        reached += touched.exists()
        touched.unlink(missing_ok=True)
    assert reached
    return found


def assert_each_mutant_passes_for_one(root, name, source, interpreter, shape):
    """The gate fails only beside some of `each_fails_for`, and each mutant passes for one of those."""
    arguments = shape.get("arguments", ())
    found = sites_of(root, {name: source}, arguments=arguments, raises=shape.get("raises", ()))
    assert (described(found), found.notes) == (marked({name: source}), [])

    def passes(content, beside):
        (root / name).write_bytes(content.replace(PROBE_PATH, bytes(root / "reached")))
        (root / beside).touch()
        command = [interpreter, name, *arguments]
        done = subprocess.run(command, cwd=root, env={"PATH": os.environ["PATH"]}, capture_output=True)
        (root / beside).unlink()
        return done.returncode == 0

    original = source.encode()
    assert passes(original, "fine")
    failing = [beside for beside in shape["each_fails_for"] if not passes(original, beside)]
    for site in found.sites:
        beside = next((one for one in failing if passes(site.mutation.applied_to(original), one)), None)
        assert beside, site
        assert not passes(site.probe.applied_to(original), beside), site
        (root / "reached").unlink()


def assert_each_check_has_its_own_mutant(root, name, start, step, end, interpreter):
    """`step` looks twice: first at something bad, then at something good."""
    source = f"{start}\n{step.format('true')}\n{step.format('false')}\n{end}\n"
    first = start.count("\n") + 2
    statuses = {first: set(), first + 1: set()}
    for site in sites_of(root, {name: source}).sites:
        if site.line in statuses:
            (root / name).write_bytes(site.mutation.applied_to(source.encode()))
            statuses[site.line].add(subprocess.run([interpreter, name], cwd=root).returncode)
    assert list(statuses.values()) == [{0}, {1}]
