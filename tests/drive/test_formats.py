"""What version 1 stored is still read, and what a later version stores is not misread."""

import json
import os
import time
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from tests.drive.stage_case import LONG_AGO, StageCase
from tests.drive.standin import DEFAULT_USER, FULL_SCOPE
from tests.drive.standin.oauth import Client, Grant
from tests.drive.standin.store import FOLDER, Item
from tests.drive.test_large_files import CHUNK, LARGE, LargeCase


def fixture(name: str) -> Any:
    return json.loads((Path(__file__).parents[1] / f"fixtures/drive-{name}-1.json").read_text())


class Logins(StageCase):
    def store(self, login_version: int = 1, token_version: int | None = None) -> None:
        login, token, oauth = fixture("credentials"), fixture("access-token"), self.drive.oauth
        client = Client(login["client_id"], login["client_secret"], "desktop", "fixture")
        grant = Grant(login["email"], client, frozenset([login["scope"]]))
        oauth.clients[client.id] = client
        oauth.refresh_tokens[login["refresh_token"]] = grant
        oauth.access_tokens[token["access_token"]] = (grant, float("inf"))
        (self.credentials / "drive.json").write_text(json.dumps(login | {"version": login_version}))
        if token_version:
            (self.credentials / "drive.token").write_text(
                json.dumps(token | {"version": token_version}))

    def refreshes(self) -> int:
        self.assertEqual(self.stage("quota", "drive:").json[0]["name"], "fixture@example.com")
        return self.drive.counters.oauth_requests

    def test_credentials_and_access_token(self) -> None:
        self.store(token_version=1)
        self.assertEqual(self.refreshes(), 0)

    def test_later_access_token_is_passed_over_for_the_credentials(self) -> None:
        self.store(token_version=2)
        self.assertEqual(self.refreshes(), 1)

    def test_later_credentials_are_refused_and_kept(self) -> None:
        self.store(login_version=2)
        self.assertIn("upgrade stage", self.stage("ls", "drive:", code=2).text)
        self.stage("login", "--import", self.drive.write_rclone_config(), code=2)
        self.assertEqual(json.loads((self.credentials / "drive.json").read_text())["version"], 2)
        self.assertEqual(self.drive.counters.requests, 0)


class OpenUploads(LargeCase):
    scope = FULL_SCOPE

    def bytes_resumed(self, version: int) -> int:
        """Gives a killed upload the fixture's ids, and puts the fixture in place of its record."""
        record = fixture("open-upload")
        self.drive.store.add(Item("copy", FOLDER, DEFAULT_USER, record["folder_id"]),
                             self.browser.root)
        self.prepare()
        self.kill_upload()
        sessions = self.drive.api.uploads.sessions
        _, session = sessions.popitem()
        sessions[parse_qs(urlsplit(record["url"]).query)["upload_id"][0]] = session
        session.body["id"] = record["file_id"]
        self.drive.api.files.generated_at[record["file_id"]] = time.monotonic()
        [path] = self.state.glob("uploads/*.json")
        # The journal knows the upload by this name, which is random.
        record |= {"version": version, "temporary": session.body["name"]}
        path.write_text(json.dumps(record))
        resumed = int(self.stage("push", "src", "drive:copy").json["bytes_resumed"])
        self.assert_on_drive("copy", LARGE)
        return resumed

    def test_open_upload_is_continued(self) -> None:
        self.assertEqual(self.bytes_resumed(1), CHUNK)
        self.assertEqual(self.browser.item("copy/large").id, fixture("open-upload")["file_id"])

    def test_later_open_upload_is_sent_afresh(self) -> None:
        self.assertEqual(self.bytes_resumed(2), 0)


class Properties(StageCase):
    scope = FULL_SCOPE

    def store(self, version: str) -> None:
        for stored in fixture("item-properties"):
            item = self.browser.add_file(f"copy/{stored['name']}", stored["content"].encode(),
                                         LONG_AGO)
            item.properties = stored["properties"] | {"stage": version}
            item.description = stored.get("description")

    def test_properties_are_read_and_written_alike(self) -> None:
        self.store("1")
        self.stage("pull", "drive:copy", "back")
        back = self.work / "back"
        self.assertEqual(self.tree("back"), {"script": b"alpha\n", os.fsdecode(b"x\xff%"): b"x"})
        self.assertEqual((back / "script").stat().st_mode & 0o777, 0o750)
        self.assertEqual(os.readlink(back / "link"), "a b")
        self.stage("push", "back", "drive:again")
        self.assertEqual({path: item.properties for path, item in self.browser.walk("again")},
                         {item["name"]: item["properties"] for item in fixture("item-properties")})

    def test_later_properties_are_refused(self) -> None:
        self.store("2")
        self.assertIn("upgrade stage", self.stage("pull", "drive:copy", "back", code=1).text)
        self.assertEqual(list(self.work.glob("back/*")), [])
