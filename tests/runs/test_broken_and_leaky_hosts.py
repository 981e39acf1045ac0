import re
import stat
from contextlib import ExitStack

import pytest

from acceptance.evidence import Exchange
from acceptance.simulator import BREAKAGES, Settings, Simulator
from tests.harness import KEY, KEY_ENV, MODEL, QUICK, check, run_pytest, write_contract

PREFLIGHT_REQUESTS = 4
ENDINGS = {
    "endless_stream": {"runaway", "timeout"},
    "endless_keep_alives": {"timeout"},
    "byte_a_second": {"timeout"},
    "huge_body": {"runaway"},
    "deep_nesting": {"malformed"},
    "invalid_utf8": {"malformed"},
    "invalid_json": {"malformed"},
    "html_200": {"malformed"},
    "usage_wrong_types": {"malformed"},
    "reset_before_headers": {"reset"},
    "reset_mid_body": {"reset"},
    "error_echoes_request": {"refused"},
    "hostile_errors": {"refused"},
}


@pytest.mark.parametrize("breakage", ENDINGS)
def test_a_broken_reply_ends_as_a_recorded_failure_in_both_modes(tmp_path, breakage):
    timeout = 0.5 if "timeout" in ENDINGS[breakage] else 30
    for earlier, stream in enumerate((True, False)):
        with Simulator(Settings(**QUICK, faults=[breakage], healthy_requests=PREFLIGHT_REQUESTS + earlier)) as host:
            run = check(tmp_path, host.base_url, {"endpoint": {}}, {"timeout_s": timeout}, ["endpoint.model"])
        exchange = next(e for e in run.evidence.every(Exchange) if e.probe == "identity" and e.stream == stream)
        assert exchange.failure in ENDINGS[breakage]


MARKERS = {"document": "Quillfeather", "question": "Zanzibarite", "expected": "Marrowgate", "prompt": "Thornapple"}
OWN_TEST = """
import pytest

@pytest.mark.acceptance
def test_quotes_a_document(client, model, documents):
    text = documents[0].text
    print(text, client.api_key)
    reply = client.chat.completions.create(model=model, messages=[{"role": "user", "content": text}])
    assert reply.choices[0].message.content == text
"""


def test_keys_and_the_buyers_text_appear_only_in_the_private_folder(tmp_path):
    (tmp_path / "documents").mkdir()
    lines = [f"Clause {number}: {MARKERS['document']} pays on day {number}." for number in range(40)]
    (tmp_path / "documents/deal.txt").write_text(
        "\n\n".join([*lines, f"The {MARKERS['question']} is {MARKERS['document']}."])
    )
    (tmp_path / "questions.csv").write_text(
        f"document,question,expected\ndeal.txt,Who is the {MARKERS['question']}?,{MARKERS['expected']}\n"
    )
    (tmp_path / "prompt.txt").write_text(f"You work for {MARKERS['prompt']}.")
    (tmp_path / "test_own.py").write_text(OWN_TEST)
    quick = {"concurrency": 2, "requests": 4, "output_tokens": 16, "ttft_ms": {"p50": 1000}}
    terms = {"documents": "documents", "questions": "questions.csv", "system_prompt": "prompt.txt"}
    terms |= {"context": {"min_tokens": 2000}, "overflow": {}, "answers": {}, "endpoint": {}, "latency": {"a": quick}}
    kinds = [[name] for name in BREAKAGES if name != "redirect"] + [["truncate_end"], ["overflow_500"], ["quota_429"]]

    with ExitStack() as running:
        providers = {}
        for faults in kinds:
            settings = Settings(
                **QUICK, window=2000, faults=faults, healthy_requests=PREFLIGHT_REQUESTS, huge_bytes=9 << 20
            )
            slow = "timeout" in ENDINGS.get(faults[0], ())
            providers[faults[0]] = {
                "base_url": running.enter_context(Simulator(settings)).base_url,
                "model": MODEL,
                "api_key_env": KEY_ENV,
                "max_output_tokens": 400,
                "retries": 0,
                "timeout_s": 1 if slow else 30,
            }
        write_contract(
            tmp_path,
            providers["truncate_end"]["base_url"],
            terms | {"providers": providers},
            {"max_output_tokens": 400},
        )
        loud = (
            "--showlocals",
            "--full-trace",
            "-rA",
            "--log-level=DEBUG",
            "--junitxml=out/all.xml",
            "--alluredir=out/allure",
        )
        session = run_pytest(
            tmp_path, "-m", "acceptance", "--criteria=contract.toml", *loud, env={"OPENAI_LOG": "debug"}
        )

    assert (session.status, len(session.runs)) == (1, len(kinds) + 1), session.output
    assert "The suite itself failed" not in session.output
    private = session.reports / "private"
    files = [path for folder in (session.reports, tmp_path / "out") for path in folder.rglob("*") if path.is_file()]
    texts = {path: path.read_text(errors="replace") for path in files} | {tmp_path: session.output}
    public = {path: text for path, text in texts.items() if not path.is_relative_to(private)}
    assert [path for path, text in texts.items() if KEY[6:20] in text] == []
    assert [(path, word) for path, text in public.items() for word in MARKERS.values() if word in text] == []
    assert [
        path for path, text in public.items() if re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text.replace("\r\n", ""))
    ] == []
    assert [
        path for path, text in texts.items() if re.search("msh-(org|uid|project)|key-spend", text, re.IGNORECASE)
    ] == []
    confided = "".join(
        text for path, text in texts.items() if path.is_relative_to(private) and "extracted" not in path.parts
    )
    assert all(word in confided for word in MARKERS.values())
    assert stat.S_IMODE(private.stat().st_mode) == 0o700
    assert {e.failure for run in session.runs for e in run.evidence.every(Exchange)} >= set().union(*ENDINGS.values())


def test_synthetic_only_sends_no_document(tmp_path):
    (tmp_path / "documents").mkdir()
    (tmp_path / "documents/deal.txt").write_text(f"{MARKERS['document']} pays.\n" * 50)
    (tmp_path / "questions.csv").write_text(f"document,question,expected\ndeal.txt,Who is {MARKERS['question']}?,x\n")
    terms = {"synthetic_only": True, "documents": "documents", "questions": "questions.csv", "answers": {}}
    terms |= {"context": {"min_tokens": 8000}, "latency": {"a": {"output_tokens": 16, "ttft_ms": {"p50": 60_000}}}}
    with Simulator(Settings(**QUICK), record=True) as host:
        run = check(tmp_path, host.base_url, terms)
    assert not any(word in str(request.body) for request in host.received for word in MARKERS.values())
    statuses = {finding.id: finding.status for finding in run.verdict.clauses}
    assert (statuses["context.served"], statuses["latency.a.ttft.p50"]) == ("pass", "pass")
    assert (statuses["context.documents"], statuses["answers.accuracy"]) == ("not_run", "not_run")
    assert run.verdict.verdict == "inconclusive"
