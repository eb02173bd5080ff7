"""`gatebench eval`"""

import click

from gatebench.cli import options
from gatebench.evals.report import eval_report
from gatebench.reports.formats import ReportFormat, show
from gatebench.reports.output import warn
from gatebench.reports.presenters.eval import EvalPresenter


@click.command()
@click.argument("baseline", type=click.Path(readable=False))
@click.argument("current", type=click.Path(readable=False))
@options.format_option()
def command(baseline: str, current: str, report_format: ReportFormat) -> int:
    """A ready gate for noisy test suites, such as LLM evals.

    Exit 1 if a hard case fails, or the mean pass rate drops by more than the band: max(0.02, 2 × (best −
    worst baseline run)). Exit 2 if the files cannot be compared; in a suite, set `unmeasurable = [2]`.

    \b
    Each file is this, or the bare list:
      {"cases": [{"id": "a", "hard": true, "runs": [true, false]}]}

    \b
    Examples:
      gatebench eval evals/baseline.json evals/current.json
    """  # noqa: RUF002
    report = eval_report(options.start_folder(), baseline, current)
    for warning in report.warnings:
        warn(warning)
    show(EvalPresenter(report), report_format)
    return report.exit_code
