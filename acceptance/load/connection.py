"""One HTTP/1.1 connection that carries one timed request at a time."""

import asyncio
import ssl
from collections.abc import Iterable
from time import perf_counter, thread_time

import httptools

from acceptance.endpoint.decoder import Decoder
from acceptance.evidence import Failure
from acceptance.load.poller import Poller, ask_for_stamps
from acceptance.load.wire import Wire

_HEAD_BYTES = 256 << 10
_LATE_S = 0.005  # chunks that a prompter read finds together were sent together
_LINGER_S = 0.05  # for the end of a body, once the reply in it is complete


class Flight:
    """One request on its way. Moments are those of perf_counter."""

    def __init__(self, decoder: Decoder, start: float) -> None:
        self.decoder, self.start = decoder, start
        self.landed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.upload_s: float | None = None
        self.upload_cpu_s = 0.0
        self.reading_lag_s = 0.0  # the most, among the reads that some metric rests on
        self.ended_at = start
        self.broken: Failure | None = None
        self.detail = ""

    def land(self, at: float, broken: Failure | None = None, detail: str = "") -> None:
        if not self.landed.done():
            self.ended_at, self.broken, self.detail = at, broken, detail
            self.landed.set_result(None)


class Connection:
    def __init__(self, wire: Wire, poller: Poller, connect_s: float) -> None:
        self.open = True
        self.connect_s: float | None = connect_s  # until its first request has reported it
        self.idle_since = 0.0
        self._wire, self._poller = wire, poller
        self._parser = httptools.HttpResponseParser(self)
        self._flight: Flight | None = None
        self._headers: dict[str, str] = {}
        self._head_room = _HEAD_BYTES
        self._in_body = False
        self._at = 0.0
        self._lag_s = 0.0
        self._stage = 0
        ask_for_stamps(wire.sock)
        poller.watch(wire.sock, self._take, urgent=True)

    def send(self, flight: Flight, pieces: Iterable[bytes]) -> None:
        self._flight, self._head_room, self._in_body = flight, _HEAD_BYTES, False
        cpu, began = thread_time(), perf_counter()

        def sent() -> None:
            flight.upload_s, flight.upload_cpu_s = perf_counter() - began, thread_time() - cpu

        self._at, self._stage = began, 0
        self._wire.send(pieces, sent)

    def close(self) -> None:
        self._flight = None
        if self.open:
            self.open = False
            self._poller.forget(self._wire.sock)
            self._wire.close()

    def _take(self, data: bytes | OSError, at: float, lag_s: float) -> None:
        if not self.open:
            return
        self._lag_s = lag_s
        if at > self._at:
            self._at = at
        if not data or isinstance(data, OSError):
            self._hang_up(data or None)
            return
        ended = False
        try:
            if self._wire.tls:
                data, ended = self._wire.unseal(data)
            if flight := self._flight:
                before = flight.decoder.chunks if lag_s > _LATE_S else None
                self._parser.feed_data(data)
                if before is not None:
                    flight.decoder.spread(before, at - lag_s - flight.start)
            elif data:  # nothing was asked
                self.close()
        except ssl.SSLError as error:
            self._hang_up(error)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            self._break(self._at, "malformed", f"The reply is not HTTP: {error}")
        if ended:
            self._hang_up(None)
        elif not self._in_body:
            self._head_room -= len(data)
            if self._head_room < 0:
                self._break(self._at, "runaway", "The reply's headers have no end.")

    def _hang_up(self, error: object) -> None:
        framed = "content-length" in self._headers or "transfer-encoding" in self._headers
        whole = self._in_body and not framed and not error
        self._break(self._at, None if whole else "reset", repr(error) if error else "The host closed the connection.")

    def _break(self, at: float, failure: Failure | None, detail: str = "") -> None:
        if self._flight:
            self._flight.land(at, failure, detail)
        self.close()

    def _stop_lingering(self, flight: Flight, at: float) -> None:
        if self._flight is flight:
            self._break(at, None)

    # What httptools calls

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
            if decoder.stage != self._stage:
                if not self._stage:
                    self._poller.watch(self._wire.sock, self._take, urgent=False)
                self._stage = decoder.stage
                flight.reading_lag_s = max(flight.reading_lag_s, min(self._lag_s, self._at - flight.start))
            if decoder.over:
                asyncio.get_running_loop().call_later(_LINGER_S, self._stop_lingering, flight, self._at)

    def on_message_complete(self) -> None:
        if self._flight and self._in_body:
            self._flight.land(self._at)
            self._flight = None
            if self._wire.sending or not self._parser.should_keep_alive():
                self.close()
            else:
                self._poller.watch(self._wire.sock, self._take, urgent=True)
