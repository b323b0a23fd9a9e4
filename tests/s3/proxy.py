"""Stands in front of a real S3 server, and fails in the ways that real stores do."""

import http.client
import random
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote

FAULT_SHARE = 0.04
HOP_HEADERS = ("connection", "transfer-encoding", "content-length", "keep-alive")


class Hangup(Exception):
    """The connection is closed without an answer."""


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes

    @property
    def path(self) -> str:
        return unquote(self.target.partition("?")[0])

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def writes(self) -> bool:
        return self.method not in ("GET", "HEAD")

    @property
    def completes(self) -> bool:
        return self.method == "POST" and "uploadId" in self.query

    @property
    def copies(self) -> bool:
        return "x-amz-copy-source" in self.headers


@dataclass
class Answer:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    is_cut: bool = False


def error(status: int, code: str, **headers: str) -> Answer:
    return Answer(status, f"\n <Error><Code>{code}</Code></Error>".encode(), headers)


Hook = Callable[[Request], Answer | None]


class Proxy(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, server_port: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.target_port = server_port
        self.port = self.server_address[1]
        self.hook: Hook | None = None  # An answer takes the server's place.
        self.dice: random.Random | None = None  # If set, some requests fail.
        self.faults = 0
        self.requests: list[Request] = []  # Without their bodies.
        self.bytes_up = self.bytes_down = 0
        self.held = 0
        self.connections: set[socket.socket] = set()
        self._writes_left = -1
        self._changed = threading.Condition()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.stall_after(-1)
        self.shutdown()
        self.drop_connections()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A killed client leaves broken pipes."""

    def stall_after(self, writes: int) -> None:
        """Later writes are held. With -1 none is, and those that were are dropped."""
        with self._changed:
            self._writes_left, self.held = writes, 0
            self._changed.notify_all()

    def drop_connections(self) -> None:
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def reset_counts(self) -> None:
        self.requests, self.bytes_up, self.bytes_down = [], 0, 0

    def forward(self, request: Request) -> Answer:
        connection = http.client.HTTPConnection("127.0.0.1", self.target_port, timeout=120)
        try:
            connection.request(request.method, request.target, request.body, request.headers)
            reply = connection.getresponse()
            return Answer(reply.status, reply.read(), {k.lower(): v for k, v in reply.getheaders()})
        finally:
            connection.close()

    def answer(self, request: Request) -> Answer:
        with self._changed:
            self.requests.append(Request(request.method, request.target, request.headers, b""))
            self.bytes_up += len(request.body)
            if request.writes and self._writes_left == 0:
                self.held += 1
                self._changed.wait()
                raise Hangup
            self._writes_left -= request.writes and self._writes_left > 0
        hook = self.hook
        answer = (hook(request) if hook else None) or self._fail(request) or self.forward(request)
        with self._changed:
            self.bytes_down += len(answer.body)
        return answer

    def _fail(self, request: Request) -> Answer | None:
        if self.dice is None or self.dice.random() > FAULT_SHARE:
            return None
        self.faults += 1
        match self.dice.choice(["slow", "error", "unheard", "unanswered", "garbled"]):
            case "slow":
                return error(503, "SlowDown")
            case "error":
                return error(200 if request.completes or request.copies else 500, "InternalError")
            case "unanswered":
                self.forward(request)
            case "garbled" if "content-md5" in request.headers and request.body:
                request.body = bytes([request.body[0] ^ 1]) + request.body[1:]
                return None
            case "garbled":
                answer = self.forward(request)
                answer.is_cut = True
                return answer
        raise Hangup


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def relay(self) -> None:
        size = int(self.headers.get("content-length", 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, self.rfile.read(size))
        if len(request.body) < size:
            raise Hangup
        answer = self.server.answer(request)
        self.send_response_only(answer.status)
        for name, value in answer.headers.items():
            if name not in HOP_HEADERS:
                self.send_header(name, value)
        is_head = self.command == "HEAD"
        self.send_header("content-length", answer.headers.get("content-length", "0") if is_head
                         else str(len(answer.body)))
        self.end_headers()
        if not is_head:
            self.wfile.write(answer.body[:len(answer.body) // 2] if answer.is_cut else answer.body)
        self.close_connection |= answer.is_cut

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay
