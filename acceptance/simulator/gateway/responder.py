"""Sends the HTTP response to one request, whether a completion or an interruption."""

import socket
import struct
from contextlib import suppress

import msgspec
from aiohttp import web

from acceptance.simulator.fronts.front import Front
from acceptance.simulator.gateway import timing
from acceptance.simulator.interruptions import Interruption, Page, RawBody, Refusal, Reset
from acceptance.simulator.job import Job

_MEDIA_TYPES = {True: "text/event-stream", False: "application/json"}


class Responder:
    def __init__(self, http: web.BaseRequest, headers: dict[str, str]) -> None:
        self._http = http
        self.arrived = timing.now()
        self.headers = {"x-acceptance-simulator": "1", **headers}

    def whole(self, body: bytes, stream: bool = False, status: int = 200) -> web.Response:
        return web.Response(status=status, body=body, content_type=_MEDIA_TYPES[stream], headers=self.headers)

    def json(self, body: object) -> web.Response:
        return self.whole(msgspec.json.encode(body))

    async def begin(self, stream: bool) -> web.StreamResponse:
        response = web.StreamResponse(headers={**self.headers, "Content-Type": _MEDIA_TYPES[stream]})
        await response.prepare(self._http)
        return response

    async def carry_out(self, interruption: Interruption, job: Job, front: Front) -> web.StreamResponse:
        match interruption:
            case Refusal(status=status):
                self.headers |= interruption.headers
                return self.whole(front.error(job, interruption), status == 200, status)
            case Page(status, title, None):
                page = f"<html><head><title>{title}</title></head><body><h1>{title}</h1><hr>nginx</body></html>"
                return web.Response(status=status, text=page, content_type="text/html", headers=self.headers)
            case Page(status, _, str(location)):
                return web.Response(status=status, headers={**self.headers, "Location": location})
            case RawBody(writes):
                with suppress(Reset, ConnectionError):
                    response = await self.begin(job.request.stream)
                    for data, pause in writes(front.frame(job)):
                        await response.write(data)
                        await timing.until(timing.now() + pause)
                    return response
            case Reset(after_s):
                await timing.until(self.arrived + after_s)
        return self._reset()

    def _reset(self) -> web.Response:
        if (transport := self._http.transport) and not transport.is_closing():
            # Closing with a linger time of zero sends RST in place of FIN.
            transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            transport.abort()
        return web.Response()
