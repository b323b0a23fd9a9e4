"""An SFTP server on stdin and stdout with one folder, /data, and the vice that argv names."""

import itertools
import struct
import sys
import time

VICE = sys.argv[1]
OPEN, READ, OPENDIR, READDIR, REALPATH = 3, 5, 11, 12, 16
STATS = (7, 8, 17)
serial = itertools.count()


def text(data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + data


def attributes(is_folder: bool) -> bytes:
    return struct.pack(">IQIII", 0xD, 4, 0o40755 if is_folder else 0o100644, 1, 1)


def names(*all_names: bytes) -> tuple[int, bytes]:
    return 104, struct.pack(">I", len(all_names)) + b"".join(
        text(name) + text(b"") + attributes(name == b"deeper") for name in all_names)


def status(code: int) -> tuple[int, bytes]:
    return 101, struct.pack(">I", code) + text(b"") + text(b"")


def listing(first: bool) -> tuple[int, bytes]:
    if VICE == "silence":
        time.sleep(600)
    if VICE == "repeats":
        return names(*(b"f%d" % i for i in range(2000)))
    if VICE == "empty-pages":
        return names()
    if VICE == "endless-bad-names":
        return names(*(b"../%d" % next(serial) for _ in range(100)))
    if not first:
        return status(1)
    if VICE == "count":
        return 104, b"\xff\xff\xff\xff"
    return names(*{"names": (b"../out", b"/tmp/stage-out", b"a/../../out", b"nul\0", b"", b"good"),
                   "long-name": (b"n" * 100_000,), "depth": (b"deeper",)}.get(VICE, (b"good",)))


def answer(kind: int, subject: bytes, listed: set[bytes]) -> tuple[int, bytes]:
    if kind == REALPATH:
        return names(subject if subject.startswith(b"/") else b"/")
    if kind in STATS:
        return 105, attributes(not subject.endswith(b"good"))
    if kind in (OPEN, OPENDIR):
        return 102, text(b"good" if kind == OPEN else b"%d" % next(serial))
    if kind == READDIR:
        first = subject not in listed
        listed.add(subject)
        return listing(first)
    if kind == READ:
        return 103, text(b"x" * 200_000 if VICE == "long-data" else b"data")
    return status(0)


def main() -> None:
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    source.read(9)
    sink.write(text(b"\2\0\0\0\3"))
    sink.flush()
    listed: set[bytes] = set()
    while length := source.read(4):
        packet = source.read(int.from_bytes(length))
        kind, body = answer(packet[0], packet[9:9 + int.from_bytes(packet[5:9])], listed)
        oversized = VICE == "length" and packet[0] == READDIR
        sink.write(b"\xff\xff\xff\xf0" if oversized else text(bytes([kind]) + packet[1:5] + body))
        sink.flush()


main()
