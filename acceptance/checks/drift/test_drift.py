"""Collected at night only. The clauses come from acceptance.nightly, since they rest on earlier runs."""

from acceptance.checks.clause import Clause, Host


async def test_drift(host: Host, clause: Clause) -> None:
    await host.must_keep(clause)
