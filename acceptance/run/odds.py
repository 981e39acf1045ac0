"""How likely a good host is to settle each percentile with the requests that are planned."""

from bisect import bisect_left

from acceptance.checks.clause import MissRate
from acceptance.checks.probing import Inputs
from acceptance.distributions import binomial_at_most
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


def odds_of(clause: str, rate: MissRate, inputs: Inputs) -> Odds:
    requests, allowed, confidence = rate.planned(inputs), rate.allowed, inputs.contract.confidence
    too_many = bisect_left(
        range(requests + 1), True, key=lambda m: judge_rate(m, requests, allowed, confidence) != "pass"
    )
    quarter, half = (binomial_at_most(too_many - 1, requests, allowed / n) if too_many else 0.0 for n in (4, 2))
    return Odds(
        clause=clause,
        requests=requests,
        fewest_requests=requests_needed(0, allowed, confidence),
        misses_allowed=too_many - 1 if too_many else None,
        at_quarter=round(quarter, 4),
        at_half=round(half, 4),
    )
