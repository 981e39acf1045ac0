from collections.abc import Iterator

from acceptance.checks.clause import Clause, Host
from acceptance.checks.context.sizing import SIZING
from acceptance.checks.contract import Contract
from acceptance.checks.overflow.judge import judge_recovers, judge_rejected
from acceptance.checks.overflow.probe import BASELINE, OVERFLOW, RECOVERY


def clauses(contract: Contract) -> Iterator[Clause]:
    yield Clause(
        "overflow.rejected",
        promise="Input past the real limit is refused in both modes, and never silently shortened",
        target="a clear 4xx",
        probes=(SIZING, OVERFLOW),
        judge=judge_rejected,
    )
    yield Clause(
        "overflow.recovers",
        promise="The endpoint answers properly after an overflow",
        target="as before",
        probes=(BASELINE, SIZING, OVERFLOW, RECOVERY),
        judge=judge_recovers,
    )


async def test_overflow(host: Host, clause: Clause) -> None:
    await host.must_keep(clause)
