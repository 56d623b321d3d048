"""A go-between on loopback that shows what a client sends, and makes a real wiki misbehave on demand."""

import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import requests


@dataclass
class Request:
    method: str
    path: str
    parameters: dict
    headers: dict
    time: float


@contextmanager
def proxy(wiki=None, intercept=lambda request: None):
    """Yields its URL and the requests so far. `intercept` may answer with (status, headers, body)."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            parameters = dict(parse_qsl(urlsplit(self.path).query) + parse_qsl(body.decode()))
            seen.append(
                request := Request(self.command, self.path, parameters, dict(self.headers), time.time())
            )
            status, headers, content = intercept(request) or self.forward(body)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def forward(self, body):
            headers = {
                name: self.headers[name] for name in ("Cookie", "Content-Type") if name in self.headers
            }
            with requests.Session() as session:
                session.trust_env = False
                response = session.request(
                    self.command, wiki.server + self.path, data=body, headers=headers, allow_redirects=False
                )
            return response.status_code, response.raw.headers, response.content

        do_GET = do_POST = answer

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()
