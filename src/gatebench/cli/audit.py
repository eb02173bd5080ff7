"""`gatebench audit`"""

import math
from collections.abc import Sequence
from pathlib import Path

import click

from gatebench.audit.auditor import DEFAULT_BUDGET, audit_gates
from gatebench.audit.keep import Kept, keep_faults
from gatebench.audit.results import AuditReport, GateAudit
from gatebench.cli import options
from gatebench.cli.interrupt import run_async
from gatebench.cli.trial_session import open_trial_session
from gatebench.errors import UserError
from gatebench.proving.selection import parse_shard
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.output import say, warn
from gatebench.reports.presenters.audit import AuditPresenter
from gatebench.reports.progress import GateProgress
from gatebench.suite.model import Suite
from gatebench.trials.session import TrialSession


def _checked_budget(_: click.Context, __: click.Parameter, budget: float) -> float:
    if not 0 < budget < math.inf:
        raise UserError(f"--budget {budget:g}: give a number of seconds above 0")
    return budget


budget_option = click.option(
    "--budget",
    type=float,
    default=DEFAULT_BUDGET,
    callback=_checked_budget,
    metavar="SECONDS",
    help="For the audit of each gate; 60 by default.",
)


@click.command()
@options.gate_selection
@click.option("--write", is_flag=True, help="Add the faults that it finds to gatebench.toml.")
@budget_option
@click.option("--strict", is_flag=True, help="Exit 1 for a weakness too.")
@click.option("--shard", metavar="K/N", help="Only the Kth of N shares of the gates, counted from 1.")
@click.option("--verbose", "-v", is_flag=True, help="Show every fault and weakness, as naming a gate does.")
@options.jobs_option
@options.format_option(for_ci=True)
@options.junit_options
@options.sandbox_option
def command(
    names: tuple[str, ...],
    tags: tuple[str, ...],
    write: bool,
    budget: float,
    strict: bool,
    shard: str | None,
    verbose: bool,
    jobs: int | None,
    report_format: ReportFormat,
    junit: Path | None,
    junit_places: bool,
) -> int:
    """Find out whether each gate can fail, by editing what it reads in a sandbox.

    It needs no control. Exit 1 for a dead gate or a doubt, else 3 for an unproven gate, else 0.

    \b
    Examples:
      gatebench audit
      gatebench audit lint --budget 300
      gatebench audit --write            keep what it finds, as faults
    """
    suite = options.current_suite()
    gates = suite.select(names, tags)
    if shard is not None:
        remainder, count = parse_shard(shard)
        if not (gates := gates[remainder::count]):
            say(f"Shard {shard} was dealt no gate.", err=True)
    progress = GateProgress("audit", len(gates))
    with open_trial_session(suite, jobs) as session:

        async def audit_and_keep() -> tuple[list[GateAudit], list[Kept] | None]:
            with progress.bar:
                audits = await audit_gates(
                    session, gates, suite.exemptions, names, budget, progress.on_step, progress.on_audit, warn
                )
            return audits, await _keep(session, suite, audits, names) if write else None

        audits, kept = run_async(audit_and_keep())
    report = AuditReport(audits, strict)
    presenter = AuditPresenter(report, suite, kept, in_full=verbose or bool(names))
    show(presenter, report_format, junit=junit, junit_places=junit_places)
    for one in kept or ():
        if one.is_error:
            raise UserError(one.refusal)
    return report.exit_code


async def _keep(
    session: TrialSession, suite: Suite, audits: Sequence[GateAudit], names: Sequence[str]
) -> list[Kept]:
    faults = [
        Kept(audit.gate, shown)
        for audit in audits
        for shown in audit.new_faults(suite.gates[audit.gate].faults)
    ]
    spared = {audit.gate for audit in audits if audit.is_skipped or not audit.may_read_config}
    witnesses = [
        gate for gate in suite.gates.values() if gate.id not in spared and (gate.watch or gate.id in names)
    ]
    return await keep_faults(session, suite, faults, witnesses)
