"""permissions.create, list and delete."""

from .call import Call, no_permission
from .store import Item
from .wire import ApiError, Json, Response, invalid

NEEDED = {"user": "emailAddress", "group": "emailAddress", "domain": "domain", "anyone": "type"}


def _all(item: Item) -> list[Json]:
    owner = {"id": "1000", "type": "user", "role": "owner", "emailAddress": item.owner}
    return [*item.permissions.values(), owner]


def create(call: Call) -> Response:
    item, body = call.find(call.target_id), call.request.json()
    if body.get("role") not in ("owner", "writer", "commenter", "reader"):
        raise invalid("role")
    if not (grantee := body.get(NEEDED.get(body.get("type", ""), ""))):
        raise ApiError(400, "required", "The permission does not say whom it is for.")
    if not call.can_edit(item):
        raise no_permission()
    key = "anyoneWithLink" if body["type"] == "anyone" else str(sum(grantee.encode()))
    item.permissions[key] = body | {"id": key}
    call.store.note_change(item)
    return call.reply(item.permissions[key])


def page(call: Call) -> Response:
    return call.reply({"permissions": _all(call.find(call.target_id))})


def delete(call: Call) -> Response:
    item = call.find(call.target_id)
    if not item.permissions.pop(call.part_id, None):
        raise ApiError(404, "notFound", f"Permission not found: {call.part_id}.")
    call.store.note_change(item)
    return Response(call.switches.delete_status)
