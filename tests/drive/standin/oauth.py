"""Google's OAuth endpoints, and what a user does on its consent pages."""

import base64
import hashlib
import json
import re
import secrets
import time
from dataclasses import dataclass
from urllib.parse import unquote_plus, urlencode, urlsplit

from . import openssl
from .store import DEFAULT_USER, Store
from .switches import Switches
from .wire import ApiError, Json, OAuthError, Request, Response, json_response, parse_form

SCOPE_PREFIX = "https://www.googleapis.com/auth/"
FULL_SCOPE = SCOPE_PREFIX + "drive"
DRIVE_FILE_SCOPE = SCOPE_PREFIX + "drive.file"
READ_ONLY_SCOPE = SCOPE_PREFIX + "drive.readonly"
DEVICE_SCOPES = {DRIVE_FILE_SCOPE, SCOPE_PREFIX + "drive.appdata", "openid", "email", "profile"}
KNOWN_SCOPES = DEVICE_SCOPES | {FULL_SCOPE, READ_ONLY_SCOPE}
TOKEN_URL = "https://oauth2.googleapis.com/token"
CONSENT_PATHS = ("/o/oauth2/v2/auth", "/o/oauth2/auth")
CONSENT_PARAMETERS = set("""
    response_type client_id scope state redirect_uri code_challenge code_challenge_method
    access_type prompt login_hint include_granted_scopes""".split())
PKCE_TEXT = re.compile(r"[A-Za-z0-9._~-]{43,128}")
CODE_LIFETIME = 600
CLOCK_SKEW = 300
REFRESH_TOKENS_PER_CLIENT = 100


@dataclass(frozen=True)
class Client:
    id: str
    secret: str
    kind: str  # "desktop", "tv" or "service"
    project: str

    def secret_file(self) -> Json:
        described: Json = {
            "client_id": self.id, "client_secret": self.secret, "project_id": self.project,
            "auth_uri": "https://accounts.google.com/o/oauth2/auth", "token_uri": TOKEN_URL,
        }
        if self.kind == "desktop":
            described["redirect_uris"] = ["http://localhost"]
        return {"installed": described}


@dataclass(frozen=True)
class Grant:
    user: str
    client: Client
    scopes: frozenset[str]


@dataclass
class DeviceLogin:
    client: Client
    scopes: frozenset[str]
    user_code: str
    expires_at: float
    polled_at: float = float("-inf")
    user: str | None = None
    refusal: str | None = None


def _required(form: dict[str, str], name: str) -> str:
    if not form.get(name):
        raise OAuthError(400, "invalid_request", f"Missing required parameter: {name}")
    return form[name]


def _scopes(text: str, allowed: set[str] = KNOWN_SCOPES) -> frozenset[str]:
    scopes = frozenset(text.split())
    if not scopes or not scopes <= allowed:
        raise OAuthError(400, "invalid_scope", f"Some requested scopes were invalid: {text}")
    return scopes


def _invalid_grant(description: str) -> OAuthError:
    return OAuthError(400, "invalid_grant", description)


def _unpadded_base64(text: str) -> bytes:
    if not re.fullmatch(r"[\w-]*", text):
        raise ValueError("not base64url")
    return base64.urlsafe_b64decode(text + "==")


def _proves(verifier: str, consent: dict[str, str]) -> bool:
    if not PKCE_TEXT.fullmatch(verifier):
        return False
    if consent.get("code_challenge_method") == "S256":
        digest = hashlib.sha256(verifier.encode()).digest()
        verifier = base64.urlsafe_b64encode(digest).decode().rstrip("=")
    return verifier == consent["code_challenge"]


