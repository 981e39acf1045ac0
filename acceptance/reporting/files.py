"""The files that are derived from a run's record."""

import json
import shutil

from acceptance.journal import write_whole
from acceptance.reporting.allure import write_allure
from acceptance.reporting.junit import junit_xml
from acceptance.reporting.report import charts_of, report_html
from acceptance.reporting.reproductions import reproductions
from acceptance.reporting.specification import SPECIFICATION, specification
from acceptance.store.run import StoredRun


def write_reports(run: StoredRun) -> None:
    """Replaces whatever an earlier take of the run wrote."""
    write_whole(run.folder / "junit.xml", junit_xml(run.verdict))
    measured = specification(run)
    write_whole(run.folder / SPECIFICATION, json.dumps(measured, indent=2) + "\n")
    charts, scripts = charts_of(run), reproductions(run)
    write_whole(run.folder / "report.html", report_html(run, measured, charts, scripts))
    folder = run.folder / "reproduce"
    shutil.rmtree(folder, ignore_errors=True)
    for clause, script in scripts.items():
        folder.mkdir(exist_ok=True)
        write_whole(folder / f"{clause}.sh", script)
    write_allure(run, charts, scripts)
