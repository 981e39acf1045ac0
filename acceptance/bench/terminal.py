"""A benchmark on the terminal: every figure of a single run, or the run tables of a sweep."""

from rich.console import Console
from rich.text import Text

from acceptance.bench.results import Results
from acceptance.bench.tables import TextTable, details, remarks, run_table, shape_words, side_by_side
from acceptance.reporting.console import new_table, tell


def print_bench(console: Console, results: Results) -> None:
    for name, curves in results.curves.items():
        first = curves[0].points[0]
        console.print(Text(f"{name}: {shape_words(first)}", "bold"))
        alone = len(curves) == len(curves[0].points) == 1
        for table in details(first) if alone else map(run_table, curves):
            _print_table(console, table)
        if len(curves) > 1:
            _print_table(console, side_by_side(results, curves))
        console.print()
        if alone and first.unmet:
            console.print(Text(f"Not met ({first.status}): {', '.join(first.unmet)}"))
        for words in filter(None, (curve.capacity_words for curve in curves)):
            tell(console, words, "bold")
        for remark in remarks(curves):
            tell(console, remark, "yellow")
    for stop in results.stops:
        tell(console, stop, "red")


def _print_table(console: Console, table: TextTable) -> None:
    shown = new_table(*table.head, numbers=True)
    for row in table.rows:
        shown.add_row(*map(Text, row))
    console.print()
    if table.title:
        console.print(Text(table.title, "bold"))
    console.print(shown)
