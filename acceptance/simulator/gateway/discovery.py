"""What the host says of itself: its model list, its version and its metrics."""

from aiohttp import web

from acceptance.simulator.dialect import filled, put
from acceptance.simulator.gateway.meter import Meter
from acceptance.simulator.gateway.responder import Responder
from acceptance.simulator.interruptions import Refusal
from acceptance.simulator.job import Job


def describe(job: Job, http: web.BaseRequest, meter: Meter, out: Responder) -> web.Response:
    settings, dialect = job.settings, job.dialect
    path = http.path if http.method == "GET" else ""
    window = settings.advertised_window or settings.window
    if path == "/v1/models" and dialect.listing != "none":
        entry = {"id": settings.model, "object": "model", "created": 1_780_000_000, "owned_by": dialect.owned_by}
        for field in dialect.window_fields:
            put(entry, field, window)
        if dialect.lists_training_length:  # which is not what it serves
            entry["meta"] = {"n_ctx_train": 4 * window}
        return out.json([entry] if dialect.listing == "array" else {"object": "list", "data": [entry]})
    if route := dialect.routes.get(path):
        return out.json(filled(route, version=settings.engine_version, window=window, model=settings.model))
    if path == "/metrics" and settings.speculative_tokens:
        return web.Response(text=meter.prometheus(settings.model), headers=out.headers)
    raise Refusal(404, f"Unknown request URL: {http.method} {http.raw_path}", code="unknown_url")
