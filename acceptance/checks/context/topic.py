from collections.abc import Iterator
from pathlib import Path
from typing import Any

from acceptance.checks.clause import Clause
from acceptance.checks.context.documents import DOCUMENTS, judge_documents
from acceptance.checks.context.figures import draw_documents, draw_recall, figures, on_context
from acceptance.checks.context.judge import judge_recall, judge_served, judge_sessions
from acceptance.checks.context.probe import SESSIONS, WINDOW
from acceptance.checks.context.sizing import SIZING
from acceptance.checks.context.terms import ContextTerms
from acceptance.checks.contract import Contract
from acceptance.checks.figures import FinishedRun
from acceptance.checks.five_questions import Question
from acceptance.checks.probing import discovered
from acceptance.checks.topic import Script, Topic
from acceptance.evidence import Exchange
from acceptance.findings import Finding


def clauses(contract: Contract) -> Iterator[Clause]:
    terms = contract.terms(ContextTerms)
    yield Clause(
        "context.served",
        promise="A prompt that fills the window is accepted and arrives whole",
        target=f"{terms.min_tokens:,} tokens" if terms.min_tokens else "the advertised window",
        probes=(SIZING, WINDOW),
        judge=judge_served,
    )
    yield Clause(
        "context.recall",
        promise="Facts planted through a full window come back, and no depth is blank",
        target=f"at least {terms.min_recall:.0%}",
        probes=(SIZING, WINDOW),
        judge=judge_recall,
        draw=draw_recall,
    )
    if contract.documents:
        yield Clause(
            "context.documents",
            promise="Each of the buyer's documents fits the verified window, with room to answer",
            target="all fit",
            probes=(SIZING, WINDOW, DOCUMENTS),
            judge=judge_documents,
            needs_documents=True,
            draw=draw_documents,
        )
    if terms.sessions:
        yield Clause(
            "context.sessions",
            promise="Several long sessions run at once, and none sees another's facts",
            target=f"{terms.sessions} at once"
            + (f", of {terms.session_tokens:,} tokens" if terms.session_tokens else ""),
            probes=(SIZING, WINDOW, SESSIONS),
            judge=judge_sessions,
        )


def _script_values(run: FinishedRun, finding: Finding, cited: Exchange) -> dict[str, Any] | None:
    if finding.id == "context.documents" or finding.cause == "poor_recall":  # these depend on the buyer's text
        return None
    window = run.verdict.figures("context.served").get("verified") or discovered(run.evidence).advertised_window
    return {"window": window or max(e.facts.get("planned", 0) for e in (cited, *run.evidence.exchanges("overflow")))}


CONTEXT = Topic(
    "context",
    "Context window",
    turn=120,
    clauses=clauses,
    terms=ContextTerms,
    script=Script(Path(__file__).with_name("reproduce.sh"), _script_values),
    optional_clauses=("context.sessions",),
    footnote="A window counts as filled within 1%.",
    figures=figures,
    sentences={Question.CONTEXT: on_context},
)
