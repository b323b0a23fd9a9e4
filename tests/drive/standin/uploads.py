"""The three kinds of upload."""

import re
import secrets
import time
from dataclasses import dataclass, field

from .call import Call
from .files import LARGEST_FILE, Files
from .store import Content, Item
from .wire import ApiError, Json, Request, Response, bad_request, invalid, parse_json

CHUNK_UNIT = 256 * 1024
CONTENT_RANGE = re.compile(r"bytes (?:(\d+)-(\d+)|\*)/(\d+|\*)")


@dataclass
class Session:
    call: Call  # the request that started it
    body: Json
    media_type: str
    total: int | None
    owner: str | None
    replaced_size: int = 0
    placeholder: Item | None = None
    content: Content = field(default_factory=Content)
    started_at: float = field(default_factory=time.monotonic)
    result: Item | None = None
    failure: ApiError | None = None


def _split_multipart(request: Request) -> tuple[Json, str, memoryview]:
    """The metadata, the media's type and the media."""
    match = re.match(r'multipart/related\s*;.*?boundary="?([^";]+)', request.header("content-type"))
    if not match:
        raise ApiError(400, "badContent", "A multipart upload must be multipart/related.")
    parts = (b"\r\n" + request.body).split(b"\r\n--" + match[1].encode())
    if len(parts) != 4 or not parts[3].startswith(b"--"):
        raise ApiError(400, "badContent", "A multipart upload must have exactly two parts.")

    def typed(part: bytes) -> tuple[str, memoryview]:
        if not part.startswith(b"\r\n") or (end := part.find(b"\r\n\r\n")) < 0:
            raise ApiError(400, "badContent", "Malformed multipart body.")
        header = re.search(rb"(?im)^content-type: *([^\r;]+)", part[:end])
        return header[1].decode("latin-1") if header else "", memoryview(part)[end + 4:]

    json_type, metadata = typed(parts[1])
    return parse_json(bytes(metadata), json_type), *typed(parts[2])


def _chunk_bounds(request: Request) -> tuple[int, int, int | None]:
    """The start, the length and the total that a request to a session states."""
    length = len(request.body)
    if "content-range" not in request.headers:
        if request.complete:
            return 0, length, length
        stated = request.header("content-length")
        return (0, int(stated), int(stated)) if stated else (0, length, None)
    match = CONTENT_RANGE.fullmatch(request.header("content-range"))
    if not match or (match[1] and int(match[2]) < int(match[1])):
        raise bad_request("Failed to parse Content-Range header.")
    start, end = (int(match[1]), int(match[2]) + 1) if match[1] else (0, 0)
    if request.complete and length != end - start:
        raise bad_request(f"The body has {length} bytes, but Content-Range says {end - start}.")
    return start, end - start, None if match[3] == "*" else int(match[3])


