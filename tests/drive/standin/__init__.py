"""A strict stand-in for Google Drive v3 and Google's OAuth endpoints, reached as an HTTPS proxy."""

from .oauth import DRIVE_FILE_SCOPE, FULL_SCOPE
from .stand_in import StandIn
from .store import DEFAULT_USER, Item
from .switches import Switches
from .wire import ApiError, Hangup, Request, Response

__all__ = [
    "DEFAULT_USER", "DRIVE_FILE_SCOPE", "FULL_SCOPE", "ApiError", "Hangup", "Item", "Request",
    "Response", "StandIn", "Switches",
]
