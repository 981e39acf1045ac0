"""What a night asks: the signed clauses on smaller probes, and the clauses that only a night has."""

from dataclasses import replace
from functools import partial
from statistics import fmean

from acceptance.checks.answers.probe import QUESTIONS_PROBE
from acceptance.checks.cache.probe import cache_probe
from acceptance.checks.clause import Clause, clauses_of
from acceptance.checks.contract import Contract
from acceptance.checks.latency.preparation import likely_sizes
from acceptance.checks.latency.probe import probe_of
from acceptance.checks.latency.terms import Workload
from acceptance.checks.probing import Outlook, Probe, Prober, user
from acceptance.checks.protocol.probe import PROTOCOL
from acceptance.endpoint.discovery import discover, list_models
from acceptance.errors import SetupError, suggestion
from acceptance.nightly.availability import AVAILABLE
from acceptance.nightly.drift import confirmation_of, judge_drift, watches_of

SIGNOFF, NIGHTLY = "signoff", "nightly"
_CACHE_ROUNDS = (3, 6)  # three are the fewest in which a speed-up can reach the strict test
_FEWEST_REQUESTS = 5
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


def smaller(contract: Contract) -> Contract:
    """With the night's sample of questions. A night is judged, hashed and stored with the signed contract."""
    terms, most = contract.answers, contract.nightly.questions
    answers = terms and terms.model_copy(update={"sample": min(most, terms.sample or most)})
    return contract.model_copy(update={"answers": answers})


def confirming(contract: Contract, name: str) -> Probe:
    """A second sample of that probe, kept beside the first."""
    probe = _probes(contract, _CONFIRMING)[name]
    return replace(probe, name=confirmation_of(name), run=_identify if name == PROTOCOL.name else probe.run)


def _probes(contract: Contract, times: int = 1) -> dict[str, Probe]:
    signed = [probe for clause in clauses_of(contract) for probe in clause.probes]
    questions = replace(
        QUESTIONS_PROBE,
        run=lambda prober: QUESTIONS_PROBE.run(replace(prober, contract=smaller(contract))),
        estimate=lambda outlook: QUESTIONS_PROBE.estimate(replace(outlook, contract=smaller(contract))),
    )
    timed = [_timed(name, workload, times) for name, workload in (contract.latency or {}).items()]
    return {probe.name: probe for probe in (*signed, PROTOCOL, cache_probe(_CACHE_ROUNDS), questions, *timed)}


def _timed(name: str, workload: Workload, times: int) -> Probe:
    def sized(outlook: Outlook) -> Probe:
        requests = outlook.contract.nightly.requests
        if workload.cache == "cold":
            affordable = outlook.contract.nightly.cold_tokens // fmean(likely_sizes(outlook, workload))
            requests = min(requests, max(_FEWEST_REQUESTS, int(affordable)))
        requests = max(times * requests, workload.users or 0, len(workload.synthetic_sizes))
        return probe_of(name, workload.model_copy(update={"requests": min(requests, workload.requests or requests)}))

    return replace(
        probe_of(name, workload),
        run=lambda prober: sized(prober).run(prober),
        estimate=lambda outlook: sized(outlook).estimate(outlook),
    )


async def _identify(prober: Prober) -> None:
    endpoint = prober.endpoint
    await PROTOCOL.run(prober)
    hello = await prober.ask("hello", [user("Count from 1 to 3.")], stream=False, output_tokens=16)
    models = await list_models(endpoint.transport, endpoint.access.url("/models"))
    prober.note(await discover(endpoint, models, hello.reply))
