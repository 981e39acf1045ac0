"""The percentile rule: a promise holds when the sample shows that few enough requests miss it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from acceptance.evidence import Exchange
from acceptance.findings import Outcome
from acceptance.load.percentiles import Values, bounds, observed_percentile
from acceptance.load.result import WorkloadResult, applies_to
from acceptance.load.samples import Table
from acceptance.load.summary import failures_by_kind
from acceptance.load.validity import describe_failures, hit_the_cache, notes_on, reasons_not_to_pass, why_not_warm
from acceptance.load.workload import SPEED, Target
from acceptance.statistics import judge_rate, requests_needed
from acceptance.words import number

_MOST_CITED = 20
_MOST_REQUESTS = 1_000_000


@dataclass(frozen=True)
class Unsettled:
    """Requests that can be counted neither for the host nor against it."""

    cause: str
    rows: NDArray[np.bool_]
    reason: str  # follows "12 of 208 requests"


def decide(
    misses: int, doubtful: int, count: int, allowed: float, confidence: float, stopped_short_of: int | None = None
) -> Literal["pass", "fail", "inconclusive"]:
    """Doubtful requests count against whichever verdict is being claimed.

    A run that stopped early never passes. It could have stopped at any request, so to fail it must be as sure as
    if it had been judged after every one.
    """
    if stopped_short_of:
        sure = 1 - (1 - confidence) / stopped_short_of
        return "fail" if judge_rate(misses, count, allowed, sure) == "fail" else "inconclusive"
    if judge_rate(misses + doubtful, count, allowed, confidence) == "pass":
        return "pass"
    return "fail" if judge_rate(misses, count, allowed, confidence) == "fail" else "inconclusive"


def judge_target(result: WorkloadResult, target: Target, confidence: float) -> Outcome:
    rows = np.flatnonzero(applies_to(target, result.table))
    table = result.table[rows]
    values, limit = table[target.column], target.limit_ms
    # Lag only adds to a time. TPOT is a difference of two, so there it can add or subtract.
    lag = np.nan_to_num(table["lag"] / np.maximum(1, table["decoded"]) if target.column == "tpot" else table["lag"])
    missed = values - lag > limit
    met = values + (lag if target.column == "tpot" else 0) <= limit
    unsettled = [
        *_unmeasured(table, target),
        _filtered(table),
        Unsettled("client_lag", ~np.isnan(values) & ~missed & ~met, "came within this client's own lag of the target"),
    ]
    if result.workload.cache == "cold" and target.column != "tpot":
        hits = met & hit_the_cache(table)
        unsettled.append(Unsettled("not_cold", hits, "hit the cache, though their prompts were fresh"))
    blockers = list(reasons_not_to_pass(result))
    if not_warm := why_not_warm(result, table):
        blockers.append(("not_warm", not_warm))
    if target.size and not len(table) and not result.report.gave_up:
        blockers.insert(0, ("no_prompts", f"No prompt had {target.size.words}. Add one, or remove this size."))

    ordered = np.sort(values[~np.isnan(values)])
    value, (low, high) = observed_percentile(ordered, target.allowed), bounds(ordered, target.allowed, confidence)
    measured = _show(value, target) if value is not None else "not reached" if len(ordered) else "not measurable"
    failed = int((table["failure"] > 0).sum())
    seen = f"{missed.sum():,} of {len(table):,} requests missed {_show(limit, target)}"
    seen += f", {failed:,} of them by failing" if failed else ""
    seen += f"; {target.percentile} was {measured}."
    outcome = _conclude(result, table, missed, unsettled, blockers, target.allowed, confidence, measured, seen)
    figures = {
        "metric": target.metric,
        "percentile": float(target.percentile[1:]),
        "size": target.size_name,
        "value_ms": value,
        "low_ms": low,
        "high_ms": high,
        "target_ms": limit,
        "requests": len(table),
        "misses": int(missed.sum()),
        "unsettled": sum(int(group.rows.sum()) for group in unsettled),
    }
    cause = outcome.cause
    if outcome.status == "fail":
        cause = next(iter(failures_by_kind(table))) if failed > missed.sum() / 2 else "too_slow"
    return replace(outcome, cause=cause, exchanges=_slowest(result, rows, values), figures=figures)


def judge_errors(result: WorkloadResult, confidence: float) -> Outcome:
    table = result.table
    failed, by_kind, allowed = table["failure"] > 0, failures_by_kind(table), result.workload.allowed_errors
    count, kinds = int(failed.sum()), describe_failures(table)
    measured = f"{count:,} of {len(table):,} failed"
    seen = f"{count:,} of {len(table):,} requests failed{f' ({kinds})' if kinds else ''}."
    blockers = list(reasons_not_to_pass(result))
    outcome = _conclude(result, table, failed, [_filtered(table)], blockers, allowed, confidence, measured, seen)
    notes = list(outcome.notes)
    if "rate_limit" in by_kind:
        notes.append("A throttled request is a failed one here. Check that your account's limits allow this load.")
    return replace(
        outcome,
        cause=next(iter(by_kind)) if outcome.status == "fail" else outcome.cause,
        exchanges=_slowest(result, np.arange(len(table)), table["e2e"])[: count or None],
        notes=notes,
        figures={
            "requests": len(table),
            "failed": count,
            **({"unsettled": int(doubtful)} if (doubtful := table["doubtful"].sum()) else {}),
            "by_kind": by_kind,
            "allowed": allowed,
            "summary": result.summary(confidence),
        },
    )


def _conclude(
    result: WorkloadResult,
    table: Table,
    missed: NDArray[np.bool_],
    unsettled: list[Unsettled],
    blockers: list[tuple[str, str]],
    allowed: float,
    confidence: float,
    measured: str,
    seen: str,
) -> Outcome:
    count, misses = len(table), int(missed.sum())
    unsettled = sorted((group for group in unsettled if group.rows.any()), key=lambda group: -group.rows.sum())
    doubtful = sum(int(group.rows.sum()) for group in unsettled)
    status = decide(misses, doubtful, count, allowed, confidence, result.report.gave_up * result.report.requests)
    unsettled_notes = [f"{group.rows.sum():,} of {count:,} requests {group.reason}." for group in unsettled]
    notes = [*(reason for _, reason in blockers), *unsettled_notes, *notes_on(result, missed, table)]
    share = f"{allowed * 100:g}%"
    if status == "fail" or (status == "pass" and not blockers):
        shown = f"more than {share}" if status == "fail" else f"at most {share}"
        summary = f"{seen} With {confidence * 100:g}% confidence, the true share is {shown}."
        return Outcome(status, measured, summary, notes=notes)
    if blockers:
        cause, why = blockers[0]
    elif unsettled and (doubtful > misses or _could_decide(misses, doubtful, count, allowed, confidence)):
        cause, why = unsettled[0].cause, unsettled_notes[0]
    else:
        cause, why = "too_few_requests", _sample_size_advice(misses + doubtful, count, allowed, confidence)
    remedy = _REMEDIES.get(cause) if not blockers else None
    summary = " ".join(filter(None, (seen, why, remedy)))
    return Outcome("inconclusive", measured, summary, cause=cause, notes=[note for note in notes if note != why])


_REMEDIES = {
    "client_lag": "Run it from a quieter machine, or add `workers`.",
    "not_cold": "See cache.honest.",
    "output_budget": "Raise the workload's output_tokens.",
    "no_usage": "See protocol.usage.",
    "not_measurable": "See protocol.streaming, or ask for longer replies.",
}


def _could_decide(misses: int, doubtful: int, count: int, allowed: float, confidence: float) -> bool:
    return any(judge_rate(m, count, allowed, confidence) != "inconclusive" for m in (misses, misses + doubtful))


def _sample_size_advice(misses: int, count: int, allowed: float, confidence: float) -> str:
    """The size of a new run. Adding to this one until it passes would break the confidence."""
    opening = f"That is too few to show, with {confidence * 100:g}% confidence, whether the true share is within "
    opening += f"{allowed * 100:g}%."
    if not misses:
        return f"{opening} With no miss, {requests_needed(0, allowed, confidence):,} requests would settle it."
    more = count
    while more < _MOST_REQUESTS:
        more = math.ceil(more * 1.05)
        if (verdict := judge_rate(round(more * misses / count), more, allowed, confidence)) != "inconclusive":
            return f"{opening} At this share, a run of about {more:,} requests would settle it as a {verdict}."
    return f"{opening} The share is so close to the limit that even {_MOST_REQUESTS:,} requests may not settle it."


def _filtered(table: Table) -> Unsettled:
    return Unsettled("filtered", table["doubtful"] > 0, "met a content filter, or ended in a loop of the model's")


def _unmeasured(table: Table, target: Target) -> Iterable[Unsettled]:
    unknown = np.isnan(table[target.column]) & (table["doubtful"] == 0)
    if target.column != "tpot":
        what = "an answer token" if target.column == "first_answer" else "any token"
        return [Unsettled("output_budget", unknown, f"reached the output limit before {what} came")]
    uncounted = np.isnan(table["decoded"])
    return [
        Unsettled("no_usage", unknown & uncounted, "came with no token count, so their decode speed is not measurable"),
        Unsettled("not_measurable", unknown & ~uncounted, "came in one burst, so their decode speed is not measurable"),
    ]


def _slowest(result: WorkloadResult, rows: NDArray[np.intp], values: Values) -> list[Exchange]:
    worst = rows[np.argsort(-values, kind="stable")[:_MOST_CITED]]
    return [result.exchanges[row] for row in worst] if result.exchanges else []


def _show(ms: float, target: Target) -> str:
    return f"{number(1000 / ms, 4)} tokens/s" if target.metric == SPEED else f"{number(ms, 4)} ms"
