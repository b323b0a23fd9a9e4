"""A file's revisions, and the log of changes."""

from .call import Call
from .files import send_content
from .store import Item, Revision
from .times import format_time
from .wire import ApiError, Json, Response, bad_request, invalid


def _describe(revision: Revision) -> Json:
    return {"id": revision.id, "originalFilename": revision.name,
            "keepForever": revision.keep_forever,
            "size": str(revision.content.size), "md5Checksum": revision.content.checksum("md5"),
            "modifiedTime": format_time(revision.made_ms)}


def _find(call: Call) -> tuple[Item, Revision]:
    item = call.find(call.target_id)
    for revision in item.revisions:
        if revision.id == call.part_id:
            return item, revision
    raise ApiError(404, "notFound", f"Revision not found: {call.part_id}.")


def _check_pinned(call: Call, item: Item, found: Revision) -> None:
    if call.switches.revisions_need_pinning and not found.keep_forever and found is not item.revisions[-1]:
        raise ApiError(403, "forbidden", "The revision is not marked Keep Forever.")


def pin_revision(call: Call) -> Response:
    _, found = _find(call)
    if call.request.json() != {"keepForever": True}:
        raise invalid("keepForever")
    found.keep_forever = True
    return call.reply(_describe(found))


def revisions(call: Call) -> Response:
    return call.reply({"revisions": [*map(_describe, call.find(call.target_id).revisions)]})


def revision(call: Call) -> Response:
    item, found = _find(call)
    if call.request.params.get("alt") == "media":
        _check_pinned(call, item, found)
        return send_content(call, found.content, item.mime_type)
    return call.reply(_describe(found))


def delete_revision(call: Call) -> Response:
    item, found = _find(call)
    if found is item.revisions[-1]:
        raise bad_request("The head revision cannot be deleted.")
    _check_pinned(call, item, found)
    item.revisions.remove(found)
    return Response(call.switches.delete_status)


def start_token(call: Call) -> Response:
    return call.reply({"startPageToken": str(len(call.store.changes) + 1)})


def changes(call: Call) -> Response:
    log, token = call.store.changes, call.request.params.get("pageToken", "")
    if not token.isdecimal() or int(token) < 1:
        raise invalid("pageToken")
    latest = {id: number for number, (id, _) in enumerate(log, start=1) if number >= int(token)}
    numbers, size = sorted(latest.values()), call.request.number("pageSize", 100, 1000)
    entries = []
    for id, moment in (log[number - 1] for number in numbers[:size]):
        item = call.store.items.get(id)
        entries.append({"fileId": id, "time": format_time(moment), "removed": not item,
                        "file": item and call.describe(item)})
    more = len(numbers) > size
    return call.reply({"changes": entries, "nextPageToken": str(numbers[size]) if more else None,
                       "newStartPageToken": None if more else str(len(log) + 1)})
