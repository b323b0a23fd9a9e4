"""Requests, replies and Google's error bodies."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

Json = dict[str, Any]
Bytes = bytes | memoryview


class Hangup(Exception):
    """Closes the connection without a reply."""


@dataclass
class Response:
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    parts: Sequence[Bytes] = ()
    is_media: bool = False
    cut_after: int | None = None  # how much of the body is sent before the connection closes

    @property
    def size(self) -> int:
        return sum(map(len, self.parts))


def json_response(value: object, status: int = 200) -> Response:
    body = json.dumps(value, ensure_ascii=False).encode()
    return Response(status, {"Content-Type": "application/json; charset=UTF-8"}, [body])


class Refusal(Exception):
    """Ends a request with an error reply."""

    def __init__(self, response: Response, summary: str) -> None:
        super().__init__(summary)
        self.response = response


class ApiError(Refusal):
    def __init__(self, status: int, reason: str, message: str) -> None:
        domain = "usageLimits" if "ratelimit" in reason.lower() else "global"
        detail = {"domain": domain, "reason": reason, "message": message}
        body = {"error": {"code": status, "message": message, "errors": [detail]}}
        super().__init__(json_response(body, status), f"{status} {reason}: {message}")


class OAuthError(Refusal):
    def __init__(self, status: int, error: str, description: str) -> None:
        body = {"error": error, "error_description": description}
        super().__init__(json_response(body, status), f"{status} {error}: {description}")


def bad_request(message: str) -> ApiError:
    return ApiError(400, "badRequest", message)


def invalid(what: str) -> ApiError:
    return ApiError(400, "invalid", f"Invalid Value: {what}")


def not_found(file_id: str) -> ApiError:
    return ApiError(404, "notFound", f"File not found: {file_id}.")


def parse_form(text: str) -> dict[str, str]:
    try:
        pairs = parse_qsl(text, keep_blank_values=True, errors="strict")
    except ValueError:
        raise bad_request("Parameters are not valid UTF-8.") from None
    form: dict[str, str] = {}
    for name, value in pairs:
        if form.setdefault(name, value) != value:
            raise bad_request(f"Parameter {name} is given twice.")
    return form


def parse_json(body: bytes, content_type: str) -> Json:
    if not body:
        return {}
    if not content_type.lower().startswith("application/json"):
        raise ApiError(400, "parseError", f"Unsupported content with type: {content_type}")
    try:
        value = json.loads(body.decode())
        json.dumps(value, ensure_ascii=False).encode()  # fails on an escaped lone surrogate
    except ValueError:
        raise ApiError(400, "parseError", "Parse Error") from None
    if not isinstance(value, dict):
        raise ApiError(400, "parseError", "Parse Error")
    return value


@dataclass
class Request:
    method: str
    host: str
    path: str
    query: str
    headers: dict[str, str]  # by lower-case name
    body: bytes = b""
    complete: bool = True  # false if the connection ended within the body
    params: dict[str, str] = field(default_factory=dict)

    def header(self, name: str) -> str:
        return self.headers.get(name, "")

    def json(self) -> Json:
        return parse_json(self.body, self.header("content-type"))

    def flag(self, name: str) -> bool:
        value = self.params.get(name, "false").lower()
        if value not in ("true", "false"):
            raise invalid(name)
        return value == "true"

    def number(self, name: str, default: int, largest: int) -> int:
        text = self.params.get(name, str(default))
        if not text.isdecimal() or not 1 <= int(text) <= largest:
            raise invalid(f"{name} must be within the range [1, {largest}]")
        return int(text)
