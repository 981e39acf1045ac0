"""Builds a report with the real Allure command line, which scripts/report-tools installs."""

import json
import shutil
import subprocess
from collections import Counter


def test_allure_builds_a_report_that_keeps_failures_apart_from_inconclusive(hostile, tmp_path):
    allure, results = shutil.which("allure"), hostile.folder / "allure-results"
    assert allure, "allure is not on PATH. Run scripts/report-tools."
    command = [allure, "generate", results, "--config", results / "allurerc.json", "--output", tmp_path / "report"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=300)

    def widget(name):
        return json.loads((tmp_path / "report/widgets" / f"{name}.json").read_text())

    ours = Counter(finding.status for finding in hostile.verdict.clauses)
    nodes = widget("categories")["nodes"].values()
    assert {node["name"]: node["statistic"]["total"] for node in nodes if node["type"] == "category"} == {
        "The host broke a promise": ours["fail"],
        "Inconclusive: not held against the host": ours["inconclusive"],
        "Waived failures": ours["waived"],
        "Not tested": ours["not_run"],
    }
    assert widget("statistic")["passed"] == ours["pass"]
    assert {"Overflow", "Prefix cache"} <= {group["name"] for group in widget("tree")["groupsById"].values()}
    assert {"name": "Simulated", "values": ["yes"]} in widget("allure_environment")
    assert list((tmp_path / "report/data/attachments").glob("*.svg"))
    assert (tmp_path / "report/index.html").is_file()
