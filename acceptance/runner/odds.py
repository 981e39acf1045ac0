"""How likely a good host is to settle each percentile with the requests that are planned."""

from bisect import bisect_left
from collections.abc import Iterator

from acceptance.checks.latency.preparation import likely_sizes
from acceptance.checks.latency.probe import load_of
from acceptance.checks.probing import Outlook
from acceptance.evidence import Record
from acceptance.statistics import judge_rate, requests_needed


class Odds(Record):
    """The chances of a pass, for hosts that miss a quarter and half as often as the clause allows."""

    clause: str
    requests: int
    fewest_requests: int  # that could pass at all
    misses_allowed: int | None
    at_quarter: float
    at_half: float


def odds_of(outlook: Outlook) -> Iterator[Odds]:
    confidence = outlook.contract.confidence
    for name, workload in (outlook.contract.latency or {}).items():
        sizes = likely_sizes(outlook, workload)
        requests = load_of(workload, sizes, confidence).requests
        for target in workload.targets:
            within = sum(map(target.size.holds, sizes)) if target.size else len(sizes)
            yield _odds(f"latency.{name}.{target.id}", requests * within // len(sizes), target.allowed, confidence)
        yield _odds(f"latency.{name}.errors", requests, workload.allowed_errors, confidence)


def _odds(clause: str, requests: int, allowed: float, confidence: float) -> Odds:
    from scipy.special import bdtr

    too_many = bisect_left(
        range(requests + 1), True, key=lambda m: judge_rate(m, requests, allowed, confidence) != "pass"
    )
    quarter, half = (float(bdtr(too_many - 1, requests, allowed / n)) if too_many else 0.0 for n in (4, 2))
    return Odds(
        clause=clause,
        requests=requests,
        fewest_requests=requests_needed(0, allowed, confidence),
        misses_allowed=too_many - 1 if too_many else None,
        at_quarter=round(quarter, 4),
        at_half=round(half, 4),
    )
