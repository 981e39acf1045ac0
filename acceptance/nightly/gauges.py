"""What is watched for drift, and how each is read from a run's record."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial

from acceptance.checks.answers.facts import QUESTIONS, Answered, Judged
from acceptance.checks.cache.hits import Hits
from acceptance.checks.cache.probe import CACHE
from acceptance.checks.contract import Contract
from acceptance.checks.cost.judge import dollars
from acceptance.checks.latency.judge import figure
from acceptance.checks.probing import PREFLIGHT
from acceptance.checks.protocol.probe import PROTOCOL
from acceptance.checks.reasoning.probe import CHANNELS
from acceptance.endpoint.discovery import Discovery, same_model
from acceptance.evidence import Evidence, Exchange
from acceptance.load.samples import TIMED, Sample
from acceptance.nightly.shifts import Level, Scale

SLOWER = Scale(logarithmic=True, directions=(1,), least=math.log(1.15), assumed_noise=0.1)
LONGER_OR_SHORTER = Scale(logarithmic=True, directions=(1, -1), least=math.log(1.25), assumed_noise=0.1)
DEARER = Scale(logarithmic=True, directions=(1,), least=math.log(1.25), assumed_noise=0.1)
LOWER_SHARE = Scale(logarithmic=False, directions=(-1,), least=0.1, assumed_noise=0.03)
NOT_SHOWN = "not shown"
_MOST_KEPT = 16  # of a mark's values: some hosts give every reply a fingerprint of its own


@dataclass(frozen=True)
class Source:
    """A run's record, as one take of one probe shows it."""

    evidence: Evidence
    contract: Contract
    probe: str
    questions: Collection[str]

    def replies(self, *steps: str) -> list[Exchange]:
        return [exchange for exchange in self.evidence.exchanges(self.probe, *steps) if exchange.ok]


@dataclass(frozen=True)
class Gauge:
    """A figure that varies from night to night."""

    id: str
    what: str
    probe: str
    values: Callable[[Source], list[float]]
    scale: Scale
    unit: str

    def show(self, value: float) -> str:
        return amount(value, self.unit)

    def sample_size(self, questions: Collection[str]) -> int | None:
        """Levels on different questions cannot be compared."""
        return len(questions) if self.probe == QUESTIONS else None

    def level(self, source: Source) -> Level | None:
        return Level.of(self.values(source), self.scale) if source.evidence.finished(source.probe) else None


@dataclass(frozen=True)
class Mark:
    """A name or a count, which should not vary at all."""

    id: str
    what: str
    values: Callable[[Source], list[str | int | None]]
    slack: int = 0  # for a count
    probe: str = PROTOCOL.name

    def seen(self, source: Source) -> tuple[str, ...]:
        return tuple(dict.fromkeys(str(value) for value in self.values(source) if value))[:_MOST_KEPT]

    def strangers(self, seen: Collection[str], known: Collection[str]) -> list[str]:
        """A host that stops showing something has changed too."""
        return [value for value in seen if not any(self._alike(value, old) for old in known)] if seen else [NOT_SHOWN]

    def _alike(self, one: str, other: str) -> bool:
        return abs(int(one) - int(other)) <= self.slack if self.slack else one == other


def amount(value: float, unit: str) -> str:
    if unit == "share":
        return f"{value * 100:.3g}%"
    return dollars(value) if unit == "usd" else f"{figure(value)} {unit}"


def gauges_of(contract: Contract) -> Iterator[Gauge]:
    prices = contract.provider.prices
    if contract.reasoning:
        what = "The length of reasoning"
        yield Gauge("drift.reasoning_length", what, CHANNELS.name, _reasoning, LONGER_OR_SHORTER, "characters")
    if contract.cache:
        yield Gauge("drift.hit_ratio", "The cache's hit ratio", CACHE.name, _hit_ratios, LOWER_SHARE, "share")
    if contract.answers and not contract.synthetic_only:
        yield Gauge("drift.accuracy", "The share of right answers", QUESTIONS, _grades, LOWER_SHARE, "share")
    if contract.cost and prices and not prices.per_hour and not contract.synthetic_only:
        yield Gauge("drift.cost", "The typical cost of a question", QUESTIONS, _costs, DEARER, "usd")
    for name in contract.latency or {}:
        for metric, which, least_ms in (("ttft", "the first token", 15), ("tpot", "each further token", 1)):
            yield Gauge(
                f"drift.{metric}.{name}",
                f"The typical time to {which}",
                f"latency.{name}",
                partial(_times, metric),
                replace(SLOWER, least_plain=least_ms),
                "ms",
            )


