import math
from collections.abc import Iterator, Sequence

import numpy as np

from acceptance.charts.canvas import INK, Axis
from acceptance.charts.plots import BLUE, LOG_MS, ORANGE, RED, SKY, Chart, Range, Rule, Series, plot, ranges
from acceptance.checks.figures import FinishedRun, Runs
from acceptance.load.result import values_of
from acceptance.load.workload import SPEED, Target, Workload
from acceptance.words import number, percent

METRICS = {"ttft": "First token", "first_answer": "First answer token", "tpot": "Each token", "e2e": "Whole reply"}
_CURVE_POINTS = 400
_STATUS_COLOURS = {"pass": BLUE, "fail": RED, "waived": RED}
# By rarity: one request in this many is slower
_TAIL = {1: "p0", 2: "p50", 10: "p90", 20: "p95", 100: "p99", 1000: "p99.9", 10_000: "p99.99"}


def timed_values(run: FinishedRun, name: str, metric: str) -> list[float]:
    """Of a workload that ran to its end. Failed requests are infinite."""
    finished = run.evidence.finished(f"latency.{name}")
    return [value for value in values_of(run.evidence, name, metric) if not math.isnan(value)] if finished else []


def draw_target(name: str, workload: Workload, target: Target, run: FinishedRun, _: object) -> list[Chart]:
    return [*_bounds(run, name, workload), *_distribution(run, name, workload, target.column)]


def draw_side_by_side(name: str, runs: Runs) -> Iterator[Chart]:
    for metric in ("ttft", "e2e"):
        samples = [(host, timed_values(run, name, metric)) for host, run in runs]
        if any(math.isfinite(value) for _, values in samples for value in values):
            along = _tail_axis(max(len(values) for _, values in samples))
            yield plot(METRICS[metric], along, LOG_MS, [_tail(host, values) for host, values in samples])


def _tail(label: str, values: Sequence[float]) -> Series:
    """Each time against how rare it is. Failed requests count as slowest, so the curve ends where they begin."""
    ordered = sorted(value for value in values if not math.isnan(value))
    slower = np.unique(np.geomspace(1, len(ordered), _CURVE_POINTS).round().astype(int)) if ordered else ()
    return Series(label, [(len(ordered) / int(count), ordered[-count]) for count in slower], "line")


def _tail_axis(requests: int) -> Axis:
    return Axis("Percentile", log=True, ticks={at: name for at, name in _TAIL.items() if at <= max(2, requests)})


def _distribution(run: FinishedRun, name: str, workload: Workload, column: str) -> Iterator[Chart]:
    values = values_of(run.evidence, name, column)
    if not any(map(math.isfinite, values)):
        return
    targets = [target for target in workload.targets if target.column == column and not target.size]
    rules = [Rule(target.limit_ms, f"{target.percentile} target, {number(target.limit_ms)} ms") for target in targets]
    limits = Series("", [(1 / target.allowed, target.limit_ms) for target in targets], "dots", INK)
    caption = f"{len(values):,} requests. The curve should pass under each dot." if targets else ""
    if failed := values.count(math.inf):
        caption += f" It ends where the {failed:,} that failed begin."
    title = f"{METRICS[column]}: {name}"
    yield plot(title, _tail_axis(len(values)), LOG_MS, [_tail("", values), limits], rules, caption.strip())


def _bounds(run: FinishedRun, name: str, workload: Workload) -> Iterator[Chart]:
    rows = []
    for target in workload.targets:
        finding = run.verdict.finding(f"latency.{name}.{target.id}")
        if finding and finding.figures.get("value_ms") is not None:
            times = (finding.figures.get(key) for key in ("value_ms", "low_ms", "high_ms"))
            value, low, high = (None if ms is None else ms / target.limit_ms for ms in times)
            label = target.id.replace(SPEED, "1/speed")
            rows.append(Range(label, value, low, high, _STATUS_COLOURS.get(finding.status, ORANGE)))
    if rows:
        caption = f"Of this run's requests. Each bound holds with {percent(run.contract.confidence)} confidence."
        caption += " A dotted end has no bound." if any(None in (row.low, row.high) for row in rows) else ""
        axis, rules = Axis("Share of the target time", show=percent), [Rule(1, "target")]
        yield ranges(f"Percentiles and their bounds: {name}", axis, rows, rules, caption)


def draw_errors(name: str, run: FinishedRun, _: object) -> Iterator[Chart]:
    firsts, wholes = (list(enumerate(values_of(run.evidence, name, metric), 1)) for metric in ("ttft", "e2e"))
    if wholes:
        series = [Series("Whole reply", wholes, "dots", SKY), Series("First token", firsts, "dots", BLUE)]
        if failed := [(n, 0.0) for n, ms in wholes if ms == math.inf]:
            series.append(Series("Failed", failed, "dots", RED))
        yield plot(f"Every request: {name}", Axis("Requests, in the order sent"), Axis("Milliseconds"), series)
