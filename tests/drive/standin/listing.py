"""files.list, with the ways in which Drive's listings fall short."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from .call import Call
from .query import Query
from .store import Item
from .wire import ApiError, Response, bad_request, invalid, not_found

PAGE_SIZE_WITH_PARENTS = 460
SORT_KEYS: dict[str, Callable[[Item], Any]] = {
    "name": lambda item: item.name.lower(),
    "name_natural": lambda item: item.name.lower(),
    "folder": lambda item: not item.is_folder,
    "createdTime": lambda item: item.created_ms,
    "modifiedTime": lambda item: item.modified_ms,
    "quotaBytesUsed": lambda item: item.size,
}


@dataclass(frozen=True)
class Cursor:
    question: tuple[str | None, ...]  # a token is good only for the listing that gave it
    found: list[Item]
    position: int = 0
    after_empty_page: bool = False


def _corpus(call: Call) -> Callable[[Item], bool]:
    request = call.request
    corpora, drive_id = request.params.get("corpora", "user"), request.params.get("driveId")
    all_drives = request.flag("includeItemsFromAllDrives") or request.flag("includeTeamDriveItems")
    if corpora not in ("user", "domain", "drive", "allDrives"):
        raise invalid("corpora")
    if request.params.get("spaces", "drive") != "drive":
        raise invalid("spaces")
    if (corpora == "drive") != bool(drive_id):
        raise ApiError(403, "teamDriveIdRequiresTeamDriveCorpora",
                       "The driveId parameter must be specified if and only if corpora is drive.")
    if corpora in ("drive", "allDrives") and not all_drives:
        raise ApiError(403, "includeItemsFromAllDrivesRequired",
                       "The includeItemsFromAllDrives parameter must be set to true.")
    if all_drives and not call.supports_all_drives:
        raise ApiError(403, "supportsTeamDrivesRequired",
                       "The supportsAllDrives parameter was not set to true.")
    if not drive_id:
        return lambda item: all_drives or item.owner is not None
    drive = call.store.items.get(drive_id)
    if not drive or drive.drive_id != drive_id:
        raise ApiError(404, "notFound", f"Shared drive not found: {drive_id}")
    if not drive.role_of(call.user):
        raise ApiError(403, "teamDriveMembershipRequired", "Shared drive membership is required.")
    return lambda item: item.drive_id == drive_id


def _search(call: Call) -> list[Item]:
    switches, items = call.switches, call.store.items
    in_corpus = _corpus(call)
    text = call.request.params.get("q", "")
    query = Query(text, call.user, call.app, call.store.root(call.user).id)
    if 0 <= switches.max_query_terms < query.terms:
        raise bad_request("The query is too complex.")
    parents = query.clause.parents or ()
    if len(parents) == 1 and parents[0] not in items:
        raise not_found(parents[0])
    candidates = [child for id in parents if id in items for child in items[id].children.values()]
    found = [item for item in (candidates if parents else items.values())
             if item.parent and query.clause.test(item) and call.sees(item) and in_corpus(item)]
    lag = max(switches.listing_lag, switches.search_lag if query.searches_names else 0)
    found = [item for item in found if item.named_at <= time.monotonic() - lag]
    if len(parents) > 1 and found:
        if switches.chance(switches.empty_or_listings):
            return []
        if switches.chance(switches.partial_or_listings):
            found = switches.dice.sample(found, len(found) // 2)
    if switches.newest_first:
        found.reverse()
    else:
        switches.dice.shuffle(found)  # no order is promised unless one is asked for
    for key in reversed(call.request.params.get("orderBy", "").split(",")):
        if words := key.split():
            if words[0] not in SORT_KEYS or words[1:] not in ([], ["desc"], ["asc"]):
                raise invalid("orderBy")
            found.sort(key=SORT_KEYS[words[0]], reverse=words[1:] == ["desc"])
    return found


class Listings:
    def __init__(self) -> None:
        self._cursors: dict[str, Cursor] = {}

    def page(self, call: Call) -> Response:
        switches = call.switches
        size = min(call.request.number("pageSize", 100, 1000), switches.max_page_size)
        if "parents" in call.mask.get("files", {}):
            size = min(size, PAGE_SIZE_WITH_PARENTS)
        cursor = self._cursor(call)
        start, left = cursor.position, len(cursor.found) - cursor.position
        size = min(size, left)
        empty = not cursor.after_empty_page and switches.chance(switches.empty_pages)
        if empty:
            size = 0
        elif size > 1 and switches.chance(switches.short_pages):
            size = switches.dice.randrange(1, size)
        page = cursor.found[start:start + size]
        if start and page and switches.chance(switches.repeated_ids):
            page = [cursor.found[start - 1], *(page[:-1] or page)]
            size = len(page) - 1
        token = None
        if empty or size < left:
            token = "~!!~" + secrets.token_urlsafe(18) + "=="  # needs escaping, like Google's
            self._cursors[token] = replace(cursor, position=start + size, after_empty_page=empty)
        return call.reply({
            "kind": "drive#fileList", "nextPageToken": token,
            "incompleteSearch": switches.incomplete_search,
            "files": [call.describe(item) for item in page if item.id in call.store.items],
        })

    def _cursor(self, call: Call) -> Cursor:
        params = call.request.params
        question = (call.user, *map(params.get, ("q", "orderBy", "corpora", "driveId")))
        if not params.get("pageToken"):
            return Cursor(question, _search(call))
        if call.switches.chance(call.switches.rejected_page_tokens):
            self._cursors.pop(params["pageToken"], None)
        cursor = self._cursors.get(params["pageToken"])
        if not cursor or cursor.question != question:
            raise invalid("pageToken")
        return cursor
