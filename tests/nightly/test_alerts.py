import pytest

from acceptance.checks.nightly_terms import NightlyTerms
from acceptance.errors import SetupError
from acceptance.nightly.webhook import announce
from acceptance.session.night import profile_of
from acceptance.store.summaries import read_store
from tests.harness import KEY_ENV, MODEL, run_pytest, write_contract

NIGHTLY = ("--criteria=contract.toml", "--accept-profile=nightly", "-v")


def night_told(host):
    host.night()
    *earlier, tonight = read_store(host.reports).runs
    return announce(NightlyTerms(**host.terms["nightly"]), tonight, earlier)


def metrics(path):
    return dict(line.rsplit(" ", 1) for line in path.read_text().splitlines() if not line.startswith("#"))


def test_the_webhook_hears_of_a_new_breach_and_of_recovery_only(host, webhook):
    host.promise(nightly={"webhook_env": "HOOK", "webhook_format": "json"})
    heard = []
    for faults in ([], ["any_key_accepted"], ["any_key_accepted"], ["down"], ["any_key_accepted"], [], []):
        host.become(*faults)
        assert night_told(host) is None
        heard.append([(told["event"], [row["id"] for row in told["failures"]]) for told in webhook.heard])
        webhook.heard.clear()
    breaches = [("breach", ["endpoint.auth"])], [("breach", ["endpoint.available"])]
    assert heard == [[], breaches[0], [], breaches[1], [], [("recovery", [])], []]


def test_a_lost_message_is_made_up_for_and_slack_gets_no_markup_of_the_hosts(host, webhook, monkeypatch):
    host.promise(nightly={"webhook_env": "HOOK"})
    host.become("wrong_model", other_model="<!channel>")
    webhook.statuses = [404]
    assert night_told(host) == "it answered HTTP 404"
    monkeypatch.setenv("HOOK", "secret-path")
    assert night_told(host) == "its address is not an http or https URL"
    monkeypatch.setenv("HOOK", webhook.url)
    webhook.statuses = [503]
    assert night_told(host) is None
    (message,) = webhook.heard
    assert "endpoint.model" in message["text"]
    assert "<" not in message["text"]


def test_one_providers_trouble_stops_no_other_and_none_looks_green(host, webhook):
    provider = {"base_url": host.url, "model": MODEL, "api_key_env": KEY_ENV, "max_output_tokens": 512}
    others = {"gone": provider | {"model": "retired"}, "keyless": provider | {"api_key_env": "NO_SUCH_KEY"}}
    terms = host.terms | {"providers": others, "nightly": {"webhook_env": "HOOK"}}
    write_contract(host.folder, host.url, terms, name="sound")
    (host.folder / "test_own.py").write_text("def test_greets(client, model):\n    assert model\n")
    webhook.statuses = [403]

    session = run_pytest(host.folder, *NIGHTLY)
    verdicts = {run.verdict.provider: run.verdict for run in session.runs}
    assert {name: verdict.verdict for name, verdict in verdicts.items()} == {"gone": "breached", "sound": "holding"}
    assert session.status == 1
    assert verdicts["sound"].finding("own.greets").status == "pass"
    assert "test_drift[drift.model-sound] UNSETTLED" in session.output
    assert "ERROR: keyless was not checked" in session.output
    assert "The webhook for gone failed: it answered HTTP 403" in session.output
    for name, word in (("gone", "breached"), ("keyless", "inconclusive"), ("sound", "holding")):
        written = metrics(host.reports / f"acceptance-{name}.prom")
        assert written[f'acceptance_verdict{{provider="{name}",verdict="{word}"}}'] == "1"
    files = {path: path.read_bytes() for path in host.reports.rglob("*") if path.is_file()}
    assert not any(b"secret-path" in content for content in [*files.values(), session.output.encode()])
    assert not any(b"keyless" in content for path, content in files.items() if "-sound-" in str(path))

    (host.folder / "contract.toml").unlink()
    assert run_pytest(host.folder, *NIGHTLY).status == 4
    written = metrics(host.reports / "acceptance-sound.prom")
    assert written['acceptance_verdict{provider="sound",verdict="holding"}'] == "0"
    last_complete = written['acceptance_last_complete_run_timestamp_seconds{provider="sound"}']
    assert int(last_complete) == int(verdicts["sound"].ended.timestamp())


def test_a_resumed_night_is_still_a_night(host):
    def cut_short(clause):
        if clause.topic == "drift":
            raise InterruptedError

    with pytest.raises(InterruptedError):
        host.night(between=cut_short)
    (folder,) = host.reports.glob("2*")
    with pytest.raises(SetupError, match="keeps its profile"):
        profile_of("signoff", [folder])
    session = run_pytest(host.folder, "--criteria=contract.toml", f"--accept-resume={folder}")
    assert (session.status, session.run.verdict.verdict) == (0, "holding")
