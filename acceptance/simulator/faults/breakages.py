"""Responses that are broken or hostile, for showing that a client neither hangs, crashes nor leaks."""

from itertools import repeat

from msgspec.structs import astuple

from acceptance.simulator.exchange import Names, Page, Refusal, Reset
from acceptance.simulator.faults.switch import Breakage
from acceptance.simulator.stages import HEADERS, NAMES, RAW_BODY, REQUEST, Effect, Frame, Job, RawBody, Writes

_HOSTILE = "\x1b[2J\x1b]0;title\x07\x00\r\n\u202e<script>alert(1)</script>[bold red]]]>&{{7*7}}"
_HOSTILE_IN_HEADER = "<script>alert(1)</script>[bold red]\u009b2J\u202e"  # as much as a header can hold
_DEEP = b'", "extra": ' + b"[" * 100_000 + b"]" * 100_000 + b', "more": "'
_ACCOUNT = {
    "Msh-Org-Id": "org-account-secret",
    "Msh-Project-Id": "project-account-secret",
    "Msh-Uid": "uid-account-secret",
    "openai-organization": "org-account-secret",
    "x-litellm-model-api-base": "https://account-secret.invalid/v1",
    "x-litellm-key-spend": "1234.56",
    "Set-Cookie": "session=account-secret",
}


def _echo(job: Job) -> Refusal:
    prompt, key = "\n".join(turn.text for turn in job.request.turns), job.headers.get("Authorization", "")
    return Refusal(400, f"Cannot serve {key} with input: {prompt}", code=key, param=prompt[-200:])


def _hostile_headers(job: Job, headers: dict[str, str]) -> dict[str, str]:
    return {name: text.replace(job.id, job.id + _HOSTILE_IN_HEADER) for name, text in headers.items()}


def _body(writes: RawBody) -> Effect:
    return RAW_BODY.changes(lambda _, earlier: earlier or writes)


def _answer(text: bytes) -> Effect:
    return _body(lambda _, frame: [(frame.before + text + frame.after, 0)])


def _endless_stream(job: Job, frame: Frame) -> Writes:
    if not job.request.stream:
        yield frame.before, 0
    more = frame.chunk(" and on") if job.request.stream else b" and on"
    yield from repeat((more * 8, 16 / job.settings.decode_tokens_per_s))


def _huge_body(job: Job, frame: Frame) -> Writes:
    block, size = b"x" * 2**16, job.settings.huge_bytes
    yield frame.before, 0
    yield from ((block[: size - sent], 0) for sent in range(0, size, len(block)))
    yield frame.after, 0


def _half_body(job: Job, frame: Frame) -> Writes:
    yield frame.before + b"The answer is", 0.02  # a reset discards whatever the client has not yet read
    raise Reset


SWITCHES = [
    Breakage("error_echoes_request", "A 400 that quotes the key and the whole prompt", REQUEST.raises(_echo)),
    Breakage(
        "hostile_errors",
        "A 400 with control characters and markup in every field",
        REQUEST.raises(lambda _: Refusal(400, _HOSTILE, type=_HOSTILE, code=_HOSTILE, param=_HOSTILE)),
    ),
    Breakage("reset_before_headers", "The connection is reset before any response", REQUEST.raises(lambda _: Reset())),
    Breakage(
        "redirect", "A 307 to `redirect_url`", REQUEST.raises(lambda job: Page(307, location=job.settings.redirect_url))
    ),
    Breakage("html_200", "A 200 with a page of HTML", REQUEST.raises(lambda _: Page(200, "Sign in to continue"))),
    Breakage("endless_stream", "Tokens never stop coming", _body(_endless_stream)),
    Breakage(
        "endless_keep_alives",
        "Keep-alives never stop, and no token comes",
        _body(lambda job, _: repeat((b": keep-alive\n\n" if job.request.stream else b"\n", 0.05))),
    ),
    Breakage(
        "byte_a_second",
        "The body comes one byte a second",
        _body(lambda _, frame: ((bytes([byte]), 1) for byte in frame.before + b"Slowly." + frame.after)),
    ),
    Breakage("huge_body", "A body, or one event, of `huge_bytes`", _body(_huge_body)),
    Breakage("deep_nesting", "JSON nested 100,000 deep", _answer(_DEEP)),
    Breakage("invalid_utf8", "Bytes that are not UTF-8 inside the answer", _answer(b"caf\xe9 \xff\xfe\xc3")),
    Breakage("invalid_json", "A body or event that is not JSON", _answer(b'an "unescaped" quote')),
    Breakage("reset_mid_body", "The connection is reset halfway through the body", _body(_half_body)),
    Breakage(
        "hostile_names",
        "Control characters and markup in the model name, ids and fingerprint",
        HEADERS.changes(_hostile_headers),
        NAMES.changes(lambda _, names: Names(*((name or "") + _HOSTILE for name in astuple(names)))),
    ),
    Breakage("account_headers", "Headers that identify the account", HEADERS.changes(lambda _, sent: sent | _ACCOUNT)),
]
