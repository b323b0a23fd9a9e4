"""What a user does on Drive's web site. What is made here is invisible under drive.file."""

import threading
import time

from .store import BINARY, DOCUMENT, FOLDER, SHORTCUT, Content, Item, Store, now_ms

Where = str | Item  # a path below the browser's root, or an item, since paths can be ambiguous


class Browser:
    def __init__(self, store: Store, root: Item, lock: threading.RLock) -> None:
        self._store, self.root, self._lock = store, root, lock

    def children(self, folder: Where = "") -> list[Item]:
        """Oldest first, without the trashed."""
        with self._lock:
            items = self.item(folder).children.values()
            return [item for item in items if not item.explicitly_trashed]

    def find_all(self, path: str) -> list[Item]:
        found = [self.root]
        for name in filter(None, path.split("/")):
            found = [item for folder in found for item in self.children(folder)
                     if item.name == name]
        return found

    def exists(self, path: str) -> bool:
        return bool(self.find_all(path))

    def item(self, where: Where) -> Item:
        if isinstance(where, Item):
            return where
        if len(found := self.find_all(where)) != 1:
            raise LookupError(f"{len(found)} items are at {where}")
        return found[0]

    def read(self, where: Where) -> bytes:
        if not (content := self.item(where).content):
            raise LookupError(f"{where} has no content")
        return content.read()

    def walk(self, folder: Where = "") -> list[tuple[str, Item]]:
        """Everything below a folder by relative path, duplicates included."""
        found = []
        for child in self.children(folder):
            found.append((child.name, child))
            found += [(f"{child.name}/{path}", item) for path, item in self.walk(child)]
        return found

    def tree(self, folder: Where = "") -> dict[str, bytes]:
        """The content of each binary file below a folder. Raises if two share a path."""
        files = [(path, item.content.read()) for path, item in self.walk(folder) if item.content]
        if len(dict(files)) != len(files):
            raise LookupError(f"names are duplicated below {folder}")
        return dict(files)

    def add_folder(self, path: Where) -> Item:
        """Makes whichever folders of the path are missing."""
        with self._lock:
            if isinstance(path, Item) or self.exists(path):
                return self.item(path)
            return self._add(path, FOLDER)

    def add_file(self, path: str, data: bytes = b"", modified: float | None = None) -> Item:
        """Adds one even if the name is taken."""
        item = self._add(path, BINARY, Content(data))
        if modified is not None:
            item.modified_ms = round(modified * 1000)
        return item

    def add_document(self, path: str, mime_type: str = DOCUMENT) -> Item:
        return self._add(path, mime_type)

    def add_shortcut(self, path: str, target: Where) -> Item:
        return self._add(path, SHORTCUT, target_id=self.item(target).id)

    def duplicate(self, where: Where, data: bytes | None = None, same_app: bool = True) -> Item:
        """A sibling of the same name; by default visible to the apps that see the original."""
        with self._lock:
            original = self.item(where)
            twin = Item(original.name, original.mime_type, original.owner,
                        content=original.content if data is None else Content(data),
                        target_id=original.target_id,
                        opened_by=set(original.opened_by) if same_app else set())
            return self._store.add(twin, original.parent)

    def move(self, where: Where, folder: Where) -> None:
        with self._lock:
            self._store.move(self._changed(where), self.add_folder(folder))

    def rename(self, where: Where, name: str) -> None:
        item = self._changed(where)
        item.name, item.named_at = name, time.monotonic()

    def write(self, where: Where, data: bytes, keep_modified_time: bool = False) -> None:
        with self._lock:
            item = self._changed(where)
            self._store.replace_content(item, Content(data))
            if not keep_modified_time:
                item.modified_ms = now_ms()

    def trash(self, where: Where) -> Item:
        item = self._changed(where)
        item.explicitly_trashed = True
        return item

    def restore(self, item: Item) -> None:
        self._changed(item).explicitly_trashed = False

    def delete(self, where: Where) -> None:
        with self._lock:
            self._store.delete(self.item(where))

    def share(self, where: Where, user: str, role: str = "writer") -> None:
        self._changed(where).roles[user] = role

    def _changed(self, where: Where) -> Item:
        item = self.item(where)
        item.version += 1
        return item

    def _add(self, path: str, mime_type: str, content: Content | None = None,
             target_id: str | None = None) -> Item:
        folder, _, name = path.rstrip("/").rpartition("/")
        item = Item(name, mime_type, self.root.owner, content=content, target_id=target_id)
        with self._lock:
            return self._store.add(item, self.add_folder(folder))
