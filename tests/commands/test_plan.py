import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from acceptance.simulator import Simulator, count_tokens, write_tokenizer

LONG, SHORT = "The tenant shall keep the harbour ledger in order. " * 400, "The fee is forty crowns."


def write_contract(terms, provider='base_url = "https://acme.invalid/v1"'):
    Path("documents").mkdir(exist_ok=True)
    Path("documents/long.txt").write_text(LONG)
    Path("documents/short.html").write_text(f"<p>{SHORT}</p>")
    Path("questions.csv").write_text("document,question,expected,match\nlong,Who?,tenant,\nlong,Why?,Says why,judge\n")
    if "judge" not in terms:
        Path("questions.csv").write_text("document,question,expected\nlong,Who?,tenant\nlong,What?,ledger\n")
    Path("pytest.ini").write_text("[pytest]\nacceptance_criteria = contract.toml")
    Path("contract.toml").write_text(
        f'documents = "documents"\nquestions = "questions.csv"\n{terms}\n[providers.acme]\nmodel = "m"\n'
        f'api_key_env = "UNSET_HOST_KEY"\nprices = {{ input = 3, cached_input = 0.3, output = 15 }}\n{provider}'
    )


def plans(acceptance, *options):
    return json.loads(acceptance("plan", "--json", *options).out)["providers"]


def test_it_sizes_the_documents_with_no_key_and_no_request(acceptance):
    with Simulator(record=True) as simulator:
        write_tokenizer(Path("vocabulary"))
        write_contract("[answers]\n[cost]", f'base_url = "{simulator.base_url}"\ntokenizer = "vocabulary"')
        (plan,) = plans(acceptance)
    long, short = plan["documents"]
    assert long["tokens"] == plan["longest_tokens"] == pytest.approx(count_tokens(LONG), rel=0.01)
    assert plan["median_tokens"] == round((long["tokens"] + short["tokens"]) / 2)
    assert (long["questions"], short["common_share"]) == (2, None)
    assert 0.99 < long["common_share"] < 1
    assert (simulator.received, Path("reports").exists()) == ([], False)


def test_a_shared_probe_is_counted_once(acceptance):
    write_contract("[answers]\n[cost]")
    (plan,) = plans(acceptance)
    preflight, answers, cost = plan["topics"]
    assert (answers["requests"], cost["requests"], cost["shares_with"]) == (2, 0, ["answers"])
    assert plan["total"]["usd"] == pytest.approx(preflight["usd"] + answers["usd"])
    assert 0 < answers["cached_tokens"] < answers["input_tokens"] / 2


def test_it_says_what_goes_to_which_host(acceptance):
    uncleared = '[providers.uncleared]\nbase_url = "https://uncleared.invalid/v1"\nmodel = "m"\nsynthetic_only = true'
    write_contract(f'[answers.judge]\nbase_url = "https://judge.invalid/v1"\nmodel = "j"\n{uncleared}')
    out = acceptance("plan").out
    assert "https://acme.invalid/v1 gets your documents, questions" in out
    assert "https://uncleared.invalid/v1 gets made-up text only" in out
    assert out.count("https://judge.invalid/v1 gets the question, rubric") == 1
    assert not any(private in out for private in ("\x1b", "harbour", "Who?"))
    assert [plan["provider"] for plan in plans(acceptance, "--provider", "uncleared")] == ["uncleared"]


def test_the_odds_are_those_of_the_binomial(acceptance):
    write_contract("[latency.chat]\nrequests = 59\ninput_tokens = 100\nttft_ms = { p95 = 1000, p99 = 2000 }")
    p95, p99, _ = plans(acceptance)[0]["odds"]
    assert (p95["clause"], p95["misses_allowed"]) == ("latency.chat.ttft.p95", 0)
    assert (p95["at_quarter"], p95["at_half"]) == (round((1 - 0.0125) ** 59, 4), round((1 - 0.025) ** 59, 4))
    assert (p99["at_quarter"], p99["fewest_requests"]) == (0, 299)
    assert "needs 299 requests" in acceptance("plan").out


def test_a_night_is_smaller_and_leaves_the_window_to_the_weekly_probes(acceptance):
    write_contract("[context]\nmin_tokens = 500_000\n[latency.chat]\ninput_tokens = 100\nttft_ms = { p99 = 2000 }")
    (signoff,), (night,) = plans(acceptance), plans(acceptance, "--profile", "nightly")
    assert night["total"]["requests"] < signoff["total"]["requests"] / 4
    assert night["total"]["input_tokens"] < 400_000 < night["weekly_total"]["input_tokens"]
    assert "Did you mean 'nightly'?" in acceptance("plan", "--profile", "nighty").err


def test_a_plan_over_budget_is_shown_and_then_refused(acceptance):
    write_contract("[answers]\n[budget]\nmax_tokens = 1000")
    done = acceptance("plan")
    assert (done.status, "long.txt" in done.out, "Raise budget.max_tokens" in done.err) == (4, True, True)
    assert plans(acceptance)[0]["over_budget"]


def test_it_shows_a_documents_text_from_any_folder_of_the_project(acceptance, monkeypatch):
    write_contract("[answers]")
    monkeypatch.chdir("documents")
    assert acceptance("plan", "--show", "short.html").out == f"{SHORT}\n"
    assert "Did you mean 'short.html'?" in acceptance("plan", "--show", "short.htm").err


def test_with_no_contract_it_says_how_to_get_one(acceptance):
    done = acceptance("plan")
    assert (done.status, "acceptance init" in done.err) == (4, True)


def test_a_tokenizer_that_cannot_be_fetched_gives_estimates_and_a_warning(acceptance):
    write_contract("[answers]", 'base_url = "https://acme.invalid/v1"\ntokenizer = "maker/model"')
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(Path("hub").absolute())}
    done = subprocess.run([sys.executable, "-m", "acceptance", "plan"], env=offline, capture_output=True, text=True)
    assert (done.returncode, "Counts are estimated" in done.stdout, "WARNING" in done.stderr) == (0, True, True)
