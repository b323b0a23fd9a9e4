"""files.get, create, update, copy, delete and generateIds; about.get and drives.get."""

import copy
import re
import time
from collections import Counter

from .call import Call, no_permission
from .metadata import CREATABLE, UPDATABLE, apply_fields, check_fields
from .store import BINARY, DOCUMENT, FOLDER, NATIVE_PREFIX, SHORTCUT, Content, Item, new_id, now_ms
from .times import format_time
from .wire import ApiError, Json, Response, bad_request, invalid, not_found

LARGEST_FILE = 5_497_558_138_880
DEEPEST_FOLDER = 100
MOST_CHILDREN = 500_000
SHEET = NATIVE_PREFIX + "spreadsheet"
IMPORTS = {"text/plain": [DOCUMENT], "text/csv": [SHEET]}
EXPORTS = {DOCUMENT: ["application/pdf", "text/plain"], SHEET: ["text/csv", "application/pdf"]}


def cap_reached() -> ApiError:
    return ApiError(403, "userRateLimitExceeded", "User rate limit exceeded.")


def _second_parent() -> ApiError:
    return ApiError(403, "cannotAddParent", "Increasing the number of parents is not allowed.")


def _writable_folder(call: Call, folder_id: str, levels_added: int) -> Item:
    folder = call.find(folder_id, as_parent=True)
    if not folder.is_folder:
        raise ApiError(403, "parentNotAFolder", "The specified parent is not a folder.")
    if not call.can_edit(folder):
        raise no_permission()
    if len(folder.lineage()) - 1 + levels_added > DEEPEST_FOLDER:
        reason = "myDriveHierarchyDepthLimitExceeded"
        raise ApiError(403, reason if folder.owner else "teamDriveHierarchyTooDeep",
                       "Folders are nested too deeply.")
    if folder.parent and len(folder.children) >= MOST_CHILDREN:
        raise ApiError(403, "numChildrenInNonRootLimitExceeded", "The folder is full.")
    return folder


def _folder_levels(item: Item) -> int:
    return item.is_folder + max(map(_folder_levels, item.children.values()), default=0)


def _check_descendants_visible(call: Call, item: Item) -> None:
    if not all(map(call.app_sees, item.subtree())):
        raise ApiError(403, "appNotAuthorizedToChild",
                       "The user has not granted the app write access to a child of this file.")


def _destination(call: Call, item: Item) -> Item | None:
    """Where addParents and removeParents move the item, if they do."""
    added, removed = ([id for id in call.request.params.get(name, "").split(",") if id]
                      for name in ("addParents", "removeParents"))
    if not added and not removed:
        return None
    if not item.parent:
        raise no_permission()
    root = call.store.root(call.user)
    parents = {item.parent} if item.parent.id not in (
        root.id if id == "root" else id for id in removed) else set()
    parents |= {_writable_folder(call, id, _folder_levels(item)) for id in added}
    if len(parents) > 1:
        if not item.owner:
            raise ApiError(403, "teamDrivesParentLimit", "An item must have exactly one parent.")
        raise _second_parent()
    destination = parents.pop() if parents else root
    if item in destination.lineage():
        raise bad_request("A folder cannot be moved into itself.")
    return destination


def send_content(call: Call, content: Content, mime_type: str) -> Response:
    response = Response(200, {"Content-Type": mime_type}, is_media=True)
    start, end = 0, content.size
    if match := re.fullmatch(r"bytes=(?:(\d+)-(\d*)|-(\d+))", call.request.header("range")):
        start = int(match[1]) if match[1] else max(0, content.size - int(match[3]))
        end = min(end, int(match[2]) + 1) if match[2] else end
        if start >= end:
            raise ApiError(416, "requestedRangeNotSatisfiable", "Request range not satisfiable")
        response.status = 206
        response.headers["Content-Range"] = f"bytes {start}-{end - 1}/{content.size}"
    elif call.request.header("range"):
        raise bad_request("Invalid Range header.")
    response.parts = content.between(start, end)
    if end > start and call.switches.chance(call.switches.cut_downloads):
        response.cut_after = call.switches.dice.randrange(end - start)
    return response


