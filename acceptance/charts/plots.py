"""The kinds of chart. A value that is None or not finite is left out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median
from typing import Literal, TypeGuard

from markupsafe import Markup

from acceptance.charts.canvas import INK, LETTER, WIDTH, Axis, Canvas, Scale, clipped

# Told apart with the common kinds of colour blindness. Red is kept for what went wrong.
BLUE, ORANGE, TEAL, PURPLE, SKY, GREY = PALETTE = ("#1f5fa8", "#e08a1e", "#1b9e8a", "#8a5fbf", "#7db8e8", "#8b95a3")
RED, PALE = "#c0322b", "#c9dcf0"
LOG_MS = Axis("Milliseconds, log scale", log=True)
MOST_ROWS = 12  # that a chart of rows should be given
_RIGHT = WIDTH - 14
_LONGEST_LABEL = 24


@dataclass(frozen=True)
class Chart:
    title: str
    svg: Markup  # a whole document, and fit to stand inside HTML
    caption: str = ""


@dataclass(frozen=True)
class Series:
    label: str
    points: Sequence[tuple[float, float | None]]
    style: Literal["line", "dots", "both"] = "both"
    colour: str | None = None


@dataclass(frozen=True)
class Rule:
    """A dashed line across the chart, such as a target."""

    value: float
    label: str
    axis: Literal["x", "y"] = "y"  # charts of rows have only one axis, and ignore this
    colour: str = INK


@dataclass(frozen=True)
class Range:
    """A value between its bounds. A bound that is unknown runs to the edge, dotted."""

    label: str
    value: float | None
    low: float | None
    high: float | None
    colour: str = BLUE
    target: float | None = None


def plot(
    title: str, x: Axis, y: Axis, series: Sequence[Series], rules: Sequence[Rule] = (), caption: str = ""
) -> Chart:
    """Lines and scatter. A missing value breaks the line."""
    canvas, colours = Canvas(), [one.colour or PALETTE[n % len(PALETTE)] for n, one in enumerate(series)]
    above = canvas.legend([(one.label, colour) for one, colour in zip(series, colours, strict=True)])
    canvas.text(0, above + 12, y.label)
    top, bottom = above + 26, above + 186
    points = [(px, py) for one in series for px, py in one.points if _known(px) and _known(py)]
    headroom = 1.5 if y.log else 1.08  # for a rule's label
    levels = [rule.value * factor for rule in rules if rule.axis == "y" for factor in (1, headroom)]
    up = Scale(y, [py for _, py in points] + levels, bottom, top)
    left = 12 + LETTER * max(map(len, up.ticks.values()), default=1)
    along = Scale(x, [px for px, _ in points] + [r.value for r in rules if r.axis == "x"], left, _RIGHT)
    for value, words in up.ticks.items():
        canvas.line(left, up(value), _RIGHT, up(value))
        canvas.text(left - 6, up(value) + 4, words, "end")
    height = canvas.x_axis(along, x.label, top, bottom)
    for one, colour in zip(series, colours, strict=True):
        placed = [(along(px), up(py)) if _known(px) and _known(py) else None for px, py in one.points]
        if one.style != "dots":
            stretches = (filter(None, stretch) for known, stretch in groupby(placed, bool) if known)
            path = "".join("M" + "L".join(dict.fromkeys(f"{a:.1f} {b:.1f}" for a, b in s)) for s in stretches)
            canvas.mark("path", d=path, fill="none", stroke=colour, stroke_width=1.8, stroke_linejoin="round")
        if one.style != "line":
            canvas.dots(list(filter(None, placed)), colour, *((6, 1) if len(placed) <= 80 else (3, 0.7)))
    _level(canvas, up, [rule for rule in rules if rule.axis == "y"], left)
    _upright(canvas, along, [rule for rule in rules if rule.axis == "x"], top, bottom)
    return Chart(title, canvas.svg(title, height), caption)


def bars(
    title: str,
    axis: Axis,
    rows: Sequence[tuple[str, Sequence[float | None]]],
    parts: Sequence[str] = (),
    rules: Sequence[Rule] = (),
    caption: str = "",
) -> Chart:
    """A horizontal bar for each row, stacked from its values, which `parts` names."""
    stacks = [[value if _known(value) else 0 for value in values] for _, values in rows]
    legend = [(part, PALETTE[n % len(PALETTE)]) for n, part in enumerate(parts)]
    frame = _Rows(axis, [label for label, _ in rows], list(map(sum, stacks)), rules, legend)
    for y, stack in zip(frame.middles, stacks, strict=True):
        for n, value in enumerate(stack):
            start, end = frame.along(sum(stack[:n])), frame.along(sum(stack[:n]) + value)
            frame.canvas.box(start, y - 7, end - start, 14, PALETTE[n % len(PALETTE)])
    return frame.chart(title, caption)


def strips(
    title: str,
    axis: Axis,
    rows: Sequence[tuple[str, Sequence[float | None]]],
    rules: Sequence[Rule] = (),
    caption: str = "",
) -> Chart:
    """A dot for each value, and a stroke at each row's median."""
    samples = [[value for value in values if _known(value)] for _, values in rows]
    frame = _Rows(axis, [label for label, _ in rows], [v for sample in samples for v in sample], rules, pitch=34)
    for y, sample in zip(frame.middles, samples, strict=True):
        spread = [(frame.along(value), y + 18 * ((n * 0.618 + 0.5) % 1 - 0.5)) for n, value in enumerate(sample)]
        frame.canvas.dots(spread, BLUE, 5 if len(sample) <= 80 else 3, 0.65)
        if sample:
            x = frame.along(median(sample))
            frame.canvas.line(x, y - 13, x, y + 13, INK, stroke_width=2)
    return frame.chart(title, caption)


