"""The files of every user and shared drive, with no rules about who may do what."""

import hashlib
import secrets
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from .wire import Bytes, Json

NATIVE_PREFIX = "application/vnd.google-apps."
FOLDER = NATIVE_PREFIX + "folder"
SHORTCUT = NATIVE_PREFIX + "shortcut"
DOCUMENT = NATIVE_PREFIX + "document"
BINARY = "application/octet-stream"
DEFAULT_USER = "user@example.com"


def new_id() -> str:
    return "1" + secrets.token_urlsafe(24)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Content:
    """Bytes kept in the pieces they came in, so that a large file is never copied."""

    def __init__(self, data: Bytes = b"") -> None:
        self.size = 0
        self._pieces: list[Bytes] = []
        self._hashes = {"md5": hashlib.md5()}
        self.append(data)

    def append(self, data: Bytes) -> None:
        self._pieces.append(data)
        self.size += len(data)
        for running in self._hashes.values():
            running.update(data)

    def checksum(self, algorithm: str) -> str:
        if algorithm not in self._hashes:
            self._hashes[algorithm] = hashlib.new(algorithm)
            for piece in self._pieces:
                self._hashes[algorithm].update(piece)
        return self._hashes[algorithm].hexdigest()

    def between(self, start: int, end: int) -> list[Bytes]:
        parts: list[Bytes] = []
        for piece in self._pieces:
            if start < len(piece) and end > 0:
                parts.append(memoryview(piece)[max(start, 0):end])
            start, end = start - len(piece), end - len(piece)
        return parts

    def read(self) -> bytes:
        return b"".join(self._pieces)

    def corrupted(self) -> "Content":
        data = bytearray(self.read())
        data[len(data) // 2] ^= 0xFF
        return Content(bytes(data))


@dataclass(eq=False)
class Revision:
    name: str
    content: Content
    id: str = field(default_factory=new_id)
    made_ms: int = field(default_factory=now_ms)
    keep_forever: bool = False


@dataclass(eq=False)
class Item:
    name: str
    mime_type: str
    owner: str | None  # None in a shared drive
    id: str = field(default_factory=new_id)
    parent: "Item | None" = field(default=None, repr=False)
    children: dict[str, "Item"] = field(default_factory=dict, repr=False)
    content: Content | None = None
    target_id: str | None = None
    description: str | None = None
    properties: dict[str, str] = field(default_factory=dict)
    app_properties: dict[str, dict[str, str]] = field(default_factory=dict)  # by app
    plain_fields: dict[str, object] = field(default_factory=dict)  # stored, with no effect
    created_ms: int = field(default_factory=now_ms)
    modified_ms: int = field(default_factory=now_ms)
    named_at: float = field(default_factory=time.monotonic)  # for search lag
    explicitly_trashed: bool = False
    flagged: bool = False  # as abusive
    version: int = 1
    opened_by: set[tuple[str, str]] = field(default_factory=set)  # (user, app), for drive.file
    roles: dict[str, str] = field(default_factory=dict)  # by user; descendants inherit them
    permissions: dict[str, Json] = field(default_factory=dict)  # listed, with no effect
    revisions: list[Revision] = field(default_factory=list)
    text: bytes = b""  # what a native document exports

    @property
    def is_folder(self) -> bool:
        return self.mime_type == FOLDER

    @property
    def size(self) -> int:
        return self.content.size if self.content else 0

    @property
    def trashed(self) -> bool:
        return any(item.explicitly_trashed for item in self.lineage())

    @property
    def drive_id(self) -> str | None:
        return None if self.owner else self.lineage()[-1].id

    def lineage(self) -> list["Item"]:
        """This item, then its ancestors."""
        line = [self]
        while parent := line[-1].parent:
            line.append(parent)
        return line

    def subtree(self) -> Iterator["Item"]:
        yield self
        for child in list(self.children.values()):
            yield from child.subtree()

    def role_of(self, user: str) -> str | None:
        if self.owner == user:
            return "owner"
        for item in self.lineage():
            if role := item.roles.get(user) or ("writer" if item.owner == user else None):
                return role
        return None


class Store:
    def __init__(self) -> None:
        self.items: dict[str, Item] = {}
        self.deleted_ids: set[str] = set()
        self.usage: Counter[str | None] = Counter()  # by owner; shared drives pool theirs
        self.changes: list[tuple[str, int]] = []  # id and time
        self._roots: dict[str, Item] = {}

    def root(self, user: str) -> Item:
        if user not in self._roots:
            self._roots[user] = self.add(Item("My Drive", FOLDER, user), None)
        return self._roots[user]

    def add(self, item: Item, parent: Item | None) -> Item:
        self.items[item.id] = item
        self.usage[item.owner] += item.size
        if parent:
            item.parent = parent
            parent.children[item.id] = item
            self.note_change(item)
        if item.content:
            item.revisions = [Revision(item.name, item.content)]
        return item

    def note_change(self, item: Item) -> None:
        self.changes.append((item.id, now_ms()))

    def move(self, item: Item, parent: Item) -> None:
        if item.parent:
            del item.parent.children[item.id]
        item.parent = parent
        parent.children[item.id] = item
        if (item.owner is None) != (parent.owner is None):
            for moved in item.subtree():
                self.usage[moved.owner] -= moved.size
                moved.owner = parent.owner
                self.usage[moved.owner] += moved.size

    def replace_content(self, item: Item, content: Content) -> None:
        self.usage[item.owner] += content.size - item.size
        item.content = content
        # Only two are kept, to bound the memory of a test that replaces a large file.
        item.revisions = [*item.revisions[-1:], Revision(item.name, content)]

    def delete(self, item: Item) -> None:
        for gone in item.subtree():
            del self.items[gone.id]
            self.deleted_ids.add(gone.id)
            self.note_change(gone)
            self.usage[gone.owner] -= gone.size
        if item.parent:
            del item.parent.children[item.id]
