"""A status line beside pytest's own output, on a terminal only."""

import os
import shutil
import sys
import time

_INTERVAL_S = 0.25


class StatusLine:
    def __init__(self) -> None:
        # pytest redirects the standard streams while a test runs, so keep a way to the terminal.
        self._terminal = os.dup(sys.stdout.fileno()) if sys.stdout.isatty() else None
        self._shown_at = 0.0

    def show(self, text: str) -> None:
        if self._terminal is not None and time.monotonic() - self._shown_at >= _INTERVAL_S:
            self._shown_at = time.monotonic()
            self._below(f"\x1b[2m{text[: shutil.get_terminal_size().columns - 1]}\x1b[0m")

    def clear(self) -> None:
        if self._shown_at:
            self._shown_at = 0.0
            self._below("")

    def _below(self, text: str) -> None:
        """Makes room on the next line, writes there, and puts the cursor back."""
        assert self._terminal is not None
        os.write(self._terminal, f"\x1bD\x1b[A\x1b7\x1b[B\r\x1b[K{text}\x1b8".encode())
