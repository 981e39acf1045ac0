"""Serves one chat request: admits its prompt, waits out the prefill, then sends tokens as they are made."""

import asyncio
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar
from zlib import crc32

from aiohttp import web

from acceptance.simulator.breakage import reset
from acceptance.simulator.cache import PrefixCache
from acceptance.simulator.meter import Meter
from acceptance.simulator.model import Reply, compose, garbage, garbled
from acceptance.simulator.reader import Reading, read
from acceptance.simulator.request import Job
from acceptance.simulator.template import Prompt, render, size
from acceptance.simulator.window import check_quota, overflow_refusal, overflows, truncated
from acceptance.simulator.wire import Wire, event

T = TypeVar("T")

_NEAR_LIMIT = 0.9
_INLINE_BYTES = 200_000  # work on a larger request goes to a thread, or it would stall every other stream


class Engine:
    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._cache = PrefixCache()
        self._running: dict[str, list[str]] = {}  # by request: the lines found, if its prompt is long
        self._turn = 0
        self._hung = False
        self._corrupt = False

    async def serve(self, job: Job, request: web.BaseRequest, headers: dict[str, str]) -> web.StreamResponse:
        arrived = time.monotonic()
        has = job.settings.has
        corrupt = self._corrupt and has("garbage_after_long_prompt", "garbage_after_overflow")
        whole = await _computed(request, lambda: render(job))
        sent = size(whole)
        check_quota(job, sent)
        await self._suffer(job, sent)
        prompt = await _computed(request, lambda: truncated(job, whole)) if overflows(job, sent) else whole
        if prompt is None:
            return _overflow_response(job, request, headers, sent)

        kept = size(prompt)
        reading = await _computed(request, lambda: read(prompt))
        lookup = self._cache.look_up(prompt, self._replica(job, request), job.settings)
        wait = _wait_for_first_token(job, kept if has("hits_without_speedup") else kept - lookup.hits)
        if has("proxy_timeout") and wait > (patience := _proxy_patience(job)):
            await _until(arrived + patience)
            return reset(request)

        recalled = self._recall(job, reading, prompt, lookup.hits)
        reply = garbage(job) if corrupt else compose(job, recalled, job.settings.served_window - kept)
        wire = Wire(job, reply, sent if has("lying_usage") else kept, lookup.hits, lookup.writes)
        self._running[job.id] = reading.lines if _is_long(job, prompt) else []
        self._bill_prompt(kept, lookup.hits)
        try:
            response = web.StreamResponse(headers={**headers, "Content-Type": "text/event-stream"})
            if job.chat.stream and not has("one_burst"):
                await response.prepare(request)
                await response.write(wire.opening())
            await _until(arrived + wait)
            self._cache.store(lookup)
            if response.prepared:
                await self._stream(wire, response)
                return response
            return await self._all_at_once(wire, headers)
        finally:
            del self._running[job.id]

    async def _suffer(self, job: Job, tokens: int) -> None:
        """Faults that outlast the request that sets them off."""
        has, window = job.settings.has, job.settings.served_window
        near, over = tokens >= _NEAR_LIMIT * window, overflows(job, tokens)
        self._corrupt |= (near and has("garbage_after_long_prompt")) or (over and has("garbage_after_overflow"))
        if has("hang_near_limit") and (self._hung or (near and not over)):
            self._hung = True
            await asyncio.Event().wait()

    def _replica(self, job: Job, request: web.BaseRequest) -> int:
        if not job.settings.has("replicas_take_turns"):
            return 0
        self._turn += 1
        hint = (
            job.chat.prompt_cache_key
            or request.headers.get("x-session-affinity")
            or request.headers.get("x-session-id")
        )
        return (crc32(hint.encode(errors="replace")) if hint else self._turn) % job.settings.replicas

    def _recall(self, job: Job, reading: Reading, prompt: Prompt, hits: int) -> Reading:
        settings, is_long = job.settings, _is_long(job, prompt)
        forget = max(
            settings.forget,
            0.2 if settings.has("forgetful") else 0,
            settings.collapse_forget if is_long and settings.has("recall_collapse") else 0,
        )
        lines = [line for line in reading.lines if job.random.random() >= forget]
        if settings.has("wrong_warm_answers") and hits > size(prompt) / 2:
            lines = [garbled(line) for line in lines]
        if settings.has("session_bleed") and is_long:
            lines += next((other for other in self._running.values() if other and other != reading.lines), [])
        return replace(reading, lines=lines)

    def _bill_prompt(self, tokens: int, hits: int) -> None:
        meter = self._meter
        meter.requests += 1
        meter.input_tokens += tokens
        meter.cached_tokens += hits
        meter.peak_concurrency = max(meter.peak_concurrency, len(self._running))

    async def _stream(self, wire: Wire, response: web.StreamResponse) -> None:
        start, per_token = time.monotonic(), _noisy(wire.job, 1 / wire.job.settings.decode_tokens_per_s)
        due, billed = bytearray(), 0
        for made, chunk in wire.chunks(self._steps(wire.job)):
            # Timers are coarser than a quick decoder, so the chunks that fall due together share a write.
            if (made_at := start + (made - 1) * per_token) > time.monotonic() or len(due) > 2**14:
                await response.write(bytes(due))
                due.clear()
                await _until(made_at)
            due += chunk
            self._meter.output_tokens += made - billed
            billed = made
        await response.write_eof(bytes(due) + wire.closing())

    async def _all_at_once(self, wire: Wire, headers: dict[str, str]) -> web.Response:
        job, tokens = wire.job, wire.reply.tokens
        await asyncio.sleep(_noisy(job, (tokens - 1) / job.settings.decode_tokens_per_s))
        self._meter.output_tokens += tokens
        steps = self._steps(job)
        if job.settings.speculative_tokens and not job.chat.stream:
            while tokens > 0:  # the drafts are counted whether or not they are streamed
                tokens -= next(steps)
        return _whole_response(wire, steps, headers)

    def _steps(self, job: Job) -> Iterator[int]:
        """How many tokens each step of decoding yields. The first token comes alone, out of the prefill."""
        settings, meter = job.settings, self._meter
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


