"""Keeps a worker's event loop free to read the clock, and measures how well that went.

A read is stamped and queued, nothing more. Decoding happens here, in slices so short that the sockets are polled
again at once. Each slice leaves a beat, and the beats bound how long any byte can have waited for its stamp.
"""

import asyncio
from array import array
from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from time import perf_counter

_BEAT_S = 0.001
_SLICE_S = 0.0002
_LONGEST_WAIT_S = 0.05  # older reads are decoded whatever it costs, which bounds the backlog

Read = tuple[Callable[[bytes, float], None], bytes, float]  # who takes it, the bytes, and when they came


class Heartbeat:
    def __init__(self) -> None:
        self.backlog: deque[Read] = deque()
        self._beats = array("d", [perf_counter()])
        self._loop = asyncio.get_running_loop()
        self._next: asyncio.Handle = self._loop.call_soon(self._beat)

    def lag_at(self, moment: float) -> float:
        """Seconds. The sockets were polled between the two beats before a stamp, and its bytes were not there yet."""
        return max(0.0, moment - self._beats[max(0, bisect_left(self._beats, moment) - 2)])

    def forget_before(self, moment: float) -> None:
        del self._beats[: max(0, bisect_left(self._beats, moment) - 2)]

    def stop(self) -> None:
        self._next.cancel()

    def _beat(self) -> None:
        now, backlog = perf_counter(), self.backlog
        self._beats.append(now)
        until, overdue = now + _SLICE_S, now - _LONGEST_WAIT_S
        while backlog:
            take, data, at = backlog.popleft()
            take(data, at)
            if at > overdue and perf_counter() > until:
                break
        self._next = self._loop.call_soon(self._beat) if backlog else self._loop.call_later(_BEAT_S, self._wake)

    def _wake(self) -> None:
        """A timer and a callback may share a turn of the loop. Two callbacks in a chain never do."""
        self._next = self._loop.call_soon(self._beat)
