"""Measure gatebench and print Markdown tables. Exit 3 if a row was not measured, else 1 for a miss."""

import argparse
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks import audit, commands, scale, sweep, tracing, trials, workbench
from tests.benchmarks.figures import NotMeasured, Unmeasured, table
from tests.benchmarks.projects import Projects
from tests.support import isolate

TABLES = (
    {
        "save": workbench.save_to_verdict,
        "affected": workbench.save_to_all_verdicts,
        "lefthook": commands.run_beside_lefthook,
        "pre-commit": commands.run_beside_pre_commit,
        "start": workbench.first_paint,
        "m": workbench.second_mutant,
        "mutate": commands.every_failure_path,
        "inventory": commands.inventory,
    },
    {"readme": tracing.save_the_readme, "cached": tracing.cached_runs, "traced": tracing.save_under_one_gate},
    {"audit": audit.whole_suite, "sweep": sweep.rules_with_a_fault_each},
    {"trial": trials.measure_trial_overhead},
    {"review": audit.review_of_a_gutted_gate},
    {"growth": scale.command_growth, "sites": scale.site_growth, "opening": scale.opening_growth},
    {"large": scale.large_workbench, "readers": scale.wide_readers, "inspector": scale.crowded_inspector},
)
ROWS = {name: row for rows in TABLES for name, row in rows.items()}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"default: all of {', '.join(ROWS)}")
    chosen = parser.parse_args().rows or list(ROWS)
    if unknown := [name for name in chosen if name not in ROWS]:
        parser.error(f"no such row: {', '.join(unknown)}; choose from {', '.join(ROWS)}")
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start"
    )
    outcomes = set()
    with tempfile.TemporaryDirectory(prefix="gatebench-bench-") as folder:
        projects = Projects(Path(folder).resolve())
        isolate(projects.folder)
        os.environ["PRE_COMMIT_HOME"] = str(projects.folder / "hooks")
        for rows in TABLES:
            if figures := [figure for name in rows if name in chosen for figure in measure(name, projects)]:
                print(f"\n{table(figures)}", flush=True)
                outcomes |= {figure.met for figure in figures}
    return 3 if None in outcomes else 1 if False in outcomes else 0


def measure(name, projects):
    started = time.monotonic()
    try:
        return ROWS[name](projects)
    except (NotMeasured, OSError) as cause:
        print(f"{name}: not measured: {cause}", file=sys.stderr)
        return [Unmeasured(name, str(cause).partition("\n")[0])]
    finally:
        print(f"{name}: took {time.monotonic() - started:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
