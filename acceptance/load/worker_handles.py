"""How the driver starts a worker and talks to it: as a child process, here or of an actor on a Ray cluster."""

import asyncio
import logging
import socket
import sys
from contextlib import AsyncExitStack, suppress
from typing import Any
from urllib.parse import urlsplit

from acceptance.errors import SetupError, Stopped
from acceptance.load.messages import read_frame

_PLACEMENT_S, _CONNECT_S = 120, 10


class LocalWorker:
    async def start(self) -> None:
        pipe = asyncio.subprocess.PIPE
        # In a session of its own, so that Ctrl-C reaches only the driver, which then collects what was in flight.
        self._child = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", "acceptance.load.worker", stdin=pipe, stdout=pipe, start_new_session=True
        )

    def send(self, frame: bytes) -> None:
        assert self._child.stdin
        if not self._child.stdin.is_closing():
            self._child.stdin.write(frame)

    async def receive(self) -> list[bytes]:
        """Some frames. An empty one means that the worker has gone."""
        assert self._child.stdout
        return [await read_frame(self._child.stdout)]

    async def close(self) -> None:
        with suppress(ProcessLookupError):
            self._child.kill()
        await self._child.communicate(b"")


class RayActor:
    """Forwards frames to a child process, since Ray's own threads would disturb a worker's timing."""

    async def start(self) -> None:
        self._worker, self._frames = LocalWorker(), asyncio.Queue[bytes]()
        await self._worker.start()
        self._reading = asyncio.create_task(self._read())

    async def send(self, frames: list[bytes]) -> None:
        self._worker.send(b"".join(frames))

    async def receive(self) -> list[bytes]:
        return await _take_all(self._frames)

    async def _read(self) -> None:
        while frame := (await self._worker.receive())[0]:
            self._frames.put_nowait(frame)
        self._frames.put_nowait(b"")


class RayWorker:
    def __init__(self, ray: Any) -> None:
        self._ray, self._unsent = ray, asyncio.Queue[bytes]()
        self._actor = ray.remote(RayActor).options(num_cpus=1, scheduling_strategy="SPREAD").remote()
        self._sending: asyncio.Task[None] | None = None

    async def start(self) -> None:
        try:
            await asyncio.wait_for(self._actor.start.remote(), _PLACEMENT_S)
        except (TimeoutError, self._ray.exceptions.RayError) as error:
            raise Stopped(
                "client",
                f"The Ray cluster did not start a worker ({type(error).__name__}). Each needs a free CPU, on a node "
                "with this version of endpoint-acceptance installed.",
            ) from None
        self._sending = asyncio.create_task(self._send_in_order())

    def send(self, frame: bytes) -> None:
        self._unsent.put_nowait(frame)

    async def receive(self) -> list[bytes]:
        try:
            return list(await self._actor.receive.remote())
        except self._ray.exceptions.RayError:
            return [b""]

    async def close(self) -> None:
        if self._sending:
            self._sending.cancel()
        self._ray.kill(self._actor)  # the worker ends when its input does

    async def _send_in_order(self) -> None:
        """Ray keeps no order among the calls to an asynchronous actor."""
        with suppress(self._ray.exceptions.RayError):
            while True:
                await self._actor.send.remote(await _take_all(self._unsent))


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


async def _take_all(frames: asyncio.Queue[bytes]) -> list[bytes]:
    """Waits for at least one."""
    return [await frames.get(), *(frames.get_nowait() for _ in range(frames.qsize()))]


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
