"""Everything that a test can change while the stand-in runs."""

import random
from dataclasses import dataclass, field

SURVIVABLE_FAULTS = {
    "lost_replies": 0.03,
    "errors_before": 0.015,
    "errors_after": 0.015,
    "short_chunks": 0.2,
    "empty_pages": 0.1,
    "short_pages": 0.1,
    "search_lag": 300.0,
    "partial_or_listings": 0.2,
    "empty_or_listings": 0.1,
    "token_lifetime": 5.0,
}
CHOICES = {
    "rate_limit_status": ("403", "429"),
    "conflict_at": ("start", "end"),
    "time_rounding": ("truncate", "nearest", "seconds"),
    "odd_chunks": ("reject", "round_down", "accept"),
    "cut_chunk_keeps": ("aligned", "nothing", "all"),
    "app_is": ("client", "project"),
}
BOOLEANS = {"1": True, "true": True, "0": False, "false": False}


@dataclass(slots=True)
class Switches:
    """Times are in seconds and sizes in bytes. A limit of -1 is no limit."""

    seed: int = 0

    # Speed and quotas.
    latency: float = 0.0  # half before the work, half after
    upload_bandwidth: float = 0.0  # per second, over all connections; 0 is unlimited
    write_rate: float = 0.0  # per second and user; 0 is unlimited
    write_burst: int = 100
    rate_limit_status: int = 403
    storage_limit: int = -1
    daily_upload_cap: int = -1

    # Probabilities. Only token_errors touches the OAuth endpoints.
    lost_replies: float = 0.0
    errors_before: float = 0.0
    errors_after: float = 0.0
    html_errors: float = 0.3  # the share of 5xx replies that are not JSON
    token_errors: float = 0.0
    short_chunks: float = 0.0
    cut_downloads: float = 0.0
    empty_pages: float = 0.0  # never twice in a row, so that a listing ends
    short_pages: float = 0.0
    repeated_ids: float = 0.0
    rejected_page_tokens: float = 0.0
    partial_or_listings: float = 0.0
    empty_or_listings: float = 0.0

    # Other faults.
    corrupt_uploads: int = 0  # counts down
    search_lag: float = 0.0
    listing_lag: float = 0.0  # for a folder's listing too
    refuses_copies: bool = False  # as at their own daily limit
    max_page_size: int = 1000
    incomplete_search: bool = False
    missing_sha: bool = False
    stall_after: int = -1  # compared with the counter `writes`
    upload_lifetime: float = 7 * 86400.0

    # Logins.
    token_lifetime: float = 3600.0
    dead_refresh_tokens: bool = False
    device_interval: int = 5
    device_code_lifetime: float = 1800.0
    slow_downs: int = 0  # counts down; polling too fast gives one anyway

    # What is not known about the real Drive.
    unfinished_upload_visible: bool = False
    conflict_at: str = "start"  # when a resumable upload learns that its id is taken
    conflict_reason: str = "fileIdInUse"
    deleted_ids_reusable: bool = False
    id_lifetime: float = -1.0
    time_rounding: str = "truncate"
    update_touches_time: bool = False  # even when only metadata changes
    delete_status: int = 204
    upload_done_status: int = 200
    odd_chunks: str = "reject"
    cut_chunk_keeps: str = "aligned"
    upload_needs_token: bool = True  # whether the session's URI is not enough
    upload_dies_on_4xx: bool = False  # rate limits included
    chunks_are_throttled: bool = True
    running_upload_passes_cap: bool = True
    max_name_bytes: int = 32767
    max_query_terms: int = -1
    property_overflow_status: int = 403
    create_in_invisible_folder: bool = False
    access_survives_revocation: bool = False
    forbidden_delete_is_404: bool = True  # for a member who may trash
    revisions_need_pinning: bool = True
    app_is: str = "client"
    newest_first: bool = False  # in a listing that asks for no order

    _dice: tuple[int, random.Random] | None = field(default=None, repr=False, compare=False)

    @property
    def faults(self) -> bool:
        """A moderate mix of the faults that a client must survive."""
        return all(getattr(self, name) == value for name, value in SURVIVABLE_FAULTS.items())

    @faults.setter
    def faults(self, wanted: bool) -> None:
        calm = Switches()
        for name, value in SURVIVABLE_FAULTS.items():
            setattr(self, name, value if wanted else getattr(calm, name))

    @property
    def dice(self) -> random.Random:
        if self._dice is None or self._dice[0] != self.seed:
            self._dice = (self.seed, random.Random(self.seed))
        return self._dice[1]

    def chance(self, probability: float) -> bool:
        return probability > 0 and self.dice.random() < probability

    def parse(self, name: str, text: str) -> None:
        """Sets a switch from text, or raises ValueError."""
        kind = type(getattr(Switches(), name, None))
        if kind not in (bool, int, float, str):
            raise ValueError(f"no switch is named {name}")
        choices = tuple(BOOLEANS) if kind is bool else CHOICES.get(name)
        if choices and text.lower() not in choices:
            raise ValueError(f"{name} is one of {', '.join(choices)}")
        convert = type(getattr(Switches(), name))
        setattr(self, name, BOOLEANS[text.lower()] if kind is bool else convert(text))
