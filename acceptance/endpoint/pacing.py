"""When a request outside a timed run may go."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from email.utils import parsedate_to_datetime

from acceptance.endpoint.dialects import STATED_WAIT

LONGEST_WAIT_S = 120
_FIRST_BACKOFF_S, _LONGEST_BACKOFF_S = 0.5, 16
_MINUTE = 60


class Pacer:
    def __init__(self, requests_per_minute: int | None, tokens_per_minute: int | None) -> None:
        self._most_requests = requests_per_minute or float("inf")
        self._most_tokens = tokens_per_minute or float("inf")
        self._recent: deque[tuple[float, int]] = deque()
        self._quiet_until = 0.0

    def pause(self, seconds: float) -> None:
        """Holds back every request, since what throttled one would throttle the next."""
        self._quiet_until = max(self._quiet_until, time.monotonic() + seconds)

    def delay(self, tokens: int) -> float:
        """Seconds to wait before asking again. At 0 the request is counted as sent."""
        now = time.monotonic()
        while self._recent and self._recent[0][0] <= now - _MINUTE:
            self._recent.popleft()
        if now < self._quiet_until:
            return self._quiet_until - now
        used = sum(count for _, count in self._recent)
        if self._recent and (len(self._recent) >= self._most_requests or used + tokens > self._most_tokens):
            return self._recent[0][0] + _MINUTE - now
        self._recent.append((now, tokens))
        return 0

    async def turn(self, tokens: int) -> None:
        while seconds := self.delay(tokens):
            await asyncio.sleep(seconds)


def retry_delay(headers: dict[str, str], attempt: int, error: str = "") -> float:
    """What the host asks for, or else a delay that doubles."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) * unit) >= 0:
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    if stated := STATED_WAIT.search(error[:1000]):
        minutes, amount, word = stated.groups()
        return 60 * int(minutes or 0) + float(amount) * {"s": 1, "m": 60}.get(word.lower(), 0.001)
    return min(_LONGEST_BACKOFF_S, _FIRST_BACKOFF_S * 2.0 ** min(attempt - 1, 10))
