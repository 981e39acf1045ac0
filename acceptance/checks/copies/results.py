"""What the record holds of one copy, and how it is read."""

from collections.abc import Callable, Iterable

from acceptance.checks.copies.pairs import Case
from acceptance.endpoint.reply import Reply
from acceptance.evidence import Exchange, Record

UNSEEN = "unseen"  # the request says nothing either way
REFUSALS = ("refused", "overflow", "size_cap", "not_found")
_ERRORS = ("server_error", "error_event", "malformed", "unfinished", "reset")
_LONGEST_ANSWER = 2000  # characters; no right one comes near
_VAGUE = ("ran_on", "text_lost", "text_changed", "text_added", "wrong_value", "no_call", "extra_call", "broken_json")

Check = Callable[[Reply], str | None]


class Copied(Record):
    problem: str | None = None
    number: int = 0  # of the case that it follows up
    case: Case = {}
    seed: int = 0  # with the case, it gives the request again


def problem_in(reply: Reply, check: Check) -> str | None:
    if reply.failure:
        return "refused" if reply.failure in REFUSALS else reply.failure if reply.failure in _ERRORS else UNSEEN
    if reply.finish_reason == "length":
        return "ran_on" if len(reply.answer) > max(_LONGEST_ANSWER, len(reply.reasoning)) else UNSEEN
    return check(reply)


def problem_of(exchange: Exchange) -> str | None:
    """A flaw says more than a mere mismatch."""
    if exchange.failure == "interrupted":
        return UNSEEN
    problem = exchange.read(Copied).problem
    return exchange.flaw if exchange.flaw and problem in (UNSEEN, *_VAGUE) else problem


def problems(exchanges: Iterable[Exchange]) -> list[str | None]:
    """Of those that show something. None is a right reply."""
    return [problem for problem in map(problem_of, exchanges) if problem != UNSEEN]
