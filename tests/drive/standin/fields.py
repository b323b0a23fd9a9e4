"""`fields` masks. The resources' shapes are written in the same syntax."""

import re
from typing import Any

from .wire import ApiError

Mask = dict[str, "Mask"]  # an empty mask selects everything
EVERYTHING: Mask = {}


def _bad_selection(text: str) -> ApiError:
    return ApiError(400, "invalidParameter", f"Invalid field selection {text}")


def parse_mask(text: str) -> Mask:
    tokens = ["", *reversed(re.findall(r"[,/()]|[^,/()\s]+", text))]

    def take(token: str) -> bool:
        return tokens[-1] == token and bool(tokens.pop())

    def selection(into: Mask) -> None:
        name = tokens.pop()
        if name in ("", ",", "/", "(", ")"):
            raise _bad_selection(text)
        inner = into.setdefault(name, {})
        if take("/"):
            selection(inner)
        elif take("("):
            selections(inner)
            if not take(")"):
                raise _bad_selection(text)

    def selections(into: Mask) -> None:
        selection(into)
        while take(","):
            selection(into)

    mask: Mask = {}
    selections(mask)
    if tokens != [""]:
        raise _bad_selection(text)
    return mask


def check_mask(mask: Mask, shape: Mask) -> None:
    """A shape of `*` takes any name: it is a map, or something that is never filled in here."""
    if "*" in shape:
        return
    for name, inner in mask.items():
        if name != "*":
            if name not in shape:
                raise _bad_selection(name)
            check_mask(inner, shape[name])


def select(value: Any, mask: Mask) -> Any:
    """What the mask names. Fields that are None go, and those that are functions are called."""
    if isinstance(value, list):
        return [select(element, mask) for element in value]
    if not isinstance(value, dict):
        return value
    chosen = {}
    for name in value if not mask or "*" in mask else mask:
        found = value.get(name)
        found = found() if callable(found) else found
        if found is not None:
            chosen[name] = select(found, mask.get(name, EVERYTHING))
    return chosen


_USER = "(displayName,emailAddress,kind,me,permissionId,photoLink)"
_CAPABILITIES = ",".join("can" + name for name in """
    AcceptOwnership AddChildren AddFolderFromAnotherDrive AddMyDriveParent
    ChangeCopyRequiresWriterPermission ChangeItemDownloadRestriction ChangeSecurityUpdateEnabled
    ChangeViewersCanCopyContent Comment Copy Delete DeleteChildren DisableInheritedPermissions
    Download Edit EnableInheritedPermissions ListChildren ModifyContent ModifyContentRestriction
    ModifyEditorContentRestriction ModifyLabels ModifyOwnerContentRestriction
    MoveChildrenOutOfDrive MoveChildrenOutOfTeamDrive MoveChildrenWithinDrive
    MoveChildrenWithinTeamDrive MoveItemIntoTeamDrive MoveItemOutOfDrive MoveItemOutOfTeamDrive
    MoveItemWithinDrive MoveItemWithinTeamDrive MoveTeamDriveItem ReadDrive ReadLabels
    ReadRevisions ReadTeamDrive RemoveChildren RemoveContentRestriction RemoveMyDriveParent Rename
    Share Trash TrashChildren Untrash""".split())

FILE = parse_mask(f"""
    appProperties(*), capabilities({_CAPABILITIES}), contentHints(*), contentRestrictions(*),
    copyRequiresWriterPermission, createdTime, description, downloadRestrictions(*), driveId,
    explicitlyTrashed, exportLinks(*), fileExtension, folderColorRgb, fullFileExtension,
    hasAugmentedPermissions, hasThumbnail, headRevisionId, iconLink, id, imageMediaMetadata(*),
    inheritedPermissionsDisabled, isAppAuthorized, kind, labelInfo(*), lastModifyingUser{_USER},
    linkShareMetadata(*), md5Checksum, mimeType, modifiedByMe, modifiedByMeTime, modifiedTime,
    name, originalFilename, ownedByMe, owners{_USER}, parents, permissionIds, permissions(*),
    properties(*), quotaBytesUsed, resourceKey, sha1Checksum, sha256Checksum, shared,
    sharedWithMeTime, sharingUser{_USER},
    shortcutDetails(targetId,targetMimeType,targetResourceKey), size, spaces, starred,
    teamDriveId, thumbnailLink, thumbnailVersion, trashed, trashedTime, trashingUser{_USER},
    version, videoMediaMetadata(*), viewedByMe, viewedByMeTime, viewersCanCopyContent,
    webContentLink, webViewLink, writersCanShare""")
FILE_LIST = parse_mask("kind,nextPageToken,incompleteSearch") | {"files": FILE}
GENERATED_IDS = parse_mask("kind,space,ids")
ABOUT = parse_mask(f"""
    appInstalled, canCreateDrives, canCreateTeamDrives, driveThemes(*), exportFormats(*),
    folderColorPalette, importFormats(*), kind, maxImportSizes(*), maxUploadSize,
    storageQuota(limit,usage,usageInDrive,usageInDriveTrash), teamDriveThemes(*), user{_USER}""")
DRIVE = parse_mask("""
    backgroundImageFile(*), backgroundImageLink, capabilities(*), colorRgb, createdTime, hidden,
    id, kind, name, orgUnitId, restrictions(*), themeId""")
PERMISSION = parse_mask("allowFileDiscovery,displayName,domain,emailAddress,id,kind,role,type")
REVISION = parse_mask("id,keepForever,kind,md5Checksum,mimeType,modifiedTime,originalFilename,size")


def list_of(name: str, shape: Mask) -> Mask:
    return parse_mask("kind,nextPageToken") | {name: shape}


CHANGE_LIST = parse_mask("newStartPageToken") | list_of(
    "changes", parse_mask("changeType,fileId,kind,removed,time") | {"file": FILE})
