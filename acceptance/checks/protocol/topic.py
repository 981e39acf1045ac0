from collections.abc import Iterator
from pathlib import Path

from acceptance.checks.clause import Clause
from acceptance.checks.contract import Contract
from acceptance.checks.protocol.constants import CONSTANTS
from acceptance.checks.protocol.judge import judge_shape, judge_streaming, judge_usage
from acceptance.checks.protocol.probe import SAMPLES
from acceptance.checks.topic import Script, Topic


def clauses(contract: Contract) -> Iterator[Clause]:
    yield Clause(
        "protocol.shape",
        promise=f"Replies and chunks fit the {contract.provider.route.title} schema, in a known dialect",
        target="every reply",
        probes=(SAMPLES,),
        judge=judge_shape,
        last=True,
    )
    yield Clause(
        "protocol.streaming",
        promise="Tokens arrive as they are made, and the stream ends with a finish reason",
        target="a true stream",
        probes=(SAMPLES,),
        judge=judge_streaming,
        last=True,
    )
    yield Clause(
        "protocol.usage",
        promise="Usage comes in both modes, adds up, and agrees between modes and with the tokenizer",
        target="true counts",
        probes=(SAMPLES,),
        judge=judge_usage,
    )


PROTOCOL = Topic(
    "protocol",
    "Protocol",
    turn=20,
    clauses=clauses,
    script=Script(Path(__file__).with_name("reproduce.sh")),
    constants=CONSTANTS,
)
