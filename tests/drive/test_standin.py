"""The stand-in refuses what Google would, and a client written elsewhere works against it."""

import base64
import hashlib
import http.client
import json
import os
import random
import ssl
import subprocess
import sys
import time
import unittest
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.drive.standin import DEFAULT_USER, DRIVE_FILE_SCOPE, FULL_SCOPE, StandIn
from tests.drive.standin.store import FOLDER

FILES = "/drive/v3/files"
UNIT = 256 * 1024


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)

    @property
    def error(self) -> tuple[int, str]:
        error = self.json["error"]
        return self.status, error if isinstance(error, str) else error["errors"][0]["reason"]


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class StandInTest(unittest.TestCase):
    def setUp(self) -> None:
        self.drive = self.enterContext(StandIn())
        self.token = self.drive.access_token(FULL_SCOPE)
        self.tls = ssl.create_default_context(cafile=self.drive.ca_file)

    def tearDown(self) -> None:
        self.assertEqual(self.drive.counters.crashes, 0)

    def connect(self, host: str = "www.googleapis.com") -> http.client.HTTPSConnection:
        connection = http.client.HTTPSConnection("127.0.0.1", self.drive.port, context=self.tls)
        connection.set_tunnel(host, 443)
        self.addCleanup(connection.close)
        return connection

    def call(self, method: str, path: str, body: object = None,
             headers: dict[str, str] | None = None, **params: str) -> Reply:
        connection = self.connect()
        data = body if isinstance(body, bytes) or body is None else json.dumps(body).encode()
        usual = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        target = f"{path}?{urlencode(params)}" if params else path
        connection.request(method, target, data, usual | (headers or {}))
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())

    def post_form(self, path: str, **form: str) -> Reply:
        connection = self.connect("oauth2.googleapis.com")
        connection.request("POST", path, urlencode(form),
                           {"Content-Type": "application/x-www-form-urlencoded"})
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())

    def names(self, q: str) -> list[str]:
        return sorted(file["name"] for file in self.call("GET", FILES, q=q).json["files"])

    def start_upload(self) -> str:
        reply = self.call("POST", "/upload" + FILES, {"name": "big"}, uploadType="resumable")
        return str(reply.headers["Location"]).removeprefix("https://www.googleapis.com")

    def put(self, session: str, content_range: str, data: bytes = b"") -> Reply:
        return self.call("PUT", session, data, {"Content-Range": f"bytes {content_range}"})


class Logins(StandInTest):
    def test_code_needs_secret_and_verifier_and_works_once(self) -> None:
        client, verifier = self.drive.client, "v" * 43
        shared = {"client_id": client.id, "redirect_uri": "http://127.0.0.1:1234"}
        url = "https://accounts.google.com/o/oauth2/v2/auth?" + urlencode(shared | {
            "response_type": "code", "scope": FULL_SCOPE, "code_challenge_method": "S256",
            "code_challenge": base64url(hashlib.sha256(verifier.encode()).digest())})

        def form() -> dict[str, str]:
            code = dict(parse_qsl(urlsplit(self.drive.approve(url)).query))["code"]
            return shared | {"grant_type": "authorization_code", "code": code,
                             "code_verifier": verifier, "client_secret": client.secret}

        for wrong, error in (({"client_secret": ""}, "invalid_request"),
                             ({"code_verifier": "w" * 43}, "invalid_grant"),
                             ({"redirect_uri": "http://127.0.0.1:1"}, "redirect_uri_mismatch")):
            self.assertEqual(self.post_form("/token", **form() | wrong).error, (400, error))
        right = form()
        tokens = self.post_form("/token", **right).json
        self.assertEqual(self.post_form("/token", **right).error, (400, "invalid_grant"))
        self.assertEqual(self.post_form("/revoke", token=tokens["refresh_token"]).status, 200)
        self.assertEqual(self.call("GET", FILES).error, (401, "authError"))

    def test_device_flow(self) -> None:
        tv = self.drive.tv_client
        for client, scope, status in ((self.drive.client, DRIVE_FILE_SCOPE, 401),
                                      (tv, FULL_SCOPE, 400), (tv, DRIVE_FILE_SCOPE, 200)):
            reply = self.post_form("/device/code", client_id=client.id, scope=scope)
            self.assertEqual(reply.status, status)
        poll = {"client_id": tv.id, "client_secret": tv.secret,
                "device_code": reply.json["device_code"],
                "grant_type": "urn:ietf:params:oauth:grant-type:device_code"}
        self.assertEqual(self.post_form("/token", **poll).error, (428, "authorization_pending"))
        self.assertEqual(self.post_form("/token", **poll).error, (403, "slow_down"))
        self.drive.set(device_interval=0)
        self.drive.approve_device(reply.json["user_code"])
        self.assertIn("refresh_token", self.post_form("/token", **poll).json)


