"""Lets Ctrl-C and SIGTERM end paid work in good order."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def interruptible() -> Iterator[None]:
    """Both act as Ctrl-C, even in a shell's background job, which starts with SIGINT ignored."""
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number, handler in (
                (signal.SIGINT, signal.default_int_handler),
                (signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT)),
            ):
                restore.callback(signal.signal, number, signal.signal(number, handler))
        yield