def _reasoning(source: Source) -> list[float]:
    return [exchange.reasoning_chars for exchange in source.replies("whole")]


def _hit_ratios(source: Source) -> list[float]:
    hits = Hits(source.evidence, source.probe)
    return [hits.ratio([exchange]) for exchange in hits.of("question")]


def _answers(source: Source) -> list[tuple[Exchange, Answered]]:
    answers = ((exchange, exchange.read(Answered)) for exchange in source.replies(QUESTIONS))
    return [(exchange, answered) for exchange, answered in answers if answered.question in source.questions]


def _grades(source: Source) -> list[float]:
    judged = (source.evidence.observed(source.probe, Judged) or Judged(grades={})).grades
    # An answer that was cut off is not a right one. Left out, a host that began to ramble would seem to improve.
    grades = (
        exchange.finish_reason != "length" and judged.get(answered.question, answered.right)
        for exchange, answered in _answers(source)
    )
    return [float(grade) for grade in grades if grade is not None]


def _costs(source: Source) -> list[float]:
    return [exchange.charged.usd for exchange, _ in _answers(source) if exchange.usage.prompt]


def _times(metric: str, source: Source) -> list[float]:
    """Failed requests are the errors clause's matter, and this client's own lag is not the host's."""
    samples = [Sample.of(exchange) for exchange in source.replies(TIMED)]
    times = (s.tpot if metric == "tpot" else max(s.ttft - (s.lag if s.lag > 0 else 0), s.ttft / 2) for s in samples)
    return [time for time in times if math.isfinite(time)]


def _named(source: Source) -> list[Exchange]:
    """The timed requests are many, so they meet replicas that a few requests would miss."""
    others = [PREFLIGHT, *(f"latency.{name}" for name in source.contract.latency or {})]
    probes = [source.probe, *others] if source.probe == PROTOCOL.name else [source.probe]
    return [exchange for probe in probes for exchange in replace(source, probe=probe).replies()]


def _models(source: Source) -> list[str | int | None]:
    provider = source.contract.provider
    names = (exchange.model or "no model" for exchange in _named(source))
    declared = (provider.model, *provider.aliases)
    return [provider.model if any(same_model(name, one) for one in declared) else name for name in names]


def _discovered(field: str, source: Source) -> list[str | int | None]:
    found = source.evidence.observed(PREFLIGHT if source.probe == PROTOCOL.name else source.probe, Discovery)
    return [getattr(found, field)] if found else []


def _counts(source: Source, step: str) -> dict[bool, int]:
    return {exchange.stream: exchange.usage.prompt for exchange in source.replies(step) if exchange.usage.prompt}


def _page_tokens(source: Source) -> list[str | int | None]:
    plain, padded = _counts(source, "plain"), _counts(source, "padded")
    return [padded[mode] - plain[mode] for mode in plain if mode in padded]


MODEL = Mark("drift.model", "The model's name in replies", _models)
MARKS = (
    MODEL,
    Mark("drift.engine_version", "The engine's version", partial(_discovered, "engine_version")),
    Mark("drift.fingerprint", "The fingerprint", lambda source: [e.fingerprint for e in _named(source)]),
    Mark("drift.window", "The advertised window", partial(_discovered, "advertised_window")),
    Mark("drift.token_count", "The token count of a fixed page", _page_tokens),
    # Some chat templates hold today's date.
    Mark("drift.template", "The token count of a fixed short prompt", lambda s: [*_counts(s, "plain").values()], 4),
)
