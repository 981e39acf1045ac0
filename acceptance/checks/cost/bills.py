"""What one answer cost, by its tokens or by its share of the hardware's time."""

from collections.abc import Sequence
from dataclasses import dataclass

from acceptance.endpoint.provider import Prices
from acceptance.evidence import Exchange

PARTS = ("input", "cached_input", "cache_write", "reasoning", "answer")


@dataclass(frozen=True)
class Bill:
    parts: dict[str, float]
    may_save: float = 0.0  # if hits that the host does not report are billed as hits
    may_add: float = 0.0  # if writes or output that it does not report are billed

    @property
    def usd(self) -> float:
        return sum(self.parts.values())


def by_tokens(exchange: Exchange, prices: Prices, may_have_hit: bool) -> Bill | None:
    """None if the usage is missing, or cannot be true."""
    usage = exchange.usage
    prompt, cached = usage.prompt, usage.cached or 0
    if not prompt or not (usage.completion or usage.reasoning) or usage.completion is None or cached > prompt:
        return None
    written = min(usage.cache_write or 0, prompt - cached)
    reasoning, answer = _output(exchange, prompt, usage.completion)
    paid = prices.usd(prompt, 0, cached, written)
    unreported_writes = prices.usd(prompt, 0, cached, prompt - cached) - paid if usage.cache_write is None else 0
    only_in_total = max(0, (usage.total or 0) - prompt - reasoning - answer)
    amounts = (
        prices.usd(prompt - cached - written, 0),
        prices.usd(cached, 0, cached=cached),
        prices.usd(written, 0, written=written),
        prices.usd(0, reasoning),
        prices.usd(0, answer),
    )
    return Bill(
        dict(zip(PARTS, amounts, strict=True)),
        may_save=max(0, paid - prices.usd(prompt, 0, cached=prompt)) if may_have_hit else 0,
        may_add=max(0, unreported_writes) + prices.usd(0, only_in_total),
    )


def _output(exchange: Exchange, prompt: int, completion: int) -> tuple[int, int]:
    """Tokens of reasoning and of answer. Most hosts count reasoning inside completion_tokens, and some beside it."""
    reasoning = exchange.usage.reasoning
    if not reasoning:
        reasoning = completion * exchange.reasoning_chars // max(1, exchange.reasoning_chars + exchange.answer_chars)
    elif reasoning > completion or exchange.usage.total == prompt + completion + reasoning:
        return reasoning, completion
    return reasoning, completion - reasoning


def by_time(exchange: Exchange, usd_per_ms: float) -> Bill:
    timing = exchange.timing
    reading = timing.ttft_ms or 0
    thinking = (timing.first_answer_ms or timing.e2e_ms) - reading
    spans = {"input": reading, "reasoning": thinking, "answer": timing.e2e_ms - reading - thinking}
    return Bill({part: spans.get(part, 0) * usd_per_ms for part in PARTS})


def busy_seconds(exchanges: Sequence[Exchange]) -> float:
    """How long at least one was in flight. Pauses of the client's own are not the host's to pay for."""
    busy = until = 0.0
    first = min(exchange.started for exchange in exchanges)
    for start, length in sorted(((e.started - first).total_seconds(), e.timing.e2e_ms / 1000) for e in exchanges):
        until = max(until, start)
        busy += max(0, start + length - until)
        until = max(until, start + length)
    return busy
