"""`acceptance compare`: runs side by side, in the terminal and as HTML, Markdown and CSV."""

import argparse
import hashlib
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from acceptance.errors import SetupError
from acceptance.journal import EVIDENCE, write_whole
from acceptance.reporting.comparison import compare
from acceptance.reporting.comparison_formats import as_csv, as_html, as_markdown
from acceptance.reporting.stored import StoredRun
from acceptance.reporting.terminal import print_comparison


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="the folders of two or more runs")
    parser.add_argument("--out", type=Path, metavar="DIR", help="where the files go; by default beside the first run")


def run(args: argparse.Namespace) -> int:
    runs = list({stored.verdict.run: stored for stored in map(StoredRun, args.runs)}.values())
    if len(runs) < 2:
        raise SetupError("A comparison needs two different runs or more. Name the folder of each.")
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 140)
    write_comparison(runs, args.out or runs[0].folder.resolve().parent, console)
    return 0


def write_comparison(runs: Sequence[StoredRun], reports: Path, console: Console) -> None:
    """Writes plain files and no folder, so that nothing can take them for a run."""
    place = reports.resolve()
    if inside := next((folder for folder in (place, *place.parents) if (folder / EVIDENCE).is_file()), None):
        raise SetupError(
            f"{inside} is a run's folder, which goes to its vendor, and a comparison names the others. "
            "Name another place with --out."
        )
    comparison = compare(runs)
    print_comparison(console, comparison)
    which = hashlib.sha256(" ".join(run.verdict.run for run in runs).encode()).hexdigest()[:6]
    name = f"comparison-{max(run.verdict.started for run in runs):%Y%m%d-%H%M%S}-{which}"
    try:
        reports.mkdir(parents=True, exist_ok=True)
        for suffix, formatted in (("html", as_html), ("md", as_markdown), ("csv", as_csv)):
            write_whole(reports / f"{name}.{suffix}", formatted(comparison))
    except OSError as error:
        raise SetupError(f"{reports} cannot hold the comparison ({error.strerror}). Name another with --out.") from None
    console.print(Text(f"\nComparison: {reports / name}.html (and .md, .csv)"), soft_wrap=True)
