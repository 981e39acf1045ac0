"""The files that are derived from a run's record."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from acceptance.reporting.stored import StoredRun


def write_reports(run: StoredRun) -> None:
    return None


def write_comparison(runs: Sequence[StoredRun], reports: Path, console: Console) -> None:
    return None
