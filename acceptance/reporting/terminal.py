"""The table that a run ends with."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from acceptance.reporting.stored import StoredRun

STYLES = {
    "pass": "green",
    "accepted": "green",
    "holding": "green",
    "fail": "red",
    "rejected": "red",
    "breached": "red",
    "inconclusive": "yellow",
    "waived": "magenta",
    "accepted_with_waivers": "magenta",
    "not_run": "dim",
}


def print_verdict(console: Console, run: StoredRun) -> None:
    verdict = run.verdict
    simulated = " (SIMULATED)" if verdict.simulated else ""
    table = Table("Clause", "Target", "Measured", "Status", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    table.columns[0].no_wrap = table.columns[3].no_wrap = True
    for finding in verdict.clauses:
        status = Text(finding.status.replace("_", " "), STYLES[finding.status])
        table.add_row(Text(finding.id), Text(finding.target), Text(finding.measured), status)
    spent = verdict.spent
    console.print(Text(f"\n{verdict.name}: {verdict.provider}, {verdict.model}{simulated}\n", "bold"))
    console.print(table)
    word = Text(verdict.verdict.replace("_", " ").upper(), f"bold {STYLES[verdict.verdict]}")
    cost = f", ${spent.usd:,.2f}" if run.contract.provider.prices else ""
    console.print(Text.assemble("\n", word, f"{simulated}  {spent.requests:,} requests, {spent.tokens:,} tokens{cost}"))
    console.print(Text(f"Report: {run.folder / 'report.html'}"), soft_wrap=True)
