"""The five questions that a buyer of long-document inference puts to a host. Topics give the sentences."""

from enum import StrEnum

from acceptance.findings import Verdict
from acceptance.words import spoken


class Question(StrEnum):
    CONTEXT = "What context length is served, and what happens past it?"
    CACHING = "Is prefix caching on, and how is state retained?"
    BILLING = "How are cache hits billed and reported?"
    ENGINE = "Which engine and hardware run the model?"
    REASONING = "How are reasoning tokens budgeted?"


def say(verdict: Verdict, clause: str, subject: str, kept: str, broken: str | None = None) -> str:
    """`kept` is said only of a pass. A failure speaks for itself, unless `broken` is plainer."""
    finding = verdict.finding(clause)
    if finding is None or finding.status == "not_run":
        return f"{subject} was not tested."
    if carried := finding.figures.get("carried"):
        return f"{subject} was last tested in run {carried['run']}, with the result {spoken(finding.status)}."
    if finding.status == "inconclusive":
        return f"{subject} was not settled."
    return kept if finding.status == "pass" else broken or finding.summary
