from collections.abc import Iterator

from acceptance.checks.clause import Clause, Host
from acceptance.checks.contract import Contract
from acceptance.checks.tools.judge import judge_calls, judge_structured
from acceptance.checks.tools.probe import CALLS, STRUCTURED


def clauses(contract: Contract) -> Iterator[Clause]:
    yield Clause(
        "tools.calls",
        promise="Tool calls come as calls, with arguments that fit their schema, in both modes",
        target="every call",
        probes=(CALLS,),
        judge=judge_calls,
    )
    yield Clause(
        "tools.structured",
        promise="response_format yields JSON that fits its schema",
        target="every answer",
        probes=(STRUCTURED,),
        judge=judge_structured,
    )


async def test_tools(host: Host, clause: Clause) -> None:
    await host.must_keep(clause)
