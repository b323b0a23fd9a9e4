"""RFC 3339 times, kept as milliseconds."""

import re
from datetime import datetime, timedelta, timezone

from .wire import invalid

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
RFC_3339 = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)")


def parse_time(text: str, rounding: str = "truncate") -> int:
    if not (match := RFC_3339.fullmatch(text)):
        raise invalid(text)
    try:
        moment = datetime.fromisoformat(match[1] + match[3]).astimezone(timezone.utc)
    except (ValueError, OverflowError):
        raise invalid(text) from None
    nanoseconds = 0 if rounding == "seconds" else int((match[2] or "").ljust(9, "0"))
    if rounding == "nearest":
        nanoseconds += 500_000
    return (moment - EPOCH) // timedelta(milliseconds=1) + nanoseconds // 1_000_000


def format_time(milliseconds: int) -> str:
    moment = EPOCH + timedelta(milliseconds=milliseconds)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
