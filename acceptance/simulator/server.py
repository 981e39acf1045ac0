"""The simulator as a server on loopback, in a background thread with its own event loop."""

import asyncio
import socket
import ssl
import threading
from typing import Self

from aiohttp import web

from acceptance.simulator.gateway.handler import Gateway, Received
from acceptance.simulator.gateway.meter import Meter
from acceptance.simulator.model.tokenizer import encoding
from acceptance.simulator.settings import Settings


class Simulator:
    """`settings` may be replaced while it runs. With `record`, every request is kept in `received`."""

    def __init__(
        self,
        settings: Settings | None = None,
        port: int = 0,
        *,
        ssl_context: ssl.SSLContext | None = None,
        record: bool = False,
    ) -> None:
        self.settings = settings or Settings()
        self.port = port
        self.meter = Meter()
        self.received: list[Received] = []
        self._ssl_context = ssl_context
        self._gateway = Gateway(self.meter, self.received if record else None)

    @property
    def base_url(self) -> str:
        return f"{'https' if self._ssl_context else 'http'}://127.0.0.1:{self.port}/v1"

    def __enter__(self) -> Self:
        encoding()  # or the first request would pay for building it
        listener = socket.create_server(("127.0.0.1", self.port), backlog=4096)
        self.port = listener.getsockname()[1]
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=(listener,), name="simulator", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def _run(self, listener: socket.socket) -> None:
        with listener, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve(listener))

    async def _serve(self, listener: socket.socket) -> None:
        handler = web.Server(self._respond, handler_cancellation=True, access_log=None)
        server = await self._loop.create_server(handler, sock=listener, ssl=self._ssl_context, backlog=4096)
        await self._stop.wait()
        server.close()
        await asyncio.sleep(0)  # lets a connection that was just accepted register
        for connection in handler.connections:  # some never end, so none is waited for
            if connection.transport:
                connection.transport.abort()
        await asyncio.sleep(0)

    async def _respond(self, request: web.BaseRequest) -> web.StreamResponse:
        return await self._gateway.respond(request, self.settings)
