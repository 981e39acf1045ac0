from collections.abc import Iterator

from acceptance.checks.clause import Clause, Host
from acceptance.checks.context.documents import DOCUMENTS, judge_documents
from acceptance.checks.context.judge import judge_recall, judge_served, judge_sessions
from acceptance.checks.context.probe import SESSIONS, WINDOW
from acceptance.checks.context.sizing import SIZING
from acceptance.checks.contract import Contract


def clauses(contract: Contract) -> Iterator[Clause]:
    terms = contract.context
    assert terms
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
    )
    if contract.documents:
        yield Clause(
            "context.documents",
            promise="Each of the buyer's documents fits the verified window, with room to answer",
            target="all fit",
            probes=(SIZING, WINDOW, DOCUMENTS),
            judge=judge_documents,
            needs_documents=True,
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


async def test_context(host: Host, clause: Clause) -> None:
    await host.must_keep(clause)
