from collections.abc import Iterator

from acceptance.checks.answers.probe import QUESTIONS_PROBE
from acceptance.checks.clause import Clause, Host
from acceptance.checks.contract import Contract
from acceptance.checks.cost import judge


def clauses(contract: Contract) -> Iterator[Clause]:
    assert contract.cost
    sample = f" over a sample of {contract.answers.sample}" if contract.answers and contract.answers.sample else ""
    yield Clause(
        id="cost.per_question",
        promise="Measured usage at the provider's prices stays within the cap",
        target=f"at most {judge.dollars(contract.cost.max_usd_per_question)} a question{sample}",
        probes=(QUESTIONS_PROBE,),
        judge=judge.per_question,
        needs_documents=True,
    )


async def test_cost(host: Host, clause: Clause) -> None:
    await host.must_keep(clause)
