"""Counters for Prometheus' text-file collector, and the alert rules that read them."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from gatebench.history import alerts
from gatebench.history.store import History, StoredResult
from gatebench.repo.state import state_folder
from gatebench.running.result import Result, Verdict
from gatebench.suite.model import Suite
from gatebench.text import one_line

RUNS = "gatebench_runs_total"
FIRST_RUN = "gatebench_first_run_timestamp_seconds"


def metrics_text(suite: Suite, history: History) -> bytes:
    """The text of the metrics file. Call it once this run's results have been given to `History.record`."""
    registry = CollectorRegistry()
    registry.register(_RunCollector(suite, history))
    return generate_latest(registry)


def prometheus_rules() -> str:
    """The rules of `alerts.firing`, as a Prometheus rule file."""
    dark = f'{RUNS}{{verdict=~"{"|".join(alerts.DARK)}"}}'
    lately, week = f"{alerts.BURST_HOURS}h", f"{alerts.CHRONIC_DAYS}d"
    week_hours = alerts.CHRONIC_DAYS * 24
    share = alerts.CHRONIC_PERCENT / 100
    words = " or ".join(alerts.DARK)
    return f"""\
groups:
  - name: gatebench
    rules:
      - alert: GateGoingDarkBurst
        expr: |
          {_count(dark, alerts.BURST_HOURS)} >= {alerts.BURST_RUNS}
        labels:
          rule: burst
          severity: warning
        annotations:
          summary: "{{{{ $labels.gate }}}}: {alerts.BURST_RUNS} or more runs in {lately} were {words}"
      - alert: GateGoingDarkChronic
        expr: |
          {_count(dark, week_hours)} / ({_count(RUNS, week_hours)} >= {alerts.CHRONIC_RUNS}) >= {share}
        labels:
          rule: chronic
          severity: warning
        annotations:
          summary: "{{{{ $labels.gate }}}}: {alerts.CHRONIC_PERCENT}% or more of runs in {week} were {words}"
"""


def _count(series: str, hours: int) -> str:
    """PromQL for the runs in the last hours.

    increase() cannot see a gate's first run, which has no sample before it, so a counter that began in
    the span is taken whole. It also extrapolates, so its sums are only near whole numbers.
    """
    return f"""(
            sum without (verdict) ({series})
              and (time() - {FIRST_RUN}) >= 0 < {hours * 3600}
            or round(sum without (verdict) (increase({series}[{hours}h])))
          )"""


class _RunCollector(Collector):
    """Gives prometheus_client the metrics of one suite's `run`s."""

    def __init__(self, suite: Suite, history: History) -> None:
        self._suite, self._history = suite, history

    def collect(self) -> Iterator[Metric]:
        """Every metric, labelled with the suite: node_exporter refuses a series that two files hold."""
        name = one_line(state_folder(self._suite.root).name)
        for metric in self._metrics():
            metric.samples = [one._replace(labels=one.labels | {"suite": name}) for one in metric.samples]
            yield metric

    def _metrics(self) -> Iterator[Metric]:
        unrecorded = self._history.unrecorded
        totals = self._history.run_totals() + Counter((result.gate, result.verdict) for result in unrecorded)
        runs = CounterMetricFamily(RUNS, "Results of `gatebench run`.", labels=["gate", "verdict"])
        for gate in sorted({gate for gate, _ in totals}):
            # Zeros too: increase() cannot see a series that starts at 1.
            for verdict in Verdict:
                runs.add_metric([gate, verdict], totals[gate, verdict])
        yield runs
        began = GaugeMetricFamily(FIRST_RUN, "When the gate's counters began.", labels=["gate"])
        for gate, time in self._history.first_runs().items():
            began.add_metric([gate], time)
        yield began
        yield GaugeMetricFamily(
            "gatebench_history_ok",
            "0 if the history could not be used, so that the counters are not to be trusted.",
            value=self._history.trouble is None,
        )
        yield from self._last_run_gauges()

    def _last_run_gauges(self) -> Iterator[Metric]:
        ended = GaugeMetricFamily("gatebench_last_run_timestamp_seconds", "When it ended.", labels=["gate"])
        took = GaugeMetricFamily("gatebench_last_run_duration_seconds", "How long it took.", labels=["gate"])
        value = GaugeMetricFamily("gatebench_reading_value", "The last reading.", labels=["gate", "name"])
        condition = GaugeMetricFamily(
            "gatebench_reading_condition", "The instrument's health at that reading.", labels=["gate", "name"]
        )
        results: list[StoredResult | Result] = [
            *self._history.last_runs(self._suite.gates),
            *self._history.unrecorded,
        ]
        latest_by_gate = {result.gate: result for result in results}
        for result in latest_by_gate.values():
            ended.add_metric([result.gate], result.time)
            took.add_metric([result.gate], result.seconds)
            latest_by_name = {reading.name: reading for reading in result.readings}
            for name, reading in latest_by_name.items():
                value.add_metric([result.gate, name], reading.value)
                if reading.condition is not None:
                    condition.add_metric([result.gate, name], reading.condition)
        yield from (ended, took, value, condition)
