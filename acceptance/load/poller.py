"""Reads a worker's sockets, tells when each read's bytes arrived, and bounds how wrong that can be.

On Linux the kernel stamps each packet as it comes in, so a busy worker does not make a host look slow. But a read has
one stamp, that of its last packet, so a first token must be read before the second comes. Sockets that wait for one are
therefore urgent: they are polled between short slices of the work on all the others. When a worker falls behind, those
others yield several chunks a read, which is cheaper, and blurs only the gaps between chunks.
"""

import asyncio
import selectors
import socket
import struct
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter

_SO_TIMESTAMPNS = 35  # on Linux; Python has no name for it
_STAMP = struct.Struct("ll")
_STAMP_ROOM = socket.CMSG_SPACE(_STAMP.size)
_READ_BYTES = 64 << 10
_POLL_S = 0.001
_SLICE_S = 0.0005
_MANY_STREAMS = 64  # past this, waking for each packet costs more than the stamps leave to gain

# Is given what was read (empty at the end), when it came, and the most by which any of it can have come earlier.
Taker = Callable[[bytes | OSError, float, float], None]


class Poller:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._urgent, self._streaming = selectors.DefaultSelector(), selectors.DefaultSelector()
        self._readable: deque[tuple[selectors.SelectorKey, int]] = deque()
        self._polled = self._swept = self._swept_before = perf_counter()
        self._epoch = 0.0  # the wall clock, which stamps go by, less ours
        self._stamped = False  # the kernel has been seen to do it
        self._eager = False
        self._next: asyncio.Handle = self._loop.call_soon(self._turn)

    def watch(self, sock: socket.socket, take: Taker, urgent: bool) -> None:
        self.forget(sock)
        (self._urgent if urgent else self._streaming).register(sock.fileno(), selectors.EVENT_READ, (sock, take))

    def forget(self, sock: socket.socket) -> None:
        for selector in (self._urgent, self._streaming):
            if sock.fileno() in selector.get_map():
                selector.unregister(sock.fileno())

    def stop(self) -> None:
        self._next.cancel()
        self._wake_for_packets(False)

    def _turn(self) -> None:
        self._next.cancel()
        self._epoch = time.time() - perf_counter()  # in this order, a pause between the two can only make stamps later
        since, self._polled = self._polled, perf_counter()
        for key, _ in self._urgent.select(0):
            self._read(key, since)
        readable, now = self._readable, perf_counter()
        if not readable:
            self._swept_before, self._swept = self._swept, now
            readable.extend(self._streaming.select(0))
        while readable:
            self._read(readable.popleft()[0], self._swept_before)
            if perf_counter() > now + _SLICE_S:
                break
        self._next = self._loop.call_soon(self._turn) if readable else self._loop.call_later(_POLL_S, self._turn)
        self._wake_for_packets(not self._stamped or len(self._streaming.get_map()) <= _MANY_STREAMS)

    def _read(self, key: selectors.SelectorKey, since: float) -> None:
        """`since` is a moment at which these bytes were not there yet."""
        sock, take = key.data
        try:
            data, notes, _, _ = sock.recvmsg(_READ_BYTES, _STAMP_ROOM)
        except BlockingIOError:
            return
        except OSError as error:
            data, notes = error, None
        at = perf_counter()
        if notes:
            seconds, nanoseconds = _STAMP.unpack(notes[0][2])
            stamp, self._stamped = seconds - self._epoch + nanoseconds * 1e-9, True
            if stamp < at:
                at = stamp if stamp > since else since  # in case the wall clock was set meanwhile
        take(data, at, at - since)

    def _wake_for_packets(self, eager: bool) -> None:
        if eager != self._eager:
            self._eager = eager
            for selector in (self._urgent, self._streaming):
                if eager:
                    self._loop.add_reader(selector.fileno(), self._turn)
                else:
                    self._loop.remove_reader(selector.fileno())


def ask_for_stamps(sock: socket.socket) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            sock.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
