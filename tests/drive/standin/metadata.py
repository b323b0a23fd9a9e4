"""Checks a File resource that a client sent, and applies it."""

import time

from .call import Call
from .fields import FILE
from .store import Item
from .times import parse_time
from .wire import ApiError, Json, invalid

PLAIN: dict[str, type] = {
    "starred": bool, "originalFilename": str, "folderColorRgb": str, "viewedByMeTime": str,
    "copyRequiresWriterPermission": bool, "writersCanShare": bool, "contentHints": dict,
}
UPDATABLE: dict[str, type] = PLAIN | {
    "name": str, "mimeType": str, "description": str, "modifiedTime": str, "trashed": bool,
    "properties": dict, "appProperties": dict,
}
CREATABLE: dict[str, type] = UPDATABLE | {
    "id": str, "parents": list, "createdTime": str, "shortcutDetails": dict,
}
PROPERTY_BYTES = 124
PROPERTIES_PER_APP = 30
PROPERTIES_PER_FILE = 100


def check_fields(body: Json, writable: dict[str, type]) -> None:
    for name, value in body.items():
        if name not in FILE:
            raise invalid(f"unknown field {name}")
        if name not in writable:
            raise ApiError(403, "fieldNotWritable",
                           f"The resource body includes {name}, which is not directly writable.")
        if value is not None and not isinstance(value, writable[name]):
            raise invalid(name)


def _merged(call: Call, old: dict[str, str], body: Json, field: str) -> dict[str, str]:
    if field in body and body[field] is None:
        return {}
    merged = dict(old)
    for key, value in body.get(field, {}).items():
        if value is None:
            merged.pop(key, None)
        elif not isinstance(value, str):
            raise invalid(field)
        elif len((key + value).encode()) > PROPERTY_BYTES:
            raise ApiError(call.switches.property_overflow_status, "propertyLengthLimitExceeded",
                           f"Properties are limited to {PROPERTY_BYTES} bytes of key and value.")
        else:
            merged[key] = value
    return merged


def apply_fields(call: Call, item: Item, body: Json) -> None:
    """Changes nothing if it raises."""
    name = item.name if body.get("name") is None else body["name"] or "Untitled"
    if 0 <= call.switches.max_name_bytes < len(name.encode()):
        raise invalid("the name is too long")
    times = {field: parse_time(body[field], call.switches.time_rounding)
             for field in ("createdTime", "modifiedTime") if body.get(field) is not None}
    public = _merged(call, item.properties, body, "properties")
    private = _merged(call, item.app_properties.get(call.app, {}), body, "appProperties")
    by_app = item.app_properties | {call.app: private}
    if (max(len(public), len(private)) > PROPERTIES_PER_APP
            or len(public) + sum(map(len, by_app.values())) > PROPERTIES_PER_FILE):
        raise ApiError(call.switches.property_overflow_status, "propertyCountLimitExceeded",
                       "The file has too many properties.")

    if name != item.name:
        item.name, item.named_at = name, time.monotonic()
    item.properties, item.app_properties = public, by_app
    item.created_ms = times.get("createdTime", item.created_ms)
    item.modified_ms = times.get("modifiedTime", item.modified_ms)
    item.description = body.get("description", item.description) or None
    item.plain_fields = item.plain_fields | {key: body[key] for key in PLAIN if key in body}
    if body.get("trashed") is not None:
        item.explicitly_trashed = body["trashed"]
