"""At night, an endpoint that does not answer has broken its first promise."""

from acceptance.checks.clause import Clause, unanswered
from acceptance.checks.contract import Contract
from acceptance.checks.probing import PREFLIGHT, Probe, Prober, user
from acceptance.evidence import Evidence
from acceptance.findings import Outcome

MODEL_MISSING = "model_missing"
# A blip can cause any of these, so each is believed only after a retry.
OUTAGES = ("connect", "timeout", "reset", "server_error", "error_event", "malformed", "runaway", "not_found")


async def _say_goodnight(prober: Prober) -> None:
    for _ in range(2):
        exchange = (await prober.ask("goodnight", [user("Count from 1 to 3.")], output_tokens=16)).exchange
        if exchange.ok or exchange.attempt > 1:
            return


GOODNIGHT = Probe("goodnight", _say_goodnight, lambda outlook: outlook.small(1, prompt=10, answer=0))


def outage(evidence: Evidence) -> Outcome | None:
    greeting, farewell = evidence.ending(PREFLIGHT), evidence.ending(GOODNIGHT.name)
    if greeting and greeting.cause in (*OUTAGES, MODEL_MISSING):
        cited = evidence.exchanges(PREFLIGHT)[::-1]
        if greeting.cause == MODEL_MISSING:
            return Outcome("fail", "model missing", greeting.reason or "", cited, MODEL_MISSING)
        got = f" got {cited[0].ending}" if cited else " was not answered"
        return Outcome("fail", "down", f"The endpoint was down: even a tiny request{got}.", cited, greeting.cause)
    if farewell and farewell.cause in OUTAGES:
        return Outcome("fail", "went down", farewell.reason or "", (), farewell.cause)
    last = evidence.exchanges(GOODNIGHT.name, "goodnight")[::-1]
    if farewell and last and last[0].failure in OUTAGES:
        summary = f"The endpoint went down during the run: at its end, even a tiny request got {last[0].ending}."
        return Outcome("fail", "went down", summary, last, last[0].failure)
    return None


def _judge(evidence: Evidence, _: Contract) -> Outcome:
    last = evidence.exchanges(GOODNIGHT.name, "goodnight")[-1:]
    if last[0].failure not in (None, "unfinished"):
        return unanswered(last)
    return Outcome("pass", "up", "It answered at the start of the run and at its end.", last)


AVAILABLE = Clause(
    "endpoint.available",
    promise="The endpoint is up, and serves the contracted model",
    target="up",
    probes=(GOODNIGHT,),
    judge=_judge,
    last=True,
)
