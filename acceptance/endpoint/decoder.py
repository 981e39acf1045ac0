"""Turns timestamped bytes into a Reply. It has no socket and no clock, and no input makes it raise."""

from itertools import pairwise
from typing import Any

import msgspec

from acceptance.endpoint import dialects
from acceptance.endpoint.assembly import Assembly, MalformedError, read_usage
from acceptance.endpoint.plain import plain_chunk
from acceptance.endpoint.refusals import classify, classify_event
from acceptance.endpoint.reply import Reply
from acceptance.evidence import Failure, Timing, Usage

# A reply may take this much whatever its output limit, and this much more for each token of the limit.
BASE_BYTES, BYTES_PER_TOKEN = 8 << 20, 1024
ERROR_BYTES = 64 << 10
_DEEPEST = 64  # passing a message back, or checking its schema, recurses

_decode_json = msgspec.json.Decoder().decode


class Decoder:
    """Times are seconds since the request was sent. Call `head`, `feed` until the body ends or `over`, then `end`."""

    def __init__(self, stream: bool, output_limit: int, keep_objects: bool = False) -> None:
        self.over = False  # nothing that may still come can change the reply
        self._stream = stream
        self._room = BASE_BYTES + BYTES_PER_TOKEN * output_limit
        self._objects: list[Any] | None = [] if keep_objects else None
        self._status: int | None = None
        self._headers: dict[str, str] = {}
        self._events = False
        self._unread = bytearray()
        self._data_lines: list[bytes] = []
        self._last_byte_at = 0.0
        self._quirks: set[str] = set()
        self._assembly = Assembly(self._quirks)
        self._named: dict[str, str] = {}
        self._usage: object = None
        self._usages = 0
        self._token_times: list[float] = []
        self._first_chunk_chars = 0
        self._first_answer_at: float | None = None
        self._finish_reason: str | None = None
        self._finished_at: float | None = None
        self._done = False
        self._failure: Failure | None = None
        self._error = ""

    @property
    def stage(self) -> int:
        """Rises from 0 with the first token, the first of the answer, and the finish."""
        return 3 if self._finish_reason else 2 if self._first_answer_at is not None else 1 if self._token_times else 0

    @property
    def chunks(self) -> int:
        return len(self._token_times)

    def spread(self, first: int, earliest: float) -> None:
        """Chunks from number `first` on came in one late read, at unknown times after `earliest`. Left at the time
        of the read, they would show as the host's stall and burst. The first and last of a reply never move."""
        times, first = self._token_times, max(first, 1)
        if (count := len(times) - first) > 1:
            start = max(earliest, times[first - 1])
            step = (times[-1] - start) / count
            times[first:-1] = [start + step * number for number in range(1, count)]

    def head(self, status: int, headers: dict[str, str], at: float) -> None:
        """Header names are in lower case."""
        self._status, self._headers, self._last_byte_at = status, headers, at
        kind = headers.get("content-type", "").lower()
        if status != 200:
            self._room = ERROR_BYTES
        else:
            self._events = "event-stream" in kind or (self._stream and "json" not in kind and "html" not in kind)

    def feed(self, data: bytes, at: float) -> None:
        if self.over:
            return
        self._last_byte_at = at
        self._room -= len(data)
        if self._room < 0:
            data = data[: self._room]
        elif self._token_times and not self._unread and data[-2:] == b"\n\n" and self._took_plain(data, at):
            return
        if self._events and b"\n" in data:
            if self._unread:
                data = bytes(self._unread) + data
            *lines, rest = data.split(b"\n")
            self._unread[:] = rest
            for line in lines:
                if not self.over:
                    self._line(line, at)
        else:
            self._unread += data
        if self._room < 0 and not self.over:
            self.over = True
            if self._status == 200:
                self._fail("runaway", "The reply passed its limit in bytes.")

    def end(self, at: float, broken: Failure | None = None, detail: str = "", **timings: float | None) -> Reply:
        """`broken` is how the transport failed, if it did. `timings` are what only a transport knows, as in Timing."""
        body = bytes(self._unread)
        if self._status not in (None, 200):
            text = body.decode(errors="replace")
            self._fail(classify(self._status or 0, text), text)
        elif broken and not self._done:
            self._fail(broken, detail)
        elif self._events and not self.over:
            self._line(body, self._last_byte_at)
            self._line(b"", self._last_byte_at)
        elif not self.over:
            self._object(body, self._last_byte_at, whole=True)
        if not self._finish_reason:
            self._fail("unfinished", "The reply ended with no finish reason.")
        if self._events and not self._done and not self._failure:
            self._quirks.add("no_done")
        return self._reply(at, timings)

    def _took_plain(self, data: bytes, at: float) -> bool:
        """A short cut for nearly every read of a stream: one whole event with some more text. It changes no result."""
        if data[:5] != b"data:" or self._data_lines or self._objects is not None or self._finish_reason:
            return False
        chunk = plain_chunk(data[5:-2])
        if chunk is None or not self._assembly.add_text(chunk.choices[0].delta):
            return False
        self._token_times.append(at)
        if self._first_answer_at is None and self._assembly.answering:
            self._first_answer_at = at
        if chunk.id:
            self._named["id"] = chunk.id
        if chunk.model:
            self._named["model"] = chunk.model
        if chunk.system_fingerprint:
            self._named["system_fingerprint"] = chunk.system_fingerprint
        return True

    def _line(self, line: bytes, at: float) -> None:
        if line.startswith(b"data:"):
            data = line[5:].strip()
            if data == b"[DONE]":
                self._done = self.over = True
            elif self._data_lines or not data.endswith(b"}"):
                self._data_lines.append(data)
            else:
                try:
                    self._take(_parse(data), at, whole=False)
                except MalformedError:
                    self._data_lines.append(data)  # perhaps the first line of several
        elif not line or line.isspace():
            if self._data_lines and (data := b"\n".join(self._data_lines).strip()):
                self._object(data, at, whole=False)
            self._data_lines.clear()
        elif line.startswith(b":"):
            self._quirks.add("keep_alives")
        elif line.startswith(b"\xef\xbb\xbfdata:"):
            self._line(line[3:], at)
        elif line.startswith((b"error:", b"{")):
            self._object(line.removeprefix(b"error:"), at, whole=False, is_error=line.startswith(b"error:"))

    def _object(self, data: bytes, at: float, whole: bool, is_error: bool = False) -> None:
        try:
            value = _parse(data)
        except MalformedError:
            self._fail("malformed", data[:ERROR_BYTES].decode(errors="replace"))
        else:
            self._take({"error": value} if is_error else value, at, whole)

    def _take(self, value: dict[str, Any], at: float, whole: bool) -> None:
        if self._objects is not None:
            self._objects.append(value)
        envelope = value.get(dialects.VENDOR_ENVELOPE)
        if isinstance(envelope, dict):
            value = value | {key: envelope[key] for key in ("id", "usage", "error") if envelope.get(key)}
        if error := value.get("error") or (value.get("object") == "error" and value):
            self._fail(classify_event(error), msgspec.json.encode(error)[:ERROR_BYTES].decode(errors="replace"))
            return
        if self._finish_reason is None or len(self._named) < 3:
            for key in ("id", "model", "system_fingerprint"):
                if (name := value.get(key)) and type(name) is str:
                    self._named[key] = name
        choices = value.get("choices")
        try:
            if choices and type(choices) is list and type(choices[0]) is dict:
                self._choice(choices[0], at, whole)
            elif choices or whole:
                raise MalformedError
            elif not self._token_times and not value.get("usage"):
                self._quirks.add("empty_opening")
        except MalformedError:
            self._fail("malformed", msgspec.json.encode(value)[:ERROR_BYTES].decode(errors="replace"))
        if (usage := value.get("usage")) is not None:
            self._usage = usage
            self._usages += 1

    def _choice(self, choice: dict[str, Any], at: float, whole: bool) -> None:
        delta = choice.get("message" if whole else "delta")
        if type(delta) is dict:
            assembly, before = self._assembly, self._assembly.chars
            assembly.add(delta, whole)
            if assembly.chars > before:
                self._token_times.append(at)
                self._first_chunk_chars = self._first_chunk_chars or assembly.chars
            if self._first_answer_at is None and assembly.answering:
                self._first_answer_at = at
        elif whole or delta is not None:
            raise MalformedError
        if choice.get("usage") is not None:
            self._usage = choice["usage"]
            self._quirks.add("usage_in_choice")
        if reason := choice.get("finish_reason"):
            if type(reason) is not str:
                raise MalformedError
            self._finish_reason, self._finished_at = reason, at
            if reason in dialects.ABORTED_FINISHES or reason in dialects.OVERFLOW_CODES:
                self._fail(classify_event({"code": reason}), f"The finish reason was {reason}.")

    def _fail(self, failure: Failure, error: str) -> None:
        self.over = True
        if self._failure is None:
            self._failure, self._error = failure, error

    def _reply(self, at: float, timings: dict[str, float | None]) -> Reply:
        times, assembly = self._token_times, self._assembly
        message, reasoning_field = assembly.message(), assembly.reasoning_field
        if self._usages > 2:
            self._quirks.add("running_usage")
        try:
            usage = read_usage(self._usage)
        except MalformedError:
            usage = Usage()
            self._fail("malformed", f"A usage count is not a whole number: {self._usage!r:.1000}")
        complete = None if self._failure or self._finished_at is None else max(self._finished_at, *times[-1:], 0)
        timing = Timing(
            e2e_ms=_ms(at if complete is None else complete),
            ttft_ms=_ms(times[0]) if times else None,
            first_answer_ms=None if self._first_answer_at is None else _ms(self._first_answer_at),
            last_token_ms=_ms(times[-1]) if times else None,
            longest_stall_ms=_ms(max([b - a for a, b in pairwise(times)])) if len(times) > 1 else None,
            silence_ms=self._silence(at),
            chunks=len(times),
            first_chunk_chars=self._first_chunk_chars,
            **timings,
        )
        return Reply(
            timing=timing,
            status=self._status,
            headers=self._headers,
            failure=self._failure,
            error=self._error,
            id=self._named.get("id"),
            model=self._named.get("model"),
            fingerprint=self._named.get("system_fingerprint"),
            finish_reason=self._finish_reason,
            usage=usage,
            answer=message["content"],
            reasoning=message[reasoning_field] if reasoning_field else "",
            reasoning_field=reasoning_field,
            message=message,
            quirks=frozenset(self._quirks),
            token_times=times,
            objects=self._objects or [],
        )

    def _silence(self, at: float) -> float | None:
        if self._failure not in ("timeout", "reset", "unfinished"):
            return None
        return _ms(at - self._last_byte_at if self._status == 200 else at)  # a gateway's 504 ends the silence


def _parse(data: bytes) -> dict[str, Any]:
    try:
        value = _decode_json(data)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise MalformedError from None
    if type(value) is not dict or (data.count(b"[") + data.count(b"{") > _DEEPEST and _too_deep(value)):
        raise MalformedError
    return value


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(_DEEPEST):
        containers = (
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        )
        level = [child for container in containers for child in container]
    return bool(level)


def _ms(seconds: float) -> float:
    return round(seconds * 1000, 3)
