"""One authenticated request to Drive: what its caller may see, and how files look to them."""

from dataclasses import dataclass
from functools import partial

from .fields import Mask, select
from .store import Item, Store
from .switches import Switches
from .times import format_time
from .wire import ApiError, Json, Request, Response, json_response, not_found

WRITERS = ("owner", "organizer", "fileOrganizer", "writer")


def no_permission() -> ApiError:
    return ApiError(403, "insufficientFilePermissions",
                    "The user does not have sufficient permissions for this file.")


@dataclass(frozen=True)
class Call:
    request: Request
    store: Store
    switches: Switches
    user: str
    app: str
    sees_everything: bool  # false under drive.file
    mask: Mask
    target_id: str = ""  # from the path
    part_id: str = ""  # of its permission or revision

    @property
    def supports_all_drives(self) -> bool:
        return self.request.flag("supportsAllDrives") or self.request.flag("supportsTeamDrives")

    def app_sees(self, item: Item) -> bool:
        return self.sees_everything or (self.user, self.app) in item.opened_by

    def sees(self, item: Item) -> bool:
        return self.app_sees(item) and item.role_of(self.user) is not None

    def find(self, file_id: str, as_parent: bool = False) -> Item:
        item = self.store.root(self.user) if file_id == "root" else self.store.items.get(file_id)
        if not item or not item.role_of(self.user) or not (item.owner or self.supports_all_drives):
            raise not_found(file_id)
        open_to_all_apps = item.parent is None or self.switches.create_in_invisible_folder
        if not self.app_sees(item) and not (as_parent and open_to_all_apps):
            raise not_found(file_id)
        return item

    def can_edit(self, item: Item) -> bool:
        return item.role_of(self.user) in WRITERS

    def can_trash(self, item: Item) -> bool:
        roles = ("owner", "organizer", "fileOrganizer")
        return item.parent is not None and item.role_of(self.user) in roles

    def can_delete(self, item: Item) -> bool:
        return item.parent is not None and item.role_of(self.user) in ("owner", "organizer")

    def reply(self, resource: Json, status: int = 200) -> Response:
        return json_response(select(resource, self.mask), status)

    def describe_user(self, user: str) -> Json:
        return {"kind": "drive#user", "displayName": user.partition("@")[0], "emailAddress": user,
                "me": user == self.user}

    def describe(self, item: Item) -> Json:
        """The File resource, with functions for the values that are costly."""
        resource: Json = {
            "kind": "drive#file", "id": item.id, "name": item.name, "mimeType": item.mime_type,
            "parents": [item.parent.id] if item.parent else None,
            "description": item.description, "starred": False, "spaces": ["drive"],
            "trashed": lambda: item.trashed, "explicitlyTrashed": item.explicitly_trashed,
            "createdTime": partial(format_time, item.created_ms),
            "modifiedTime": partial(format_time, item.modified_ms),
            "version": str(item.version), "quotaBytesUsed": str(item.size),
            "properties": item.properties or None,
            "appProperties": item.app_properties.get(self.app) or None,
            "driveId": item.drive_id, "teamDriveId": item.drive_id,
            "isAppAuthorized": (self.user, self.app) in item.opened_by,
            "webViewLink": f"https://drive.google.com/file/d/{item.id}/view",
            "shared": bool(item.permissions or item.roles),
            "capabilities": partial(self.capabilities, item),
            **item.plain_fields,
        }
        if item.owner:
            resource["owners"] = [self.describe_user(item.owner)]
            resource["ownedByMe"] = item.owner == self.user
        if item.content:
            resource["size"] = str(item.size)
            resource["webContentLink"] = f"https://drive.google.com/uc?id={item.id}&export=download"
            for algorithm in ["md5"] if self.switches.missing_sha else ["md5", "sha1", "sha256"]:
                resource[f"{algorithm}Checksum"] = partial(item.content.checksum, algorithm)
        elif item.target_id:
            target = self.store.items.get(item.target_id)
            resource["shortcutDetails"] = {
                "targetId": item.target_id, "targetMimeType": target and target.mime_type,
            }
        elif not item.is_folder:
            resource["size"] = "1024"  # a native document has one, though it has no bytes
        return resource

    def capabilities(self, item: Item) -> Json:
        edits = self.can_edit(item)
        return {
            "canDelete": self.can_delete(item), "canTrash": self.can_trash(item),
            "canUntrash": self.can_trash(item), "canEdit": edits, "canRename": edits,
            "canModifyContent": edits, "canAddChildren": edits and item.is_folder,
            "canListChildren": item.is_folder, "canCopy": not item.is_folder, "canDownload": True,
            "canTrashChildren": item.is_folder and item.role_of(self.user) in ("organizer", "fileOrganizer"),
        }
