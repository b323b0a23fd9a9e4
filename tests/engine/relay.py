"""A TCP relay on loopback that counts bytes, and can cut its connections."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, target: int) -> None:
        self.carried = 0
        self.sent = 0  # of those, by the client
        self.target = target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._open: list[socket.socket] = []
        self._counting = threading.Lock()
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        while self._open:
            with self._open.pop() as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                ends = [self._listener.accept()[0],
                        socket.create_connection(("127.0.0.1", self.target))]
                self._open += ends
                for pair in (ends, ends[::-1]):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=(*pair, pair is ends), daemon=True).start()

    def _carry(self, source: socket.socket, destination: socket.socket, is_upward: bool) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 18):
                with self._counting:
                    self.carried += len(data)
                    self.sent += len(data) * is_upward
                destination.sendall(data)
        with suppress(OSError):
            destination.shutdown(socket.SHUT_RDWR)
