"""The timing transport against servers that write scripted bytes on real sockets."""

import asyncio
import json
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace

import pytest

from acceptance.endpoint.access import Access
from acceptance.endpoint.request import Request
from acceptance.endpoint.routes.chat.route import CHAT
from acceptance.load.proxied import ProxiedTransport
from acceptance.load.transport import TimingTransport

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
CHUNKED = HEAD + b"Transfer-Encoding: chunked\r\n\r\n"
REQUEST = Request(b"", stream=True, output_tokens=10)
HANG_UP = None


def event(text, finish=None):
    return b"data: %s\n\n" % json.dumps({"choices": [{"delta": {"content": text}, "finish_reason": finish}]}).encode()


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


WHOLE = event("one") + event(" two", "stop") + b"data: [DONE]\n\n"
GOOD = CHUNKED + chunk(WHOLE) + chunk(b"")


@contextmanager
def serving(*script, tls=None, reads_body=True):
    """Answers each request with the script: bytes to write, seconds to wait, or HANG_UP. Gives what each peer sent."""
    peers = []

    def answer(sock, bodies):
        with suppress(OSError), tls.wrap_socket(sock, server_side=True) if tls else sock as peer:
            reader = peer.makefile("rb")
            while head := b"\n".join(iter(lambda: reader.readline().strip(), b"")):
                if b"content-length: " not in head.lower():
                    return None  # the rest of a body that was left unread
                length = int(head.lower().split(b"content-length: ")[1].split()[0])
                bodies.append(reader.read(length) if reads_body else b"")
                for step in script:
                    if step is HANG_UP:
                        return peer.shutdown(socket.SHUT_RDWR)
                    peer.sendall(step) if isinstance(step, bytes) else time.sleep(step)
        return None

    def accept():
        with suppress(OSError):
            while True:
                sock = listener.accept()[0]
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                peers.append([])
                threading.Thread(target=answer, args=(sock, peers[-1]), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        url = f"{'https' if tls else 'http'}://127.0.0.1:{listener.getsockname()[1]}/v1"
        yield Access(url, CHAT, {}, {}, (), None, None), peers
        listener.shutdown(socket.SHUT_RDWR)


def ask(access, count=1, pieces=(b"{}",), timeout_s=10, late_s=None, stall_s=0, kind=TimingTransport):
    async def talk():
        transport, replies = kind(access, timeout_s), []
        await transport.preconnect(1)
        for _ in range(count):
            await asyncio.sleep(0.02 if stall_s else 0)  # the kernel takes a moment to begin stamping
            sending = asyncio.create_task(transport.send(REQUEST, pieces, late_s and time.perf_counter() - late_s))
            await asyncio.sleep(0)
            time.sleep(stall_s)
            replies.append((await sending)[1])
        await transport.close()
        return replies

    return asyncio.run(talk())


def test_one_connection_carries_every_request():
    with serving(GOOD) as (access, peers):
        replies = ask(access, 3, (b"[", b"", b"]"))
    assert peers == [[b"[]"] * 3]
    assert [reply.answer for reply in replies] == ["one two"] * 3
    assert [reply.timing.connect_ms is not None for reply in replies] == [True, False, False]


@pytest.mark.parametrize(
    "script",
    [
        (GOOD, HANG_UP),  # though it offered keep-alive
        (HEAD + b"Connection: close\r\nContent-Length: %d\r\n\r\n" % len(WHOLE) + WHOLE, 1),
        (HEAD + b"\r\n" + WHOLE.removesuffix(b"data: [DONE]\n\n"), HANG_UP),
        (CHUNKED + chunk(WHOLE), 60),  # and never ends the body
    ],
)
def test_it_reconnects_and_loses_no_request(script):
    with serving(*script) as (access, peers):
        assert [reply.failure for reply in ask(access, 3)] == [None] * 3
    assert peers == [[b"{}"]] * 3


@pytest.mark.parametrize(
    ("script", "failure"),
    [
        ((b"HTTP/1.1 100 Continue\r\n\r\n", *(bytes([byte]) for byte in GOOD)), None),
        ((HANG_UP,), "reset"),
        ((CHUNKED + chunk(event("one")), HANG_UP), "reset"),
        ((CHUNKED + chunk(event("one")) + chunk(b""),), "unfinished"),
        ((b"HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n",), "server_error"),
        ((b"HTTP/1.1 307 Moved\r\nLocation: /elsewhere\r\nContent-Length: 0\r\n\r\n",), "redirect"),
        ((b"SSH-2.0-OpenSSH\r\n",), "malformed"),
        ((HEAD + b"X-Long: ", *[b"x" * 65536] * 64), "runaway"),
        ((CHUNKED, *[chunk(b"x" * 65536)] * 1000), "runaway"),
    ],
)
def test_each_ending_is_named_and_nothing_is_sent_twice(script, failure):
    with serving(*script) as (access, peers):
        assert ask(access)[0].failure == failure
    assert peers == [[b"{}"]]


def test_the_deadline_binds_a_stream_that_keeps_dribbling():
    with serving(CHUNKED, *[chunk(b": alive\n\n"), 0.02] * 500) as (access, _):
        assert ask(access, timeout_s=0.1)[0].failure == "timeout"


def test_a_refusal_is_read_while_the_upload_is_stuck():
    with serving(b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n", 60, reads_body=False) as (access, _):
        (reply,) = ask(access, pieces=(b"x" * (32 << 20),))
    assert (reply.failure, reply.timing.upload_ms) == ("size_cap", None)


def test_a_closed_port_is_a_failure_to_connect():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        access = Access(f"http://127.0.0.1:{bound.getsockname()[1]}/v1", CHAT, {}, {}, (), None, None)
        assert ask(access)[0].failure == "connect"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tls_carries_a_long_prompt_and_checks_the_certificate(tmp_path):
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout host.pem -out host.pem"
    make += " -subj /CN=host -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "host.pem")
    pieces = (b"a", bytes(range(256)) * 20_000, b"z")
    with serving(CHUNKED, chunk(event("long " * 20_000) + WHOLE), chunk(b""), tls=context) as (access, peers):
        replies = ask(replace(access, ca_bundle=tmp_path / "host.pem"), 2, pieces)
        assert [reply.answer for reply in replies] == ["long " * 20_000 + "one two"] * 2
        assert peers == [[b"".join(pieces)] * 2]
        assert "CERTIFICATE" in ask(access)[0].error.upper()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux stamps packets")
def test_a_stalled_client_does_not_make_the_host_look_slow():
    with serving(GOOD) as (access, _):
        assert ask(access, stall_s=0.5)[0].timing.ttft_ms < 400


def test_what_a_stall_may_have_added_is_owned_up_to():
    with serving(CHUNKED + chunk(event("first")), 0.2, chunk(WHOLE) + chunk(b"")) as (access, _):
        timing = ask(access, stall_s=0.4)[0].timing
    assert timing.lag_ms >= timing.ttft_ms - 50


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux stamps packets")
def test_chunks_that_a_stalled_client_reads_together_are_no_stall_of_the_hosts():
    steady = [step for _ in range(30) for step in (chunk(event(" more")), 0.01)]
    with serving(CHUNKED + chunk(event("first")), 0.1, *steady, chunk(WHOLE) + chunk(b"")) as (access, _):

        async def talk():
            transport = TimingTransport(access, 10)
            await transport.preconnect(1)
            asyncio.get_running_loop().call_later(0.08, time.sleep, 1)
            _, reply = await transport.send(REQUEST, (b"{}",), None)
            await transport.close()
            return reply.timing

        timing = asyncio.run(talk())
    assert timing.chunks == 33
    assert timing.longest_stall_ms < timing.e2e_ms / 2


@pytest.mark.parametrize("kind", [TimingTransport, ProxiedTransport])
def test_a_late_request_is_timed_from_when_it_was_due(kind):
    with serving(0.03, GOOD) as (access, _):
        if kind is ProxiedTransport:  # the server plays the proxy too
            access = replace(access, proxy=access.base_url.removesuffix("/v1"))
        timing = ask(access, late_s=5, kind=kind)[0].timing
    assert timing.ttft_ms >= 5030
    assert timing.lag_ms >= 5000
