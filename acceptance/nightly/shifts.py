"""Has a figure moved by more than nights differ anyway? Pure statistics; docs/monitoring.md gives the method."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import fmean, median

from acceptance.distributions import student_above
from acceptance.evidence import Record

FALSE_ALARMS = 0.01  # for one night, shared among all its figures and spans
SPANS = (1, 2, 3, 4, 5, 8, 14)  # how many of the latest nights are looked at together
_REFERENCE_RUNS = 15  # the baseline and the quiet nights that follow it; then it is frozen, so that a creep shows
_NOISE_NIGHTS, _NEAR_NIGHTS = 60, 4
_LEAST_NOISE = 0.5  # of the assumed noise: a quiet fortnight may be luck
_PRIOR_NIGHTS = 2  # the weight of the assumed noise against the learnt one
_LEAST_FREEDOM = 16  # Student's t with fewer degrees would miss even a doubling in the first week
_SUSPICIOUS = 0.02
_MEDIAN_OF_CHI_SQUARED = 0.455
_OUTLIER = 2.5**2


@dataclass(frozen=True)
class Scale:
    """How a figure is compared. Amounts are logarithms of ratios or, for a share, plain differences."""

    logarithmic: bool
    directions: tuple[int, ...]  # 1 if a rise is drift, -1 if a fall is
    least: float  # a smaller change is never raised
    assumed_noise: float  # between nights, until history shows better
    least_plain: float = 0  # the same in the figure's own unit, for a time so short that any machine doubles it

    def plain(self, level: float) -> float:
        return math.exp(level) if self.logarithmic else level


class Level(Record):
    """One run's mean of a figure."""

    mean: float
    variance: float  # of that mean, from sampling alone
    count: int
    drifted: bool = False

    @classmethod
    def of(cls, values: Sequence[float], scale: Scale) -> "Level | None":
        values = [math.log(value) for value in values if value > 0] if scale.logarithmic else values
        if len(values) < 2:
            return None
        mean = fmean(values)
        # Twenty right answers do not show that none is ever wrong, so a share is given half a miss of doubt.
        squares = sum((value - mean) ** 2 for value in values) + (0 if scale.logarithmic else 0.5)
        return cls(mean=mean, variance=squares / len(values) / (len(values) - 1), count=len(values))

    def joined(self, other: "Level") -> "Level":
        count = self.count + other.count
        mine, theirs = self.count / count, other.count / count
        return Level(
            mean=mine * self.mean + theirs * other.mean,
            variance=mine**2 * self.variance + theirs**2 * other.variance,
            count=count,
        )


class Track(Record):
    """All that a night needs of a figure's history."""

    levels: tuple[Level, ...]  # the baseline first, last night's last
    noise: float  # the standard deviation between nights, beyond that of sampling
    earlier_noise: float  # without the latest nights, which a slow change must not excuse itself with
    learnt_from: int  # runs

    @classmethod
    def of(cls, before: Sequence[Level], since: Sequence[Level], scale: Scale) -> "Track":
        """`since` starts with the baseline. The runs before it still tell how noisy the host is."""
        levels = [since[0].model_copy(update={"drifted": False}), *since[1:]]
        quiet = [place for place, level in enumerate(levels) if not level.drifted][:_REFERENCE_RUNS]
        kept = sorted({*quiet, *range(len(levels))[-SPANS[-1] :]})
        runs = [*before, *since][-_NOISE_NIGHTS:]
        earlier = runs[: max(len(runs) - _NEAR_NIGHTS, 2 * _NEAR_NIGHTS)]
        return cls(
            levels=tuple(levels[place] for place in kept),
            noise=_noise(runs, scale),
            earlier_noise=_noise(earlier, scale),
            learnt_from=len(runs),
        )


@dataclass(frozen=True)
class Shift:
    was: float
    amount: float
    nights: int = 1
    p: float = 1.0
    drifted: bool = False


