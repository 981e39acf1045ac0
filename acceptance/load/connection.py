"""One HTTP/1.1 connection that carries one timed request at a time."""

import asyncio
from collections import deque
from collections.abc import Iterable
from time import perf_counter, thread_time
from typing import cast

import httptools

from acceptance.endpoint.decoder import Decoder
from acceptance.evidence import Failure
from acceptance.load.heartbeat import Heartbeat

_WRITE_BYTES = 64 << 10  # a long prompt goes out in pieces, so that no connection holds a copy of it
_FLOOD_BYTES = 32 << 10  # after a read this large, the socket waits until it is decoded
_HEAD_BYTES = 256 << 10
_LINGER_S = 0.05  # for the end of a body, once the reply in it is complete


class Flight:
    """One request on its way. Moments are those of perf_counter."""

    def __init__(self, decoder: Decoder, start: float) -> None:
        self.decoder, self.start = decoder, start
        self.landed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.written_at: float | None = None
        self.uploaded_at: float | None = None
        self.upload_cpu_s = 0.0
        self.ended_at = start
        self.broken: Failure | None = None
        self.detail = ""

    def land(self, at: float, broken: Failure | None = None, detail: str = "") -> None:
        if not self.landed.done():
            self.ended_at, self.broken, self.detail = at, broken, detail
            self.landed.set_result(None)


class Connection(asyncio.Protocol):
    def __init__(self, heartbeat: Heartbeat) -> None:
        self.open = False
        self.connect_s: float | None = None  # until its first request has reported it
        self.idle_since = 0.0
        self._queue = heartbeat.backlog.append
        self._parser = httptools.HttpResponseParser(self)
        self._flight: Flight | None = None
        self._unsent: deque[memoryview] = deque()
        self._paused = False
        self._headers: dict[str, str] = {}
        self._head_room = 0
        self._in_body = False
        self._at = 0.0
        self._cpu_at_start = 0.0

    def send(self, flight: Flight, pieces: Iterable[bytes]) -> None:
        self._flight, self._head_room, self._in_body = flight, _HEAD_BYTES, False
        self._unsent.extend(memoryview(piece) for piece in pieces if piece)
        if sum(map(len, self._unsent)) <= _WRITE_BYTES:
            self._unsent = deque([memoryview(b"".join(self._unsent))])
        self._cpu_at_start = thread_time()
        flight.written_at = perf_counter()
        self._upload()

    def close(self) -> None:
        self._flight = None
        self._unsent.clear()
        if self.open:
            self.open = False
            self._transport.abort()

    def _upload(self) -> None:
        flight = self._flight
        if flight is None or flight.uploaded_at or self._paused or not self.open:
            return
        if self._unsent:
            piece = self._unsent.popleft()
            if len(piece) > _WRITE_BYTES:
                self._unsent.appendleft(piece[_WRITE_BYTES:])
            self._transport.write(piece[:_WRITE_BYTES])
        if self._unsent:
            asyncio.get_running_loop().call_soon(self._upload)
        elif not self._paused:
            flight.uploaded_at, flight.upload_cpu_s = perf_counter(), thread_time() - self._cpu_at_start

    # What the event loop calls

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport, self.open = cast(asyncio.Transport, transport), True

    def data_received(self, data: bytes) -> None:
        if len(data) < _FLOOD_BYTES:
            self._queue((self._parse, data, perf_counter()))
        else:
            self._queue((self._parse_flood, data, perf_counter()))
            self._transport.pause_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        self.open = False
        self._queue((self._hang_up, repr(exc).encode() if exc else b"", perf_counter()))

    def pause_writing(self) -> None:
        self._paused = True

    def resume_writing(self) -> None:
        self._paused = False
        asyncio.get_running_loop().call_soon(self._upload)

    # What the heartbeat calls, a little later

    def _parse(self, data: bytes, at: float) -> None:
        if self._flight is None:
            return self.close()  # nothing was asked
        self._at = at
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            self._break(at, "malformed", f"The reply is not HTTP: {error}")
        if not self._in_body:
            self._head_room -= len(data)
            if self._head_room < 0:
                self._break(at, "runaway", "The reply's headers have no end.")
        return None

    def _parse_flood(self, data: bytes, at: float) -> None:
        self._parse(data, at)
        if self.open:
            self._transport.resume_reading()

    def _hang_up(self, error: bytes, at: float) -> None:
        framed = "content-length" in self._headers or "transfer-encoding" in self._headers
        whole = self._in_body and not framed and not error
        self._break(at, None if whole else "reset", error.decode() or "The host closed the connection.")

    def _break(self, at: float, failure: Failure | None, detail: str = "") -> None:
        if self._flight:
            self._flight.land(at, failure, detail)
        self.close()

    def _stop_lingering(self, flight: Flight, at: float) -> None:
        if self._flight is flight:
            self._break(at, None)

    # What the parser calls

    def on_message_begin(self) -> None:
        self._headers = {}

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self._in_body:
            self._headers[name.decode("latin-1").lower()] = value.decode("latin-1")

    def on_headers_complete(self) -> None:
        status = self._parser.get_status_code()
        if self._flight and status >= 200:
            self._in_body = True
            self._flight.decoder.head(status, self._headers, self._at - self._flight.start)

    def on_body(self, body: bytes) -> None:
        flight = self._flight
        if flight and not (decoder := flight.decoder).over:
            decoder.feed(body, self._at - flight.start)
            if decoder.over:
                asyncio.get_running_loop().call_later(_LINGER_S, self._stop_lingering, flight, self._at)

    def on_message_complete(self) -> None:
        if self._flight and self._in_body:
            self._flight.land(self._at)
            self._flight = None
            if self._unsent or not self._parser.should_keep_alive():
                self.close()
