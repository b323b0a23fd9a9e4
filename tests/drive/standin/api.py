"""Drive's routes: who may call them, and with which parameters."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from . import fields, history, sharing
from .call import Call
from .files import Files
from .listing import Listings
from .oauth import DRIVE_FILE_SCOPE, FULL_SCOPE, READ_ONLY_SCOPE, OAuth
from .store import Store
from .switches import Switches
from .uploads import Uploads
from .wire import ApiError, Request, Response, invalid

EVERYWHERE = "$.xgafv alt fields key prettyPrint quotaUser"
ALL_DRIVES = "supportsAllDrives supportsTeamDrives"
GET = f"{ALL_DRIVES} includeLabels includePermissionsForView"
LIST = f"""{GET} corpora driveId includeItemsFromAllDrives includeTeamDriveItems orderBy pageSize
    pageToken q spaces"""
WRITE = f"{GET} enforceSingleParent keepRevisionForever ocrLanguage"
COPY = f"{WRITE} ignoreDefaultVisibility"
CREATE = f"{COPY} useContentAsIndexableText"
UPDATE = f"{WRITE} addParents removeParents useContentAsIndexableText"
FILES = "/drive/v3/files"
ID = "(?P<id>[^/]+)"
PART = "(?P<part>[^/]+)"
FILE_DEFAULT = "kind,id,name,mimeType,driveId,teamDriveId"


@dataclass(frozen=True)
class Route:
    method: str
    path: str  # a regular expression
    answer: Callable[[Call], Response]
    parameters: str
    shape: fields.Mask | None = None  # a File, unless given
    default_fields: str = FILE_DEFAULT


class Api:
    def __init__(self, store: Store, switches: Switches, oauth: OAuth) -> None:
        self._store, self._switches, self._oauth = store, switches, oauth
        self.files = files = Files()
        self.uploads = uploads = Uploads(files)
        self.routes = [
            Route("GET", "/drive/v3/about", files.about, "", fields.ABOUT, "*"),
            Route("GET", f"/drive/v3/drives/{ID}", files.get_drive, "useDomainAdminAccess",
                  fields.DRIVE, "kind,id,name"),
            Route("GET", FILES, Listings().page, LIST, fields.FILE_LIST,
                  f"kind,nextPageToken,incompleteSearch,files({FILE_DEFAULT})"),
            Route("GET", f"{FILES}/generateIds", files.generate_ids, "count space type",
                  fields.GENERATED_IDS, "*"),
            Route("GET", f"{FILES}/{ID}", files.get, f"{GET} acknowledgeAbuse"),
            Route("POST", FILES, files.create, CREATE),
            Route("POST", f"{FILES}/{ID}/copy", files.copy, COPY),
            Route("PATCH", f"{FILES}/{ID}", files.update, UPDATE),
            Route("DELETE", f"{FILES}/{ID}", files.delete, f"{ALL_DRIVES} enforceSingleParent"),
            Route("GET", f"{FILES}/{ID}/export", files.export, "mimeType"),
            Route("POST", f"{FILES}/{ID}/permissions", sharing.create,
                  f"{ALL_DRIVES} transferOwnership", fields.PERMISSION, "id,type,role"),
            Route("GET", f"{FILES}/{ID}/permissions", sharing.page, f"{ALL_DRIVES} pageToken",
                  fields.list_of("permissions", fields.PERMISSION), "permissions(id,type,role)"),
            Route("DELETE", f"{FILES}/{ID}/permissions/{PART}", sharing.delete, ALL_DRIVES),
            Route("GET", f"{FILES}/{ID}/revisions", history.revisions, "pageToken",
                  fields.list_of("revisions", fields.REVISION), "revisions(id,modifiedTime)"),
            Route("GET", f"{FILES}/{ID}/revisions/{PART}", history.revision, "", fields.REVISION,
                  "id,modifiedTime"),
            Route("PATCH", f"{FILES}/{ID}/revisions/{PART}", history.pin_revision, "",
                  fields.REVISION, "id"),
            Route("DELETE", f"{FILES}/{ID}/revisions/{PART}", history.delete_revision, ""),
            Route("GET", "/drive/v3/changes/startPageToken", history.start_token, ALL_DRIVES,
                  fields.parse_mask("kind,startPageToken"), "*"),
            Route("GET", "/drive/v3/changes", history.changes,
                  f"{ALL_DRIVES} pageSize pageToken restrictToMyDrive", fields.CHANGE_LIST, "*"),
            Route("POST", f"/upload{FILES}", uploads.start, f"{CREATE} uploadType"),
            # setModifiedDate belongs to v2, but rclone sends it and Drive lets it pass.
            Route("PATCH", f"/upload{FILES}/{ID}", uploads.start,
                  f"{UPDATE} uploadType setModifiedDate"),
        ]

    def answer(self, request: Request, admit_write: Callable[[str], None]) -> Response:
        """`admit_write` is given the user, and raises if they write too fast."""
        if is_chunk(request):
            return self._continue_upload(request, admit_write)
        route, ids = self._route(request)
        grant = self._oauth.authenticate(request)
        wide = {FULL_SCOPE, READ_ONLY_SCOPE} if request.method == "GET" else {FULL_SCOPE}
        if not grant.scopes & {*wide, DRIVE_FILE_SCOPE}:
            raise ApiError(403, "insufficientPermissions",
                           "Request had insufficient authentication scopes.")
        if unknown := request.params.keys() - f"{EVERYWHERE} {route.parameters}".split():
            raise ApiError(400, "invalidParameter", f"Unknown parameter: {min(unknown)}")
        if request.params.get("alt", "json") not in ("json", "media"):
            raise invalid("alt")
        mask = fields.parse_mask(request.params.get("fields") or route.default_fields)
        fields.check_mask(mask, route.shape or fields.FILE)
        if request.method != "GET":
            admit_write(grant.user)
        return route.answer(Call(request, self._store, self._switches, grant.user,
                                 self._oauth.app_of(grant.client), bool(grant.scopes & wide), mask,
                                 *ids))

    def _route(self, request: Request) -> tuple[Route, tuple[str, ...]]:
        for route in self.routes:
            if route.method == request.method and (match := re.fullmatch(route.path, request.path)):
                return route, match.groups()
        raise ApiError(404, "notFound", f"No such method: {request.method} {request.path}")

    def _continue_upload(self, request: Request, admit_write: Callable[[str], None]) -> Response:
        upload_id = request.params["upload_id"]
        session = self.uploads.sessions.get(upload_id)
        try:
            if self._switches.upload_needs_token:
                user = self._oauth.authenticate(request).user
                if session and session.call.user != user:
                    raise ApiError(403, "forbidden", "The upload belongs to another user.")
            if session and self._switches.chunks_are_throttled:
                admit_write(session.call.user)
            return self.uploads.resume(request)
        except ApiError:
            if self._switches.upload_dies_on_4xx:
                self.uploads.sessions.pop(upload_id, None)
            raise


def is_chunk(request: Request) -> bool:
    return request.path.startswith("/upload/") and "upload_id" in request.params