def needs_confirming(track: Track, first: Level, scale: Scale) -> bool:
    """Neither an alarm nor its end rests on one sample."""
    if track.levels[-1].drifted:
        return not _lasting(track, first, scale).drifted
    return any(shift.p <= _SUSPICIOUS and _matters(shift, scale, 0.75) for shift in _shifts(track, first, scale))


def judge_shift(track: Track, first: Level, second: Level | None, scale: Scale, figures: int) -> Shift:
    """`second` is the confirming sample, and `figures` is how many are watched in all."""
    tonight = first.joined(second) if second else first
    if track.levels[-1].drifted and (lasting := _lasting(track, tonight, scale)).drifted:
        return lasting
    bar = FALSE_ALARMS / figures / math.sqrt(len(SPANS))  # the spans overlap, so they count for fewer than they are
    for shift in _shifts(track, tonight, scale):
        if second and shift.p <= bar and _matters(shift, scale) and (second.mean - shift.was) / shift.amount >= 0.5:
            return Shift(shift.was, shift.amount, shift.nights, shift.p, drifted=True)
    was = _reference(track.levels, track.noise)[0]
    return Shift(was, tonight.mean - was)


def _noise(runs: Sequence[Level], scale: Scale) -> float:
    """From the steps between near nights, each capped, so that a lasting change counts for little."""
    assumed, learnt = scale.assumed_noise**2, 0.0
    if pairs := [pair for gap in range(1, _NEAR_NIGHTS + 1) for pair in zip(runs, runs[gap:], strict=False)]:
        steps = [(later.mean - earlier.mean) ** 2 for earlier, later in pairs]
        sampling = fmean(earlier.variance + later.variance for earlier, later in pairs)
        most = _OUTLIER * max(median(steps) / _MEDIAN_OF_CHI_SQUARED, sampling + assumed)
        learnt = max(0, fmean(min(step, most) for step in steps) - sampling) / 2
    blended = fmean([assumed, learnt], [_PRIOR_NIGHTS, len(runs) - 1])
    return max(math.sqrt(blended), _LEAST_NOISE * scale.assumed_noise)


def _shifts(track: Track, tonight: Level, scale: Scale) -> Iterator[Shift]:
    quiet = list(takewhile(lambda level: not level.drifted, reversed(track.levels[1:])))
    for span in (span for span in SPANS if span <= len(quiet) + 1):
        noise = track.earlier_noise if span >= _NEAR_NIGHTS else track.noise
        was, doubt = _reference(track.levels[: len(track.levels) + 1 - span], noise)
        now, spread = _mean([tonight, *quiet[: span - 1]], noise)
        amount = now - was
        if amount and math.copysign(1, amount) in scale.directions and (tonight.mean - was) / amount >= 0.5:
            tail = student_above(abs(amount) / math.sqrt(doubt + spread), _LEAST_FREEDOM + track.learnt_from)
            yield Shift(was, amount, span, tail * len(scale.directions))


def _lasting(track: Track, tonight: Level, scale: Scale) -> Shift:
    """Drift ends when most of the way back is made, which keeps a change near the threshold from flapping."""
    was = _reference(track.levels, track.noise)[0]
    drifted = list(takewhile(lambda level: level.drifted, reversed(track.levels)))
    peak = _mean(drifted, track.noise)[0] - was
    left = (tonight.mean - was) * math.copysign(1, peak)
    return Shift(was, tonight.mean - was, len(drifted) + 1, drifted=left >= max(abs(peak) / 3, scale.least / 2))


def _reference(levels: Sequence[Level], noise: float) -> tuple[float, float]:
    return _mean([level for level in levels if not level.drifted][:_REFERENCE_RUNS], noise)


def _mean(levels: Sequence[Level], noise: float) -> tuple[float, float]:
    """And its variance. However large a run is, it saw one night only."""
    weights = [1 / (noise**2 + level.variance) for level in levels]
    return fmean([level.mean for level in levels], weights), 1 / sum(weights)


def _matters(shift: Shift, scale: Scale, share: float = 1) -> bool:
    plainly = abs(scale.plain(shift.was + shift.amount) - scale.plain(shift.was))
    return abs(shift.amount) >= share * scale.least and plainly >= share * scale.least_plain
