"""How the driver starts a worker and talks to it: as a child process, here or of an actor on a Ray cluster."""

import asyncio
import logging
import socket
import sys
from contextlib import AsyncExitStack, suppress
from typing import Any
from urllib.parse import urlsplit

from acceptance.errors import SetupError, Stopped

_PLACEMENT_S, _CONNECT_S = 120, 10
_BUFFER_BYTES = 16 << 20  # of results, so that a distant driver does not leave them in the worker


class LocalWorker:
    async def start(self) -> None:
        pipe, command = asyncio.subprocess.PIPE, (sys.executable, "-P", "-m", "acceptance.load.worker")
        # In a session of its own, so that Ctrl-C reaches only the driver, which then collects what was in flight.
        self._child = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, limit=_BUFFER_BYTES, start_new_session=True
        )
        assert self._child.stdin
        assert self._child.stdout
        self._input, self.output = self._child.stdin, self._child.stdout

    def send(self, data: bytes) -> None:
        if not self._input.is_closing():
            self._input.write(data)

    async def close(self) -> None:
        with suppress(ProcessLookupError):
            self._child.kill()
        await self._child.communicate(b"")


class RayActor(LocalWorker):
    """Passes bytes to and from a child process, since Ray's own threads would disturb a worker's timing."""

    async def read(self) -> bytes:
        return await self.output.read(_BUFFER_BYTES)


class RayWorker:
    def __init__(self, ray: Any) -> None:
        self.output = asyncio.StreamReader()
        self._ray, self._unsent = ray, asyncio.Queue[bytes]()
        self._actor = ray.remote(RayActor).options(num_cpus=1, scheduling_strategy="SPREAD").remote()
        self._tasks: list[asyncio.Task[None]] = []

    async def start(self) -> None:
        try:
            await asyncio.wait_for(self._actor.start.remote(), _PLACEMENT_S)
        except (TimeoutError, self._ray.exceptions.RayError) as error:
            raise Stopped(
                "client",
                f"The Ray cluster did not start a worker ({type(error).__name__}). Each needs a free CPU, on a node "
                "with this version of endpoint-acceptance installed.",
            ) from None
        self._tasks = [asyncio.create_task(self._send_in_order()), asyncio.create_task(self._receive())]

    def send(self, data: bytes) -> None:
        self._unsent.put_nowait(data)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._ray.kill(self._actor)  # the worker ends when its input does

    async def _send_in_order(self) -> None:
        """Ray keeps no order among the calls to an asynchronous actor."""
        with suppress(self._ray.exceptions.RayError):
            while True:
                pieces = [await self._unsent.get(), *(self._unsent.get_nowait() for _ in range(self._unsent.qsize()))]
                await self._actor.send.remote(b"".join(pieces))

    async def _receive(self) -> None:
        with suppress(self._ray.exceptions.RayError):
            while data := await self._actor.read.remote():
                self.output.feed_data(data)
        self.output.feed_eof()


WorkerHandle = LocalWorker | RayWorker


async def start_worker(ray_address: str | None, cleanup: AsyncExitStack) -> WorkerHandle:
    if ray_address:
        remote = RayWorker(join_cluster(ray_address))
        cleanup.push_async_callback(remote.close)  # its actor exists even if it never starts
        await remote.start()
        return remote
    local = LocalWorker()
    await local.start()
    cleanup.push_async_callback(local.close)
    return local


def join_cluster(address: str) -> Any:
    try:
        import ray
    except ImportError:
        raise SetupError("A Ray address needs Ray. Run `pip install 'endpoint-acceptance[ray]'`.") from None
    if not ray.is_initialized():
        try:
            if address != "auto":
                _require_reachable(address)
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError, RuntimeError) as error:
            raise SetupError(f"The Ray cluster at {address} cannot be joined ({error}). Check the address.") from None
    return ray


def _require_reachable(address: str) -> None:
    """Ray itself would try a dead address for many minutes."""
    head = urlsplit(address if "://" in address else f"//{address}")
    if not head.hostname or not head.port:
        raise ValueError("write HOST:PORT, ray://HOST:PORT or auto")
    socket.create_connection((head.hostname, head.port), _CONNECT_S).close()
