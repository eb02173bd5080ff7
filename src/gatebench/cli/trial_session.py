"""Sets up the session for a command that runs trials."""

from gatebench.history.store import History
from gatebench.repo.git import why_git_refuses
from gatebench.reports.output import warn
from gatebench.running.job_slots import JobSlots
from gatebench.suite.model import Suite
from gatebench.trials.session import TrialSession


def open_trial_session(suite: Suite, jobs: int | None = None) -> TrialSession:
    """Prints the suite's warnings, and returns the session to use in a `with`."""
    for warning in suite.warnings:
        warn(warning)
    if refusal := why_git_refuses(suite.root):
        warn(refusal)
    measuring = History(suite.root, warn).measuring_gates()
    return TrialSession(suite.root, JobSlots(jobs or suite.jobs), warn, measuring)
