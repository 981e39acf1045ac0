"""The percentile rule: a promise holds when the sample shows that few enough requests miss it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from acceptance.evidence import Exchange
from acceptance.findings import Outcome
from acceptance.load.caveats import failures_in_words, hit_the_cache, not_warm, notes_on, reasons_not_to_pass
from acceptance.load.percentiles import Values, bounds, observed
from acceptance.load.samples import Table
from acceptance.load.summary import failures_by_kind
from acceptance.load.timed import Timed
from acceptance.load.workload import SPEED, Target
from acceptance.statistics import judge_rate, requests_needed
from acceptance.words import number

_MOST_CITED = 20
_MOST_WORTH_SENDING = 1_000_000


@dataclass(frozen=True)
class Doubt:
    """Requests that can be counted neither for the host nor against it."""

    cause: str
    rows: NDArray[np.bool_]
    words: str  # follows "12 of 208 requests"


def decide(
    misses: int, doubtful: int, count: int, allowed: float, confidence: float, stopped_short_of: int | None = None
) -> Literal["pass", "fail", "inconclusive"]:
    """Doubt goes against whichever verdict is being claimed.

    A run that stopped early never passes. It could have stopped at any request, so to fail it must be as sure as
    if it had been judged after every one.
    """
    if stopped_short_of:
        sure = 1 - (1 - confidence) / stopped_short_of
        return "fail" if judge_rate(misses, count, allowed, sure) == "fail" else "inconclusive"
    if judge_rate(misses + doubtful, count, allowed, confidence) == "pass":
        return "pass"
    return "fail" if judge_rate(misses, count, allowed, confidence) == "fail" else "inconclusive"


def judge_target(timed: Timed, target: Target, confidence: float) -> Outcome:
    rows = np.flatnonzero(timed.concerns(target))
    table = timed.table[rows]
    values, limit = table[target.column], target.limit_ms
    # Lag only adds to a time. TPOT is a difference of two, so there it cuts both ways.
    lag = np.nan_to_num(table["lag"] / np.maximum(1, table["decoded"]) if target.column == "tpot" else table["lag"])
    missed = values - lag > limit
    met = values + (lag if target.column == "tpot" else 0) <= limit
    doubts = [
        *_unmeasured(table, target),
        Doubt("client_lag", ~np.isnan(values) & ~missed & ~met, "came within this client's own lag of the target"),
    ]
    if timed.workload.cache == "cold" and target.column != "tpot":
        doubts.append(Doubt("not_cold", met & hit_the_cache(table), "hit the cache, though their prompts were fresh"))
    bars = list(reasons_not_to_pass(timed))
    if lukewarm := not_warm(timed, table):
        bars.append(("not_warm", lukewarm))
    if target.size and not len(table) and not timed.report.gave_up:
        bars.insert(0, ("no_prompts", f"No prompt had {target.size.words}. Add one, or remove this size."))

    ordered = np.sort(values[~np.isnan(values)])
    value, (low, high) = observed(ordered, target.allowed), bounds(ordered, target.allowed, confidence)
    measured = _show(value, target) if value is not None else "not reached" if len(ordered) else "not measurable"
    failed = int((table["failure"] > 0).sum())
    seen = f"{missed.sum():,} of {len(table):,} requests missed {_show(limit, target)}"
    seen += f", {failed:,} of them by failing" if failed else ""
    seen += f"; {target.percentile} was {measured}."
    outcome = _conclude(timed, table, missed, doubts, bars, target.allowed, confidence, measured, seen)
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
        "unsettled": sum(int(doubt.rows.sum()) for doubt in doubts),
    }
    cause = outcome.cause
    if outcome.status == "fail":
        cause = next(iter(failures_by_kind(table))) if failed > missed.sum() / 2 else "too_slow"
    return replace(outcome, cause=cause, exchanges=_slowest(timed, rows, values), figures=figures)


def judge_errors(timed: Timed, confidence: float) -> Outcome:
    table = timed.table
    failed, by_kind = table["failure"] > 0, failures_by_kind(table)
    measured = f"{failed.sum():,} of {len(table):,} failed"
    kinds = failures_in_words(table)
    seen = f"{failed.sum():,} of {len(table):,} requests failed{f' ({kinds})' if kinds else ''}."
    bars = list(reasons_not_to_pass(timed))
    outcome = _conclude(timed, table, failed, [], bars, timed.workload.allowed_errors, confidence, measured, seen)
    notes = list(outcome.notes)
    if "rate_limit" in by_kind:
        notes.append("A throttled request is a failed one here. Check that your account's limits allow this load.")
    return replace(
        outcome,
        cause=next(iter(by_kind)) if outcome.status == "fail" else outcome.cause,
        exchanges=_slowest(timed, np.arange(len(table)), table["e2e"])[: int(failed.sum()) or None],
        notes=notes,
        figures={
            "requests": len(table),
            "failed": int(failed.sum()),
            "by_kind": by_kind,
            "allowed": timed.workload.allowed_errors,
            "summary": timed.summary(confidence),
        },
    )


def _conclude(
    timed: Timed,
    table: Table,
    missed: NDArray[np.bool_],
    doubts: list[Doubt],
    bars: list[tuple[str, str]],
    allowed: float,
    confidence: float,
    measured: str,
    seen: str,
) -> Outcome:
    count, misses = len(table), int(missed.sum())
    doubts = sorted((doubt for doubt in doubts if doubt.rows.any()), key=lambda doubt: -doubt.rows.sum())
    doubtful = sum(int(doubt.rows.sum()) for doubt in doubts)
    status = decide(misses, doubtful, count, allowed, confidence, timed.report.gave_up * timed.report.requests)
    doubted = [f"{doubt.rows.sum():,} of {count:,} requests {doubt.words}." for doubt in doubts]
    notes = [*(reason for _, reason in bars), *doubted, *notes_on(timed, missed, table)]
    share = f"{allowed * 100:g}%"
    if status == "fail" or (status == "pass" and not bars):
        shown = f"more than {share}" if status == "fail" else f"at most {share}"
        summary = f"{seen} With {confidence * 100:g}% confidence, the true share is {shown}."
        return Outcome(status, measured, summary, notes=notes)
    if bars:
        cause, why = bars[0]
    elif doubts and (doubtful > misses or _matters(misses, doubtful, count, allowed, confidence)):
        cause, why = doubts[0].cause, doubted[0]
    else:
        cause, why = "too_few_requests", _what_would_settle(misses + doubtful, count, allowed, confidence)
    remedy = _REMEDIES.get(cause) if not bars else None
    summary = " ".join(filter(None, (seen, why, remedy)))
    return Outcome("inconclusive", measured, summary, cause=cause, notes=[note for note in notes if note != why])


_REMEDIES = {
    "client_lag": "Run it from a quieter machine, or add `workers`.",
    "not_cold": "See cache.honest.",
    "output_budget": "Raise the workload's output_tokens.",
    "no_usage": "See protocol.usage.",
    "not_measurable": "See protocol.streaming, or ask for longer replies.",
}


def _matters(misses: int, doubtful: int, count: int, allowed: float, confidence: float) -> bool:
    return any(judge_rate(m, count, allowed, confidence) != "inconclusive" for m in (misses, misses + doubtful))


def _what_would_settle(misses: int, count: int, allowed: float, confidence: float) -> str:
    """The size of a new run. Adding to this one until it passes would break the confidence."""
    opening = f"That is too few to show, with {confidence * 100:g}% confidence, whether the true share is within "
    opening += f"{allowed * 100:g}%."
    if not misses:
        return f"{opening} With no miss, {requests_needed(0, allowed, confidence):,} requests would settle it."
    more = count
    while more < _MOST_WORTH_SENDING:
        more = math.ceil(more * 1.05)
        if (verdict := judge_rate(round(more * misses / count), more, allowed, confidence)) != "inconclusive":
            return f"{opening} At this share, a run of about {more:,} requests would settle it as a {verdict}."
    return f"{opening} The share is so close to the limit that even {_MOST_WORTH_SENDING:,} requests may not settle it."


def _unmeasured(table: Table, target: Target) -> Iterable[Doubt]:
    unknown = np.isnan(table[target.column])
    if target.column != "tpot":
        what = "an answer token" if target.column == "first_answer" else "any token"
        return [Doubt("output_budget", unknown, f"reached the output limit before {what} came")]
    uncounted = np.isnan(table["decoded"])
    return [
        Doubt("no_usage", unknown & uncounted, "came with no token count, so their decode speed is not measurable"),
        Doubt("not_measurable", unknown & ~uncounted, "came in one burst, so their decode speed is not measurable"),
    ]


def _slowest(timed: Timed, rows: NDArray[np.intp], values: Values) -> list[Exchange]:
    worst = rows[np.argsort(-values, kind="stable")[:_MOST_CITED]]
    return [timed.exchanges[row] for row in worst] if timed.exchanges else []


def _show(ms: float, target: Target) -> str:
    return f"{number(1000 / ms, 4)} tokens/s" if target.metric == SPEED else f"{number(ms, 4)} ms"
