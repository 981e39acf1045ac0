"""Axes and SVG marks, from which charts are drawn. Every style is an attribute, so a chart needs no style sheet."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup, escape

from acceptance.words import printable

WIDTH = 440
LETTER = 6.1  # the mean width of a label's characters
INK, MUTED, GRID = "#1c2430", "#5b6573", "#e4e7ec"
_FONT = "Inter, 'Segoe UI', Helvetica, Arial, sans-serif"


def short(value: float) -> str:
    """A number as a tick shows it."""
    if abs(value) >= 1e6:
        return f"{value / 1e6:.4g}M"
    if abs(value) >= 1e4:
        return f"{value / 1e3:.4g}k"
    return f"{value:,.6f}".rstrip("0").rstrip(".")


def clipped(label: str, most: int) -> str:
    return label if len(label) <= most else label[: most - 1] + "…"


@dataclass(frozen=True)
class Axis:
    """By default it runs from zero to a round number past the data."""

    label: str = ""
    log: bool = False
    low: float | None = None
    high: float | None = None
    ticks: Mapping[float, str] | None = None  # in place of round numbers; the axis then ends where data and ticks do
    show: Callable[[float], str] = short


class Scale:
    """An axis fitted to values, and laid from one pixel to another."""

    def __init__(self, axis: Axis, values: Sequence[float], start: float = 0, end: float = 1) -> None:
        self.start, self.end, self._log = start, end, axis.log
        known = [v for v in (*values, *(axis.ticks or ()), axis.low, axis.high) if v is not None and math.isfinite(v)]
        known = [value for value in known if value > 0 or not axis.log] or [1.0]
        low, high = min(known) if axis.low is None else axis.low, max(known) if axis.high is None else axis.high
        if axis.ticks is not None:
            self.ticks = dict(axis.ticks)
        else:
            marks = _powers(low, high) if axis.log else _round(min(low, 0) if axis.low is None else low, high)
            low, high = marks[0] if axis.low is None else low, marks[-1] if axis.high is None else high
            self.ticks = {mark: axis.show(mark) for mark in marks if low <= mark <= high}
        self._low, self._high = low, high

    def __call__(self, value: float) -> float:
        low, high, at = (
            math.log(v) if self._log else v for v in (self._low, self._high, min(max(value, self._low), self._high))
        )
        return self.start + (self.end - self.start) * ((at - low) / (high - low) if high > low else 0.5)


def _round(low: float, high: float) -> list[float]:
    span = high - low or 1
    unit = 10.0 ** math.floor(math.log10(span / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if span / (unit * factor) <= 6)
    first, last = math.floor(low / step + 1e-9), math.ceil((low + span) / step - 1e-9)
    return [round(number * step, 12) for number in range(first, last + 1)]


def _powers(low: float, high: float) -> list[float]:
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    factors = (1, 2, 5) if high / low <= 200 else (1,)
    marks = [factor * 10.0**power for power in range(first, last + 1) for factor in factors]
    below, above = [m for m in marks if m <= low] or marks[:1], [m for m in marks if m >= high] or marks[-1:]
    return [mark for mark in marks if below[-1] <= mark <= above[0]]


class Canvas:
    def __init__(self) -> None:
        self._marks: list[str] = []

    def mark(self, tag: str, text: str = "", /, **attributes: float | str) -> None:
        written = "".join(
            f' {name.replace("_", "-")}="{escape(value) if isinstance(value, str) else f"{round(value, 2):g}"}"'
            for name, value in attributes.items()
        )
        self._marks.append(f"<{tag}{written}>{escape(printable(text))}</{tag}>" if text else f"<{tag}{written}/>")

    def text(self, x: float, y: float, words: str, anchor: str = "start", fill: str = MUTED) -> None:
        if words:
            self.mark("text", words, x=x, y=y, text_anchor=anchor, fill=fill)

    def line(self, x1: float, y1: float, x2: float, y2: float, stroke: str = GRID, **more: float | str) -> None:
        self.mark("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, **more)

    def box(self, x: float, y: float, width: float, height: float, fill: str, **more: float | str) -> None:
        self.mark("rect", x=x, y=y, width=max(0, width), height=max(0, height), fill=fill, **more)

    def dots(self, points: Sequence[tuple[float, float]], colour: str, size: float = 5, opacity: float = 1) -> None:
        """One path, with each pixel drawn once, so that a large sample stays a small file."""
        path = "".join(dict.fromkeys(f"M{x:.0f} {y:.0f}h0" for x, y in points))
        self.mark("path", d=path, stroke=colour, stroke_width=size, stroke_linecap="round", opacity=opacity)

    def legend(self, entries: Sequence[tuple[str, str]]) -> float:
        """Labels with their colours, along the top. Returns the height that they take."""
        x, y = 0.0, 12.0
        labelled = [(clipped(label, 48), colour) for label, colour in entries if label]
        for label, colour in labelled:
            if x and x + 14 + LETTER * len(label) > WIDTH:
                x, y = 0, y + 16
            self.box(x, y - 9, 10, 10, colour, rx=2)
            self.text(x + 14, y, label, fill=INK)
            x += 30 + LETTER * len(label)
        return y + 8 if labelled else 0

    def x_axis(self, scale: Scale, label: str, top: float, bottom: float) -> float:
        """Returns the height of the whole chart."""
        free = -math.inf
        for value, words in sorted(scale.ticks.items()):
            x, half = scale(value), LETTER * len(words) / 2
            self.line(x, top, x, bottom)
            if x - half >= free:
                self.text(min(x, WIDTH - half), bottom + 15, words, "middle")
                free = x + half + 4
        self.line(scale.start, bottom, scale.end, bottom, MUTED)
        self.text((scale.start + scale.end) / 2, bottom + 32, label, "middle")
        return bottom + (38 if label else 22)

    def svg(self, title: str, height: float) -> Markup:
        return Markup(
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height:.0f}" role="img" '
            f'font-family="{_FONT}" font-size="11"><title>{escape(printable(title))}</title>'
            f'<rect width="100%" height="100%" fill="#fff"/>{"".join(self._marks)}</svg>'
        )