class Rules(StandInTest):
    def test_other_hosts_are_refused(self) -> None:
        with self.assertRaisesRegex(OSError, "403"):
            self.connect("other.invalid").connect()

    def test_malformed_requests(self) -> None:
        for params in ({"fields": "files(nope)"}, {"fields": "files(id"}, {"nope": "1"},
                       {"pageSize": "1001"}, {"q": "name = 'a'b'"}, {"q": "size > 1"},
                       {"pageToken": "x"}):
            self.assertEqual(self.call("GET", FILES, None, None, **params).status, 400, params)
        for body, status in ((b'{"name":"\xff"}', 400), ({"size": "1"}, 403), ({"id": "x"}, 400),
                             ({"appProperties": {"k": "v" * 124}}, 403),
                             ({"modifiedTime": "today"}, 400), ({"parents": ["x"]}, 404)):
            self.assertEqual(self.call("POST", FILES, body).status, status, body)
        self.assertEqual(self.drive.browser.children(), [])

    def test_queries(self) -> None:
        for name in ("a", "A", "it's \\"):
            self.drive.browser.add_file(name)
        self.drive.browser.trash("a")
        self.assertEqual(self.names("name = 'a'"), ["A", "a"])
        self.assertEqual(self.names(r"not (trashed = true or name != 'it\'s \\')"), ["it's \\"])
        self.drive.set(search_lag=60)
        self.assertEqual(self.names("name = 'a'"), [])
        self.assertEqual(len(self.names("'root' in parents")), 3)

    def test_faulty_pages_still_hold_everything(self) -> None:
        ids = {self.drive.browser.add_file(str(number)).id for number in range(20)}
        self.drive.set(empty_pages=0.5, short_pages=0.5, repeated_ids=0.5)
        seen: set[str] = set()
        token = ""
        while token is not None:
            page = self.call("GET", FILES, pageSize="5", pageToken=token).json
            seen |= {file["id"] for file in page["files"]}
            token = page.get("nextPageToken")
        self.assertEqual(seen, ids)

    def test_create_repeated_after_a_lost_reply_conflicts(self) -> None:
        body = {"id": self.call("GET", f"{FILES}/generateIds").json["ids"][0]}
        self.drive.set(lost_replies=1)
        self.assertRaises(OSError, self.call, "POST", FILES, body)
        self.drive.set(lost_replies=0)
        self.assertEqual(self.call("POST", FILES, body).error, (409, "fileIdInUse"))

    def test_narrow_scope(self) -> None:
        self.token = self.drive.access_token(DRIVE_FILE_SCOPE)
        self.assertEqual(self.call("GET", f"{FILES}/root").status, 404)
        folder = self.call("POST", FILES, {"name": "ours", "mimeType": FOLDER}).json["id"]
        self.drive.browser.add_file("ours/theirs")
        self.assertEqual(self.names(""), ["ours"])
        self.assertEqual(self.call("DELETE", f"{FILES}/{folder}").error,
                         (403, "appNotAuthorizedToChild"))

    def test_shared_drive(self) -> None:
        shared = self.drive.add_shared_drive("lab", {DEFAULT_USER: "fileOrganizer"})
        path = f"{FILES}/{shared.add_file('a').id}"
        self.assertEqual(self.call("GET", path).status, 404)
        self.assertEqual(self.call("DELETE", path, supportsAllDrives="true").status, 404)
        self.drive.set(forbidden_delete_is_404=False)
        self.assertEqual(self.call("DELETE", path, supportsAllDrives="true").status, 403)
        self.call("PATCH", path, {"trashed": True}, supportsAllDrives="true")
        self.assertFalse(shared.exists("a"))

    def test_resumable_upload(self) -> None:
        session, data = self.start_upload(), random.randbytes(2 * UNIT + 1)
        self.assertIsNone(self.put(session, "*/*").headers["Range"])
        self.assertEqual(self.put(session, "0-9/*", data[:10]).status, 400)
        self.drive.set(short_chunks=1)
        short = self.put(session, f"0-{2 * UNIT - 1}/*", data[:-1])
        self.assertEqual((short.status, short.headers["Range"]), (308, f"bytes=0-{UNIT - 1}"))
        self.drive.set(short_chunks=0, expire_tokens=1)
        self.assertEqual(self.put(session, "*/*").status, 401)
        self.token = self.drive.access_token(FULL_SCOPE)
        done = self.put(session, f"{UNIT}-{2 * UNIT}/{len(data)}", data[UNIT:])
        self.assertEqual(self.put(session, "*/*").json, done.json)
        part = self.call("GET", f"{FILES}/{done.json['id']}", None,
                         {"Range": f"bytes=5-{UNIT + 5}"}, alt="media")
        self.assertEqual((part.status, part.body), (206, data[5:UNIT + 6]))

    def test_cut_chunk_keeps_whole_units(self) -> None:
        session, connection = self.start_upload(), self.connect()
        connection.request("PUT", session, bytes(UNIT + 9), {
            "Authorization": f"Bearer {self.token}", "Content-Length": str(4 * UNIT)})
        while self.drive.counters.bytes_uploaded < UNIT + 9:
            time.sleep(0.01)
        connection.close()
        deadline = time.monotonic() + 5
        while not (kept := self.put(session, "*/*").headers["Range"]):
            self.assertLess(time.monotonic(), deadline)
        self.assertEqual(kept, f"bytes=0-{UNIT - 1}")

    def test_limits(self) -> None:
        def upload() -> Reply:
            return self.call("POST", "/upload" + FILES, b"12345", uploadType="media")

        self.drive.set(storage_limit=9, write_rate=0.001, write_burst=3)
        self.assertEqual(upload().status, 200)
        self.drive.browser.trash("Untitled")
        self.assertEqual(upload().error, (403, "storageQuotaExceeded"))
        self.drive.set(daily_upload_cap=5)
        self.assertEqual(upload().json["error"]["message"], "User rate limit exceeded.")
        self.assertEqual(upload().json["error"]["message"], "User Rate Limit Exceeded")

    def test_stalled_writes_are_dropped(self) -> None:
        self.drive.set(stall_after=0)
        connection = self.connect()
        connection.request("POST", FILES, headers={"Authorization": f"Bearer {self.token}"})
        while not self.drive.counters.held:
            time.sleep(0.01)
        self.drive.set(stall_after=-1)
        self.assertRaises(OSError, connection.getresponse)
        self.assertEqual(self.drive.browser.children(), [])

    def test_program(self) -> None:
        folder = self.drive.folder / "program"
        done = subprocess.run(
            [sys.executable, "-m", "tests.drive.standin", "--folder", folder, "--set", "faults=1"],
            input="latency=0.1\nnope=1\n", cwd=Path(__file__).parents[2], text=True,
            capture_output=True, check=True)
        self.assertRegex(done.stdout, r"^\d+\nok\nerror: .*\n$")
        self.assertTrue((folder / "rclone.conf").exists())


