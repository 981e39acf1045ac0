import hashlib
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from acceptance.errors import SetupError
from acceptance.journal import EVIDENCE, write_whole
from acceptance.reporting.comparison.formats import as_csv, as_html, as_markdown
from acceptance.reporting.comparison.model import compare
from acceptance.reporting.comparison.terminal import print_comparison
from acceptance.reporting.console import tell
from acceptance.store.run import StoredRun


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
    console.print()
    tell(console, f"Comparison: {reports / name}.html (and .md, .csv)")
