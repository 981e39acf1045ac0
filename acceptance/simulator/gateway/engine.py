"""Serves one completion: admits its prompt, waits out the prefill, then sends tokens as they are made."""

import asyncio
from collections.abc import Callable, Iterator
from typing import TypeVar

from aiohttp import web

from acceptance.simulator import stages
from acceptance.simulator.completion import Completion, Reply
from acceptance.simulator.fronts import Front, Writer
from acceptance.simulator.gateway import timing
from acceptance.simulator.gateway.cache import PrefixCache
from acceptance.simulator.gateway.meter import Meter
from acceptance.simulator.gateway.responder import Responder
from acceptance.simulator.gateway.window import overflow_refusal, truncated
from acceptance.simulator.interruptions import Reset
from acceptance.simulator.job import Job, Policy
from acceptance.simulator.model.reader import Reading, read
from acceptance.simulator.model.reply import REASONING_TOKENS, cut, draft
from acceptance.simulator.model.template import render, size

T = TypeVar("T")

_INLINE_BYTES = 200_000  # work on a larger request goes to a thread, or it would stall every other stream


class Engine:
    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._cache = PrefixCache()

    async def serve(self, job: Job, front: Front, out: Responder) -> web.StreamResponse:
        arrived, settings, request = timing.now(), job.settings, job.request
        healthy = Policy(settings.window, settings.cache_block, REASONING_TOKENS[request.effort])
        job.policy = job.apply(stages.POLICY, healthy)
        whole = await _computed(job, lambda: render(request))
        job.sent_tokens = size(whole)
        whole = job.apply(stages.PROMPT, whole)
        prompt = await _computed(job, lambda: truncated(job, whole)) if job.overflows else whole
        if prompt is None:
            if refusal := job.apply(stages.OVERFLOW, overflow_refusal(job)):
                raise refusal
            return out.whole(
                self._body(job, Reply(), front.writer(job, _completion(job, Reply(), 0, 0))), request.stream
            )

        job.cut_tokens = job.sent_tokens - size(prompt)
        reading = await _computed(job, lambda: read(prompt))
        lookup = self._cache.look_up(job, prompt)
        job.found, job.hits = reading.lines, lookup.hits
        wait = timing.first_token_s(job)
        if job.policy.timeout_s and wait > job.policy.timeout_s:
            await timing.until(arrived + job.policy.timeout_s)
            raise Reset

        reply = _reply(job, reading.question)
        writer = front.writer(job, _completion(job, reply, job.kept_tokens, lookup.writes))
        job.running.append(job)
        self._meter.count_prompt(job.kept_tokens, job.hits, len(job.running))
        try:
            response = None
            if request.stream and not job.policy.buffers_stream:
                response = await out.begin(stream=True)
                await response.write(writer.opening())
            await timing.until(arrived + wait)
            self._cache.store(lookup)
            if response is not None:
                return await self._stream(job, reply, writer, response)
            await timing.until(timing.now() + (reply.tokens - 1) * timing.per_token_s(job))
            self._meter.output_tokens += reply.tokens
            return out.whole(self._body(job, reply, writer), request.stream)
        finally:
            job.running.remove(job)

    async def _stream(self, job: Job, reply: Reply, writer: Writer, response: web.StreamResponse) -> web.StreamResponse:
        start, per_token = timing.now(), timing.per_token_s(job)
        due, billed = bytearray(), 0
        for made, chunk in self._chunks(job, reply, writer):
            # Timers are coarser than a quick decoder, so the chunks that fall due together share a write.
            if (made_at := start + (made - 1) * per_token) > timing.now() or len(due) > 2**14:
                await response.write(bytes(due))
                due.clear()
                await timing.until(made_at)
            due += chunk
            self._meter.output_tokens += made - billed
            billed = made
        await response.write_eof(bytes(due) + writer.closing())
        return response

    def _body(self, job: Job, reply: Reply, writer: Writer) -> bytes:
        if job.request.stream:
            return (
                writer.opening() + b"".join(chunk for _, chunk in self._chunks(job, reply, writer)) + writer.closing()
            )
        tokens, steps = reply.tokens, timing.steps(job, self._meter)
        while job.settings.speculative_tokens and tokens > 0:  # the drafts are counted whether or not they are streamed
            tokens -= next(steps)
        return writer.body()

    def _chunks(self, job: Job, reply: Reply, writer: Writer) -> Iterator[tuple[int, bytes]]:
        """Each chunk, with the count of tokens made by then."""
        for delta in timing.deltas(reply, timing.steps(job, self._meter)):
            yield delta.made, writer.chunk(job.apply(stages.DELTA, delta))


def _reply(job: Job, question: str) -> Reply:
    policy, forget = job.policy, job.apply(stages.FORGETTING, job.settings.forget)
    lines = job.apply(stages.RECALL, [line for line in job.found if job.random.random() >= forget])
    if policy.reply:
        return policy.reply
    room = policy.window - job.kept_tokens
    limit = min(job.request.output_limit or room, room)
    reply = draft(
        job.request, Reading(question, lines), limit, policy.reasoning_tokens, job.dialect.call_id, job.random
    )
    reply = job.apply(stages.DRAFT, reply)
    return job.apply(stages.REPLY, cut(reply, limit) if policy.obeys_limit else reply)


def _completion(job: Job, reply: Reply, input_tokens: int, writes: int) -> Completion:
    fingerprint = job.dialect.fingerprint and job.dialect.fingerprint.format(version=job.settings.engine_version)
    completion = Completion(
        job.id, job.settings.model, fingerprint, reply, reply.finish, input_tokens, job.hits, writes
    )
    return job.apply(stages.COMPLETION, completion)


async def _computed(job: Job, work: Callable[[], T]) -> T:
    return await asyncio.to_thread(work) if job.body_bytes > _INLINE_BYTES else work()
