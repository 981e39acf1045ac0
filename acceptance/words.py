"""How numbers and a host's text are written, so that every message and report writes them alike."""

import math
from datetime import datetime

NOTHING = "\N{EN DASH}"


def printable(text: str) -> str:
    """Control characters become their escapes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def spoken(code: str) -> str:
    return code.replace("_", " ")


def utc(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def number(value: float | None, digits: int = 3) -> str:
    """So many significant digits, and never fewer than the whole part has."""
    if value is None:
        return NOTHING
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"


def percent(share: float | None) -> str:
    """What falls short of the whole is never rounded up to it."""
    if share is None:
        return NOTHING
    return f"{share * 100:g}%" if 0.999 < share < 1 else f"{share * 100:.1f}".removesuffix(".0") + "%"


def dollars(usd: float) -> str:
    """Cents, or three significant digits of a small amount."""
    places = max(2, 2 - math.floor(math.log10(usd))) if usd > 0 else 2
    whole, _, fraction = f"{usd:,.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def amount(value: float, unit: str) -> str:
    if unit == "share":
        return f"{value * 100:.3g}%"
    return dollars(value) if unit == "usd" else f"{number(value, 4)} {unit}".rstrip()
