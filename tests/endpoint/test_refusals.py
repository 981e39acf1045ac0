from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from acceptance.endpoint.pacing import retry_delay
from acceptance.endpoint.refusals import classify, numbers_in
from acceptance.evidence import Failure

SEEDED = settings(derandomize=True, database=None, deadline=None)
OVERFLOWS = [
    "Input tokens exceed the configured limit of {limit} tokens. Your messages resulted in {sent} tokens.",
    "Your input exceeds the context window of this model.",
    "Your request exceeded model token limit: {limit} (requested: {sent})",
    "Input token length too long",
    "prompt tokens + max_tokens exceeds the model specification",
    "Input is too long for requested model.",
    "The input ({sent} tokens) is longer than the model's context length ({limit} tokens).",
    "`inputs` tokens + `max_new_tokens` must be <= {limit}",
    "Please reduce the length of the messages or completion.",
    "The input token count ({sent}) exceeds the maximum number of tokens allowed ({limit}).",
    "prompt is too long: {sent} tokens > {limit} maximum",
    "Input length ({sent} tokens) exceeds the maximum allowed length ({limit} tokens).",
    "Prompt sequence length is greater than {limit}",
    "The sum of prompt length ({sent}) should not exceed max_num_tokens ({limit})",
    "The input ({sent} tokens) exceeds the engine's maximum input length ({limit} tokens)",
    "litellm.ContextWindowExceededError: Max Input Tokens={limit}, Got={sent}",
]


@SEEDED
@given(st.sampled_from(OVERFLOWS), st.sampled_from([400, 413, 422]), st.integers(512, 10**7), st.booleans())
def test_an_overflow_is_known_in_any_wording_and_its_limit_is_among_the_hints(wording, status, limit, grouped):
    text = wording.format(limit=f"{limit:,}" if grouped else limit, sent=limit + 7)
    assert classify(status, text) == "overflow"
    assert (limit in numbers_in(text)) == ("{limit}" in wording)


@SEEDED
@given(st.integers(100, 999), st.text() | st.sampled_from(OVERFLOWS))
def test_only_a_4xx_is_ever_a_clean_refusal(status, text):
    kind = classify(status, text)
    assert kind in get_args(Failure)
    assert kind not in ("overflow", "refused") or (400 <= status < 500 and status not in (401, 402, 408, 429))


@pytest.mark.parametrize(
    ("status", "text", "kind"),
    [
        (429, "Request too large for m on tokens per min (TPM): Limit 30000, Requested 90000.", "quota"),
        (413, "Request too large on tokens per minute (TPM): Limit 6000, please reduce your message size", "quota"),
        (429, '{"type": "exceeded_current_quota_error"}', "quota"),
        (429, "Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000", "rate_limit"),
        (400, "Too many tokens, please wait before trying again.", "rate_limit"),
        (413, "<html><h1>413 Request Entity Too Large</h1></html>", "size_cap"),
        (400, "Request exceeds the maximum size", "size_cap"),
        (400, '{"code": "string_above_max_length"}', "size_cap"),
        (400, "total message size 5943865 exceeds limit 2097152", "size_cap"),
        (429, "You exceeded your current quota. Please retry in 17s.", "rate_limit"),
        (429, "Rate limit reached on requests per day (RPD): Limit 200", "quota"),
        (429, "Insufficient balance", "quota"),
        (429, "20 requests per minute. Limits: 20 RPM, 1000 RPD. Retry in 17s", "rate_limit"),
        (413, "Request Entity Too Large (load balancer)", "size_cap"),
        (400, "max_tokens must be a min of 16", "refused"),
        (403, "Your quota is used up.", "quota"),
        (400, "max_tokens is below the min", "refused"),
        (400, "Extra inputs are not permitted: context_length_exceeded_behavior", "refused"),
        (400, '{"code": "content_filter"}', "filtered"),
        (400, "The request was rejected because it was considered high risk", "filtered"),
        (403, "Your input was flagged by moderation", "filtered"),
        (400, "", "refused"),
        (400, 'Unknown name "stream_options"', "refused"),
        (400, "API key not valid. Please pass a valid API key.", "auth"),
        (500, "maximum context length is 4096 tokens", "server_error"),
        (504, "<html>Gateway Time-out</html>", "timeout"),
    ],
)
def test_refusals_that_look_like_overflow_are_kept_apart(status, text, kind):
    assert classify(status, text) == kind


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "nan"}, 2),
        ({"retry-after": "soon"}, 2),
        ({}, 2),
    ],
)
def test_the_wait_before_a_third_retry(headers, seconds):
    assert retry_delay(headers, attempt=3) == seconds


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        ("Please retry in 17.5s.", 17.5),
        ("Please try again in 1m20s.", 80),
        ("Please try again in 250ms.", 0.25),
        ("Try again after 3 seconds", 3),
        ("Wait 2 minutes", 120),
        ('"retryDelay": "9s"', 9),
        ("Limit 30000, try again later", 2),
    ],
)
def test_a_wait_that_the_body_states(body, seconds):
    assert retry_delay({}, 3, body) == seconds
