"""Evidence made for the purpose. A record is a list of exchanges, notes and endings, nested as is convenient."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from acceptance.checks.answers.facts import QuestionList
from acceptance.checks.context.sizing import Sizing
from acceptance.checks.topics import contract_model, required_by
from acceptance.endpoint.discovery import Discovery
from acceptance.evidence import REVISION, Evidence, Exchange, Header, Observation, ProbeEnded, Spend, Timing, Usage
from acceptance.nightly.profile import clauses_for

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)
MODES = (True, False)
DOWN = {"failure": "server_error", "status": 500}
REFUSED = {"failure": "refused", "status": 400}
TOO_LONG = {"failure": "overflow", "status": 400}
TIMED_OUT = {"failure": "timeout", "status": None}
CUT_OFF = {"finish_reason": "length"}

# Long prompts, which the context and overflow judges both read
WINDOW, ROOM = 10_000, 100
ALL, NONE = "1" * 30, "0" * 30  # of the facts came back
NO_START, NO_MIDDLE, NO_END = "0" * 10 + "1" * 20, "1" * 10 + "0" * 10 + "1" * 10, "1" * 20 + "0" * 10
EMPTY = {"answer_chars": 0, "completion": 0}
SIZE_CAP = {"failure": "size_cap", "status": 413}

_ANSWERED = {"stream": True, "status": 200, "model": "m", "finish_reason": "stop", "answer_chars": 40, "e2e_ms": 1000}
_HASHES = dict.fromkeys(("contract_sha256", "terms_sha256", "documents_sha256", "questions_sha256"), "")
_HEADER = Header(run="run", started=NOON, suite_version="1", seed=0, **_HASHES)
_serials = count()


def asked(probe, step, facts=None, at_s=0, **fields):
    """A request that was answered, unless `fields` say otherwise. Those of Usage and Timing are given flat."""
    fields = _ANSWERED | {"request_bytes": 1000, "output_limit": 100} | fields
    usage, timing = ({key: fields.pop(key) for key in kind.model_fields if key in fields} for kind in (Usage, Timing))
    assert fields.keys() <= Exchange.model_fields.keys(), "a misspelt field would be ignored"
    return Exchange(
        id=f"x{next(_serials)}",
        probe=probe,
        step=step,
        started=NOON + timedelta(seconds=at_s),
        usage=usage,
        timing=timing,
        charged=Spend(output_tokens=usage.get("completion") or 0),
        facts=facts or {},
        **fields,
    )


def noted(probe, note):
    return Observation(probe=probe, name=note.stored_as, facts=note.model_dump())


def stopped(probe, cause):
    return ProbeEnded(probe=probe, at=NOON, cause=cause, reason="It was stopped.")


def some(number, change, of):
    """Changes for so many requests, of which only the first few differ."""
    return [change] * number + [{}] * (of - number)


def sized(control=ALL, together=True, advertised=WINDOW):
    """What is known before any long prompt is sent."""
    sizes = {"block_tokens": (100,), "facts": 30, "frame_tokens": 500, "answer_tokens": 50, "most_output": 1000}
    return [
        noted("preflight", Discovery(advertised_window=advertised)),
        noted("sizing", Sizing(seed=0, together=together, control=control.count("1") / 30, **sizes)),
        asked("sizing", "control", {"planned": 500, "found": control}),
    ]


def long_prompt(probe, step, window=WINDOW, found=ALL, asks=2, chat=False, foreign=0, **fields):
    """With its output room it fills `window`. The host counts it truly, unless `prompt` says otherwise."""
    facts = {"planned": window - ROOM, "found": found, "asks": asks, "chat": chat, "foreign": foreign}
    counts = {} if "failure" in fields else {"prompt": window - ROOM, "completion": 50}
    return asked(probe, step, facts | {"prompt": next(_serials)}, output_limit=ROOM, **counts | fields)


def questionnaire(changes, tokens=1000, exact=True, **every):
    """The buyer's questions on one document, each answered rightly unless it is changed."""
    names = [f"q{number}" for number in range(len(changes))]
    reading = {"document": "lease.md", "tokens": tokens, "questions": names}
    record = [noted("questions", QuestionList(readings=[reading], written=len(names), exact=exact))]
    for name, change in zip(names, changes, strict=True):
        fields = {"right": True, "prompt": 1000, "completion": 100} | every | change
        record.append(asked("questions", "questions", {"question": name, "right": fields.pop("right")}, **fields))
    return record


def finding(clause_id, record, provider=None, finished=True, revision=REVISION, **terms):
    """Every probe of the clause has finished, unless the record stops it."""
    host = {"model": "m", "simulator": {}} | (provider or {})
    contract = contract_model()(provider_name="host", provider=host, **{clause_id.partition(".")[0]: {}} | terms)
    at_night = [clause for topic in required_by(contract) for clause in topic.night_clauses(contract)]
    (clause,) = (clause for clause in [*clauses_for(contract, None, revision), *at_night] if clause.id == clause_id)
    endings = [ProbeEnded(probe=probe.name, at=NOON) for probe in clause.probes if finished]
    found = clause.decide(Evidence([_HEADER, *endings, *_flat(record)]), contract)
    json.dumps(found.figures, allow_nan=False)
    return found


def verdict(*arguments, **terms):
    """As "pass", or a status and its cause, as "fail:timeout"."""
    found = finding(*arguments, **terms)
    return f"{found.status}:{found.cause}" if found.cause else found.status


def cases(*rows):
    """Each row is a name, the verdict that is expected, and a record."""
    return pytest.mark.parametrize(("expected", "record"), [pytest.param(*row, id=name) for name, *row in rows])


def _flat(record):
    return [entry for part in record for entry in _flat(part)] if isinstance(record, list) else [record]
