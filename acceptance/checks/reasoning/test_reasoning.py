from collections.abc import Iterator

from acceptance.checks.clause import Clause, Host
from acceptance.checks.contract import Contract
from acceptance.checks.reasoning.effort import EFFORT, judge_effort
from acceptance.checks.reasoning.judge import judge_budget, judge_returned
from acceptance.checks.reasoning.probe import CHANNELS, CUT_OFF
from acceptance.checks.reasoning.round_trip import ROUND_TRIP
from acceptance.checks.reasoning.round_trip_judge import judge_round_trip
from acceptance.statistics import STRICT


def clauses(contract: Contract) -> Iterator[Clause]:
    terms = contract.reasoning
    assert terms
    yield Clause(
        "reasoning.returned",
        promise="Reasoning and answer both come, each in its own field, in both modes",
        target="every reply",
        probes=(CHANNELS, CUT_OFF),
        judge=judge_returned,
    )
    yield Clause(
        "reasoning.round_trip",
        promise="The whole assistant message is accepted back, and its reasoning reaches the model",
        target="tool loops and turns" if terms.keep == "all" else "tool loops",
        probes=(ROUND_TRIP,),
        judge=judge_round_trip,
    )
    if terms.efforts:
        yield Clause(
            "reasoning.effort",
            promise="Each level of effort is accepted, and the highest reasons measurably more than the lowest",
            target=f"{terms.efforts[-1]} above {terms.efforts[0]}",
            probes=(EFFORT,),
            judge=judge_effort,
            confidence=1 - STRICT,
        )
    yield Clause(
        "reasoning.budget",
        promise="The output limit binds reasoning too, and a cut-off says length",
        target="binds",
        probes=(CUT_OFF,),
        judge=judge_budget,
    )


async def test_reasoning(host: Host, clause: Clause) -> None:
    await host.must_keep(clause)
