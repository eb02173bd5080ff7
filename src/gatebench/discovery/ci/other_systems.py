"""Finds the scripts in a file of Travis, Azure or Bitbucket. Their conditions and templates are not read."""

import re
from collections.abc import Iterator

from gatebench.discovery.ci.model import Job, Step, unknown
from gatebench.discovery.searched_files import (
    SearchedFiles,
    is_true,
    joined,
    mapping,
    strings,
    text_of,
    text_table,
)
from gatebench.discovery.yaml_files import place_of

# Azure writes a variable as `$(name)`.
_AZURE_VARIABLE = re.compile(r"\$\(([\w.]+)\)")


def read_jobs(files: SearchedFiles, path: str) -> Iterator[Job]:
    pending, seen = [(files.document(path), "script")], set()
    steps: dict[str, list[Step]] = {}
    while pending:
        node, job = pending.pop()
        if not isinstance(node, dict | list) or id(node) in seen:  # an alias repeats a node
            continue
        seen.add(id(node))
        table = mapping(node)
        job = text_of(table.get("job") or table.get("name")) or job
        if text := "\n".join(strings(table.get("script") or table.get("bash"))):
            if "azure" in path:
                text = _AZURE_VARIABLE.sub(lambda found: unknown(found[1]), text)
            step = Step(
                text,
                place_of(node, path),
                name=text_of(table.get("displayName")),
                folder=joined("", text_of(table.get("workingDirectory"))),
                env=text_table(table.get("env")),
                why_unticked="CI goes on when it fails" if is_true(table.get("continueOnError")) else None,
            )
            steps.setdefault(job, []).append(step)
        pending += [(child, job) for child in reversed(list(table.values() if table else node))]
    return (Job(str(name), path, listed) for name, listed in steps.items())
