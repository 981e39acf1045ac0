"""When each token is made, and which tokens are made together."""

import asyncio
import time
from collections.abc import Iterator

from acceptance.simulator.completion import Call, Channel, Delta, Reply
from acceptance.simulator.gateway.meter import Meter
from acceptance.simulator.job import Job

now = time.monotonic


async def until(moment: float) -> None:
    await asyncio.sleep(moment - now())


def first_token_s(job: Job) -> float:
    settings, policy = job.settings, job.policy
    uncached = job.kept_tokens - (job.hits if policy.hits_save_time else 0)
    prefill = _noisy(job, uncached / settings.prefill_tokens_per_s)
    return _noisy(job, settings.overhead_ms / 1000) + prefill + policy.extra_wait_s


def per_token_s(job: Job) -> float:
    return _noisy(job, 1 / job.settings.decode_tokens_per_s)


def steps(job: Job, meter: Meter) -> Iterator[int]:
    """How many tokens each step of decoding yields. The first token comes alone, out of the prefill."""
    settings = job.settings
    yield 1
    while not settings.speculative_tokens:
        yield settings.tokens_per_chunk
    while True:
        accepted = 0
        while accepted < settings.speculative_tokens and job.random.random() < settings.speculative_acceptance:
            accepted += 1
        meter.drafts += 1
        meter.draft_tokens += settings.speculative_tokens
        meter.accepted_draft_tokens += accepted
        yield accepted + 1


def deltas(reply: Reply, steps: Iterator[int]) -> Iterator[Delta]:
    """One for each step. None spans two channels or two calls."""
    runs: list[tuple[Channel, Call | None, int, list[str]]] = [
        ("reasoning", None, 0, reply.reasoning),
        ("answer", None, 0, reply.answer),
        *(("call", call, index, call.arguments) for index, call in enumerate(reply.calls)),
    ]
    before = 0
    for channel, call, index, tokens in runs:
        end, count = 0, len(tokens)
        while end < count:
            start, end = end, min(end + next(steps), count)
            yield Delta(channel, call, index, "".join(tokens[start:end]), start == 0, end == count, before + end)
        before += count


def _noisy(job: Job, seconds: float) -> float:
    return seconds * job.random.lognormvariate(0, job.settings.noise)
