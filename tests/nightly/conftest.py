import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from acceptance.simulator import Settings, Simulator
from tests.nightly.nights import HEALTHY, Monitored


@pytest.fixture
def host(tmp_path):
    with Simulator(Settings(**HEALTHY)) as simulator:
        yield Monitored(tmp_path, simulator)


class _Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status == 200:
            self.server.heard.append(body)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), _Hook) as server:
        server.heard, server.statuses, server.url = [], [], f"http://127.0.0.1:{server.server_port}/T000/secret-path"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HOOK", server.url)
        yield server
        server.shutdown()
