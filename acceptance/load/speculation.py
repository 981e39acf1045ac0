"""Speculative decoding, from the Prometheus counters of an engine that leaves them open."""

import re
from collections import defaultdict

from acceptance.endpoint.endpoint import Endpoint
from acceptance.evidence import Record

_COUNTER = re.compile(
    r"^\w+[:_]spec_decode_num_(?P<name>drafts|draft_tokens|accepted_tokens|accepted_tokens_per_pos)(?:_total)?"
    r"(?P<labels>\{.*\})? +(?P<value>\d{1,18}(?:\.\d+)?(?:e\+?(?:0?\d|1[0-7]))?)(?: |$)",
    re.MULTILINE,
)
_LABEL = re.compile(r'(\w+)="([^"]*)"')
_MOST_POSITIONS = 64


class Speculation(Record):
    """The counters are the whole server's, so they include anyone else's requests."""

    drafts: int
    draft_tokens: int
    accepted_tokens: int
    acceptance_rate: float  # a share of the drafted tokens
    acceptance_length: float  # tokens a step, with the one that the model makes itself
    per_position: list[float]  # the share of drafts whose token at each position was kept


async def read_counters(endpoint: Endpoint) -> dict[str, float]:
    page = await endpoint.transport.get(endpoint.access.root_url("/metrics"))
    return parse_counters(page[0].decode(errors="replace"), endpoint.provider.model) if page else {}


def parse_counters(page: str, model: str) -> dict[str, float]:
    """Summed over engines. Where the page names our model, other models are left out."""
    rows = [(match, dict(_LABEL.findall(match["labels"] or ""))) for match in _COUNTER.finditer(page)]
    ours = [(match, labels) for match, labels in rows if labels.get("model_name") == model]
    counters: defaultdict[str, float] = defaultdict(float)
    for match, labels in ours or rows:
        counters[labels.get("position") or match["name"]] += float(match["value"])
    return dict(counters)


def speculation_between(before: dict[str, float], after: dict[str, float]) -> Speculation | None:
    grown = {name: round(count - before.get(name, 0)) for name, count in after.items()}
    drafts, drafted, accepted = (grown.get(name, 0) for name in ("drafts", "draft_tokens", "accepted_tokens"))
    if not drafts or not drafted or min(grown.values()) < 0:  # a counter falls when the server restarts
        return None
    return Speculation(
        drafts=drafts,
        draft_tokens=drafted,
        accepted_tokens=accepted,
        acceptance_rate=round(accepted / drafted, 4),
        acceptance_length=round(1 + accepted / drafts, 4),
        per_position=[round(grown[at] / drafts, 4) for at in map(str, range(_MOST_POSITIONS)) if at in grown],
    )
