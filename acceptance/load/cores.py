"""The cores that a load may use."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def leave_one_core_free() -> Iterator[None]:
    """Keeps this thread, and the workers that it starts, off one core, for the sake of a host on this machine.

    The kernel likes to run the two ends of a socket on one core, even while another is idle. The host then waits for
    us, and its tokens really are late: by some 25 ms at p99, with 512 streams.
    """
    if sys.platform != "linux" or len(allowed := os.sched_getaffinity(0)) < 2:
        yield
        return
    os.sched_setaffinity(0, allowed - {min(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
