"""The rows of a comparison that hold figures: latency, accuracy and cost."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from acceptance.checks.answers.facts import QUESTIONS, Result, Results
from acceptance.checks.cost.judge import dollars
from acceptance.checks.latency.terms import Workload
from acceptance.checks.latency.timed import values_of
from acceptance.load.percentiles import PERCENTILES
from acceptance.reporting import standing
from acceptance.reporting.specification import METRICS, figures_of
from acceptance.reporting.standing import Standing, standings
from acceptance.reporting.stored import StoredRun
from acceptance.reporting.words import NOTHING, number, percent

_LOAD = {"cache", "concurrency", "rate", "input_tokens", "output_tokens", "ignore_eos", "reasoning_effort"}
_NOT_THE_HOSTS_TIMES = ("client_lag", "not_cold")  # causes of an inconclusive target
_LEAST_BEYOND = 5  # requests past a percentile; with fewer, no gap however wide could pass the test


@dataclass(frozen=True)
class Cell:
    text: str = NOTHING
    mark: str | None = None  # a clause's status, or a standing
    value: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Row:
    id: str
    label: str
    cells: Sequence[Cell]
    unit: str = ""


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    rows: Sequence[Row]
    note: str = ""


def workloads_of(runs: Sequence[StoredRun]) -> list[str]:
    return list(dict.fromkeys(name for run in runs for name in run.contract.latency or {}))


def latency(runs: Sequence[StoredRun], name: str) -> Section:
    workloads = [(run.contract.latency or {}).get(name) for run in runs]
    loads = [(run, workload) for run, workload in zip(runs, workloads, strict=True) if workload]
    unlike = _unlike(
        {
            "loads": [workload.model_dump(include=_LOAD) for _, workload in loads],
            "documents": [workload.input_tokens or run.verdict.documents_sha256 for run, workload in loads],
            "kinds of host": [run.verdict.simulated for run, _ in loads],
        }
    )
    doubted = [
        any(f.id.startswith(f"latency.{name}.") and f.cause in _NOT_THE_HOSTS_TIMES for f in run.verdict.clauses)
        for run in runs
    ]
    ranked = [not unlike and not doubt for doubt in doubted]
    note = unlike or ("A run whose times are in doubt is not ranked." if any(doubted) else "")
    rows = [row for metric in METRICS for row in _times(runs, name, metric, ranked)]
    rows.append(_errors(runs, name, ranked))
    title = f"Latency: {name}" + ("" if unlike else f" ({_load_words(loads[0][1])})")
    return Section("latency", title, [row for row in rows if any(c.text != NOTHING for c in row.cells)], note)


def _load_words(workload: Workload) -> str:
    load = f"{workload.rate:g} requests a second" if workload.rate else f"concurrency {workload.users}"
    return f"{workload.cache}, {load}"


def timed_values(run: StoredRun, name: str, metric: str) -> list[float]:
    """Of a workload that ran to its end. Failed requests are infinite."""
    finished = run.evidence.finished(f"latency.{name}")
    return [value for value in values_of(run.evidence, name, metric) if not math.isnan(value)] if finished else []


def _times(runs: Sequence[StoredRun], name: str, metric: str, ranked: Sequence[bool]) -> Iterator[Row]:
    ordered = [np.sort(timed_values(run, name, metric)) for run in runs]
    for percentile in ("p50", "p95", "p99"):
        allowed = round(1 - PERCENTILES[percentile], 9)
        samples = [values if len(values) * allowed >= _LEAST_BEYOND else None for values in ordered]
        marks = _rank(samples, ranked, partial(standing.is_quicker, allowed))
        cells = []
        for sample, mark in zip(samples, marks, strict=True):
            if sample is None:
                cells.append(Cell())
            elif math.isfinite(ms := standing.percentile_of(sample, allowed)):
                cells.append(Cell(f"{number(ms)} ms", mark, round(ms, 3)))
            else:
                cells.append(Cell("not reached", mark))
        yield Row(f"{name}.{metric}.{percentile}", f"{METRICS[metric]}, {percentile}", cells, "ms")


def _errors(runs: Sequence[StoredRun], name: str, ranked: Sequence[bool]) -> Row:
    sent = (timed_values(run, name, "e2e") for run in runs)
    counts = [(values.count(math.inf), len(values)) if values else None for values in sent]
    cells = [
        Cell(f"{count[0]:,} of {count[1]:,}", mark, round(count[0] / count[1], 6)) if count else Cell()
        for count, mark in zip(counts, _rank(counts, ranked, standing.fails_less), strict=True)
    ]
    return Row(f"{name}.errors", "Failed requests", cells, "share")


def answers(runs: Sequence[StoredRun]) -> Section:
    accuracies = [figures_of(run.verdict, "answers.accuracy") for run in runs]
    asked = [run for run in runs if results_of(run)]
    unlike = _unlike(
        {
            "documents": [run.verdict.documents_sha256 for run in asked],
            "questions": [(run.verdict.questions_sha256, sorted(_grades(run))) for run in asked],
            "kinds of host": [run.verdict.simulated for run in asked],
        }
    )
    grades = [figures.get("grades") for figures in accuracies]
    marks = _rank(grades, [not unlike] * len(runs), standing.is_more_accurate)
    cells = [_accuracy(figures, mark) for figures, mark in zip(accuracies, marks, strict=True)]
    rows = [
        Row("accuracy", "Answered rightly", cells, "share"),
        _cost(runs, "usd_per_question", "Cost per question", not unlike),
        _cost(runs, "usd_per_correct_answer", "Cost per correct answer", not unlike),
    ]
    return Section("answers", "Answers and cost", [r for r in rows if any(c.text != NOTHING for c in r.cells)], unlike)


def _accuracy(figures: dict[str, Any], mark: Standing | None) -> Cell:
    if "rate" not in figures:
        return Cell()
    ungraded = list(figures["grades"].values()).count(None)
    text = f"{percent(figures['rate'])}, {figures['right']:,} of {figures['asked']:,}"
    return Cell(text, mark, figures["rate"], f"{ungraded:,} ungraded" if ungraded else "")


def _grades(run: StoredRun) -> dict[str, bool | None]:
    return {result.question: result.right for result in results_of(run)}


def results_of(run: StoredRun) -> list[Result]:
    """Empty unless this run got through the questions."""
    return Results(run.evidence).all if run.evidence.finished(QUESTIONS) else []


def _cost(runs: Sequence[StoredRun], figure: str, label: str, alike: bool) -> Row:
    values = [figures_of(run.verdict, "cost.per_question").get(figure) for run in runs]
    bills = [
        None if value is None else _bills(run, only_right=figure == "usd_per_correct_answer")
        for run, value in zip(runs, values, strict=True)
    ]
    marks = _rank(bills, [alike] * len(runs), standing.is_cheaper)
    cells = [
        Cell() if value is None else Cell(dollars(value), mark, value, "" if bill else "not fully measured")
        for value, bill, mark in zip(values, bills, marks, strict=True)
    ]
    return Row(figure, label, cells, "usd")


def _bills(run: StoredRun, only_right: bool) -> dict[str, tuple[float, bool]] | None:
    """None unless every question was billed in full: a host that cuts or drops some would look cheap."""
    finding, grades = run.verdict.finding("cost.per_question"), _grades(run)
    assert finding
    samples = finding.figures.get("samples") or ()
    if finding.status == "inconclusive" or len(samples) != len(grades):
        return None
    paid = zip(grades.items(), samples, strict=True)
    return {question: (usd, bool(right) or not only_right) for (question, right), usd in paid}


def _rank(samples: Sequence[Any], ranked: Sequence[bool], beats: Callable[[Any, Any], bool]) -> list[Standing | None]:
    return standings([sample if fair else None for sample, fair in zip(samples, ranked, strict=True)], beats)


def _unlike(aspects: dict[str, list[Any]]) -> str:
    differing = [aspect for aspect, values in aspects.items() if any(value != values[0] for value in values)]
    return f"Not ranked: these runs had different {' and '.join(differing)}." if differing else ""
