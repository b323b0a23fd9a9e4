"""The `q` language of files.list."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

from .store import Item
from .times import parse_time
from .wire import invalid

TOKEN = re.compile(r"\s*('(?:[^'\\]|\\['\\])*'|\w+|!=|<=|>=|[=<>(){}])")
EQUALITIES: dict[str, Callable[[object, object], bool]] = {"=": operator.eq, "!=": operator.ne}
ORDERINGS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, **EQUALITIES,
}
END = ""
Test = Callable[[Item], bool]


@dataclass(frozen=True)
class Clause:
    test: Test
    parents: tuple[str, ...] | None = None  # if known, every match is a child of one of these


class Query:
    def __init__(self, text: str, user: str, app: str, root_id: str) -> None:
        self._user, self._app, self._root_id = user, app, root_id
        self.searches_names = False
        self.terms = 0
        self._tokens = [END, *reversed(self._split(text.strip()))]
        self.clause = self._alternatives() if text.strip() else Clause(lambda _: True)
        if self._tokens != [END]:
            raise invalid("q")

    @staticmethod
    def _split(text: str) -> list[str]:
        tokens, position = [], 0
        while position < len(text):
            if not (match := TOKEN.match(text, position)):
                raise invalid("q")
            tokens.append(match[1])
            position = match.end()
        return tokens

    def _take(self, word: str) -> bool:
        return self._tokens[-1].lower() == word and bool(self._tokens.pop())

    def _expect(self, *choices: str) -> str:
        if self._tokens[-1] not in choices:
            raise invalid("q")
        return self._tokens.pop()

    def _string(self) -> str:
        if not self._tokens[-1].startswith("'"):
            raise invalid("q")
        return re.sub(r"\\(.)", r"\1", self._tokens.pop()[1:-1])

    def _alternatives(self) -> Clause:
        parts = [self._conjunction()]
        while self._take("or"):
            parts.append(self._conjunction())
        parents = None
        if all(part.parents for part in parts):
            parents = tuple(dict.fromkeys(id for part in parts for id in part.parents or ()))
        return Clause(lambda item: any(part.test(item) for part in parts), parents)

    def _conjunction(self) -> Clause:
        parts = [self._factor()]
        while self._take("and"):
            parts.append(self._factor())
        parents = next((part.parents for part in parts if part.parents), None)
        return Clause(lambda item: all(part.test(item) for part in parts), parents)

    def _factor(self) -> Clause:
        if self._take("not"):
            negated = self._factor()
            return Clause(lambda item: not negated.test(item))
        if self._take("("):
            inner = self._alternatives()
            self._expect(")")
            return inner
        self.terms += 1
        if self._tokens[-1].startswith("'"):
            return self._membership()
        readers: dict[str, Callable[[str], Test]] = {
            "name": self._name, "mimeType": self._mime_type, "trashed": self._boolean,
            "starred": self._boolean, "sharedWithMe": self._boolean, "createdTime": self._time,
            "modifiedTime": self._time, "properties": self._has, "appProperties": self._has,
        }
        term = self._expect(*readers)
        return Clause(readers[term](term))

    def _membership(self) -> Clause:
        value = self._string()
        self._expect("in")
        if self._expect("parents", "owners") == "owners":
            return Clause(lambda item: item.owner == (self._user if value == "me" else value))
        parent = self._root_id if value == "root" else value
        return Clause(lambda item: item.parent is not None and item.parent.id == parent, (parent,))

    def _name(self, _term: str) -> Test:
        self.searches_names = True
        relation, value = self._expect("contains", *EQUALITIES), self._string().lower()
        if relation == "contains":
            prefix = re.compile(r"(?<![^\W_])" + re.escape(value))
            return lambda item: bool(prefix.search(item.name.lower()))
        return lambda item: EQUALITIES[relation](item.name.lower(), value)

    def _mime_type(self, _term: str) -> Test:
        relation, value = self._expect("contains", *EQUALITIES), self._string()
        if relation == "contains":
            return lambda item: value in item.mime_type
        return lambda item: EQUALITIES[relation](item.mime_type, value)

    def _boolean(self, term: str) -> Test:
        wanted = True
        if term != "sharedWithMe" or self._tokens[-1] in EQUALITIES:
            wanted = (self._expect(*EQUALITIES) == "=") == (self._expect("true", "false") == "true")
        if term == "trashed":
            return lambda item: item.trashed == wanted
        if term == "starred":
            return lambda item: bool(item.plain_fields.get("starred")) == wanted
        return lambda item: (self._user in item.roles) == wanted

    def _time(self, term: str) -> Test:
        compare, text = ORDERINGS[self._expect(*ORDERINGS)], self._string()
        # Unlike in a file's metadata, the zone is optional here.
        moment = parse_time(text if re.search(r"(Z|[+-]\d\d:\d\d)$", text) else text + "Z")
        if term == "createdTime":
            return lambda item: compare(item.created_ms, moment)
        return lambda item: compare(item.modified_ms, moment)

    def _has(self, term: str) -> Test:
        for word in ("has", "{", "key", "="):
            self._expect(word)
        key = self._string()
        for word in ("and", "value", "="):
            self._expect(word)
        value = self._string()
        self._expect("}")
        if term == "properties":
            return lambda item: item.properties.get(key) == value
        return lambda item: item.app_properties.get(self._app, {}).get(key) == value
