import json

import httpx2
import pytest

both_modes = pytest.mark.parametrize("stream", [False, True])


def payload(response):
    return response.content.removeprefix(b"data: ").split(b"\n")[0]


@both_modes
@pytest.mark.parametrize(
    ("breakage", "error"),
    [
        ("deep_nesting", RecursionError),
        ("invalid_utf8", UnicodeDecodeError),
        ("invalid_json", json.JSONDecodeError),
        ("html_200", json.JSONDecodeError),
    ],
)
def test_a_200_that_cannot_be_decoded(serve, breakage, error, stream):
    response = serve(breakage).post("Hi", stream=stream)
    assert response.status_code == 200
    with pytest.raises(error):
        json.loads(payload(response))


@both_modes
@pytest.mark.parametrize(
    ("breakage", "reads"), [("endless_stream", 5), ("endless_keep_alives", 2), ("byte_a_second", 1)]
)
def test_a_body_that_goes_on_does_not_keep_the_simulator_from_stopping(serve, breakage, reads, stream):
    host = serve(breakage, decode_tokens_per_s=4000)
    response = host.http.send(host.request("Hi", stream=stream), stream=True)
    parts = response.iter_raw()
    assert b"stop" not in b"".join(next(parts) for _ in range(reads))
    response.close()


@both_modes
@pytest.mark.parametrize("breakage", ["reset_before_headers", "reset_mid_body"])
def test_resets_begin_after_the_healthy_requests(serve, breakage, stream):
    host = serve(breakage, healthy_requests=2)
    assert [host.post("Hi", stream=stream).status_code for _ in range(2)] == [200, 200]
    with pytest.raises((httpx2.ReadError, httpx2.RemoteProtocolError)):
        host.post("Hi", stream=stream)


def test_a_byte_comes_each_second(serve, clock):
    body = serve("byte_a_second").post("Hi").content
    assert clock.now == len(body)


@both_modes
def test_a_huge_body(serve, stream):
    assert "x" * 300_000 in str(json.loads(payload(serve("huge_body", huge_bytes=300_000).post("Hi", stream=stream))))


def test_a_redirect(serve):
    target = serve().simulator.base_url
    response = serve("redirect", redirect_url=target).post("Hi")
    assert (response.status_code, response.headers["location"]) == (307, target)


def test_what_a_client_must_not_pass_on(serve):
    echoed = serve("error_echoes_request").post("Secret plan", headers={"Authorization": "Bearer sk-1"}).text
    assert "Secret plan" in echoed
    assert "sk-1" in echoed
    assert "\x1b[2J" in serve("hostile_errors").post("Hi").json()["error"]["message"]
    named = serve("hostile_names").post("Hi")
    assert all(
        "<script>" in text for text in (named.json()["model"], named.json()["id"], named.headers["x-request-id"])
    )
    assert "msh-org-id" in serve("account_headers").post("Hi").headers
    assert serve("usage_wrong_types").usage("Hi")["prompt_tokens"] == "many"
