"""How long a year of three providers takes to load: python benchmarks/history.py [FOLDER]

The year is made of copies of one real night of the demo contract, with other dates, names and figures.
"""

import json
import random
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from acceptance.store.summaries import read_store

DEMO = Path(__file__).resolve().parent.parent / "criteria" / "demo.toml"
PROVIDERS, DAYS = ("north", "south", "west"), 365


def real_night(scratch: Path) -> Path:
    """The second of two, which has a history."""
    for _ in range(2):
        command = [sys.executable, "-m", "pytest", f"--criteria={DEMO}", "--accept-profile=nightly"]
        subprocess.run(command, cwd=scratch, capture_output=True, check=False)
    return read_store(scratch / "reports").runs[-1].folder


def lay_out_year(night: Path, reports: Path) -> None:
    chance, contract = random.Random(0), (night / "contract.json").read_text()
    for provider in PROVIDERS:
        for days_ago in range(DAYS):
            started = datetime.now(UTC) - timedelta(days=days_ago)
            run = f"{started:%Y%m%d-%H%M%S}-{provider}-000000"
            verdict = json.loads((night / "verdict.json").read_text())
            verdict |= {"run": run, "provider": provider, "started": started.isoformat(), "ended": started.isoformat()}
            for figures in (clause["figures"] for clause in verdict["clauses"]):
                if figures.get("value_ms"):
                    figures["value_ms"] *= chance.lognormvariate(0, 0.1)
            (reports / run).mkdir(parents=True)
            (reports / run / "contract.json").write_text(contract)
            (reports / run / "verdict.json").write_text(json.dumps(verdict, indent=2))


def main() -> None:
    with TemporaryDirectory() as scratch:
        reports = Path(sys.argv[1] if sys.argv[1:] else f"{scratch}/year")
        if not reports.exists():
            lay_out_year(real_night(Path(scratch)), reports)
        megabytes = sum(path.stat().st_size for path in reports.glob("*/*.json")) / 1e6
        began = time.perf_counter()
        runs = len(read_store(reports).runs)
        print(f"Loading {runs:,} runs, {megabytes:.0f} MB: {time.perf_counter() - began:.2f} s")
        for extra in ([], [f"--csv={scratch}/year.csv"]):
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "acceptance", "history", reports, *extra], capture_output=True, check=True
            )
            print(f"acceptance history{' --csv' * len(extra)}, start to end: {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    main()
