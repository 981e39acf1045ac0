"""The files that are derived from a run's record."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from acceptance.journal import write_whole
from acceptance.reporting.allure import write_allure
from acceptance.reporting.junit import junit_xml
from acceptance.reporting.stored import StoredRun


def write_reports(run: StoredRun) -> None:
    write_whole(run.folder / "junit.xml", junit_xml(run.verdict))
    write_allure(run, {}, {})


def write_comparison(runs: Sequence[StoredRun], reports: Path, console: Console) -> None:
    return None