class OAuth:
    def __init__(self, store: Store, switches: Switches) -> None:
        self._store, self._switches = store, switches
        self.clients: dict[str, Client] = {}
        self.refresh_tokens: dict[str, Grant] = {}
        self.access_tokens: dict[str, tuple[Grant, float]] = {}
        self._codes: dict[str, tuple[Grant, dict[str, str], float]] = {}
        self._devices: dict[str, DeviceLogin] = {}
        self._service_keys: dict[str, tuple[Client, bytes, bool]] = {}

    def add_client(self, kind: str, project: str) -> Client:
        client_id = f"{secrets.token_hex(12)}.apps.googleusercontent.com"
        self.clients[client_id] = Client(client_id, secrets.token_hex(14), kind, project)
        return self.clients[client_id]

    def add_service_account(self, name: str, project: str, may_delegate: bool) -> Json:
        private, public = openssl.rsa_key_pair()
        email = f"{name}@{project}.iam.gserviceaccount.com"
        client = Client(str(secrets.randbits(64)), "", "service", project)
        self._service_keys[email] = (client, public, may_delegate)
        return {
            "type": "service_account", "project_id": project, "client_email": email,
            "private_key_id": secrets.token_hex(20), "private_key": private.decode(),
            "client_id": client.id, "token_uri": TOKEN_URL,
        }

    def app_of(self, client: Client) -> str:
        return client.id if self._switches.app_is == "client" else client.project

    def new_refresh_token(self, grant: Grant) -> str:
        older = [token for token, other in self.refresh_tokens.items()
                 if (other.user, other.client) == (grant.user, grant.client)]
        if len(older) >= REFRESH_TOKENS_PER_CLIENT:
            del self.refresh_tokens[older[0]]
        token = "1//" + secrets.token_urlsafe(32)
        self.refresh_tokens[token] = grant
        return token

    def new_access_token(self, grant: Grant) -> str:
        token = "ya29." + secrets.token_urlsafe(32)
        self.access_tokens[token] = (grant, time.monotonic() + self._switches.token_lifetime)
        return token

    def authenticate(self, request: Request) -> Grant:
        scheme, _, token = request.header("authorization").partition(" ")
        if scheme.lower() == "bearer" and token in self.access_tokens:
            grant, expires_at = self.access_tokens[token]
            if time.monotonic() < expires_at:
                return grant
        raise ApiError(401, "authError", "Invalid Credentials")

    def consent(self, url: str, user: str, allow: bool = True, granted: str | None = None) -> str:
        """Where the browser is sent next. Raises OAuthError where Google shows an error page."""
        parts = urlsplit(url)
        if parts[:2] != ("https", "accounts.google.com") or parts.path not in CONSENT_PATHS:
            raise OAuthError(404, "not_found", "This is not the consent page.")
        form = parse_form(parts.query)
        if unknown := form.keys() - CONSENT_PARAMETERS:
            raise OAuthError(400, "invalid_request", f"Parameter not allowed: {min(unknown)}")
        client = self._client(_required(form, "client_id"))
        if _required(form, "response_type") != "code":
            raise OAuthError(400, "unsupported_response_type", "response_type must be code.")
        redirect = _required(form, "redirect_uri")
        if redirect.startswith("urn:"):
            raise OAuthError(400, "invalid_request", "The out-of-band flow has been blocked.")
        loopback = r"http://(127\.0\.0\.1|\[::1\]|localhost)(:\d+)?(/[^?#]*)?"
        if client.kind != "desktop" or not (match := re.fullmatch(loopback, redirect)):
            raise OAuthError(400, "redirect_uri_mismatch", "The client cannot use this redirect.")
        if "code_challenge" in form or "code_challenge_method" in form:
            if (not PKCE_TEXT.fullmatch(_required(form, "code_challenge"))
                    or form.get("code_challenge_method", "plain") not in ("S256", "plain")):
                raise OAuthError(400, "invalid_request", "Invalid code challenge.")
        scopes = _scopes(_required(form, "scope"))
        answer = {"state": form["state"]} if "state" in form else {}
        if allow:
            scopes = scopes if granted is None else frozenset(granted.split())
            code = "4/" + secrets.token_urlsafe(32)
            self._codes[code] = (Grant(user, client, scopes), form, time.monotonic())
            answer |= {"code": code, "scope": " ".join(sorted(scopes))}
        else:
            answer["error"] = "access_denied"
        return f"{redirect}{'' if match[3] else '/'}?{urlencode(answer)}"

    def decide_device(self, user_code: str | None, user: str, refusal: str | None) -> None:
        """Without a code, decides the newest login."""
        for login in reversed(self._devices.values()):
            if user_code in (None, login.user_code):
                login.user, login.refusal = user, refusal
                return
        raise ValueError("no device is waiting with that code")

    def answer(self, request: Request) -> Response:
        if request.method == "GET" and request.path in CONSENT_PATHS:
            url = f"https://{request.host}{request.path}?{request.query}"
            return Response(302, {"Location": self.consent(url, DEFAULT_USER)})
        endpoint = {
            "oauth2.googleapis.com/token": self._token,
            "oauth2.googleapis.com/device/code": self._device_code,
            "oauth2.googleapis.com/revoke": self._revoke,
            "accounts.google.com/o/oauth2/token": self._token,
        }.get(request.host + request.path)
        if not endpoint or request.method != "POST":
            raise OAuthError(404, "not_found", "Not Found")
        is_form = request.header("content-type").startswith("application/x-www-form-urlencoded")
        if request.body and not is_form:
            raise OAuthError(400, "invalid_request", "The body must be a form.")
        form = request.params | parse_form(request.body.decode("latin-1"))
        scheme, _, credentials = request.header("authorization").partition(" ")
        if scheme == "Basic":
            name, _, secret = base64.b64decode(credentials).decode().partition(":")
            form |= {"client_id": unquote_plus(name), "client_secret": unquote_plus(secret)}
        return json_response(endpoint(form))

    def _client(self, client_id: str) -> Client:
        if client_id not in self.clients:
            raise OAuthError(401, "invalid_client", "The OAuth client was not found.")
        return self.clients[client_id]

    def _token(self, form: dict[str, str]) -> Json:
        grant_type = _required(form, "grant_type")
        if grant_type == "urn:ietf:params:oauth:grant-type:jwt-bearer":
            return self._reply(self._redeem_assertion(_required(form, "assertion")))
        redeem = {
            "authorization_code": self._redeem_code,
            "refresh_token": self._redeem_refresh_token,
            "urn:ietf:params:oauth:grant-type:device_code": self._redeem_device_code,
        }.get(grant_type)
        if not redeem:
            raise OAuthError(400, "unsupported_grant_type", f"Invalid grant_type: {grant_type}")
        client = self._client(_required(form, "client_id"))
        if _required(form, "client_secret") != client.secret:
            raise OAuthError(401, "invalid_client", "Unauthorized")
        grant = redeem(client, form)
        if grant_type == "refresh_token":
            return self._reply(grant)
        return self._reply(grant) | {"refresh_token": self.new_refresh_token(grant)}

    def _reply(self, grant: Grant) -> Json:
        return {
            "access_token": self.new_access_token(grant), "token_type": "Bearer",
            "expires_in": max(1, int(self._switches.token_lifetime)),
            "scope": " ".join(sorted(grant.scopes)),
        }

    def _redeem_code(self, client: Client, form: dict[str, str]) -> Grant:
        if not (found := self._codes.pop(_required(form, "code"), None)):
            raise _invalid_grant("Malformed auth code.")
        grant, consent, issued_at = found
        if grant.client != client or time.monotonic() > issued_at + CODE_LIFETIME:
            raise _invalid_grant("Bad Request")
        if _required(form, "redirect_uri") != consent["redirect_uri"]:
            raise OAuthError(400, "redirect_uri_mismatch", "Bad Request")
        if "code_challenge" in consent and not _proves(form.get("code_verifier", ""), consent):
            raise _invalid_grant("Invalid code verifier.")
        if "code_challenge" not in consent and "code_verifier" in form:
            raise _invalid_grant("code_verifier or verifier is not needed.")
        return grant

    def _redeem_refresh_token(self, client: Client, form: dict[str, str]) -> Grant:
        grant = self.refresh_tokens.get(_required(form, "refresh_token"))
        if not grant or self._switches.dead_refresh_tokens:
            raise _invalid_grant("Token has been expired or revoked.")
        if grant.client != client:
            raise OAuthError(401, "unauthorized_client", "Unauthorized")
        return grant

    def _device_code(self, form: dict[str, str]) -> Json:
        client = self._client(_required(form, "client_id"))
        if client.kind != "tv":
            raise OAuthError(401, "invalid_client", "Invalid client type.")
        scopes = _scopes(_required(form, "scope"), DEVICE_SCOPES)
        letters = "".join(secrets.choice("BCDFGHJKLMNPQRSTVWXZ") for _ in range(8))
        code, user_code = secrets.token_urlsafe(32), f"{letters[:4]}-{letters[4:]}"
        lifetime = self._switches.device_code_lifetime
        self._devices[code] = DeviceLogin(client, scopes, user_code, time.monotonic() + lifetime)
        return {
            "device_code": code, "user_code": user_code, "expires_in": int(lifetime),
            "verification_url": "https://www.google.com/device",
            "interval": self._switches.device_interval,
        }

    def _redeem_device_code(self, client: Client, form: dict[str, str]) -> Grant:
        login = self._devices.get(_required(form, "device_code"))
        if not login or login.client != client:
            raise _invalid_grant("Malformed device code.")
        previous, login.polled_at = login.polled_at, time.monotonic()
        if login.polled_at > login.expires_at:
            raise OAuthError(400, "expired_token", "The device code has expired.")
        too_soon = login.polled_at - previous < 0.9 * self._switches.device_interval
        if too_soon or self._switches.slow_downs > 0:
            self._switches.slow_downs = max(0, self._switches.slow_downs - 1)
            raise OAuthError(403, "slow_down", "Forbidden")
        if login.refusal:
            status = 400 if login.refusal == "admin_policy_enforced" else 403
            raise OAuthError(status, login.refusal, "Forbidden")
        if not login.user:
            raise OAuthError(428, "authorization_pending", "Precondition Required")
        del self._devices[form["device_code"]]
        return Grant(login.user, client, login.scopes)

    def _redeem_assertion(self, assertion: str) -> Grant:
        try:
            header, payload, signature = map(_unpadded_base64, assertion.split("."))
            algorithm, claims = json.loads(header)["alg"], json.loads(payload)
            client, public_key, may_delegate = self._service_keys[claims["iss"]]
            issued, expires = int(claims["iat"]), int(claims["exp"])
        except (ValueError, KeyError, TypeError):
            raise _invalid_grant("Invalid JWT, or account not found.") from None
        signed = assertion.rpartition(".")[0].encode()
        if algorithm != "RS256" or not openssl.is_rs256_signature(public_key, signed, signature):
            raise _invalid_grant("Invalid JWT Signature.")
        if claims.get("aud") != TOKEN_URL:
            raise _invalid_grant("Invalid JWT: Failed audience check.")
        if expires - issued > 3600 or not issued - CLOCK_SKEW <= time.time() < expires:
            raise _invalid_grant("Invalid JWT: Token must be short-lived. Check iat and exp.")
        user = claims.get("sub") or claims["iss"]
        if user != claims["iss"] and not may_delegate:
            raise OAuthError(401, "unauthorized_client", "Client is unauthorized to delegate.")
        return Grant(user, client, _scopes(str(claims.get("scope", ""))))

    def _revoke(self, form: dict[str, str]) -> Json:
        token = _required(form, "token")
        grants = self.refresh_tokens | {t: grant for t, (grant, _) in self.access_tokens.items()}
        if not (revoked := grants.get(token)):
            raise OAuthError(400, "invalid_token", "Token expired or revoked")
        for token, grant in grants.items():
            if (grant.user, grant.client.project) == (revoked.user, revoked.client.project):
                self.refresh_tokens.pop(token, None)
                self.access_tokens.pop(token, None)
        if not self._switches.access_survives_revocation:
            for item in self._store.items.values():
                item.opened_by.discard((revoked.user, self.app_of(revoked.client)))
        return {}
