"""A comparison as HTML, Markdown and CSV. In each, what a vendor sent stays text."""

import csv
import io
import math
import re
from collections.abc import Iterator

from acceptance.checks.cost.judge import dollars
from acceptance.endpoint.screening import printable
from acceptance.reporting import charts
from acceptance.reporting.charts import Axis, Chart, Range
from acceptance.reporting.comparison import TIES, Comparison
from acceptance.reporting.measures import Cell, Section, timed_values
from acceptance.reporting.pages import render
from acceptance.reporting.run_charts import COST_PARTS, LOG_MS, tail, tail_axis
from acceptance.reporting.specification import METRICS, figures_of
from acceptance.reporting.words import percent, spoken

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])")
_AUTOLINK = re.compile(r"(?=://)|(?<=www)(?=\.)|(?=@)", re.IGNORECASE)
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-=+@\uff0d\uff1d\uff0b\uff20])")  # some locales split cells at a semicolon


def as_html(comparison: Comparison) -> str:
    return render(
        "comparison.html",
        simulated=comparison.simulated,
        footer="For the buyer: it names every host",
        comparison=comparison,
        charts=[list(_charts(comparison, section)) for section in comparison.sections],
        ties=TIES,
    )


def _charts(comparison: Comparison, section: Section) -> Iterator[Chart]:
    hosts = list(zip(comparison.labels, comparison.runs, strict=True))
    if section.name == "latency":
        name = section.rows[0].id.partition(".")[0]
        for metric in ("ttft", "e2e"):
            samples = [(host, timed_values(run, name, metric)) for host, run in hosts]
            if any(math.isfinite(value) for _, values in samples for value in values):
                along = tail_axis(max(len(values) for _, values in samples))
                yield charts.plot(METRICS[metric], along, LOG_MS, [tail(host, values) for host, values in samples])
    if section.name == "answers":
        rates = [(host, figures_of(run.verdict, "answers.accuracy")) for host, run in hosts]
        if ranges := [Range(host, f["rate"], f.get("low"), f.get("high")) for host, f in rates if "rate" in f]:
            caption = "The bar is where the rate would lie on other questions like these."
            axis = Axis("Answered rightly", low=0, high=1, show=percent)
            yield charts.ranges("Accuracy", axis, ranges, caption=caption)
        costs = [(host, figures_of(run.verdict, "cost.per_question").get("parts")) for host, run in hosts]
        if rows := [(host, [parts.get(part) for part in COST_PARTS]) for host, parts in costs if parts]:
            axis = Axis("US dollars", show=lambda usd: dollars(usd) if usd else "0")
            yield charts.bars("Cost per question", axis, rows, list(COST_PARTS.values()))


def as_markdown(comparison: Comparison) -> str:
    blocks = [f"# Comparison: {markdown_text(comparison.title)}"]
    blocks += ["**SIMULATED.** A simulated run says nothing of any real host."] * comparison.simulated
    blocks += [f"> **Unlike runs.** {markdown_text(warning)}" for warning in comparison.warnings]
    for section in (comparison.overview, *comparison.sections):
        table = [["", *map(markdown_text, comparison.labels)], ["---"] * (len(comparison.labels) + 1)]
        table += [[markdown_text(row.label), *map(_markdown_cell, row.cells)] for row in section.rows]
        blocks += [f"## {markdown_text(section.title)}", "\n".join(f"| {' | '.join(line)} |" for line in table)]
        blocks += [section.note] * bool(section.note)
    blocks.append(TIES)
    if comparison.missed:
        questions = (f"- {markdown_text(question)} on {markdown_text(name)}" for question, name in comparison.missed)
        blocks += ["## Questions that every host missed", markdown_text(comparison.missed_advice), "\n".join(questions)]
    return "\n\n".join(blocks) + "\n"


def _markdown_cell(cell: Cell) -> str:
    mark = f"**{markdown_text(spoken(cell.mark))}** " if cell.mark else ""
    return mark + markdown_text(cell.text + (f" ({cell.note})" if cell.note else ""))


def markdown_text(text: str) -> str:
    """A word joiner, which shows as nothing, keeps an address from becoming a link."""
    return _AUTOLINK.sub("&#8288;", _MARKUP.sub(r"\\\g<0>", printable(text)))


def as_csv(comparison: Comparison) -> str:
    """It opens with a byte-order mark, without which Excel misreads UTF-8."""
    lines: list[list[str | float]] = [["section", "id", "unit"]]
    lines[0] += [heading for label in comparison.labels for heading in (label, f"{label} status", f"{label} note")]
    for section in (comparison.overview, *comparison.sections):
        for row in section.rows:
            lines.append([section.name, row.id, row.unit])
            for cell in row.cells:
                figure = "" if cell.value is None else cell.value
                lines[-1] += [figure if row.unit else cell.text, cell.mark or "", cell.note or section.note]
    lines += [["warnings", warning] for warning in comparison.warnings]
    lines += [
        ["missed_by_all", question, "", *[name, "", ""] * len(comparison.runs)] for question, name in comparison.missed
    ]
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    for line in lines:
        padded = line + [""] * (len(lines[0]) - len(line))
        writer.writerow(csv_text(field) if isinstance(field, str) else field for field in padded)
    return "\ufeff" + file.getvalue()


def csv_text(text: str) -> str:
    return _FORMULA.sub(r"\1'", printable(text))