def _overflow_response(job: Job, request: web.BaseRequest, headers: dict[str, str], tokens: int) -> web.StreamResponse:
    has = job.settings.has
    if has("overflow_reset"):
        return reset(request)
    if has("overflow_empty"):
        return _whole_response(Wire(job, Reply(), 0, 0, 0), iter(()), headers)
    if has("overflow_error_event") and job.chat.stream:
        body = event({"error": {"message": "An error occurred during streaming."}}) + b"data: [DONE]\n\n"
        return web.Response(body=body, content_type="text/event-stream", headers=headers)
    raise overflow_refusal(job, tokens)


def _whole_response(wire: Wire, steps: Iterator[int], headers: dict[str, str]) -> web.Response:
    if not wire.job.chat.stream:
        return web.Response(body=wire.body(), content_type="application/json", headers=headers)
    body = wire.opening() + b"".join(chunk for _, chunk in wire.chunks(steps)) + wire.closing()
    return web.Response(body=body, content_type="text/event-stream", headers=headers)


def _wait_for_first_token(job: Job, uncached: int) -> float:
    settings = job.settings
    slow = settings.has("slow_tail") and job.random.random() < settings.slow_rate
    prefill = _noisy(job, uncached / settings.prefill_tokens_per_s)
    return _noisy(job, settings.overhead_ms / 1000) + prefill + (settings.slow_ms / 1000 if slow else 0)


def _proxy_patience(job: Job) -> float:
    settings = job.settings
    return (
        settings.proxy_silence_s or settings.overhead_ms / 1000 + 0.6 * settings.window / settings.prefill_tokens_per_s
    )


def _is_long(job: Job, prompt: Prompt) -> bool:
    return size(prompt) > (job.settings.long_prompt_tokens or job.settings.window // 4)


def _noisy(job: Job, seconds: float) -> float:
    return seconds * job.random.lognormvariate(0, job.settings.noise)


async def _until(moment: float) -> None:
    await asyncio.sleep(moment - time.monotonic())


async def _computed(request: web.BaseRequest, work: Callable[[], T]) -> T:
    return await asyncio.to_thread(work) if request.content.total_bytes > _INLINE_BYTES else work()
