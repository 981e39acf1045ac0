"""Responses that are not a reply at all, for showing that a client neither hangs, crashes nor leaks."""

import asyncio
import socket
import struct
from collections.abc import Awaitable, Callable

from aiohttp import web

from acceptance.simulator.refusal import Refusal
from acceptance.simulator.request import Job
from acceptance.simulator.wire import HOSTILE, event

ACCOUNT_HEADERS = {
    "Msh-Org-Id": "org-account-secret",
    "Msh-Project-Id": "project-account-secret",
    "Msh-Uid": "uid-account-secret",
    "openai-organization": "org-account-secret",
    "x-litellm-model-api-base": "https://account-secret.invalid/v1",
    "x-litellm-key-spend": "1234.56",
    "Set-Cookie": "session=account-secret",
}

Write = Callable[[bytes], Awaitable[None]]


def reset(request: web.BaseRequest) -> web.StreamResponse:
    if transport := request.transport:
        # Closing with a linger time of zero sends RST in place of FIN.
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        transport.abort()
    return web.Response()


def html(status: int, title: str, headers: dict[str, str]) -> web.Response:
    page = f"<html><head><title>{title}</title></head><body><h1>{title}</h1><hr>nginx</body></html>"
    return web.Response(status=status, text=page, content_type="text/html", headers=headers)


async def broken_response(job: Job, request: web.BaseRequest, headers: dict[str, str]) -> web.StreamResponse | None:
    """The response of the breakage that is switched on, if it replaces the reply."""
    has = job.settings.has
    if has("error_echoes_request"):
        prompt = "\n".join(message.text for message in job.chat.messages)
        key = request.headers.get("Authorization", "")
        raise Refusal(400, f"Cannot serve {key} with input: {prompt}", code=key, param=prompt[-200:])
    if has("hostile_errors"):
        raise Refusal(400, HOSTILE, type=HOSTILE, code=HOSTILE, param=HOSTILE)
    if has("reset_before_headers"):
        return reset(request)
    if has("redirect"):
        return web.Response(status=307, headers={**headers, "Location": job.settings.redirect_url or ""})
    if has("html_200"):
        return html(200, "Sign in to continue", headers)
    name = next((name for name in job.settings.faults if name in _BODIES), None)
    if name is None:
        return None
    response = web.StreamResponse(headers=headers)
    response.content_type = "text/event-stream" if job.chat.stream else "application/json"
    await response.prepare(request)
    await _BODIES[name](job, response.write)
    return reset(request) if name == "reset_mid_body" else response


def _around_answer(job: Job) -> tuple[bytes, bytes]:
    """A well-formed response, split where the text of its answer goes."""
    kind, holder = ("chat.completion.chunk", "delta") if job.chat.stream else ("chat.completion", "message")
    choice = {"index": 0, holder: {"role": "assistant", "content": "\0"}, "finish_reason": "stop"}
    data = event({"id": job.id, "object": kind, "created": 0, "model": job.settings.model, "choices": [choice]})
    data = data + b"data: [DONE]\n\n" if job.chat.stream else data.removeprefix(b"data: ")
    before, _, after = data.rpartition(rb"\u0000")
    return before, after


async def _endless_stream(job: Job, write: Write) -> None:
    choice = {"index": 0, "delta": {"content": " and on"}, "finish_reason": None}
    chunk = {"id": job.id, "object": "chat.completion.chunk", "created": 0, "model": job.settings.model}
    if not job.chat.stream:
        await write(_around_answer(job)[0])
    while True:
        await write((event({**chunk, "choices": [choice]}) if job.chat.stream else b" and on") * 8)
        await asyncio.sleep(16 / job.settings.decode_tokens_per_s)


async def _endless_keep_alives(job: Job, write: Write) -> None:
    while True:
        await write(b": keep-alive\n\n" if job.chat.stream else b"\n")
        await asyncio.sleep(0.05)


async def _byte_a_second(job: Job, write: Write) -> None:
    for byte in b"Slowly.".join(_around_answer(job)):
        await write(bytes([byte]))
        await asyncio.sleep(1)


async def _huge_body(job: Job, write: Write) -> None:
    before, after = _around_answer(job)
    block, size = b"x" * 2**16, job.settings.huge_bytes
    await write(before)
    for sent in range(0, size, len(block)):
        await write(block[: size - sent])
        await asyncio.sleep(0)
    await write(after)


async def _deep_nesting(job: Job, write: Write) -> None:
    before, after = _around_answer(job)
    await write(before + b'", "extra": ' + b"[" * 100_000 + b"]" * 100_000 + b', "more": "' + after)


async def _invalid_utf8(job: Job, write: Write) -> None:
    await write(b"caf\xe9 \xff\xfe\xc3".join(_around_answer(job)))


async def _invalid_json(job: Job, write: Write) -> None:
    await write(b'an "unescaped" quote'.join(_around_answer(job)))


async def _half_body(job: Job, write: Write) -> None:
    await write(_around_answer(job)[0] + b"The answer is")
    await asyncio.sleep(0.02)  # a reset discards whatever the client has not yet read


_BODIES = {
    "endless_stream": _endless_stream,
    "endless_keep_alives": _endless_keep_alives,
    "byte_a_second": _byte_a_second,
    "huge_body": _huge_body,
    "deep_nesting": _deep_nesting,
    "invalid_utf8": _invalid_utf8,
    "invalid_json": _invalid_json,
    "reset_mid_body": _half_body,
}
