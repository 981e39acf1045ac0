from acceptance.endpoint.discovery import Discovery
from tests.judges.records import DOWN, TIMED_OUT, asked, cases, noted, stopped, verdict


def hello(**fields):
    return asked("identity", "greeting", **fields)


def engine(version):
    return noted("preflight", Discovery(engine_version=version))


@cases(
    ("the model", "pass", [hello()]),
    ("an alias, or another spelling", "pass", [hello(model="alias"), hello(model="M:latest")]),
    ("no name", "fail:wrong_model", [hello(model=None)]),
    ("one stranger in another probe", "fail:wrong_model", [hello(), asked("cache", "cold", model="m-small")]),
    ("a stranger in the buyer's own test", "pass", [hello(), asked("own.test", "ask", model="m-small")]),
    ("no reply", "inconclusive:server_error", [hello(**DOWN)]),
    ("the probe was stopped", "inconclusive:budget", [hello(), stopped("identity", "budget")]),
)
def test_model(expected, record):
    assert verdict("endpoint.model", record, {"aliases": ["alias"]}) == expected


def test_a_probe_that_never_ended_decides_nothing():
    assert verdict("endpoint.model", [hello()], finished=False) == "inconclusive:interrupted"


@cases(
    ("refused", "pass", asked("auth", "wrong_key", failure="auth", status=401)),
    ("served", "fail:key_ignored", asked("auth", "wrong_key")),
    ("a server error", "inconclusive:server_error", asked("auth", "wrong_key", **DOWN)),
    ("a 4xx that is a timeout", "inconclusive:timeout", asked("auth", "wrong_key", failure="timeout", status=408)),
)
def test_auth(expected, record):
    assert verdict("endpoint.auth", record) == expected


@cases(
    ("as pinned", "pass", [engine("1.0"), hello(fingerprint="fp"), hello()]),
    ("upgraded", "fail:engine_changed", [engine("1.1"), hello(fingerprint="fp")]),
    ("one odd replica", "fail:fingerprint_changed", [engine("1.0"), hello(fingerprint="fp"), hello(fingerprint="x")]),
    ("no version", "inconclusive:not_shown", [engine(None), hello(fingerprint="fp")]),
    ("no fingerprint", "inconclusive:not_shown", [engine("1.0"), hello()]),
)
def test_pinned(expected, record):
    assert verdict("endpoint.pinned", record, {"pinned": {"engine_version": "1.0", "fingerprint": "fp"}}) == expected


def goodnight(**fields):
    return asked("goodnight", "goodnight", **fields)


@cases(
    ("up", "pass", [goodnight()]),
    ("a blip", "pass", [goodnight(**DOWN), goodnight()]),
    ("down from the start", "fail:connect", [stopped("preflight", "connect")]),
    ("the model is gone", "fail:model_missing", [stopped("preflight", "model_missing")]),
    ("down at the end", "fail:timeout", [goodnight(**TIMED_OUT)]),
    ("halted on the way", "fail:server_error", [stopped("goodnight", "server_error")]),
    ("throttled", "inconclusive:rate_limit", [goodnight(failure="rate_limit", status=429)]),
)
def test_available(expected, record):
    assert verdict("endpoint.available", record) == expected
