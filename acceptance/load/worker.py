"""A process that does nothing but send orders and time their replies. Budget and records are the driver's.

It takes messages on standard input and answers on standard output, here or on a node of a Ray cluster.
"""

import asyncio
import gc
import resource
import sys
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter
from typing import TYPE_CHECKING

from acceptance.endpoint.reply import Reply
from acceptance.errors import Stopped
from acceptance.evidence import Timing
from acceptance.load.messages import GO, STOP, Done, Job, Order, Ready, Result, pack, read_frame, unpack
from acceptance.load.transport import TimingTransport

if TYPE_CHECKING:
    from acceptance.load.proxied import ProxiedTransport

_TIDY_S = 0.1
_TIMER_S = 0.0015  # a timer may ring this late
_MOST_FILES = 1 << 16


class Worker:
    def __init__(self, job: Job, tell: Callable[[object], None]) -> None:
        self._job, self._tell = job, tell
        self._transport = _transport_for(job)
        self._orders: asyncio.Queue[Order] = asyncio.Queue()
        self._flying: dict[int, float] = {}  # when each began
        self._origin = 0.0

    async def serve(self, inbox: asyncio.StreamReader) -> None:
        done = Done()
        try:
            await self._transport.keep_ready(self._job.connections)
            gc.collect()
            gc.freeze()  # a collection now has next to nothing to walk
            self._tell(Ready(self._transport.name))
            async with asyncio.TaskGroup() as tasks:
                while (frame := await read_frame(inbox)) and (message := unpack(frame)) != STOP:
                    if message == GO:
                        self._origin = perf_counter()
                        tasks.create_task(self._start_users(tasks) if self._job.users else self._keep_schedule(tasks))
                        tasks.create_task(self._tidy())
                    else:
                        self._orders.put_nowait(message)
                raise _Dismissed
        except* _Dismissed:
            pass
        except* Stopped as stops:
            stop = stops.exceptions[0]
            assert isinstance(stop, Stopped)
            done = Done(stop.cause, stop.reason)
        for number, began in self._flying.items():
            waited = Timing(e2e_ms=round((perf_counter() - began) * 1000, 3))
            self._tell(Result(number, began - self._origin, Reply(waited, failure="interrupted")))
        await self._transport.close()
        self._tell(done)

    async def _start_users(self, tasks: asyncio.TaskGroup) -> None:
        for _ in range(self._job.users):
            tasks.create_task(self._be_a_user())
            await asyncio.sleep(0)  # early replies are read between the writes

    async def _be_a_user(self) -> None:
        while True:
            await self._fly(await self._orders.get(), None)

    async def _keep_schedule(self, tasks: asyncio.TaskGroup) -> None:
        while True:
            order = await self._orders.get()
            due = self._origin + (order.due_s or 0)
            while (wait := due - perf_counter()) > 0:
                await asyncio.sleep(max(0, wait - _TIMER_S))
            tasks.create_task(self._fly(order, due))

    async def _fly(self, order: Order, due: float | None) -> None:
        template = self._job.templates[order.template]
        self._flying[order.number] = perf_counter()
        start, reply = await self._transport.send(template.request, template.pieces(order), due)
        del self._flying[order.number]
        self._tell(Result(order.number, start - self._origin, reply))

    async def _tidy(self) -> None:
        while True:
            await asyncio.sleep(_TIDY_S)
            await self._transport.keep_ready(0 if self._job.users else self._job.connections)


class _Dismissed(Exception):
    """Leaves the task group, which cancels whatever is in flight."""


def _transport_for(job: Job) -> "TimingTransport | ProxiedTransport":
    if not job.access.proxy:
        return TimingTransport(job.access, job.timeout_s)
    from acceptance.load.proxied import ProxiedTransport

    return ProxiedTransport(job.access, job.timeout_s)


async def _serve_parent() -> None:
    loop, inbox = asyncio.get_running_loop(), asyncio.StreamReader()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(inbox), sys.stdin)
    outbox, _ = await loop.connect_write_pipe(asyncio.Protocol, sys.stdout)

    def tell(message: object) -> None:
        if not outbox.is_closing():
            outbox.write(pack(message))

    if frame := await read_frame(inbox):
        await Worker(unpack(frame), tell).serve(inbox)
        while await read_frame(inbox):  # the driver hangs up once it has read everything
            pass


def main() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        most = _MOST_FILES if hard == resource.RLIM_INFINITY else hard
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))
    try:
        import uvloop
    except ImportError:
        asyncio.run(_serve_parent())
    else:
        uvloop.run(_serve_parent())


if __name__ == "__main__":
    main()