class Uploads:
    def __init__(self, files: Files) -> None:
        self._files = files
        self.sessions: dict[str, Session] = {}

    def start(self, call: Call) -> Response:
        request = call.request
        kind = request.params.get("uploadType")
        if kind == "resumable":
            return self._open_session(call)
        if kind == "multipart":
            body, media_type, data = _split_multipart(request)
        elif kind == "media":
            body, data = {}, memoryview(request.body)
            media_type = request.header("content-type").partition(";")[0]
        else:
            raise invalid("uploadType")
        self._files.check_daily_cap(call, len(data))
        item = self._commit(call, body, Content(data), media_type)
        self._files.uploaded_today[call.user] += len(data)
        return call.reply(call.describe(item))

    def resume(self, request: Request) -> Response:
        """Answers a chunk, a probe or a cancellation."""
        session = self.sessions.get(request.params["upload_id"])
        if not session or (time.monotonic() - session.started_at
                           > session.call.switches.upload_lifetime):
            raise ApiError(404, "notFound", "The upload was not found.")
        if session.failure:
            raise session.failure
        if request.method == "DELETE":
            del self.sessions[request.params["upload_id"]]
            return Response(499)
        if request.method not in ("PUT", "POST"):  # rclone uses POST
            raise bad_request("Chunks are sent with PUT.")
        if not session.result:
            self._receive(session, request)
            if session.content.size == session.total:
                self._finish(session)
        call = session.call
        if session.result:
            return call.reply(call.describe(session.result), call.switches.upload_done_status)
        stored = session.content.size
        return Response(308, {"Range": f"bytes=0-{stored - 1}"} if stored else {})

    def _open_session(self, call: Call) -> Response:
        request, files = call.request, self._files
        stated = request.header("x-upload-content-length")
        if stated and not (stated.isdecimal() and int(stated) <= LARGEST_FILE):
            raise invalid("X-Upload-Content-Length")
        media_type = request.header("x-upload-content-type").partition(";")[0]
        body, parent = request.json(), None
        if call.target_id:
            item = call.find(call.target_id)
            files.check_change(call, item, body, has_content=True)
        else:
            item, parent = files.draft(call, body, Content(), media_type)
            if call.switches.conflict_at == "start":
                files.check_id_free(call, item.id)
        files.check_daily_cap(call, int(stated or 0))
        files.check_room(call, item.owner, int(stated or 0) - item.size)
        session = Session(call, body, media_type, int(stated) if stated else None, item.owner,
                          item.size)
        taken = item.id in call.store.items or item.id in call.store.deleted_ids
        if parent and call.switches.unfinished_upload_visible and not taken:
            session.placeholder = call.store.add(item, parent)
        upload_id = secrets.token_urlsafe(32)
        self.sessions[upload_id] = session
        location = f"https://{request.host}{request.path}?{request.query}&upload_id={upload_id}"
        return Response(200, {"Location": location})

    def _receive(self, session: Session, request: Request) -> None:
        call, switches, stored = session.call, session.call.switches, session.content.size
        start, length, total = _chunk_bounds(request)
        if total is None:
            total = session.total
        elif session.total not in (None, total):
            raise bad_request(f"The total size was given as {session.total} before.")
        if total is not None and max(start + length, stored) > total:
            raise bad_request("The upload is larger than its total size.")
        if start > stored:
            raise bad_request(f"The offset is {start}, but only {stored} bytes are stored.")
        kept = len(request.body)
        if start + length != total and length % CHUNK_UNIT:
            if switches.odd_chunks == "reject":
                raise bad_request(f"Chunks but the last must be multiples of {CHUNK_UNIT} bytes.")
            if switches.odd_chunks == "round_down":
                kept -= kept % CHUNK_UNIT
        if not request.complete:
            kept = {"aligned": kept - kept % CHUNK_UNIT, "nothing": 0, "all": kept}[
                switches.cut_chunk_keeps]
        elif kept > CHUNK_UNIT and switches.chance(switches.short_chunks):
            kept = switches.dice.randrange(CHUNK_UNIT, kept, CHUNK_UNIT)
        if fresh := memoryview(request.body)[stored - start:kept]:
            if not switches.running_upload_passes_cap:
                self._files.check_daily_cap(call, len(fresh))
            self._files.check_room(call, session.owner, stored + len(fresh) - session.replaced_size)
            session.content.append(fresh)
            self._files.uploaded_today[call.user] += len(fresh)
        session.total = total

    def _finish(self, session: Session) -> None:
        try:
            session.result = self._commit(session.call, session.body, session.content,
                                          session.media_type, session.placeholder)
        except ApiError as error:
            session.failure = error
            raise
        finally:
            session.content = Content()  # so that deleting the file frees its memory

    def _commit(self, call: Call, body: Json, content: Content, media_type: str,
                placeholder: Item | None = None) -> Item:
        corrupt = call.switches.corrupt_uploads > 0 and content.size > 0
        content = content.corrupted() if corrupt else content
        if placeholder:
            item = call.find(placeholder.id)
            call.store.replace_content(item, content)
            item.version += 1
        elif call.target_id:
            item = self._files.change(call, call.find(call.target_id), body, content)
        else:
            item = self._files.add(call, body, content, media_type)
        call.switches.corrupt_uploads -= corrupt
        return item
