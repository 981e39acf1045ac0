"""The front of the host: routes, keys, throttling and byte caps."""

import math
import uuid
from dataclasses import asdict, dataclass
from random import Random
from typing import Any

import msgspec
from aiohttp import web

from acceptance.simulator.breakage import ACCOUNT_HEADERS, broken_response, html
from acceptance.simulator.dialects import Dialect, dialect_with, filled, put
from acceptance.simulator.engine import Engine
from acceptance.simulator.meter import Meter
from acceptance.simulator.refusal import Refusal
from acceptance.simulator.request import Job, parse_chat
from acceptance.simulator.settings import Settings
from acceptance.simulator.switches import QUIRKS

MARK = "x-acceptance-simulator"


@dataclass(frozen=True)
class Received:
    method: str
    path: str  # with the query
    headers: dict[str, str]  # names in lower case
    body: Any  # the decoded JSON, or None


class Gateway:
    def __init__(self, meter: Meter, received: list[Received] | None) -> None:
        self._meter = meter
        self._received = received
        self._engine = Engine(meter)

    async def respond(self, request: web.BaseRequest, settings: Settings) -> web.StreamResponse:
        if request.headers.get("Expect", "").lower() == "100-continue":  # curl asks before it sends a large body
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        body = _decoded(await request.content.read())
        if self._received is not None:
            names = {name.lower(): value for name, value in request.headers.items()}
            self._received.append(Received(request.method, request.path_qs, names, body))
        is_chat = (request.method, request.path) == ("POST", "/v1/chat/completions")
        if self._meter.attempts < settings.healthy_requests:
            settings = settings.model_copy(update={"faults": [name for name in settings.faults if name in QUIRKS]})
        self._meter.attempts += is_chat

        dialect, request_id = dialect_with(settings.dialect, settings.faults), uuid.uuid4().hex
        headers = _headers(settings, dialect, request_id)
        try:
            if request.path == "/meter":
                return _json(asdict(self._meter), headers)
            if settings.has("down"):
                raise Refusal(503, "The service is unavailable.")
            if request.path.startswith("/v1/"):
                _check_key(request, settings)
            if not is_chat:
                return self._describe(request, settings, dialect, headers)
            random = Random(f"{settings.seed}:{self._meter.attempts}")
            self._check_load(settings, random)
            if (capped := _byte_cap(request, settings, headers)) is not None:
                return capped
            job = Job(parse_chat(body, settings, dialect), settings, dialect, random, request_id)
            broken = await broken_response(job, request, headers)
            return await self._engine.serve(job, request, headers) if broken is None else broken
        except Refusal as refusal:
            return _json(refusal.body(dialect), {**headers, **refusal.headers}, refusal.status)
        except ConnectionError:  # the client left, so nothing is sent
            return web.Response()

    def _check_load(self, settings: Settings, random: Random) -> None:
        if settings.has("throttled") and self._meter.attempts % settings.throttle_every == 0:
            seconds = settings.retry_after_s
            wait = {"Retry-After": str(math.ceil(seconds)), "retry-after-ms": str(round(seconds * 1000))}
            raise Refusal(429, "Rate limit reached for requests.", wait, type="requests", code="rate_limit_exceeded")
        if settings.has("random_5xx") and random.random() < settings.error_rate:
            raise Refusal(random.choice((500, 502, 503)), "The server had an error while processing your request.")

    def _describe(
        self, request: web.BaseRequest, settings: Settings, dialect: Dialect, headers: dict[str, str]
    ) -> web.Response:
        path = request.path if request.method == "GET" else ""
        window = settings.advertised_window or settings.window
        if path == "/v1/models" and dialect.listing != "none":
            entry = {"id": settings.model, "object": "model", "created": 1_780_000_000, "owned_by": dialect.owned_by}
            for field in dialect.window_fields:
                put(entry, field, window)
            if dialect.timings:  # llama.cpp lists the training length, which is not what it serves
                entry["meta"] = {"n_ctx_train": 4 * window}
            return _json([entry] if dialect.listing == "array" else {"object": "list", "data": [entry]}, headers)
        if path in dialect.routes:
            facts = filled(dialect.routes[path], version=settings.engine_version, window=window, model=settings.model)
            return _json(facts, headers)
        if path == "/metrics" and settings.speculative_tokens:
            return web.Response(text=self._meter.prometheus(settings.model), headers=headers)
        raise Refusal(404, f"Unknown request URL: {request.method} {request.raw_path}", code="unknown_url")


def _headers(settings: Settings, dialect: Dialect, request_id: str) -> dict[str, str]:
    if settings.has("hostile_names"):
        request_id += "<script>alert(1)</script>[bold red]\u009b2J\u202e"  # as much as a header can hold
    headers = {MARK: "1", **filled(dialect.headers, id=request_id, version=settings.engine_version)}
    return headers | ACCOUNT_HEADERS if settings.has("account_headers") else headers


def _check_key(request: web.BaseRequest, settings: Settings) -> None:
    offered = (request.headers.get("Authorization", "").removeprefix("Bearer "), request.headers.get("api-key"))
    if settings.api_key and settings.api_key not in offered and not settings.has("any_key_accepted"):
        raise Refusal(401, "Incorrect API key provided.", type="authentication_error", code="invalid_api_key")


def _byte_cap(request: web.BaseRequest, settings: Settings, headers: dict[str, str]) -> web.Response | None:
    cap = settings.max_body_bytes or 2 * settings.window
    if request.content.total_bytes <= cap:
        return None
    if settings.has("byte_cap_400"):
        raise Refusal(400, f"Request body too large: the limit is {cap} bytes.")
    return html(413, "413 Request Entity Too Large", headers) if settings.has("byte_cap_413") else None


def _decoded(data: bytes) -> Any:
    try:
        return msgspec.json.decode(data)
    except (ValueError, RecursionError):
        return None


def _json(body: object, headers: dict[str, str], status: int = 200) -> web.Response:
    return web.Response(status=status, body=msgspec.json.encode(body), content_type="application/json", headers=headers)
