"""A clause ties a promise to the probes that ask and the judge that decides."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol

from acceptance.checks.contract import Contract
from acceptance.checks.probing import Probe
from acceptance.evidence import Evidence, Exchange
from acceptance.findings import Citation, Finding, Outcome

OWN = "own"  # the topic of the buyer's own tests
_MOST_CITED = 20


@dataclass(frozen=True)
class Clause:
    id: str
    promise: str
    target: str
    probes: tuple[Probe, ...]  # taken in this order, each once in a run
    judge: Callable[[Evidence, Contract], Outcome]  # pure, and called only when every probe has finished
    confidence: float | None = None  # where a statistical test decides
    needs_documents: bool = False  # cannot be checked with made-up text
    last: bool = False  # judged on the whole run

    @property
    def topic(self) -> str:
        return self.id.partition(".")[0]

    def decide(self, evidence: Evidence, contract: Contract) -> Finding:
        return self.finding(self._outcome(evidence, contract))

    def finding(self, outcome: Outcome) -> Finding:
        cited = list({exchange.id: exchange for exchange in outcome.exchanges}.values())[:_MOST_CITED]
        return Finding(
            id=self.id,
            status=outcome.status,
            cause=outcome.cause,
            summary=outcome.summary,
            promise=self.promise,
            target=self.target,
            measured=outcome.measured,
            confidence=self.confidence,
            exchanges=tuple(exchange.id for exchange in cited),
            citations=tuple(Citation(exchange=e.id, at=e.started, request_id=e.request_id) for e in cited),
            notes=tuple(outcome.notes),
            figures=outcome.figures,
        )

    def _outcome(self, evidence: Evidence, contract: Contract) -> Outcome:
        if self.needs_documents and contract.synthetic_only:
            return Outcome("not_run", "not run", "It needs your documents, and the contract says synthetic_only.")
        for probe in self.probes:
            ending = evidence.ending(probe.name)
            if ending is None:
                summary = "The run ended before this was checked. Continue it with --accept-resume."
                return Outcome("inconclusive", "not finished", summary, cause="interrupted")
            if ending.cause:
                last = evidence.exchanges(probe.name)[-1:]
                return Outcome("inconclusive", "not finished", ending.reason or "", last, ending.cause)
        return self.judge(evidence, contract)


class Host(Protocol):
    """The `host` fixture: one provider under test."""

    async def must_keep(self, clause: Clause) -> None: ...


def clauses_of(contract: Contract) -> list[Clause]:
    """Every clause that the contract requires, in the order of the report."""
    modules = (import_module(f"acceptance.checks.{topic}.test_{topic}") for topic in contract.topics)
    return [clause for module in modules for clause in module.clauses(contract)]


def suites_own(evidence: Evidence) -> list[Exchange]:
    """Every exchange of the run, but for those of the buyer's tests, which may ask for anything."""
    return [exchange for exchange in evidence.every(Exchange) if not exchange.probe.startswith(f"{OWN}.")]


def unanswered(exchanges: Sequence[Exchange]) -> Outcome:
    """For when too many requests failed for the promise to be seen either way."""
    failed = [exchange for exchange in exchanges if not exchange.ok]
    if not failed:
        return Outcome(
            "inconclusive",
            "no answers",
            "The output limit was used up before an answer came. Raise the provider's max_output_tokens.",
            exchanges,
            "output_budget",
        )
    commonest = Counter(exchange.failure for exchange in failed).most_common(1)[0][0]
    example = next(exchange for exchange in failed if exchange.failure == commonest)
    return Outcome(
        "inconclusive",
        f"{len(failed)} of {len(exchanges)} requests failed",
        f"{len(failed)} of {len(exchanges)} requests failed, most often with {example.ending}, which leaves too "
        "little to judge. The errors are in the run's private folder; run again once they are mended.",
        [example, *failed],
        commonest,
    )
