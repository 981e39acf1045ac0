"""A fault of the suite's, a later release or a slip in the contract costs no more than it must."""

import json
import shutil
from dataclasses import replace

import pytest

from acceptance.checks.endpoint import topic
from acceptance.cli import main
from acceptance.reporting.files import write_reports
from acceptance.run.verdict import digest_of
from acceptance.simulator import Settings, Simulator
from acceptance.store.run import StoredRun
from tests.harness import KEY, QUICK, ROOT, check, run_pytest, write_contract

QUOTED = "a line of the buyer's document"


@pytest.fixture
def url():
    with Simulator(Settings(**QUICK)) as host:
        yield host.base_url


def raises(*_):
    raise ZeroDivisionError(QUOTED)


@pytest.mark.parametrize(("name", "broken"), [("judge_auth", raises), ("AUTH", replace(topic.AUTH, run=raises))])
def test_a_judge_or_a_probe_that_raises_costs_its_own_clause(tmp_path, url, monkeypatch, name, broken):
    monkeypatch.setattr(topic, name, broken)
    run = check(tmp_path, url, {"endpoint": {}})
    write_reports(run)
    assert {finding.id: (finding.status, finding.cause) for finding in run.verdict.clauses} == {
        "endpoint.model": ("pass", None),
        "endpoint.auth": ("inconclusive", "suite_error"),
    }
    holding = [path.name for path in tmp_path.rglob("*") if path.is_file() and QUOTED in path.read_text()]
    assert holding == ["suite_errors.jsonl"]


def test_a_key_that_a_later_release_added_is_no_damage(tmp_path, capsys):
    folder = shutil.copytree(ROOT / "tests/runs/stored/format-1/accepted", tmp_path / "reports/run")
    signed, contract = digest_of(folder), json.loads((folder / "contract.json").read_text())
    contract["cache"]["later"], contract["provider"]["later"], contract["later"] = 1, 2, {"steps": 3}
    (folder / "contract.json").write_text(json.dumps(contract))
    (folder / "verdict.json").write_text((folder / "verdict.json").read_text().replace(signed, digest_of(folder)))
    write_reports(StoredRun(folder))
    assert main(["history", str(folder.parent)]) == 0
    assert main(["verify", str(folder)]) == 4
    said = capsys.readouterr().err
    assert "a later release wrote it" in said
    assert "damaged" not in said


def test_a_key_is_masked_wherever_the_contract_holds_it(tmp_path, url):
    provider = {
        "headers": {"x-team": f"Bearer {KEY}"},
        "query": {"team": KEY},
        "extra_body": {"user": KEY, "metadata": {KEY: [KEY]}},
        "declared": {"region": f"see {KEY}"},
    }
    run = check(tmp_path, url, {"name": KEY, "endpoint": {}}, provider | {"aliases": [KEY]})
    write_reports(run)
    assert run.verdict.verdict == "accepted"
    assert [path for path in run.folder.parent.rglob("*") if path.is_file() and KEY in path.read_text()] == []
    assert main(["verify", str(run.folder)]) == 0


def test_a_folder_with_no_pytest_settings_gets_no_warning(tmp_path, url):
    write_contract(tmp_path, url, {"endpoint": {}})
    session = run_pytest(tmp_path, "-m", "acceptance", "--criteria=contract.toml")
    assert session.status == 0
    assert "warning" not in session.output.lower()
