"""The tables that a run and a comparison end with. They fit 80 columns."""

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from acceptance.endpoint.screening import printable
from acceptance.reporting.comparison import TIES, Comparison
from acceptance.reporting.measures import Cell, Section
from acceptance.reporting.stored import StoredRun
from acceptance.reporting.words import spoken, status_of

STYLES = {
    "pass": "green",
    "accepted": "green",
    "holding": "green",
    "best": "green",
    "fail": "red",
    "rejected": "red",
    "breached": "red",
    "inconclusive": "yellow",
    "behind": "yellow",
    "waived": "magenta",
    "accepted_with_waivers": "magenta",
    "unsettled": "cyan",
    "not_run": "dim",
    "tie": "dim",
}
_WIDE = 100
_ROOM_FOR_WORDS = 24  # columns for each host


def print_verdict(console: Console, run: StoredRun) -> None:
    """A narrow terminal shows a target only where it was not met."""
    verdict, wide = run.verdict, console.width >= _WIDE
    simulated = " (SIMULATED)" if verdict.simulated else ""
    table = _table("Clause", *(["Target"] if wide else []), "Measured", "Status")
    table.columns[-1].no_wrap = True
    for finding in verdict.clauses:
        measured = _text(finding.measured)
        if not wide and finding.status not in ("pass", "not_run"):
            measured.append_text(_text(f" (target: {finding.target})", "dim"))
        target = [_text(finding.target)] if wide else []
        status = status_of(finding)
        table.add_row(_text(finding.id), *target, measured, _text(spoken(status), STYLES[status]))
    spent = verdict.spent
    word = _text(spoken(verdict.verdict).upper(), f"bold {STYLES[verdict.verdict]}")
    cost = f", ${spent.usd:,.2f}" if run.contract.provider.prices else ""
    print_blocks(
        console,
        _text(f"{verdict.name}: {verdict.provider}, {verdict.model}{simulated}", "bold"),
        table,
        Text.assemble(word, f"{simulated}  {spent.requests:,} requests, {spent.tokens:,} tokens{cost}"),
    )
    console.print(Text(f"Report: {run.folder / 'report.html'}"), soft_wrap=True)


def print_comparison(console: Console, comparison: Comparison) -> None:
    simulated = " (SIMULATED)" if comparison.simulated else ""
    blocks: list[RenderableType] = [_text(f"Comparison: {comparison.title}{simulated}", "bold")]
    blocks += [_text(f"Unlike runs. {warning}", "yellow") for warning in comparison.warnings]
    cramped = console.width < 32 + _ROOM_FOR_WORDS * len(comparison.runs)
    for section in (*comparison.sections, comparison.overview):
        blocks.append(_side_by_side(comparison, section, marks_only=cramped and section.name == "clauses"))
        blocks += [_text(section.note, "yellow")] * bool(section.note)
    if any(cell.mark == "tie" for section in comparison.sections for row in section.rows for cell in row.cells):
        blocks.append(_text(TIES, "dim"))
    if missed := comparison.missed:
        named = ", ".join(f"{question} on {document}" for question, document in missed[:5])
        more = f" and {len(missed) - 5} more" if missed[5:] else ""
        blocks.append(_text(f"Missed by all: {named}{more}. {comparison.missed_advice}"))
    print_blocks(console, *blocks)


def print_blocks(console: Console, *blocks: RenderableType) -> None:
    """Each after an empty line, and without the blanks that rich pads lines with."""
    for block in blocks:
        console.print()
        for segments in console.render_lines(block, pad=False):
            line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()
            console.print(line, soft_wrap=True)


def _side_by_side(comparison: Comparison, section: Section, marks_only: bool) -> Table:
    table = _table("", *comparison.labels)
    table.title, table.title_justify, table.min_width = _text(section.title, "bold"), "left", len(section.title)
    for row in section.rows:
        table.add_row(_text(row.label), *(_cell(cell, marks_only) for cell in row.cells))
    return table


def _cell(cell: Cell, mark_only: bool) -> Text:
    parts = [_text(spoken(cell.mark), STYLES[cell.mark])] if cell.mark else []
    if not parts or not (mark_only or cell.mark == "not_run"):
        parts.append(_text(cell.text + (f" ({cell.note})" if cell.note else "")))
    return Text(": ").join(parts)


def _table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    for heading in headings:
        table.add_column(_text(heading), overflow="fold")
    return table


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)
