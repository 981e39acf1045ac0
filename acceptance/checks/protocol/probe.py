"""Sends the same fixed prompts in both modes, so that shapes, timing and counts can be compared."""

import random
from functools import partial

from acceptance.checks.probing import MODES, Cost, Outlook, Probe, Prober, user
from acceptance.checks.protocol.shapes import misfits
from acceptance.corpus.planted import long_question
from acceptance.corpus.synthetic import synthetic_text
from acceptance.endpoint.reply import Reply
from acceptance.evidence import Record

_STREAMS = 5
_LONG_OUTPUT, _CUT_OUTPUT = 256, 16
_COUNT = "Count from 1 to 500."
# Never changed, so that its count can be compared between nights and between hosts.
_PADDING = synthetic_text(1000, random.Random(0)) + "\n\nGröße 42, 合同 3.14159, x_y += f(z);\n\n"


class Sample(Record):
    misfits: tuple[str, ...]
    # By the provider's tokenizer, if it is exact
    padding_tokens: int | None = None
    output_tokens: int | None = None


def _examine(prober: Prober, stream: bool, reply: Reply) -> Sample:
    found = misfits(reply.objects, stream) if reply.ok else ()
    if not prober.tokenizer.exact:
        return Sample(misfits=found)
    count = prober.tokenizer.count
    return Sample(
        misfits=found, padding_tokens=count(_PADDING), output_tokens=count(reply.reasoning) + count(reply.answer)
    )


async def _sample(prober: Prober) -> None:
    async def ask(step: str, text: str, stream: bool, output_tokens: int) -> None:
        limit = min(output_tokens, prober.contract.provider.max_output_tokens)
        observe = partial(_examine, prober, stream)
        await prober.ask(step, [user(text)], observe, keep_objects=True, stream=stream, output_tokens=limit)

    for stream in MODES:
        await ask("plain", _COUNT, stream, _CUT_OUTPUT)
        await ask("padded", _PADDING + _COUNT, stream, _CUT_OUTPUT)
        await ask("short", "Count from 1 to 3.", stream, _LONG_OUTPUT)
    for _ in range(_STREAMS):
        await ask("long", long_question(prober.random), True, _LONG_OUTPUT)


def _estimate(outlook: Outlook) -> Cost:
    return Cost.total(
        [outlook.small(3 * len(MODES), prompt=100, answer=0), Cost(_STREAMS, 450 * _STREAMS, _STREAMS * _LONG_OUTPUT)]
    )


PROTOCOL = Probe("protocol", _sample, _estimate)
