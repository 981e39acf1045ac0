"""A server that writes scripted bytes on real sockets."""

import json
import socket
import threading
import time
from contextlib import contextmanager, suppress
from itertools import pairwise

from acceptance.endpoint.access import Access
from acceptance.endpoint.request import Request
from acceptance.endpoint.routes.chat.route import CHAT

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
                for step, following in pairwise((*script, 0)):
                    if step is HANG_UP:
                        return peer.shutdown(socket.SHUT_RDWR)
                    if not isinstance(step, bytes):
                        time.sleep(step)
                    elif following is HANG_UP:  # in one packet with it, however slow this thread is
                        peer.sendall(step, getattr(socket, "MSG_MORE", 0))
                    else:
                        peer.sendall(step)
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
