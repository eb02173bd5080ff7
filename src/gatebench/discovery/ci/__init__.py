"""Reads the files of CI systems into jobs and steps."""

from collections.abc import Callable, Iterable

from gatebench.discovery.ci import circleci, github, gitlab, other_systems, woodpecker
from gatebench.discovery.ci.model import Job
from gatebench.discovery.searched_files import SearchedFiles

_READERS: dict[str, Callable[[SearchedFiles, str], Iterable[Job]]] = {
    r"\.(github|gitea|forgejo)/workflows/[^/]+": github.read_jobs,
    r"\.gitlab-ci": gitlab.read_jobs,
    r"\.woodpecker(/[^/]+)?|\.drone": woodpecker.read_jobs,
    r"\.circleci/config": circleci.read_jobs,
    r"\.travis|azure-pipelines|bitbucket-pipelines": other_systems.read_jobs,
}


def read_jobs(files: SearchedFiles) -> list[Job]:
    jobs: list[Job] = []
    for pattern, read in _READERS.items():
        for path in files.matching(rf"^({pattern})\.ya?ml$"):
            jobs += read(files, path)
    return jobs
