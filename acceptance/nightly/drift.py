"""The drift clauses. They say that something changed, and never why."""

from dataclasses import replace
from typing import Any

from acceptance.checks.contract import Contract
from acceptance.evidence import Evidence, Exchange
from acceptance.findings import UNSETTLED, Outcome
from acceptance.nightly.briefing import briefing_of
from acceptance.nightly.gauges import MARKS, NOT_SHOWN, Gauge, Mark, Source, gauges_of
from acceptance.nightly.shifts import Level, Shift, Track, judge_shift, needs_confirming

DRIFT = "drift"
_MOST_STEADY_VALUES = 8  # replicas may each have a fingerprint; more than this is a value that is always new
_ADVICE = "The cause is not known. To accept the change, name this run as nightly.baseline in the provider's table."


def confirmation_of(probe: str) -> str:
    return f"confirm.{probe}"


def watches_of(contract: Contract) -> list[Gauge | Mark]:
    return [*MARKS, *gauges_of(contract)]


def suspected(watch: Gauge | Mark, evidence: Evidence, contract: Contract) -> bool:
    briefing, source = briefing_of(evidence), _source(watch, evidence, contract)
    if not evidence.finished(watch.probe):
        return False
    if isinstance(watch, Mark):
        known = briefing.known.get(watch.id)
        steady = known is not None and len(known.values) <= _MOST_STEADY_VALUES
        return bool(known and steady and watch.strangers(watch.seen(source), known.values))
    watched, first = briefing.watched.get(watch.id), watch.level(source)
    return bool(watched and first and needs_confirming(watched.track, first, watch.scale))


def judge_drift(watch: Gauge | Mark, evidence: Evidence, contract: Contract) -> Outcome:
    first, second = _source(watch, evidence, contract), None
    if suspected(watch, evidence, contract):
        second = replace(first, probe=confirmation_of(watch.probe))
        ending = evidence.ending(second.probe)
        if ending is None or ending.cause or not second.replies():
            why = (ending.reason or "None of them was answered.") if ending else "The run ended first."
            summary = f"{watch.what} seems to have changed, but the requests to confirm that were not finished. {why}"
            return Outcome("inconclusive", "not confirmed", summary, cause=(ending and ending.cause) or "unconfirmed")
    return _judge_mark(watch, first, second) if isinstance(watch, Mark) else _judge_gauge(watch, first, second)


def confirmed_strangers(
    mark: Mark, known: tuple[str, ...], first: tuple[str, ...], second: tuple[str, ...]
) -> list[str]:
    return mark.strangers(second, known) if mark.strangers(first, known) else []


def _source(watch: Gauge | Mark, evidence: Evidence, contract: Contract) -> Source:
    return Source(evidence, contract, watch.probe, briefing_of(evidence).questions)


def _judge_mark(mark: Mark, first: Source, second: Source | None) -> Outcome:
    known, seen = briefing_of(first.evidence).known.get(mark.id), mark.seen(first)
    figures = {"seen": list(seen)}
    now = _listed(seen) or NOT_SHOWN
    if known is None:
        summary = f"{mark.what} is {now}." + (
            " No like run measured it before, so this is the baseline." if seen else ""
        )
        return Outcome("inconclusive", now, summary, cause=UNSETTLED, figures=figures)
    was, cited = f"{_listed(known.values)} in {known.origin}", first.replies()[:2]
    if len(known.values) > _MOST_STEADY_VALUES:
        summary = f"{mark.what} kept changing even in {known.origin}, so it shows nothing."
        return Outcome("inconclusive", "always new", summary, cause=UNSETTLED)
    if second is None:
        return Outcome("pass", now, f"{mark.what} is {now}, as in {known.origin}.", cited, figures=figures)
    if new := confirmed_strangers(mark, known.values, seen, mark.seen(second)):
        summary = f"{mark.what} is {_listed(new)}, also when asked again, and was {was}."
        measured = f"{_listed(new)}, was {_listed(known.values)}"
        return Outcome("fail", measured, summary, [*second.replies()[:2], *cited], DRIFT, [_ADVICE], figures)
    odd = _listed(mark.strangers(seen, known.values))
    summary = f"{mark.what} was {odd} at first, but not when asked again. It was {was}."
    return Outcome("inconclusive", f"{odd}, not again", summary, cited, UNSETTLED, figures=figures)


def _judge_gauge(gauge: Gauge, first: Source, second: Source | None) -> Outcome:
    watched, level = briefing_of(first.evidence).watched.get(gauge.id), gauge.level(first)
    if level is None:
        lost = watched is not None  # then the night has stopped watching something that it used to
        summary = f"{gauge.what} could not be measured: too few replies showed it."
        return Outcome("inconclusive", "not measurable", summary, cause="not_measurable" if lost else UNSETTLED)
    again = gauge.level(second) if second else None
    tonight = level.joined(again) if again else level
    value = gauge.scale.plain(tonight.mean)
    figures: dict[str, Any] = {"value": value, "unit": gauge.unit, "level": tonight.model_dump()}
    figures["sample"] = gauge.sample_size(first.questions)
    if watched is None:
        summary = f"{gauge.what} is {gauge.show(value)}. No like run measured it before, so this is the baseline."
        return Outcome("inconclusive", gauge.show(value), summary, cause=UNSETTLED, figures=figures)

    shift = judge_shift(watched.track, level, again, gauge.scale, len(list(gauges_of(first.contract))))
    was = gauge.scale.plain(shift.was)
    figures |= {"baseline": was, "level": tonight.model_dump() | {"drifted": shift.drifted}}
    measured = f"{gauge.show(value)}, was {gauge.show(was)}"
    summary = (
        f"{gauge.what} is {gauge.show(value)} over {tonight.count:,} requests, against {gauge.show(was)} "
        f"at the baseline, which starts with {watched.origin}. {_conclusion(gauge, shift, again)}"
    )
    cited: list[Exchange] = [*(second.replies()[-3:] if second else ()), *first.replies()[-3:]]
    notes = [_noise(watched.track)]
    if shift.drifted:
        return Outcome("fail", measured, summary, cited, DRIFT, [*notes, _ADVICE], figures)
    return Outcome("pass", measured, summary, cited, None, notes, figures)


def _conclusion(gauge: Gauge, shift: Shift, again: Level | None) -> str:
    if not shift.drifted:
        return "A second sample was taken, and no drift is shown." if again else "No drift is shown."
    if again and shift.p < 1:
        over = f" Over the last {shift.nights} nights it was {gauge.show(gauge.scale.plain(shift.was + shift.amount))}."
        confirmed = f"That is more than nights differ, and a second sample of {again.count:,} confirmed it."
        return f"{over.strip()} {confirmed}" if shift.nights > 1 else confirmed
    return "The drift of the nights before goes on."


def _noise(track: Track) -> str:
    basis = f"learnt from {track.learnt_from} runs" if track.learnt_from > 1 else "assumed, until there is history"
    return f"The noise between nights is {track.noise:.1%} ({basis})."


def _listed(values: tuple[str, ...] | list[str]) -> str:
    return ", ".join(values[:3]) + (" and others" if len(values) > 3 else "")
