"""What a night asks: the signed clauses on smaller probes, and the clauses that only a night has."""

from dataclasses import replace
from functools import partial

from acceptance.checks.answers.facts import QUESTIONS
from acceptance.checks.answers.terms import AnswersTerms
from acceptance.checks.cache.probe import cache_probe
from acceptance.checks.clause import Clause, clauses_of
from acceptance.checks.contract import Contract
from acceptance.checks.latency.terms import Workload
from acceptance.checks.probing import Probe, Prober, user
from acceptance.checks.protocol.probe import PROTOCOL
from acceptance.endpoint.discovery import discover, list_models
from acceptance.errors import SetupError, suggestion
from acceptance.nightly.availability import AVAILABLE
from acceptance.nightly.drift import confirmation_of, judge_drift, watches_of

SIGNOFF, NIGHTLY = "signoff", "nightly"
_CACHE_ROUNDS = (3, 6)  # three are the fewest in which a speed-up can reach the strict test
_CONFIRMING = 2  # times as many timed requests as the first sample had


def profile_named(name: str | None) -> str:
    if name not in (None, SIGNOFF, NIGHTLY):
        offer = suggestion(name or "", (SIGNOFF, NIGHTLY))
        raise SetupError(f"There is no profile {name!r}, only {SIGNOFF} and {NIGHTLY}.{offer}")
    return name or SIGNOFF


def clauses_for(contract: Contract, profile: str | None) -> list[Clause]:
    return night_clauses(contract) if profile == NIGHTLY else clauses_of(contract)


def night_clauses(contract: Contract) -> list[Clause]:
    """Weekly ones included. The probes take the signed contract, and make themselves small."""
    probes = _probes(contract)
    signed = [replace(c, probes=tuple(probes[probe.name] for probe in c.probes)) for c in clauses_of(contract)]
    drift = [
        Clause(
            watch.id, f"{watch.what} stays as it was", "no drift", (probes[watch.probe],), partial(judge_drift, watch)
        )
        for watch in watches_of(contract)
    ]
    return [AVAILABLE, *signed, *drift]


def is_weekly(clause: Clause) -> bool:
    return any(probe.weekly for probe in clause.probes)


def smaller(contract: Contract, times: int = 1) -> Contract:
    """For probes and estimates only: a night is judged, hashed and stored with the signed contract."""
    nightly = contract.nightly

    def fewer(workload: Workload) -> Workload:
        requests = max(times * nightly.requests, workload.users or 0)
        return workload.model_copy(update={"requests": min(requests, workload.requests or requests)})

    latency = {name: fewer(workload) for name, workload in (contract.latency or {}).items()}
    return contract.model_copy(update={"latency": latency or None, "answers": _sampled(contract)})


def confirming(contract: Contract, name: str) -> Probe:
    """A second sample of that probe, kept beside the first."""
    probe = _probes(contract, _CONFIRMING)[name]
    return replace(probe, name=confirmation_of(name), run=_identify if name == PROTOCOL.name else probe.run)


def _sampled(contract: Contract) -> AnswersTerms | None:
    terms, most = contract.answers, contract.nightly.questions
    return terms and terms.model_copy(update={"sample": min(most, terms.sample or most)})


def _probes(contract: Contract, times: int = 1) -> dict[str, Probe]:
    small = smaller(contract, times)
    probes = {probe.name: probe for clause in clauses_of(small) for probe in clause.probes}
    if questions := probes.get(QUESTIONS):
        probes[QUESTIONS] = replace(
            questions,
            run=lambda prober: questions.run(replace(prober, contract=small)),
            estimate=lambda outlook: questions.estimate(replace(outlook, contract=small)),
        )
    return probes | {probe.name: probe for probe in (PROTOCOL, cache_probe(_CACHE_ROUNDS))}


async def _identify(prober: Prober) -> None:
    endpoint = prober.endpoint
    await PROTOCOL.run(prober)
    hello = await prober.ask("hello", [user("Count from 1 to 3.")], stream=False, output_tokens=16)
    models = await list_models(endpoint.transport, endpoint.access.url("/models"))
    prober.note(await discover(endpoint, models, hello.reply))
