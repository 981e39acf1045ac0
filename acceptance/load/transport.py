"""The transport for timed load: bare connections that feed the same Decoder as the SDK's. It never retries."""

import asyncio
import errno
from collections import deque
from dataclasses import replace
from time import perf_counter
from urllib.parse import quote, urlsplit

from acceptance.endpoint.access import Access
from acceptance.endpoint.decoder import Decoder
from acceptance.endpoint.reply import Reply
from acceptance.endpoint.request import Request
from acceptance.errors import Stopped
from acceptance.load.connection import Connection, Flight
from acceptance.load.heartbeat import Heartbeat

_CONNECT_S = 30
_OPENING_AT_ONCE = 64  # more would overflow a small listen queue
_IDLE_S = 4  # servers commonly drop an idle connection at five, and a request must not cross that on the wire
_TRIAL_S = 0.02
_OUR_LIMITS = (errno.EMFILE, errno.ENFILE, errno.EADDRNOTAVAIL, errno.ENOBUFS)


class TimingTransport:
    """A connection opened ahead of a request is off the clock. One that a request has to wait for is on it."""

    name = "timing"

    def __init__(self, access: Access, timeout_s: float, heartbeat: Heartbeat) -> None:
        self._access, self._timeout_s, self._heartbeat = access, timeout_s, heartbeat
        self._url = url = urlsplit(access.url("/chat/completions"))
        self._tls = access.tls if url.scheme == "https" else None
        target = quote(url.path, safe="/%:@!$&'()*+,;=") + (f"?{url.query}" if url.query else "")
        self._opening = f"POST {target} HTTP/1.1\r\nhost: {url.netloc.encode('idna').decode()}\r\n"
        self._idle: deque[Connection] = deque()
        self._keeps_alive: bool | None = None

    async def keep_ready(self, count: int) -> None:
        """Has this many fresh connections stand idle, if the host takes them."""
        while self._idle and (not self._idle[0].open or perf_counter() - self._idle[0].idle_since > _IDLE_S):
            self._idle.popleft().close()
        wanted = iter(range(count - len(self._idle)))

        async def open_some() -> None:
            for _ in wanted:
                try:
                    self._rest(await self._connect())
                except OSError:
                    return  # the request that needs it will try again, and record why not

        await asyncio.gather(*(open_some() for _ in range(min(count - len(self._idle), _OPENING_AT_ONCE))))

    async def send(self, request: Request, pieces: tuple[bytes, ...], due: float | None) -> tuple[float, Reply]:
        """The body comes in `pieces`. Returns when the clock started, which is `due` if that is given."""
        headers = self._access.headers | request.headers | {"content-length": str(sum(map(len, pieces)))}
        head = (self._opening + "".join(f"{name}: {value}\r\n" for name, value in headers.items()) + "\r\n").encode()
        decoder, connection = Decoder(request.stream, request.output_tokens), self._take_idle()
        began = perf_counter()
        flight = Flight(decoder, began if due is None else due)
        try:
            connection = connection or await self._connect()
        except OSError as error:
            return flight.start, decoder.end(perf_counter() - flight.start, "connect", repr(error))
        try:
            connection.send(flight, (head, *pieces))
            async with asyncio.timeout(self._timeout_s - (perf_counter() - began)):
                await flight.landed
        except TimeoutError:
            flight.ended_at, flight.broken = perf_counter(), "timeout"
        finally:
            if flight.landed.cancelled():
                connection.close()
        reply = self._reply(flight, connection, late_s=began - flight.start)
        await self._release(connection)
        return flight.start, reply

    async def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _reply(self, flight: Flight, connection: Connection, late_s: float) -> Reply:
        connect_s, connection.connect_s = connection.connect_s, None
        reply = flight.decoder.end(
            flight.ended_at - flight.start,
            flight.broken,
            flight.detail,
            connect_ms=None if connect_s is None else _ms(connect_s),
            upload_ms=_ms(flight.uploaded_at - flight.written_at) if flight.uploaded_at and flight.written_at else None,
        )
        return _with_lag(reply, self._heartbeat, flight.start, late_s + flight.upload_cpu_s)

    async def _connect(self) -> Connection:
        began, url = perf_counter(), self._url
        try:
            async with asyncio.timeout(min(_CONNECT_S, self._timeout_s)):
                _, connection = await asyncio.get_running_loop().create_connection(
                    lambda: Connection(self._heartbeat),
                    url.hostname or "",
                    url.port or (443 if self._tls else 80),
                    ssl=self._tls,
                )
        except OSError as error:
            if error.errno in _OUR_LIMITS:
                advice = "Raise `ulimit -n`, add workers or lower the load."
                raise Stopped("client", f"This machine cannot open more connections ({error}). {advice}") from None
            raise
        connection.connect_s = perf_counter() - began
        return connection

    def _take_idle(self) -> Connection | None:
        while self._idle:
            if (connection := self._idle.popleft()).open:
                return connection
        return None

    async def _release(self, connection: Connection) -> None:
        """Some servers offer keep-alive and hang up all the same, so the first connections to finish are watched."""
        if connection.open and self._keeps_alive is None:
            await asyncio.sleep(_TRIAL_S)
            self._keeps_alive = connection.open and self._keeps_alive is not False
        if connection.open and self._keeps_alive:
            self._rest(connection)
        else:
            connection.close()

    def _rest(self, connection: Connection) -> None:
        connection.idle_since = perf_counter()
        self._idle.append(connection)


class ProxiedTransport:
    """The SDK speaks to proxies. Its clock is coarser, which shows as lag."""

    name = "sdk"

    def __init__(self, access: Access, timeout_s: float, heartbeat: Heartbeat) -> None:
        from acceptance.endpoint.sdk import SdkTransport

        self._sdk, self._heartbeat = SdkTransport(access, timeout_s), heartbeat

    async def keep_ready(self, count: int) -> None:
        """The SDK opens connections only as it needs them."""

    async def send(self, request: Request, pieces: tuple[bytes, ...], due: float | None) -> tuple[float, Reply]:
        began = perf_counter()
        reply = await self._sdk.send(replace(request, body=b"".join(pieces)))
        # The SDK's clock starts at the write and its bytes pass through several turns of the loop, so all that
        # lies between its times and ours counts as lag.
        unseen_s = max(0.0, perf_counter() - began - reply.timing.e2e_ms / 1000)
        late_s = 0.0 if due is None else began - due
        moments = {name: getattr(reply.timing, name) for name in _MOMENTS}
        shifted = {name: round(ms + late_s * 1000, 3) for name, ms in moments.items() if ms is not None}
        reply.timing = reply.timing.model_copy(update=shifted)
        reply.token_times = [at + late_s for at in reply.token_times]
        return began - late_s, _with_lag(reply, self._heartbeat, began - late_s, late_s + unseen_s)

    async def close(self) -> None:
        await self._sdk.close()


_MOMENTS = ("ttft_ms", "first_answer_ms", "last_token_ms", "e2e_ms")


def _with_lag(reply: Reply, heartbeat: Heartbeat, start: float, sending_s: float) -> Reply:
    moments = (getattr(reply.timing, name) for name in _MOMENTS)
    # A microsecond early, or rounding could carry a stamp past the beat that followed it.
    reading_s = max(heartbeat.lag_at(start + ms / 1000 - 1e-6) for ms in moments if ms is not None)
    reply.timing = reply.timing.model_copy(update={"lag_ms": _ms(sending_s + reading_s)})
    return reply


def _ms(seconds: float) -> float:
    return round(seconds * 1000, 3)
