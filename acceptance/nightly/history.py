"""`acceptance history`: each clause over time, in the terminal, on a page and as CSV."""

import argparse
import csv
import io
import sys
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from acceptance.endpoint.screening import printable
from acceptance.errors import SetupError, suggestion
from acceptance.findings import UNSETTLED
from acceptance.journal import write_whole
from acceptance.nightly.history_page import history_page
from acceptance.nightly.past import read_store
from acceptance.nightly.timeline import MISSED, NO_RUN, Timeline

_SHOWN_DAYS = 30
_MARKS = {
    **dict.fromkeys(("pass", "holding", "accepted"), (".", "green")),
    **dict.fromkeys(("fail", "breached", "rejected"), ("F", "bold red")),
    **dict.fromkeys(("waived", "accepted_with_waivers"), ("w", "magenta")),
    **dict.fromkeys(("not_run", NO_RUN), (" ", "")),
    "carried": (",", "green"),
    UNSETTLED: ("~", "cyan"),
    "inconclusive": ("?", "yellow"),
    MISSED: ("-", "yellow"),
}
_LEGEND = ". pass   , carried pass   ~ unsettled   F fail   w waived   ? inconclusive   - missed night"
_COLUMNS = (
    *("date", "provider", "verdict", "started", "ended", "run", "profile", "model", "simulated", "clause", "status"),
    *("cause", "target", "measured", "value", "unit", "requests", "misses", "carried_from", "summary", "request_ids"),
    "digest",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reports", type=Path, metavar="DIR", help="the folder that holds the runs")
    parser.add_argument("--provider", metavar="NAME", action="append", default=[], help="only this one (repeatable)")
    parser.add_argument("--from", dest="first", metavar="DATE", help="the first day, as 2027-01-31, in UTC")
    parser.add_argument("--to", dest="last", metavar="DATE", help="the last day")
    parser.add_argument("--html", type=Path, metavar="FILE", help="where the page goes (default: DIR/history.html)")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write a row for each clause of each run")


def run(args: argparse.Namespace) -> int:
    first, last = _date("--from", args.first), _date("--to", args.last)
    if first and last and first > last:
        raise SetupError(f"--from {first} comes after --to {last}. Swap them.")
    store = read_store(args.reports)
    for name, why in store.skipped.items():
        print(printable(f"WARNING: {name} is skipped: {why}."), file=sys.stderr)
    providers = sorted({past.summary.provider for past in store.runs})
    if not providers:
        raise SetupError(f"{args.reports} holds no finished run. Name the folder that --accept-reports named.")
    for name in args.provider:
        if name not in providers:
            raise SetupError(f"{args.reports} holds no run of {name!r}.{suggestion(name, providers)}")
    chosen = [name for name in providers if name in (args.provider or providers)]
    runs = ([past for past in store.runs if past.summary.provider == name] for name in chosen)
    timelines = [timeline for own in runs if (timeline := Timeline.of(own, first, last))]
    if not timelines:
        raise SetupError(f"No run falls on those days; the first is of {store.runs[0].day}. Widen --from and --to.")

    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = max(console.width, 160)
    for timeline in timelines:
        _print(console, timeline)
    console.print(Text(f"\n{_LEGEND}", "dim"), soft_wrap=True)
    # A page for one vendor must not name another's folders.
    skipped = {name: why for name, why in store.skipped.items() if not args.provider or _is_of(name, chosen)}
    _write(console, "Page", args.html or args.reports / "history.html", history_page(timelines, skipped))
    if args.csv:
        _write(console, "CSV", args.csv, _csv(timelines))
    return 0


def _is_of(folder: str, providers: Sequence[str]) -> bool:
    return folder.split("-", 2)[-1].rpartition("-")[0] in providers


def _date(flag: str, written: str | None) -> date | None:
    try:
        return date.fromisoformat(written) if written else None
    except ValueError:
        raise SetupError(f"{flag} {written} is no date. Write it as 2027-01-31.") from None


def _write(console: Console, what: str, path: Path, text: str) -> None:
    try:
        write_whole(path, text)
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", "not a file's name")
        raise SetupError(f"{path} cannot be written ({why}). Name another file.") from None
    console.print(f"{what}: {path}", soft_wrap=True)


def _print(console: Console, timeline: Timeline) -> None:
    days, simulated = timeline.days, " (SIMULATED)" if timeline.simulated else ""
    console.print(Text(f"\n{printable(timeline.provider)}{simulated}: {days[0]} to {days[-1]}", "bold"))
    console.print("Nights: " + ", ".join(f"{count} {word}" for word, count in timeline.counts.items()) + "\n")
    roomy = console.width >= 120
    shown = min(len(days), _SHOWN_DAYS if roomy else _SHOWN_DAYS // 2)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    table.add_column("Clause", no_wrap=True)
    table.add_column(f"Last {shown} days" if shown > 1 else "Day", no_wrap=True)
    table.add_column("Days failed", justify="right", width=None if roomy else 6)
    for heading in ("Latest", "Trend")[: 1 + roomy]:
        table.add_column(heading, overflow="fold")
    table.add_row("verdict", _strip(timeline.verdicts()[-shown:]), style="bold")
    for line in timeline.lines:
        latest = Text(printable(line.latest.measured), "red" if line.latest.status == "fail" else "")
        strip = _strip(timeline.states(line)[-shown:])
        table.add_row(printable(line.id), strip, f"{line.failures or ''}", latest, *[line.trend] * roomy)
    console.print(table)
    console.print()
    for spell in timeline.spells:
        if not spell.ended:
            row = spell.last.rows[spell.clause]
            words = f"{spell.clause} fails since {spell.first.day}: {row.summary}"
            console.print(Text(printable(words), "red"), soft_wrap=True)
    if timeline.missed:
        console.print(Text(f"Missed nights: {timeline.missed_in_words}", "yellow"), soft_wrap=True)
    for change in timeline.changes:
        console.print(f"{change}, so pooling and drift start afresh.", soft_wrap=True)


def _strip(states: Sequence[str]) -> Text:
    return Text.assemble(*(_MARKS[state] for state in states))


def _csv(timelines: Sequence[Timeline]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, lineterminator="\n")
    writer.writeheader()
    for timeline in timelines:
        rows = sorted(_rows(timeline), key=lambda row: str(row["date"]))
        writer.writerows({column: _cell(value) for column, value in row.items()} for row in rows)
    return text.getvalue()


def _rows(timeline: Timeline) -> Iterator[dict[str, object]]:
    yield from ({"date": day, "provider": timeline.provider, "verdict": MISSED} for day in timeline.missed)
    for past in timeline.runs:
        summary = past.summary
        shared = {name: getattr(summary, name) for name in ("provider", "verdict", "run", "model", "digest")} | {
            "date": past.day,
            "started": summary.started.isoformat(timespec="seconds"),
            "ended": summary.ended.isoformat(timespec="seconds"),
            "profile": summary.profile or "signoff",
            "simulated": str(summary.simulated).lower(),
        }
        for row in summary.clauses:
            figures, (value, unit) = row.figures, row.reading or (None, None)
            own = {name: getattr(row, name) for name in ("status", "cause", "target", "measured", "summary")}
            yield (
                shared
                | own
                | {
                    "clause": row.id,
                    "value": value,
                    "unit": unit,
                    "requests": figures.requests,
                    "misses": figures.failed if figures.misses is None else figures.misses,
                    "carried_from": figures.carried and figures.carried.run,
                    "request_ids": " ".join(cited.request_id for cited in row.citations if cited.request_id),
                }
            )


def _cell(value: object) -> object:
    """A host chooses its names and ids, and a spreadsheet would run one that looks like a formula."""
    if not isinstance(value, str):
        return value
    return f"'{printable(value)}" if value.lstrip().startswith(("=", "+", "-", "@")) else printable(value)
