"""One pytest run of a buyer's project, with a host that is cleared for the documents and one that is not."""

import json
import re
from types import SimpleNamespace

import pytest

from acceptance.run.verify import differences
from acceptance.simulator import Settings, Simulator
from tests.harness import ROOT, run_pytest

EXAMPLE = re.search(r"```python\n(.*?)```", (ROOT / "docs/own-checks.md").read_text(), re.S)[1]
CONTRACT = """
documents = "papers"
questions = "questions.csv"
[budget]
max_tokens = 30_000
[answers]
[providers.cleared]
base_url = "{}"
model = "kimi-k3-sim"
[providers.uncleared]
base_url = "{}"
model = "kimi-k3-sim"
synthetic_only = true
"""
TESTS = """
import pytest

ASK = [{"role": "user", "content": "Count from 1 to 3."}]

@pytest.fixture
def untidy():
    yield
    raise OSError

def test_knows_its_contract(contract, model):
    assert contract.provider.model == model

def test_quotes_a_document(documents):
    print(documents[0].text)
    assert "absent" in documents[0].text

def test_fails_in_a_subtest(subtests, document):
    with subtests.test():
        assert "absent" in document.text

def test_fails_and_is_untidy(model, untidy):
    assert not model

def test_swallows_the_budget(client, model):
    with pytest.raises(Exception):
        client.chat.completions.create(model=model, messages=ASK, max_tokens=100_000)

def test_is_throttled(client, model):
    for _ in range(20):
        client.chat.completions.create(model=model, messages=ASK)

@pytest.mark.asyncio
async def test_under_the_plugin(async_client, model):
    assert await async_client.chat.completions.create(model=model, messages=ASK)

def test_skips(client):
    pytest.skip()
"""
INTERRUPTED = """
def test_is_interrupted(client, model):
    messages = [{"role": "user", "content": "Write at length."}]
    stream = client.chat.completions.create(model=model, messages=messages, stream=True)
    next(stream)
    raise KeyboardInterrupt
"""


def run_project(home, files, *options):
    with (
        Simulator(Settings(faults=["throttled"], throttle_every=20)) as cleared,
        Simulator(record=True) as uncleared,
    ):
        files |= {
            "contract.toml": CONTRACT.format(cleared.base_url, uncleared.base_url),
            "questions.csv": "document,question,expected\nmerger.txt,What is the title?,Zanzibar",
            "papers/merger.txt": "The title is Zanzibar.",
            "papers/tool/pyproject.toml": "",
            "papers/tool/test_tool.py": "raise SystemExit('a document was run')",
        }
        for name, text in files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
        session = run_pytest(home, "-m", "acceptance", "--criteria=contract.toml", "--showlocals", *options)
    runs = {run.verdict.provider: run for run in session.runs}
    assert runs, session.output
    return SimpleNamespace(output=session.output, home=home, uncleared_got=uncleared.received, runs=runs)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {"test_documented.py": EXAMPLE, "test_more.py": TESTS}
    return run_project(tmp_path_factory.mktemp("project"), files)


@pytest.mark.parametrize(
    ("clause", "cleared", "uncleared"),
    [
        ("title_comes_as_json[merger.txt]", "pass", None),
        ("title_comes_as_json[documents]", None, "not_run"),
        ("streams_its_answer", "pass", "pass"),
        ("knows_its_contract", "pass", "pass"),
        ("under_the_plugin", "pass", "pass"),
        ("quotes_a_document", "fail", "not_run"),
        ("fails_in_a_subtest[merger.txt]", "fail", None),
        ("fails_and_is_untidy", "fail", "fail"),
        ("swallows_the_budget", "inconclusive", "inconclusive"),
        ("is_throttled", "inconclusive", "pass"),
        ("skips", "inconclusive", "inconclusive"),
    ],
)
def test_an_outcome_becomes_a_status(project, clause, cleared, uncleared):
    findings = [project.runs[provider].verdict.finding(f"own.{clause}") for provider in ("cleared", "uncleared")]
    assert [finding and finding.status for finding in findings] == [cleared, uncleared]


def test_their_requests_are_cited_and_count_toward_the_spend(project):
    run = project.runs["uncleared"]
    assert len(run.verdict.finding("own.is_throttled").exchanges) == 20
    assert run.verdict.spent.requests == sum(sent.method == "POST" for sent in project.uncleared_got)
    assert list(differences(run)) == []


def test_a_document_is_quoted_under_private_alone(project):
    quoting = {f for f in project.home.glob("reports/**/*") if f.is_file() and b"Zanzibar" in f.read_bytes()}
    assert {file.relative_to(project.home).parts[1] for file in quoting} == {"private"}
    assert "tests.jsonl" in {file.name for file in quoting}
    assert "Zanzibar" not in project.output


def test_an_uncleared_host_learns_neither_text_nor_name(project):
    sent = json.dumps([request.body for request in project.uncleared_got])
    recorded = "".join(f.read_text() for f in project.runs["uncleared"].folder.rglob("*") if f.is_file())
    assert not re.search("Zanzibar|merger", sent + recorded)


def test_an_interruption_leaves_a_run_that_verifies(tmp_path):
    run = run_project(tmp_path, {"test_own.py": INTERRUPTED}, "--accept-provider=cleared").runs["cleared"]
    assert run.verdict.finding("own.is_interrupted").status == "inconclusive"
    assert len(run.evidence.exchanges("own.is_interrupted")) == 1
    assert list(differences(run)) == []
