"""What stands before Google's services: counting, delays, rate limits and failures."""

import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass

from .api import Api, is_chunk
from .oauth import OAuth
from .switches import Switches
from .wire import ApiError, Hangup, Refusal, Request, Response, parse_form

DRIVE_HOST = "www.googleapis.com"


@dataclass
class Counters:
    requests: int = 0  # to Drive and to OAuth
    oauth_requests: int = 0
    writes: int = 0  # refused and held ones too
    bytes_uploaded: int = 0  # bodies sent to /upload/, counted as they arrive
    bytes_downloaded: int = 0  # file content
    rate_limited: int = 0
    held: int = 0  # writes that stall_after is holding now
    crashes: int = 0  # bugs in the stand-in or in a hook


@dataclass
class LogEntry:
    method: str
    host: str
    path: str
    params: dict[str, str]
    headers: dict[str, str]
    body_size: int
    status: int | None = None  # None if no reply was sent
    error: str = ""


class Front:
    def __init__(self, switches: Switches, oauth: OAuth, api: Api, lock: threading.RLock) -> None:
        self._switches, self._oauth, self._api, self._lock = switches, oauth, api, lock
        self.counters = Counters()
        self.log: list[LogEntry] = []
        self._allowances: dict[str, tuple[float, float]] = {}  # by user: writes left, and when
        self._counting = threading.Lock()

    def count_upload(self, size: int) -> None:
        with self._counting:
            self.counters.bytes_uploaded += size

    def reset(self) -> None:
        with self._lock, self._counting:
            vars(self.counters).update(vars(Counters(held=self.counters.held)))
            self.log.clear()
            self._allowances.clear()

    def answer(self, request: Request,
               hook: Callable[[Request], Response | None] | None) -> Response:
        entry = LogEntry(request.method, request.host, request.path, request.params,
                         request.headers, len(request.body))
        is_write = request.host == DRIVE_HOST and request.method != "GET"
        with self._lock:
            self.log.append(entry)
            self.counters.requests += 1
            self.counters.oauth_requests += request.host != DRIVE_HOST
            self.counters.writes += is_write
            write_number = self.counters.writes if is_write else 0
        self._travel()
        try:
            request.params.update(parse_form(request.query))
            self._stall(write_number)
            response = (hook(request) if hook else None) or self._work(request)
        except Refusal as refusal:
            response, entry.error = refusal.response, str(refusal)
        except Hangup:
            raise
        except Exception as bug:
            # Not a 5xx, which a client would retry until the bug went unnoticed.
            traceback.print_exc()
            self.counters.crashes += 1
            response = ApiError(418, "standInCrashed", repr(bug)).response
        self._travel()
        with self._lock:
            entry.status = response.status if request.complete else None
            if response.is_media:
                sent = response.size if response.cut_after is None else response.cut_after
                self.counters.bytes_downloaded += sent
        return response

    def _travel(self) -> None:
        if (latency := self._switches.latency) > 0:
            time.sleep(latency / 2)

    def _stall(self, write_number: int) -> None:
        limit = self._switches.stall_after
        if not 0 <= limit < write_number:
            return
        with self._lock:
            self.counters.held += 1
        while self._switches.stall_after == limit:
            time.sleep(0.005)
        with self._lock:
            self.counters.held -= 1
        raise Hangup

    def _work(self, request: Request) -> Response:
        switches = self._switches
        if not request.complete and not is_chunk(request):
            raise Hangup
        framed = {"content-length", "transfer-encoding"} & request.headers.keys()
        if request.method in ("POST", "PUT") and not framed:
            return Response(411, {"Content-Type": "text/html"}, [b"<h1>Length Required</h1>"])
        with self._lock:
            if request.host != DRIVE_HOST:
                if switches.chance(switches.token_errors):
                    return self._server_error()
                return self._oauth.answer(request)
            if switches.chance(switches.errors_before):
                return self._server_error()
            response = self._api.answer(request, self._admit_write)
            if switches.chance(switches.lost_replies):
                raise Hangup
            return self._server_error() if switches.chance(switches.errors_after) else response

    def _server_error(self) -> Response:
        status = self._switches.dice.choice((500, 502, 503, 504))
        if self._switches.chance(self._switches.html_errors):
            page = f"<!DOCTYPE html><title>Error {status} (Server Error)</title>".encode()
            return Response(status, {"Content-Type": "text/html; charset=UTF-8"}, [page])
        return ApiError(status, "backendError", "Backend Error").response

    def _admit_write(self, user: str) -> None:
        rate, burst, now = self._switches.write_rate, self._switches.write_burst, time.monotonic()
        if rate <= 0:
            return
        left, then = self._allowances.get(user, (burst, now))
        left = min(max(burst, 1), left + (now - then) * rate)
        if left < 1:
            self.counters.rate_limited += 1
            if self._switches.rate_limit_status == 429:
                raise ApiError(429, "rateLimitExceeded", "Rate Limit Exceeded")
            raise ApiError(403, "userRateLimitExceeded", "User Rate Limit Exceeded")
        self._allowances[user] = (left - 1, now)
