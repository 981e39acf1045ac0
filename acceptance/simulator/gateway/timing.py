"""When each token is made, and which tokens are made together."""

import asyncio
import time
from collections.abc import Iterator

from acceptance.simulator.gateway.meter import Meter
from acceptance.simulator.stages import FIRST_TOKEN, PREFILL, QUEUE, Job

now = time.monotonic


async def until(moment: float) -> None:
    await asyncio.sleep(moment - now())


def first_token_s(job: Job) -> float:
    settings, queued = job.settings, QUEUE.apply(job, 0)
    prefill = _noisy(job, PREFILL.apply(job, job.kept_tokens - job.hits) / settings.prefill_tokens_per_s)
    return FIRST_TOKEN.apply(job, _noisy(job, settings.overhead_ms / 1000) + prefill + queued)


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


def _noisy(job: Job, seconds: float) -> float:
    return seconds * job.random.lognormvariate(0, job.settings.noise)
