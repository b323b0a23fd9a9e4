"""The stand-in as tests and benchmarks use it."""

import json
import ssl
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Self

from . import openssl
from .api import Api
from .browser import Browser
from .front import Front
from .oauth import DRIVE_FILE_SCOPE, FULL_SCOPE, Client, Grant, OAuth
from .server import HOSTS, NO_TUNNEL, Server
from .store import DEFAULT_USER, FOLDER, Item, Store
from .switches import Switches
from .wire import Refusal, Request, Response, json_response, parse_form

PROJECT = "stand-in"


@cache
def _identity() -> tuple[ssl.SSLContext, bytes]:
    """The server's context and its CA's certificate, made once for all of a process's tests."""
    with tempfile.NamedTemporaryFile(prefix="stage-ca-") as ca_file:
        return openssl.server_context(HOSTS, Path(ca_file.name)), Path(ca_file.name).read_bytes()


class StandIn:
    """Serves inside a `with` block. Its files go into `folder`, or a temporary one."""

    def __init__(self, folder: Path | None = None, **switches: object) -> None:
        self._given_folder = folder
        self._cleanup = ExitStack()
        self.lock = threading.RLock()
        self.switches = Switches()
        self.store = Store()
        self.oauth = OAuth(self.store, self.switches)
        self.api = Api(self.store, self.switches, self.oauth)
        self._front = Front(self.switches, self.oauth, self.api, self.lock)
        self.counters, self.log = self._front.counters, self._front.log
        # Called outside the lock. It may return a reply, or raise ApiError or Hangup.
        self.before_request: Callable[[Request], Response | None] | None = None
        self.client = self.add_client("desktop")
        self.tv_client = self.add_client("tv")
        self.browser = self.browser_of(DEFAULT_USER)
        self.set(**switches)

    def __enter__(self) -> Self:
        self.folder = (self._given_folder or Path(self._cleanup.enter_context(
            tempfile.TemporaryDirectory(prefix="stage-drive-")))).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.ca_file = self.folder / "ca.pem"
        tls, authority = _identity()
        self.ca_file.write_bytes(authority)
        self._server = Server(tls, self.switches, self._answer, self._front.count_upload)
        self._cleanup.callback(self._server.close)
        self.port = self._server.port
        return self

    def __exit__(self, *_exception: object) -> None:
        self.switches.stall_after = -1
        self._cleanup.close()

    def environment(self) -> dict[str, str]:
        """Variables to add to a client's. They override any proxy settings that it inherits."""
        proxy = f"http://127.0.0.1:{self.port}"
        return {"HTTPS_PROXY": proxy, "https_proxy": proxy, "NO_PROXY": "", "no_proxy": "",
                "SSL_CERT_FILE": str(self.ca_file), "CURL_CA_BUNDLE": str(self.ca_file)}

    def set(self, **settings: object) -> None:
        """Sets switches from values or text. The name of an action runs it."""
        actions = {
            "expire_tokens": self.expire_tokens, "expire_uploads": self.expire_uploads,
            "reset_counters": self.reset_counters, "drop_connections": self.drop_connections,
            "new_day": self.new_day,
        }
        for name, value in settings.items():
            if name in actions:
                actions[name]()
                continue
            stalled_after = self.switches.stall_after
            with self.lock:
                self.switches.parse(name, str(value))
            while self.switches.stall_after != stalled_after and self.counters.held:
                time.sleep(0.002)
                if self.switches.stall_after >= 0:  # new writes may be held already
                    break

    def expire_tokens(self) -> None:
        with self.lock:
            self.oauth.access_tokens.clear()

    def expire_uploads(self) -> None:
        with self.lock:
            self.api.uploads.sessions.clear()

    def new_day(self) -> None:
        with self.lock:
            self.api.files.uploaded_today.clear()

    def reset_counters(self) -> None:
        """Also empties the log, and gives back the burst of writes."""
        self._front.reset()

    def drop_connections(self) -> None:
        self._server.drop_connections()

    def browser_of(self, user: str) -> Browser:
        with self.lock:
            return Browser(self.store, self.store.root(user), self.lock)

    def add_shared_drive(self, name: str, members: dict[str, str] | None = None) -> Browser:
        """`members` gives each user's role. The drive's id is the result's `root.id`."""
        roles = {DEFAULT_USER: "organizer"} if members is None else dict(members)
        with self.lock:
            root = self.store.add(Item(name, FOLDER, None, roles=roles), None)
        return Browser(self.store, root, self.lock)

    def add_client(self, kind: str = "desktop", project: str = PROJECT) -> Client:
        with self.lock:
            return self.oauth.add_client(kind, project)

    def write_client_secret(self, path: Path | None = None, client: Client | None = None) -> Path:
        client = client or self.client
        name = "client_secret.json" if client.kind == "desktop" else "client_secret_tv.json"
        path = path or self.folder / name
        path.write_text(json.dumps(client.secret_file()))
        return path

    def write_service_account(self, path: Path, name: str = "robot",
                              may_delegate: bool = False) -> str:
        """Returns the account's address."""
        key = self.oauth.add_service_account(name, PROJECT, may_delegate)
        path.write_text(json.dumps(key))
        return str(key["client_email"])

    def refresh_token(self, scope: str = DRIVE_FILE_SCOPE, user: str = DEFAULT_USER,
                      client: Client | None = None) -> str:
        with self.lock:
            return self.oauth.new_refresh_token(self._grant(scope, user, client))

    def access_token(self, scope: str = DRIVE_FILE_SCOPE, user: str = DEFAULT_USER,
                     client: Client | None = None) -> str:
        with self.lock:
            return self.oauth.new_access_token(self._grant(scope, user, client))

    def write_rclone_config(self, path: Path | None = None, scope: str = FULL_SCOPE,
                            user: str = DEFAULT_USER, client: Client | None = None,
                            shared_drive: str = "") -> Path:
        """One remote, `gd`, whose access token has expired."""
        client = client or self.client
        token = {"access_token": "ya29.expired", "token_type": "Bearer",
                 "refresh_token": self.refresh_token(scope, user, client),
                 "expiry": "2020-01-01T00:00:00Z"}
        settings = {"type": "drive", "client_id": client.id, "client_secret": client.secret,
                    "scope": scope.rpartition("/")[2], "token": json.dumps(token),
                    "team_drive": shared_drive}
        path = path or self.folder / "rclone.conf"
        lines = [f"{name} = {value}\n" for name, value in settings.items() if value]
        path.write_text("".join(["[gd]\n", *lines]))
        return path

    def approve(self, url: str, user: str = DEFAULT_USER, allow: bool = True,
                granted: str | None = None) -> str:
        """The URL that a consent page redirects to. `granted` replaces the scopes asked for."""
        with self.lock:
            return self.oauth.consent(url, user, allow, granted)

    def approve_device(self, user_code: str | None = None, user: str = DEFAULT_USER,
                       refusal: str | None = None) -> None:
        """A refusal is access_denied, org_internal or admin_policy_enforced."""
        with self.lock:
            self.oauth.decide_device(user_code, user, refusal)

    def _grant(self, scope: str, user: str, client: Client | None) -> Grant:
        return Grant(user, client or self.client, frozenset(scope.split()))

    def _answer(self, request: Request) -> Response:
        if request.host != NO_TUNNEL:
            return self._front.answer(request, self.before_request)
        try:
            return self._control(request.path, parse_form(request.query))
        except (Refusal, ValueError, LookupError) as error:
            return Response(400, parts=[f"error: {error}\n".encode()])

    def _control(self, path: str, params: dict[str, str]) -> Response:
        user, text = params.get("user", DEFAULT_USER), "ok"
        if path == "/control/counters":
            return json_response(asdict(self.counters))
        if path == "/control/set":
            self.set(**params)
        elif path == "/control/approve":
            text = self.approve(params["url"], user, "deny" not in params, params.get("granted"))
        elif path == "/control/approve_device":
            self.approve_device(params.get("code"), user, params.get("refusal"))
        else:
            return Response(404)
        return Response(200, {"Content-Type": "text/plain"}, [f"{text}\n".encode()])
