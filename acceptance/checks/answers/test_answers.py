from collections.abc import Iterator

from acceptance.checks.answers import judge
from acceptance.checks.answers.probe import QUESTIONS_PROBE
from acceptance.checks.clause import Clause, Host
from acceptance.checks.contract import Contract


def clauses(contract: Contract) -> Iterator[Clause]:
    terms = contract.answers
    assert terms
    yield Clause(
        id="answers.accuracy",
        promise="The buyer's questions are answered rightly",
        target=f"at least {terms.min_pass_rate * 100:g}%" + (f" of a sample of {terms.sample}" if terms.sample else ""),
        probes=(QUESTIONS_PROBE,),
        judge=judge.accuracy,
        needs_documents=True,
    )


async def test_answers(host: Host, clause: Clause) -> None:
    await host.must_keep(clause)
