"""A benchmark on the terminal: every figure of a single run, or the run tables of a sweep."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from acceptance.reporting.bench_results import Results
from acceptance.reporting.bench_tables import Grid, details, remarks, run_table, shape_words, side_by_side


def print_bench(console: Console, results: Results) -> None:
    for name, curves in results.curves.items():
        first = curves[0].points[0]
        console.print(Text(f"{name}: {shape_words(first)}", "bold"))
        alone = len(curves) == len(curves[0].points) == 1
        for grid in details(first) if alone else map(run_table, curves):
            _print_grid(console, grid)
        if len(curves) > 1:
            _print_grid(console, side_by_side(results, curves))
        console.print()
        if alone and first.unmet:
            console.print(Text(f"Not met ({first.status}): {', '.join(first.unmet)}"))
        for words in filter(None, (curve.capacity_words for curve in curves)):
            console.print(Text(words, "bold"), soft_wrap=True)
        for remark in remarks(curves):
            console.print(Text(remark, "yellow"), soft_wrap=True)
    for stop in results.stops:
        console.print(Text(stop, "red"), soft_wrap=True)


def _print_grid(console: Console, grid: Grid) -> None:
    table = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(grid.head), padding=(0, 1, 0, 0)
    )
    for index, heading in enumerate(grid.head):
        table.add_column(Text(heading), justify="right" if index else "left", overflow="fold")
    for row in grid.rows:
        table.add_row(*map(Text, row))
    console.print()
    if grid.title:
        console.print(Text(grid.title, "bold"))
    console.print(table)
