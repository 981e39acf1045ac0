"""Serves one completion: admits its prompt, waits out the prefill, then sends tokens as they are made."""

import asyncio
from collections.abc import Callable, Iterator
from typing import TypeVar

from aiohttp import web

from acceptance.simulator import stages
from acceptance.simulator.completion import Completion, Reply
from acceptance.simulator.dialect import filled
from acceptance.simulator.fronts.front import Front, Writer
from acceptance.simulator.gateway import timing
from acceptance.simulator.gateway.cache import PrefixCache
from acceptance.simulator.gateway.meter import Meter
from acceptance.simulator.gateway.responder import Responder
from acceptance.simulator.interruptions import Refusal
from acceptance.simulator.job import Job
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
        if not await _admit(job):
            if refusal := stages.OVERFLOW.apply(job, _overflow_refusal(job)):
                raise refusal
            return self._whole(job, Reply(), front.writer(job, _completion(job, Reply(), 0)), out)

        reading = await _computed(job, lambda: read(job.prompt))
        lookup = self._cache.look_up(job)
        job.found, job.hits = reading.lines, lookup.hits
        wait = timing.first_token_s(job)
        reply = _reply(job, reading.question)
        writer = front.writer(job, _completion(job, reply, lookup.writes))
        job.running.append(job)
        self._meter.count_prompt(job.kept_tokens, job.hits, len(job.running))
        try:
            response = None
            if not stages.BUFFERED.apply(job, not job.request.stream):
                response = await out.begin(stream=True)
                await response.write(writer.opening())
            await timing.until(out.arrived + wait)
            self._cache.store(lookup)
            if response is not None:
                await self._stream(job, reply, writer, response)
                return response
            await timing.until(timing.now() + (reply.tokens - 1) * timing.per_token_s(job))
            self._meter.output_tokens += reply.tokens
            return self._whole(job, reply, writer, out)
        finally:
            job.running.remove(job)

    async def _stream(self, job: Job, reply: Reply, writer: Writer, response: web.StreamResponse) -> None:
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

    def _whole(self, job: Job, reply: Reply, writer: Writer, out: Responder) -> web.Response:
        if job.request.stream:
            chunks = b"".join(chunk for _, chunk in self._chunks(job, reply, writer))
            return out.whole(writer.opening() + chunks + writer.closing(), stream=True)
        tokens, steps = reply.tokens, timing.steps(job, self._meter)
        while job.settings.speculative_tokens and tokens > 0:  # the drafts are counted whether or not they are streamed
            tokens -= next(steps)
        return out.whole(writer.body())

    def _chunks(self, job: Job, reply: Reply, writer: Writer) -> Iterator[tuple[int, bytes]]:
        """Each chunk, with the count of tokens made by then."""
        for delta in reply.deltas(timing.steps(job, self._meter)):
            yield delta.made, writer.chunk(stages.DELTA.apply(job, delta))


async def _admit(job: Job) -> bool:
    """Makes the job's prompt, and says whether the host will serve it."""
    job.window = stages.WINDOW.apply(job, job.settings.window)
    prompt = await _computed(job, lambda: render(job.request))
    job.sent_tokens = size(prompt)
    job.prompt = stages.PROMPT.apply(job, prompt)
    if job.overflows:
        if (kept := await _computed(job, lambda: stages.TRUNCATION.apply(job, None))) is None:
            return False
        job.prompt = kept
    job.kept_tokens = size(job.prompt)
    return True


def _overflow_refusal(job: Job) -> Refusal:
    dialect, window, tokens = job.dialect, job.window, job.sent_tokens
    output = (job.request.output_limit or 0) if dialect.limit_counts else 0
    numbers = {"window": window, "one_over": window + 1, "prompt": tokens, "output": output, "total": tokens + output}
    message = (dialect.overflow_with_output if tokens < window else None) or dialect.overflow
    return Refusal(dialect.overflow_status, message.format(**numbers), **filled(dialect.overflow_fields, **numbers))


def _reply(job: Job, question: str) -> Reply:
    request, forget = job.request, stages.FORGETTING.apply(job, job.settings.forget)
    lines = stages.RECALL.apply(job, [line for line in job.found if job.random.random() >= forget])
    if fixed := stages.FIXED_REPLY.apply(job, None):
        return fixed
    room = job.window - job.kept_tokens
    limit = min(request.output_limit or room, room)
    reasoning = stages.REASONING.apply(job, REASONING_TOKENS[request.effort])
    reply = draft(request, Reading(question, lines), limit, reasoning, job.dialect.call_id, job.random)
    reply = stages.DRAFT.apply(job, reply)
    return stages.REPLY.apply(job, cut(reply, limit) if stages.OBEYS_LIMIT.apply(job, True) else reply)


def _completion(job: Job, reply: Reply, writes: int) -> Completion:
    settings = job.settings
    fingerprint = filled(job.dialect.fingerprint, version=settings.engine_version)
    completion = Completion(job.id, settings.model, fingerprint, reply, reply.finish, job.kept_tokens, job.hits, writes)
    return stages.COMPLETION.apply(job, completion)


async def _computed(job: Job, work: Callable[[], T]) -> T:
    return await asyncio.to_thread(work) if job.body_bytes > _INLINE_BYTES else work()
