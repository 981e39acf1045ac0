from collections.abc import Iterator

from acceptance.checks.clause import Clause, Host
from acceptance.checks.contract import Contract


def clauses(contract: Contract) -> Iterator[Clause]:
    raise NotImplementedError


async def test_latency(host: Host, clause: Clause) -> None:
    await host.must_keep(clause)
