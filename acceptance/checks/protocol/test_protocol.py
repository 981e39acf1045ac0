from collections.abc import Iterator

from acceptance.checks.clause import Clause, Host
from acceptance.checks.contract import Contract
from acceptance.checks.protocol.judge import judge_shape, judge_streaming, judge_usage
from acceptance.checks.protocol.probe import PROTOCOL


def clauses(contract: Contract) -> Iterator[Clause]:
    yield Clause(
        "protocol.shape",
        promise="Replies and chunks fit the chat-completions schema, in a known dialect",
        target="every reply",
        probes=(PROTOCOL,),
        judge=judge_shape,
        last=True,
    )
    yield Clause(
        "protocol.streaming",
        promise="Tokens arrive as they are made, and the stream ends with a finish reason",
        target="a true stream",
        probes=(PROTOCOL,),
        judge=judge_streaming,
        last=True,
    )
    yield Clause(
        "protocol.usage",
        promise="Usage comes in both modes, adds up, and agrees between modes and with the tokenizer",
        target="true counts",
        probes=(PROTOCOL,),
        judge=judge_usage,
    )


async def test_protocol(host: Host, clause: Clause) -> None:
    await host.must_keep(clause)
