from collections.abc import Iterator
from functools import partial

from acceptance.checks.clause import Clause, Host
from acceptance.checks.contract import Contract
from acceptance.checks.latency.judge import figure, judge_errors, judge_target
from acceptance.checks.latency.probe import probe_of
from acceptance.checks.latency.terms import SPEED, Target, Workload
from acceptance.checks.latency.timed import Timed
from acceptance.evidence import Evidence
from acceptance.findings import Outcome

PROMISES = {
    "ttft": "The first token comes in time",
    "first_answer": "The answer begins in time",
    "tpot": "Each further token comes in time",
    "e2e": "The whole reply comes in time",
    SPEED: "Each user gets tokens fast enough",
}


def clauses(contract: Contract) -> Iterator[Clause]:
    for name, workload in (contract.latency or {}).items():
        probes = (probe_of(name, workload),)
        load = f"{workload.rate:g} requests a second" if workload.rate else f"concurrency {workload.users:,}"
        under = f"{workload.cache} at {load}"
        for target in workload.targets:
            limit = f"at least {figure(target.limit)} tokens/s"
            limit = limit if target.metric == SPEED else f"at most {figure(target.limit)} ms"
            yield Clause(
                f"latency.{name}.{target.id}",
                f"{PROMISES[target.metric]}, {under}"
                + (f", for prompts of {target.size.words}" if target.size else ""),
                f"{target.percentile} {limit}",
                probes,
                partial(_judge, name, workload, target),
                contract.confidence,
            )
        yield Clause(
            f"latency.{name}.errors",
            f"Few requests fail, {under}",
            f"at most {workload.allowed_errors * 100:g}%",
            probes,
            partial(_judge, name, workload, None),
            contract.confidence,
        )


async def test_latency(host: Host, clause: Clause) -> None:
    await host.must_keep(clause)


def _judge(name: str, workload: Workload, target: Target | None, evidence: Evidence, contract: Contract) -> Outcome:
    timed = Timed.of(evidence, name, workload)
    return judge_target(timed, target, contract.confidence) if target else judge_errors(timed, contract.confidence)
