"""The scripts are run: against the host that failed they show the fault, and against a healthy one they do not."""

import os
import subprocess

import pytest

from acceptance.simulator import Simulator
from tests.harness import KEY, KEY_ENV
from tests.reporting.samples import LOAD, play, settings

NASTY = "a'b\"$(touch pwned)`touch pwned`\\ %s {1,2}"


def run_script(script, host_settings, folder, env=None):
    with Simulator(host_settings, record=True) as host:
        environment = os.environ | {KEY_ENV: KEY} | (env or {})
        done = subprocess.run(
            ["sh", script, host.base_url], cwd=folder, env=environment, capture_output=True, text=True
        )
    return done, host.received


def assert_tells_apart(run, clause, faults, folder, **more):
    script = run.folder / "reproduce" / f"{clause}.sh"
    broken, _ = run_script(script, settings(faults, **more), folder)
    assert (broken.returncode, broken.stderr) == (1, ""), broken.stdout
    assert broken.stdout.splitlines()[-1].startswith("REPRODUCED")
    mended, _ = run_script(script, settings(**more), folder)
    assert (mended.returncode, mended.stderr) == (0, ""), mended.stdout


@pytest.mark.parametrize(
    ("clause", "faults"),
    [
        ("overflow.rejected", "truncate_middle lying_usage"),
        ("cache.reported", "hits_absent"),
        ("reasoning.round_trip", "reasoning_dropped"),
    ],
)
def test_the_headline_faults_are_reproduced(faulty, tmp_path, clause, faults):
    assert_tells_apart(faulty, clause, faults, tmp_path)
    assert (faulty.folder / "reproduce" / f"{clause}.sh").stat().st_size < 7000


@pytest.mark.parametrize(
    ("clause", "faults", "terms"),
    [
        ("endpoint.auth", "any_key_accepted", {}),
        ("protocol.usage", "stream_usage_higher", {}),
        ("context.served", "serves_less", {}),
        ("reasoning.budget", "limit_ignored", {}),
        ("tools.structured", "invalid_structured_output", {}),
        ("protocol.fidelity", "characters_broken", {}),
        ("protocol.controls", "stop_ignored", {}),
        ("protocol.sound", "collapses_sometimes", {}),
        ("tools.calls", "nested_arguments_as_strings", {}),
        ("tools.calls", "call_id_changes", {}),
        ("tools.choice", "choice_named_ignored", {}),
        ("latency.load.errors", "no_finish_reason", {"load": LOAD | {"requests": 8}}),
    ],
)
def test_each_other_topic_is_reproduced(tmp_path, clause, faults, terms):
    run = play(tmp_path, settings(faults), {clause.partition(".")[0]: terms}, only=[clause])
    assert_tells_apart(run, clause, faults, tmp_path)


def test_a_script_speaks_as_the_run_did_and_runs_no_ones_text(tmp_path, monkeypatch):
    monkeypatch.setenv("TENANT", "tenant-secret")
    provider = {
        "aliases": [NASTY],
        "extra_body": {"metadata": {"note": f"{NASTY}\ntouch pwned"}},
        "query": {"api-version": NASTY},
        "headers": {"x-note": NASTY},
        "headers_env": {"x-tenant": "TENANT"},
    }
    host = settings("wrong_model max_completion_tokens_only", other_model="$(touch pwned)`touch pwned`'\x1b[2J")
    run = play(tmp_path, host, {"endpoint": {}}, provider, ["endpoint.model"])
    script = run.folder / "reproduce/endpoint.model.sh"
    done, (sent,) = run_script(script, host, tmp_path)
    assert done.returncode == 1
    assert "$(touch pwned)" in done.stdout
    assert "\x1b" not in done.stdout
    assert not (tmp_path / "pwned").exists()
    assert sent.body["metadata"] == provider["extra_body"]["metadata"]
    assert "max_completion_tokens" in sent.body
    assert "max_tokens" not in sent.body
    assert sent.path.startswith("/v1/chat/completions?api-version=a")
    assert (sent.headers["x-note"], sent.headers["x-tenant"]) == (NASTY, "tenant-secret")
    assert sent.headers["authorization"] == f"Bearer {KEY}"
    assert KEY not in script.read_text()
    assert "tenant-secret" not in script.read_text()


def test_a_script_hides_a_key_that_the_host_echoes(faulty, tmp_path):
    done, _ = run_script(faulty.folder / "reproduce/cache.reported.sh", settings("error_echoes_request"), tmp_path)
    assert done.returncode == 2
    assert "[key]" in done.stdout
    assert KEY not in done.stdout


def test_a_wrong_key_is_not_taken_for_the_fault(faulty, tmp_path):
    for script in faulty.folder.glob("reproduce/*.sh"):
        done, _ = run_script(script, settings(), tmp_path, {KEY_ENV: "wrong"})
        assert done.returncode == 2, script.name
