"""A whole topic from outside the package: the host's answers to a tiny question stay short."""

from statistics import median

from acceptance.checks.clause import Clause, unanswered
from acceptance.checks.figures import Drift, Figure, Samples
from acceptance.checks.probing import Probe, asking
from acceptance.checks.topic import Topic
from acceptance.findings import Outcome
from acceptance.tables import Count, Table

REQUESTS = 5


class BrevityTerms(Table):
    max_chars: Count = 100


async def ask(prober):
    for _ in range(REQUESTS):
        await prober.ask("count", asking("Count from 1 to 3."))


PROBE = Probe("brevity", ask, lambda inputs: inputs.small(REQUESTS))


def judge(evidence, contract):
    asked = evidence.exchanges(PROBE.name)
    if not all(exchange.ok for exchange in asked):
        return unanswered(asked)
    chars = median(exchange.answer_chars for exchange in asked)
    status = "pass" if chars <= contract.terms(BrevityTerms).max_chars else "fail"
    return Outcome(status, f"{chars} characters", f"An answer took {chars}.", asked, figures={"chars": chars})


def clauses(contract):
    target = f"{contract.terms(BrevityTerms).max_chars} characters"
    yield Clause("brevity.short", "Answers stay short", target, (PROBE,), judge)


def figures(_):
    samples = Samples(PROBE, lambda take: [exchange.answer_chars for exchange in take.replies()])
    drift = Drift("answer_length", "The length of answers")
    yield Figure("chars", "Length of an answer", "characters", "lower", "brevity.short", samples=samples, drift=drift)


BREVITY = Topic("brevity", "Brevity", turn=25, clauses=clauses, terms=BrevityTerms, figures=figures)
