"""Uploads and downloads that continue after whatever stopped them."""

import io
import tarfile
from collections.abc import Callable

from tests.drive.stage_case import MIB, StageCase, is_chunk, is_download, noise
from tests.drive.standin import FULL_SCOPE, Hangup, Request, Response

CHUNK, TAIL = 16 * MIB, 2 * MIB
LARGE = {"large": noise(CHUNK + TAIL)}
ONE_CHUNK = {"large": noise(5 * MIB + 1)}
OLD = {"large": b"the old content"}
OVERHEAD = 64 * 1024  # metadata, locks and manifests


def is_second_chunk(request: Request) -> bool:
    return is_chunk(request) and request.header("content-range").startswith(f"bytes {CHUNK}-")


def cut(request: Request) -> None:
    """Makes it a request whose link died part of the way through the body."""
    request.body, request.complete = request.body[:MIB + 1000], False


class LargeCase(StageCase):
    def prepare(self, command: str = "push", replacing: bool = False) -> None:
        if replacing:
            self.write("src", OLD)
            self.stage(command, "src", "drive:copy")
        self.write("src", LARGE)
        self.drive.reset_counters()

    def kill_upload(self, command: str = "push") -> None:
        self.kill_at(is_second_chunk, command, "src", "drive:copy")

    def assert_continued(self) -> None:
        self.assert_on_drive("copy", LARGE)
        self.assertLess(self.drive.counters.bytes_uploaded, CHUNK + 2 * TAIL + OVERHEAD)
        self.assertEqual(list(self.state.glob("uploads/*")), [])


class Uploads(LargeCase):
    def test_a_note_that_a_kill_left_under_its_temporary_name_is_no_upload(self) -> None:
        self.prepare()
        self.kill_upload()
        [note] = self.state.glob("uploads/*")
        note.with_suffix(".json.Ab12Cd").write_bytes(note.read_bytes())
        self.stage("push", "src", "drive:copy")
        entries = self.stage("ls", "drive:copy").json["entries"]
        self.assertEqual([entry["path"] for entry in entries], sorted(LARGE))

    def test_an_upload_outlasts_its_access_token(self) -> None:
        self.prepare()
        self.once(is_second_chunk, lambda _: self.drive.expire_tokens())
        self.stage("push", "src", "drive:copy")
        self.assert_continued()
        self.assertEqual((self.drive.counters.oauth_requests, len(self.drive.api.uploads.sessions)),
                         (2, 1))

    def upset_only_chunk(self, action: Callable[[Request], None], **switches: object) -> None:
        self.write("src", ONE_CHUNK)
        self.drive.set(**switches)
        met = self.once(is_chunk, action)
        self.stage("push", "src", "drive:copy")
        self.assertTrue(met)
        self.assert_on_drive("copy", ONE_CHUNK)

    def test_upload_whose_address_needs_no_token(self) -> None:
        self.upset_only_chunk(lambda _: self.drive.expire_tokens(), upload_needs_token=False)

    def test_upload_that_dies_with_its_token_starts_again(self) -> None:
        self.upset_only_chunk(lambda _: self.drive.expire_tokens(), upload_dies_on_4xx=True)

    def drop_link(self, command: str, replacing: bool, **switches: str) -> None:
        self.prepare(command, replacing)
        self.drive.set(**switches)
        met = self.once(is_second_chunk, cut)
        self.stage(command, "src", "drive:copy")
        self.assertTrue(met)
        self.assert_continued()

    def test_dropped_link_in_a_new_file(self) -> None:
        self.drop_link("push", False, cut_chunk_keeps="aligned", odd_chunks="round_down")

    def test_dropped_link_in_a_replacement_of_which_drive_keeps_every_byte(self) -> None:
        self.drop_link("push", True, cut_chunk_keeps="all")

    def test_dropped_link_in_a_backup_of_which_drive_keeps_nothing(self) -> None:
        self.drop_link("backup", False, cut_chunk_keeps="nothing", odd_chunks="accept")

    def test_dropped_link_in_a_shard_whose_size_is_not_known_beforehand(self) -> None:
        self.write("src", LARGE)
        met = self.once(is_second_chunk, cut)
        self.stage("push", "--pack", "src", "drive:copy")
        self.assertTrue(met)
        self.assertLess(self.drive.counters.bytes_uploaded, CHUNK + 2 * TAIL + OVERHEAD)
        with tarfile.open(fileobj=io.BytesIO(self.browser.read("copy/shard-000001.tar"))) as shard:
            member = shard.extractfile("large")
            self.assertTrue(member and member.read() == LARGE["large"])

    def test_first_chunk_cut_at_an_odd_byte(self) -> None:
        self.prepare()
        self.drive.set(cut_chunk_keeps="all")
        met = self.once(is_chunk, cut)
        self.stage("push", "src", "drive:copy")
        self.assertTrue(met)
        self.assert_on_drive("copy", LARGE)

    def test_lost_reply_to_the_last_chunk(self) -> None:
        def lose(request: Request) -> None:
            self.carry_out(request)
            raise Hangup

        self.upset_only_chunk(lose)
        self.assertEqual(len(self.drive.api.uploads.sessions), 1)
        # libcurl sends a request again by itself when a reused connection dies.
        self.assertLess(self.drive.counters.bytes_uploaded, 2 * len(ONE_CHUNK["large"]) + OVERHEAD)

    def test_killed_push_of_a_new_file(self) -> None:
        self.prepare()
        self.kill_upload()
        self.assertEqual(self.browser.tree("copy"), {})
        self.assertEqual([path.stat().st_mode & 0o777 for path in self.state.glob("uploads/*")],
                         [0o600])
        self.drive.expire_tokens()
        self.assertEqual(self.stage("push", "src", "drive:copy").json["bytes_resumed"], CHUNK)
        self.assert_continued()

    def test_killed_push_of_a_replacement(self) -> None:
        self.prepare(replacing=True)
        item = self.browser.item("copy/large")
        self.kill_upload()
        self.assert_on_drive("copy", OLD)
        self.stage("push", "src", "drive:copy")
        self.assert_continued()
        self.assertIs(self.browser.item("copy/large"), item)

    def test_killed_backup_of_a_new_file_that_shows_while_unfinished(self) -> None:
        self.drive.set(unfinished_upload_visible=True)
        self.prepare("backup")
        self.kill_upload("backup")
        self.assertFalse(self.browser.exists("copy/large"))
        self.stage("backup", "src", "drive:copy")
        self.assert_continued()

    def test_killed_backup_of_a_replacement_keeps_the_old_version(self) -> None:
        self.prepare("backup", replacing=True)
        self.kill_upload("backup")
        self.stage("backup", "src", "drive:copy")
        self.assert_continued()
        self.stage("restore", "--at", "1", "drive:copy", "back")
        self.assert_files(self.tree("back"), OLD)

    def test_killed_upload_that_drive_has_forgotten(self) -> None:
        self.prepare()
        self.kill_upload()
        self.drive.expire_uploads()
        self.assertEqual(self.stage("push", "src", "drive:copy").json["bytes_resumed"], 0)
        self.assert_on_drive("copy", LARGE)

    def test_killed_upload_whose_source_has_changed(self) -> None:
        self.prepare()
        self.kill_upload()
        changed = {"large": b"new start" + LARGE["large"][9:]}
        self.write("src", changed)
        self.stage("push", "src", "drive:copy")
        self.assert_on_drive("copy", changed)

    def test_corrupted_new_file_never_gets_its_name(self) -> None:
        self.write("src", ONE_CHUNK)
        self.drive.set(corrupt_uploads=100)
        run = self.stage("push", "src", "drive:copy", code=1)
        self.assertEqual(run.problems, [("failed", "large")])
        self.assertIn("checksum", run.text)
        self.assert_on_drive("copy", {})

    def test_corrupted_replacement_is_put_right_by_the_next_run(self) -> None:
        self.write("src", OLD)
        self.stage("push", "src", "drive:copy")
        self.write("src", ONE_CHUNK)
        self.drive.set(corrupt_uploads=100)
        self.stage("push", "src", "drive:copy", code=1)
        self.drive.set(corrupt_uploads=0)
        self.stage("push", "src", "drive:copy")
        self.assert_on_drive("copy", self.tree("src"))