class Rclone(StandInTest):
    def rclone(self, *arguments: str | Path, succeeds: bool = True) -> str:
        done = subprocess.run(
            ["rclone", "--config", self.drive.folder / "rclone.conf", "--retries=1",
             "--low-level-retries=1", "--drive-pacer-min-sleep=0s", "--drive-chunk-size=256k",
             "--drive-upload-cutoff=256k", *arguments],
            env=os.environ | self.drive.environment(), text=True, capture_output=True, timeout=60)
        self.assertEqual(done.returncode == 0, succeeds, done.stderr)
        return done.stdout

    def local_tree(self, files: dict[str, bytes]) -> Path:
        root = self.drive.folder / "local"
        for name, data in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(data)
        return root

    def test_copies_lists_and_checks(self) -> None:
        self.drive.write_rclone_config(scope=DRIVE_FILE_SCOPE)
        files = {"empty": b"", "a/it's": b"1", "a/b/é": b"2", "big": random.randbytes(3 * UNIT + 7)}
        self.rclone("copy", self.local_tree(files), "gd:copy")
        files |= {"big": random.randbytes(2 * UNIT), "a/it's": b"changed"}
        local = self.local_tree(files)
        self.rclone("copy", local, "gd:copy")
        self.assertEqual(self.drive.browser.tree("copy"), files)
        self.assertTrue(any(entry.status == 308 for entry in self.drive.log))
        listed = self.rclone("lsf", "-R", "--files-only", "--fast-list", "gd:copy")
        self.assertCountEqual(listed.splitlines(), files)
        self.rclone("check", "--download", local, "gd:copy")
        self.rclone("copyto", "gd:copy/big", "gd:second")
        self.rclone("moveto", "gd:second", "gd:moved/big")
        self.assertEqual(self.drive.browser.tree("moved"), {"big": files["big"]})
        self.rclone("check", local, "gd:copy")
        self.drive.browser.write("copy/a/b/é", b"3", keep_modified_time=True)
        self.rclone("check", local, "gd:copy", succeeds=False)

    def test_service_account_needs_a_shared_drive_and_its_own_key(self) -> None:
        key, local = self.drive.folder / "key.json", self.local_tree({"a": b"1"})
        shared = self.drive.add_shared_drive(
            "lab", {self.drive.write_service_account(key): "writer"})
        remote = f":drive,service_account_file='{key}'"
        self.rclone("copy", local, f"{remote}:", succeeds=False)
        self.assertIn("storageQuotaExceeded", self.drive.log[-1].error)
        self.rclone("copy", local, f"{remote},team_drive='{shared.root.id}':")
        self.assertEqual(shared.tree(), {"a": b"1"})
        self.drive.write_service_account(self.drive.folder / "newer.json")
        self.rclone("lsf", f"{remote}:", succeeds=False)
        self.assertIn("Signature", self.drive.log[-1].error)
