"""One folder and one line in the list are all that a topic takes."""

import json

import pytest

from acceptance.checks.topics import TOPICS
from acceptance.cli import main
from acceptance.simulator import Settings, Simulator
from tests.harness import QUICK, run_pytest, write_contract
from tests.shape.brevity.topic import BREVITY, REQUESTS

THE_LINE = """
from acceptance.checks.topics import TOPICS
from tests.shape.brevity.topic import BREVITY
TOPICS.append(BREVITY)
"""


@pytest.fixture
def listed():
    TOPICS.append(BREVITY)
    yield
    TOPICS.remove(BREVITY)


def test_it_shows_in_the_plan_the_report_compare_history_and_prometheus(listed, tmp_path, capsys):
    (tmp_path / "with_brevity.py").write_text(THE_LINE)
    with Simulator(Settings(**QUICK)) as host:
        contract = write_contract(tmp_path, host.base_url, {"documents": None, "brevity": {"max_chars": 50}})
        options = ("-p", "with_brevity", "--strict-markers", "-m", "acceptance", f"--criteria={contract}")
        for more in ((), ("--accept-profile=nightly",)):
            session = run_pytest(tmp_path, *options, *more)
            assert session.status == 0, session.output
    signed, night = session.runs
    assert (signed.verdict.verdict, night.verdict.finding("drift.answer_length").status) == ("accepted", "pass")
    assert "Length of an answer" in (signed.folder / "report.html").read_text()
    assert json.loads((signed.folder / "specification.json").read_text())["brevity"] == {"chars": 7}
    assert 'clause="brevity.short",unit="characters"} 7' in (session.reports / "acceptance-host.prom").read_text()

    assert main(["plan", f"--criteria={contract}", "--json"]) == 0
    (plan,) = json.loads(capsys.readouterr().out)["providers"]
    assert {topic["topic"]: topic["requests"] for topic in plan["topics"]}["brevity"] == REQUESTS
    assert main(["compare", str(signed.folder), str(night.folder), "--out", str(tmp_path / "out")]) == 0
    assert "Length of an answer" in capsys.readouterr().out
    assert main(["history", str(session.reports), "--csv", str(tmp_path / "history.csv")]) == 0
    assert (tmp_path / "history.csv").read_text().count("brevity.short,pass") == 2
    assert main(["verify", str(night.folder)]) == 0