class Downloads(StageCase):
    scope = FULL_SCOPE

    def test_cut_downloads_keep_what_came(self) -> None:
        data = noise(MIB)
        self.browser.add_file("copy/large", data)
        cuts = [300_001, 1000]

        def cut_short(request: Request) -> Response | None:
            if not (is_download(request) and cuts):
                return None
            response = self.drive.api.answer(request, lambda _user: None)
            response.cut_after = cuts.pop()
            return response

        self.drive.before_request = cut_short
        self.stage("pull", "drive:copy", "back")
        self.assert_files(self.tree("back"), {"large": data})
        self.assertEqual((cuts, self.drive.counters.bytes_downloaded), ([], MIB))

    def test_killed_download_resumes(self) -> None:
        self.browser.add_file("copy/large", LARGE["large"])
        self.kill_at(lambda request: request.header("range").endswith(f"-{CHUNK + TAIL - 1}"),
                     "pull", "drive:copy", "back")
        self.assertFalse((self.work / "back/large").exists())
        self.drive.reset_counters()
        resumed = self.stage("pull", "drive:copy", "back").json["bytes_resumed"]
        self.assert_files(self.tree("back"), LARGE)
        self.assertGreaterEqual(resumed, 4 * MIB)
        self.assertEqual(self.drive.counters.bytes_downloaded, CHUNK + TAIL - resumed)

    def test_download_with_the_wrong_checksum_is_not_kept(self) -> None:
        self.browser.add_file("copy/a.txt", b"alpha")
        wrong = Response(206, {"Content-Range": "bytes 0-4/5"}, [b"aXpha"])
        self.drive.before_request = lambda request: wrong if is_download(request) else None
        run = self.stage("pull", "drive:copy", "back", code=1)
        self.assertEqual((run.problems, self.tree("back")), ([("failed", "a.txt")], {}))
