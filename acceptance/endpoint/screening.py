"""Makes a vendor's short strings (ids, model names, versions) safe to record and to print."""

from collections.abc import Callable

from acceptance.words import printable

WITHHELD = "[withheld]"
_LONGEST = 128
_WINDOW, _STRIDE = 12, 4


def screen(text: str | None, redact: Callable[[str], str], request: bytes = b"", model: str = "") -> str | None:
    """Withholds a string that echoes a key, or any part of the request other than the model's name."""
    if text is None or text == model:
        return text
    raw = text[:_LONGEST].encode(errors="replace")
    windows = (raw[start : start + _WINDOW] for start in range(0, len(raw) - _WINDOW + 1, _STRIDE))
    if redact(text) != text or any(window in request and window not in model.encode() for window in windows):
        return WITHHELD
    return printable(text[:_LONGEST])