class Files:
    def __init__(self) -> None:
        self.uploaded_today: Counter[str] = Counter()  # by user
        self.generated_at: dict[str, float] = {}

    def about(self, call: Call) -> Response:
        if "fields" not in call.request.params:
            raise ApiError(400, "required", "The 'fields' parameter is required for this method.")
        limit, usage = call.switches.storage_limit, str(call.store.usage[call.user])
        owned = (item for item in call.store.items.values() if item.owner == call.user)
        return call.reply({
            "kind": "drive#about", "user": call.describe_user(call.user),
            "maxUploadSize": str(LARGEST_FILE), "exportFormats": EXPORTS, "importFormats": IMPORTS,
            "storageQuota": {
                "limit": str(limit) if limit >= 0 else None, "usage": usage, "usageInDrive": usage,
                "usageInDriveTrash": lambda: str(sum(item.size for item in owned if item.trashed)),
            },
        })

    def get_drive(self, call: Call) -> Response:
        drive = call.store.items.get(call.target_id)
        if not drive or drive.drive_id != drive.id or not drive.role_of(call.user):
            raise ApiError(404, "notFound", f"Shared drive not found: {call.target_id}")
        role = drive.role_of(call.user)
        return call.reply({
            "kind": "drive#drive", "id": drive.id, "name": drive.name, "hidden": False,
            "createdTime": format_time(drive.created_ms),
            "capabilities": {
                "canAddChildren": call.can_edit(drive), "canListChildren": True,
                "canDeleteChildren": role == "organizer",
                "canTrashChildren": role in ("organizer", "fileOrganizer"),
            },
        })

    def generate_ids(self, call: Call) -> Response:
        ids = [new_id() for _ in range(call.request.number("count", 10, 1000))]
        self.generated_at |= dict.fromkeys(ids, time.monotonic())
        return call.reply({"kind": "drive#generatedIds", "space": "drive", "ids": ids})

    def get(self, call: Call) -> Response:
        item = call.find(call.target_id)
        if call.request.params.get("alt") != "media":
            return call.reply(call.describe(item))
        if not item.content:
            raise ApiError(403, "fileNotDownloadable",
                           "Only files with binary content can be downloaded.")
        if item.flagged and not (call.request.flag("acknowledgeAbuse") and call.can_delete(item)):
            raise ApiError(403, "cannotDownloadAbusiveFile",
                           "This file has been identified as malware or spam.")
        return send_content(call, item.content, item.mime_type)

    def export(self, call: Call) -> Response:
        item, wanted = call.find(call.target_id), call.request.params.get("mimeType", "")
        if wanted not in EXPORTS.get(item.mime_type, ()):
            raise bad_request("The requested conversion is not supported.")
        return Response(200, {"Content-Type": wanted}, [item.text])

    def create(self, call: Call) -> Response:
        return call.reply(call.describe(self.add(call, call.request.json())))

    def update(self, call: Call) -> Response:
        item = self.change(call, call.find(call.target_id), call.request.json())
        return call.reply(call.describe(item))

    def copy(self, call: Call) -> Response:
        source = call.find(call.target_id)
        if source.is_folder or not source.parent:
            raise ApiError(403, "cannotCopyFile", "This file cannot be copied by the user.")
        body: Json = {
            "name": f"Copy of {source.name}", "mimeType": source.mime_type,
            "description": source.description, "properties": source.properties,
        }
        if call.sees(source.parent):
            body["parents"] = [source.parent.id]
        if source.target_id:
            body["shortcutDetails"] = {"targetId": source.target_id}
        if call.switches.refuses_copies:
            raise cap_reached()
        self.check_daily_cap(call, source.size)
        item = self.add(call, body | call.request.json(), source.content)
        self.uploaded_today[call.user] += item.size
        return call.reply(call.describe(item))

    def delete(self, call: Call) -> Response:
        item = call.find(call.target_id)
        if not call.can_delete(item):
            misleads = call.switches.forbidden_delete_is_404 and call.can_trash(item)
            raise not_found(item.id) if misleads else no_permission()
        _check_descendants_visible(call, item)
        call.store.delete(item)
        return Response(call.switches.delete_status)

    def draft(self, call: Call, body: Json, content: Content | None,
              media_type: str = "") -> tuple[Item, Item]:
        """The item that a create would make, and its parent. Whether its id is free is left out."""
        check_fields(body, CREATABLE)
        mime_type = body.get("mimeType") or media_type or BINARY
        parents = body.get("parents") or ["root"]
        if len(parents) > 1:
            raise _second_parent()
        parent = _writable_folder(call, str(parents[0]), mime_type == FOLDER)
        item = Item("Untitled", mime_type, call.user if parent.owner else None)
        item.opened_by.add((call.user, call.app))
        if not mime_type.startswith(NATIVE_PREFIX):
            item.content = content or Content()
        elif content and media_type in IMPORTS and mime_type in EXPORTS:
            item.text = content.read()
        elif content:
            raise bad_request(f"Content cannot be converted to {mime_type}.")
        if mime_type == SHORTCUT:
            target_id = (body.get("shortcutDetails") or {}).get("targetId")
            if not isinstance(target_id, str):
                raise invalid("shortcutDetails.targetId")
            item.target_id = call.find(target_id).id
        if body.get("id") is not None:
            if not item.content and mime_type not in (FOLDER, SHORTCUT):
                raise ApiError(403, "fileIdNotUsable", "Native documents take no generated id.")
            item.id = body["id"]
            age = time.monotonic() - self.generated_at.get(item.id, 0)
            usable = item.id in self.generated_at and not 0 <= call.switches.id_lifetime < age
            if not usable and item.id not in call.store.items:
                raise ApiError(400, "fileIdNotUsable", "The provided file ID is not usable.")
        apply_fields(call, item, body)
        return item, parent

    def add(self, call: Call, body: Json, content: Content | None = None,
            media_type: str = "") -> Item:
        item, parent = self.draft(call, body, content, media_type)
        self.check_id_free(call, item.id)
        if item.content:
            self.check_room(call, item.owner, item.size)
        return call.store.add(item, parent)

    def check_change(self, call: Call, item: Item, body: Json, has_content: bool) -> None:
        check_fields(body, UPDATABLE)
        if not call.can_edit(item) or not item.parent:
            raise no_permission()
        if has_content and not item.content:
            raise bad_request("This item cannot hold binary content.")
        mime_type = body.get("mimeType") or item.mime_type
        if mime_type != item.mime_type and (not item.content or NATIVE_PREFIX in mime_type):
            raise invalid("mimeType")
        if body.get("trashed") is not None:
            if not call.can_trash(item):
                raise no_permission()
            _check_descendants_visible(call, item)
        _destination(call, item)
        apply_fields(call, copy.copy(item), body)

    def change(self, call: Call, item: Item, body: Json, content: Content | None = None) -> Item:
        self.check_change(call, item, body, content is not None)
        if content:
            self.check_room(call, item.owner, content.size - item.size)
            call.store.replace_content(item, content)
            item.mime_type = body.get("mimeType") or item.mime_type
        if content or call.switches.update_touches_time:
            item.modified_ms = now_ms()
        if destination := _destination(call, item):
            call.store.move(item, destination)
        apply_fields(call, item, body)
        item.version += 1
        call.store.note_change(item)
        return item

    def check_id_free(self, call: Call, file_id: str) -> None:
        spent = file_id in call.store.deleted_ids and not call.switches.deleted_ids_reusable
        if spent or file_id in call.store.items:
            raise ApiError(409, call.switches.conflict_reason,
                           "A file already exists with the provided ID.")

    def check_room(self, call: Call, owner: str | None, growth: int) -> None:
        if owner and owner.endswith(".gserviceaccount.com"):
            raise ApiError(403, "storageQuotaExceeded",
                           "Service Accounts do not have storage quota. Use a shared drive.")
        if growth > 0 and 0 <= call.switches.storage_limit < call.store.usage[owner] + growth:
            raise ApiError(403, "storageQuotaExceeded",
                           "The user's Drive storage quota has been exceeded.")

    def check_daily_cap(self, call: Call, size: int) -> None:
        # Where an upload may pass the cap, only a cap already reached refuses one.
        needed = 1 if call.switches.running_upload_passes_cap else size
        if 0 <= call.switches.daily_upload_cap < self.uploaded_today[call.user] + needed:
            raise cap_reached()
