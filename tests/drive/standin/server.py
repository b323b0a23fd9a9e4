"""The port: a CONNECT proxy that plays the far end itself, and never opens a connection."""

import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from http.client import responses
from io import BufferedReader

from .switches import Switches
from .wire import Hangup, Request, Response

HOSTS = ("www.googleapis.com", "oauth2.googleapis.com", "accounts.google.com")
NO_TUNNEL = ""  # the host of a request in plain HTTP
LONGEST_LINE = 1 << 16
READ_SIZE = 1 << 16


def _read_head(reader: BufferedReader, host: str) -> Request:
    line = reader.readline(LONGEST_LINE)
    if not line:
        raise Hangup
    method, target, _version = line.decode("ascii").split()
    headers = {}
    while (line := reader.readline(LONGEST_LINE)) != b"\r\n":
        if not line:
            raise Hangup
        name, value = line.decode("latin-1").split(":", 1)
        headers[name.lower()] = value.strip()
    # gdrive sends whole URLs.
    path, _, query = target.removeprefix(f"https://{host}").partition("?")
    return Request(method, host, path, query, headers)


def _send(connection: socket.socket, response: Response) -> None:
    phrase = "Resume Incomplete" if response.status == 308 else responses.get(response.status, "")
    lines = [f"HTTP/1.1 {response.status} {phrase}"]
    lines += [f"{name}: {value}" for name, value in response.headers.items()]
    if response.status != 204:
        lines.append(f"Content-Length: {response.size}")
    connection.sendall("\r\n".join([*lines, "", ""]).encode())
    left = response.size if response.cut_after is None else response.cut_after
    for part in response.parts:
        if left > 0:
            connection.sendall(memoryview(part)[:left])
            left -= len(part)
    if response.cut_after is not None:
        raise Hangup


class Server:
    def __init__(self, tls: ssl.SSLContext, switches: Switches,
                 answer: Callable[[Request], Response], received: Callable[[int], None]) -> None:
        self._tls = tls
        self._switches = switches
        self._answer = answer
        self._received = received
        self._lock = threading.Lock()
        self._connections: set[socket.socket] = set()
        self._link_free_at = 0.0
        self._closing = False
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.port: int = self._listener.getsockname()[1]
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        self._closing = True
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()
        self.drop_connections()

    def drop_connections(self) -> None:
        with self._lock:
            for connection in self._connections:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        while not self._closing:
            with suppress(OSError):
                connection, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        # TLS takes the socket over, so a duplicate stays behind for drop_connections.
        with connection, connection.dup() as handle:
            with self._lock:
                self._connections.add(handle)
            try:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._converse(connection, NO_TUNNEL)
            except (Hangup, OSError):
                pass
            finally:
                with self._lock:
                    self._connections.remove(handle)

    def _converse(self, connection: socket.socket, host: str) -> None:
        with connection.makefile("rb") as reader:
            while True:
                try:
                    request = _read_head(reader, host)
                    if request.method == "CONNECT" and host == NO_TUNNEL:
                        return self._tunnel(connection, request.path)
                    if request.header("expect").lower() == "100-continue":
                        connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
                    self._read_body(reader, request)
                except ValueError:
                    return _send(connection, Response(400, {"Connection": "close"}))
                response = self._answer(request)
                if not request.complete:
                    return
                _send(connection, response)
                if request.header("connection").lower() == "close":
                    return

    def _tunnel(self, connection: socket.socket, authority: str) -> None:
        host, _, port = authority.partition(":")
        if host not in HOSTS or port != "443":
            return _send(connection, Response(403, {"Connection": "close"}))
        connection.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        with self._tls.wrap_socket(connection, server_side=True) as secure:
            self._converse(secure, host)

    def _read_body(self, reader: BufferedReader, request: Request) -> None:
        pieces = []
        try:
            for piece in self._body_pieces(reader, request):
                pieces.append(piece)
                if request.path.startswith("/upload/"):
                    self._received(len(piece))
                    self._pace(len(piece))
        except (Hangup, OSError):
            request.complete = False
        request.body = b"".join(pieces)

    def _body_pieces(self, reader: BufferedReader, request: Request) -> Iterator[bytes]:
        def exactly(count: int) -> Iterator[bytes]:
            while count > 0:
                if not (piece := reader.read1(min(count, READ_SIZE))):
                    raise Hangup
                count -= len(piece)
                yield piece

        def line() -> bytes:
            if not (text := reader.readline(LONGEST_LINE)):
                raise Hangup
            return text.strip()

        if request.header("transfer-encoding").lower() != "chunked":
            yield from exactly(int(request.header("content-length") or 0))
            return
        while size := int(line().partition(b";")[0], 16):
            yield from exactly(size)
            line()
        while line():  # trailers
            pass

    def _pace(self, count: int) -> None:
        if (bandwidth := self._switches.upload_bandwidth) <= 0:
            return
        with self._lock:
            # A little credit makes up for sleeps that overrun.
            now = time.monotonic()
            self._link_free_at = max(self._link_free_at, now - 0.02) + count / bandwidth
            wait = self._link_free_at - now
        if wait > 0:
            time.sleep(wait)
