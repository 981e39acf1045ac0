"""The pictures of one run, each under the clause that it explains. A figure that is missing leaves its picture out."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from acceptance.checks.cost.judge import dollars
from acceptance.checks.latency.terms import SPEED, Workload
from acceptance.checks.latency.timed import values_of
from acceptance.reporting import charts
from acceptance.reporting.canvas import INK
from acceptance.reporting.charts import Axis, Chart, Range, Rule, Series
from acceptance.reporting.specification import METRICS, figures_of
from acceptance.reporting.stored import StoredRun
from acceptance.reporting.words import number, percent

_Figures = dict[str, Any]
_MOST_ROWS = 12
_CURVE_POINTS = 400
_DEPTH = Axis("Depth in the prompt, from start to end", low=0, high=1, show=percent)
LOG_MS = Axis("Milliseconds, log scale", log=True)
_FOUND = {"1": ("Came back", charts.PALE), "0": ("Missing", charts.RED)}
COST_PARTS = {
    "input": "Input",
    "cached_input": "Cache reads",
    "cache_write": "Cache writes",
    "reasoning": "Reasoning",
    "answer": "Answer",
}
_STATUS_COLOURS = {"pass": charts.BLUE, "fail": charts.RED, "waived": charts.RED}
# By rarity: one request in this many is slower
_TAIL = {1: "p0", 2: "p50", 10: "p90", 20: "p95", 100: "p99", 1000: "p99.9", 10_000: "p99.99"}


def charts_of(run: StoredRun) -> dict[str, list[Chart]]:
    """By clause id. A chart that serves several clauses stands under each."""
    drawn = {clause: list(draw(run, figures_of(run.verdict, clause))) for clause, draw in _DRAWERS.items()}
    for name, workload in (run.contract.latency or {}).items():
        columns = {target.column for target in workload.targets}
        curves = {column: list(_distribution(run, name, workload, column)) for column in columns}
        bounds = list(_bounds(run, name, workload))
        drawn |= {f"latency.{name}.{target.id}": [*bounds, *curves[target.column]] for target in workload.targets}
        drawn[f"latency.{name}.errors"] = list(_in_order(run, name))
    return drawn


def _recall(_: StoredRun, figures: _Figures) -> Iterator[Chart]:
    if lengths := figures.get("by_length"):
        rows = [(f"{row['tokens']:,} tokens", row["found"]) for row in lengths]
        caption = "Each cell is one planted fact. The first row is the control, which has no other text."
        yield charts.cells("Recall by depth and length", _DEPTH, rows, _FOUND, caption)


def _documents(run: StoredRun, figures: _Figures) -> Iterator[Chart]:
    if sizes := sorted(figures.get("documents") or (), key=lambda size: -size["tokens"]):
        window = figures_of(run.verdict, "context.served").get("verified")
        rows = [(size["document"], [size["tokens"], figures.get("room")]) for size in sizes[:_MOST_ROWS]]
        caption = f"The longest {_MOST_ROWS} of {len(sizes):,}. " if sizes[_MOST_ROWS:] else ""
        if any(size.get("basis") == "at_most" for size in sizes[:_MOST_ROWS]):
            caption += "A document that is sure to fit is not counted, and is drawn at the most that it could take."
        rules = [Rule(window, "verified window")] if window else []
        parts = ("Document", "Room to answer")
        yield charts.bars("Documents against the window", Axis("Tokens"), rows, parts, rules, caption)


def _cut(_: StoredRun, figures: _Figures) -> Iterator[Chart]:
    if found := figures.get("found"):
        rows = [(f"{number(figures.get('sent'))} tokens", found)]
        caption = "Each cell is one fact planted in a prompt past the limit, which the host answered with no error."
        yield charts.cells("Where the prompt was cut", _DEPTH, rows, _FOUND, caption)


def _cache(_: StoredRun, figures: _Figures) -> Iterator[Chart]:
    series = list(enumerate(figures.get("series") or (), 1))
    if not series:
        return
    along = Axis("Requests, in the order sent")

    def by_kind(value: Callable[[_Figures], float | None]) -> list[Series]:
        kinds = {
            "New document": (("cold", "early_change"), charts.ORANGE),
            "Sent before": (("prime", "question", "repeat", "next_turn"), charts.BLUE),
            "Changed halfway": (("mid_change",), charts.TEAL),
        }
        return [
            Series(label, [(n, value(row)) for n, row in series if row["step"] in steps], "dots", colour)
            for label, (steps, colour) in kinds.items()
        ]

    if any(row["cached"] is not None for _, row in series):
        shares = by_kind(lambda row: row["cached"] / row["prompt"] if row["prompt"] and row["cached"] else 0)
        up = Axis("Share of the prompt reported as a hit", show=percent)
        yield charts.plot("Cache hits across a run of questions", along, up, shares)
    if any(row["ttft_ms"] for _, row in series):
        times, caption = by_kind(lambda row: row["ttft_ms"]), "Only streamed requests can be timed."
        yield charts.plot("First token across a run of questions", along, LOG_MS, times, (), caption)


def _effort(_: StoredRun, figures: _Figures) -> Iterator[Chart]:
    if levels := figures.get("levels"):
        estimated = ", estimated from the text" if any(row.get("estimated") for row in levels.values()) else ""
        rows = [(level, row.get("tokens") or ()) for level, row in levels.items()]
        caption = "Each dot is one reply, and the stroke is the median."
        yield charts.strips("Reasoning tokens by effort", Axis(f"Reasoning tokens{estimated}"), rows, (), caption)


def _accuracy(_: StoredRun, figures: _Figures) -> Iterator[Chart]:
    if documents := sorted((figures.get("by_document") or {}).items(), key=lambda d: d[1]["right"] - d[1]["asked"]):
        rows = [(name, [row["right"], row["asked"] - row["right"]]) for name, row in documents[:_MOST_ROWS]]
        caption = f"The {_MOST_ROWS} of {len(documents):,} with the most misses." if documents[_MOST_ROWS:] else ""
        yield charts.bars("Answers by document", Axis("Questions"), rows, ("Right", "Wrong or ungraded"), (), caption)


def _cost(run: StoredRun, figures: _Figures) -> Iterator[Chart]:
    axis = Axis("US dollars", show=lambda usd: dollars(usd) if usd else "0")
    rules = [Rule(run.contract.cost.max_usd_per_question, "cap on the mean")] if run.contract.cost else []
    if parts := figures.get("parts"):
        rows = [(label, [parts[part]]) for part, label in COST_PARTS.items() if parts.get(part)]
        caption = f"They add up to {dollars(sum(parts.values()))}."
        yield charts.bars("What the mean question costs", axis, rows, caption=caption)
    if samples := figures.get("samples"):
        caption = "Each dot is one question, and the stroke is the median."
        yield charts.strips("Cost of each question", axis, [("", samples)], rules, caption)


def tail(label: str, values: Sequence[float]) -> Series:
    """Each time against how rare it is. Failed requests count as slowest, so the curve ends where they begin."""
    ordered = sorted(value for value in values if not math.isnan(value))
    slower = np.unique(np.geomspace(1, len(ordered), _CURVE_POINTS).round().astype(int)) if ordered else ()
    return Series(label, [(len(ordered) / int(count), ordered[-count]) for count in slower], "line")


def tail_axis(requests: int) -> Axis:
    return Axis("Percentile", log=True, ticks={at: name for at, name in _TAIL.items() if at <= max(2, requests)})


def _distribution(run: StoredRun, name: str, workload: Workload, column: str) -> Iterator[Chart]:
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
    yield charts.plot(title, tail_axis(len(values)), LOG_MS, [tail("", values), limits], rules, caption.strip())


def _bounds(run: StoredRun, name: str, workload: Workload) -> Iterator[Chart]:
    rows = []
    for target in workload.targets:
        finding = run.verdict.finding(f"latency.{name}.{target.id}")
        if finding and finding.figures.get("value_ms") is not None:
            times = (finding.figures.get(key) for key in ("value_ms", "low_ms", "high_ms"))
            value, low, high = (None if ms is None else ms / target.limit_ms for ms in times)
            label = target.id.replace(SPEED, "1/speed")
            rows.append(Range(label, value, low, high, _STATUS_COLOURS.get(finding.status, charts.ORANGE)))
    if rows:
        caption = f"Of this run's requests. Each bound holds with {percent(run.contract.confidence)} confidence."
        caption += " A dotted end has no bound." if any(None in (row.low, row.high) for row in rows) else ""
        axis, rules = Axis("Share of the target time", show=percent), [Rule(1, "target")]
        yield charts.ranges(f"Percentiles and their bounds: {name}", axis, rows, rules, caption)


def _in_order(run: StoredRun, name: str) -> Iterator[Chart]:
    firsts, wholes = (list(enumerate(values_of(run.evidence, name, metric), 1)) for metric in ("ttft", "e2e"))
    if wholes:
        series = [Series("Whole reply", wholes, "dots", charts.SKY), Series("First token", firsts, "dots", charts.BLUE)]
        if failed := [(n, 0.0) for n, ms in wholes if ms == math.inf]:
            series.append(Series("Failed", failed, "dots", charts.RED))
        yield charts.plot(f"Every request: {name}", Axis("Requests, in the order sent"), Axis("Milliseconds"), series)


_DRAWERS: dict[str, Callable[[StoredRun, _Figures], Iterator[Chart]]] = {
    "context.recall": _recall,
    "context.documents": _documents,
    "overflow.rejected": _cut,
    "cache.reported": _cache,
    "reasoning.effort": _effort,
    "answers.accuracy": _accuracy,
    "cost.per_question": _cost,
}
