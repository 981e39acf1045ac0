"""`acceptance compare`: runs side by side, in the terminal and as HTML, Markdown and CSV."""

import argparse
from pathlib import Path

from acceptance.errors import SetupError
from acceptance.reporting.comparison.files import write_comparison
from acceptance.reporting.console import open_console
from acceptance.store.run import StoredRun


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="the folders of two or more runs")
    parser.add_argument("--out", type=Path, metavar="DIR", help="where the files go; by default beside the first run")


def run(args: argparse.Namespace) -> int:
    runs = list({stored.verdict.run: stored for stored in map(StoredRun, args.runs)}.values())
    if len(runs) < 2:
        raise SetupError("A comparison needs two different runs or more. Name the folder of each.")
    write_comparison(runs, args.out or runs[0].folder.resolve().parent, open_console())
    return 0