def ranges(title: str, axis: Axis, rows: Sequence[Range], rules: Sequence[Rule] = (), caption: str = "") -> Chart:
    values = [value for row in rows for value in (row.value, row.low, row.high, row.target) if _known(value)]
    frame = _Rows(axis, [row.label for row in rows], values, rules)
    canvas, along = frame.canvas, frame.along
    for y, row in zip(frame.middles, rows, strict=True):
        if _known(row.value):
            for bound, edge in ((row.low, along.start), (row.high, along.end)):
                if _known(bound):
                    canvas.line(along(row.value), y, along(bound), y, row.colour, stroke_width=2)
                    canvas.line(along(bound), y - 4, along(bound), y + 4, row.colour, stroke_width=2)
                else:
                    canvas.line(along(row.value), y, edge, y, row.colour, stroke_dasharray="1 3")
            canvas.dots([(along(row.value), y)], row.colour, 8)
        if _known(row.target):
            canvas.line(along(row.target), y - 11, along(row.target), y + 11, INK, stroke_dasharray="4 2")
    return frame.chart(title, caption)


def cells(
    title: str,
    axis: Axis,
    rows: Sequence[tuple[str, Sequence[str]]],
    states: Mapping[str, tuple[str, str]],
    caption: str = "",
) -> Chart:
    """Each row is cut into equal cells that span the axis. `states` gives each state's label and colour."""
    frame = _Rows(axis, [label for label, _ in rows], [], (), list(states.values()), pitch=22)
    for y, (_, row) in zip(frame.middles, rows, strict=True):
        width = (frame.along.end - frame.along.start) / max(1, len(row))
        for n, state in enumerate(row):
            if state in states:
                frame.canvas.box(frame.along.start + n * width, y - 8, width - min(1, width / 5), 16, states[state][1])
    return frame.chart(title, caption)


class _Rows:
    """Labelled rows over one horizontal axis."""

    def __init__(
        self,
        axis: Axis,
        labels: Sequence[str],
        values: Sequence[float],
        rules: Sequence[Rule],
        legend: Sequence[tuple[str, str]] = (),
        pitch: int = 24,
    ) -> None:
        self.canvas, self._rules = Canvas(), rules
        labels = [clipped(label, _LONGEST_LABEL) for label in labels]
        self._top = self.canvas.legend(legend) + (18 if rules else 4)
        self._bottom = self._top + pitch * len(labels) + 2
        left = 14 + LETTER * max(map(len, labels), default=0)
        self.along = Scale(axis, [*values, *(rule.value for rule in rules)], left, _RIGHT)
        self.middles = [self._top + pitch * (n + 0.5) for n in range(len(labels))]
        self._height = self.canvas.x_axis(self.along, axis.label, self._top, self._bottom)
        for y, label in zip(self.middles, labels, strict=True):
            self.canvas.text(left - 8, y + 4, label, "end", INK)

    def chart(self, title: str, caption: str) -> Chart:
        _upright(self.canvas, self.along, self._rules, self._top, self._bottom)
        return Chart(title, self.canvas.svg(title, self._height), caption)


def _level(canvas: Canvas, up: Scale, rules: Sequence[Rule], left: float) -> None:
    """A label goes under its line if there is no room above."""
    taken = -math.inf
    for rule in sorted(rules, key=lambda rule: -rule.value):
        y = up(rule.value)
        baseline = y - 4 if y - 16 >= taken else max(y, taken) + 12
        canvas.line(left, y, _RIGHT, y, rule.colour, stroke_dasharray="4 3")
        canvas.text(left + 4, baseline, rule.label, "start", rule.colour)
        taken = max(y, baseline)


def _upright(canvas: Canvas, along: Scale, rules: Sequence[Rule], top: float, bottom: float) -> None:
    """A label that would run into the one before it goes a line lower."""
    free, y = -math.inf, top - 5
    for rule in sorted(rules, key=lambda rule: rule.value):
        x, half = along(rule.value), LETTER * len(rule.label) / 2
        middle = min(max(x, half), WIDTH - half)
        y = y + 16 if middle - half < free else top - 5
        canvas.line(x, top, x, bottom, rule.colour, stroke_dasharray="4 3")
        canvas.text(middle, y, rule.label, "middle", rule.colour)
        free = middle + half


def _known(value: float | None) -> TypeGuard[float]:
    return value is not None and math.isfinite(value)
