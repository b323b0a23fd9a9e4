"""What Google's documents and other clients' bug reports say that the real Drive does."""

import json
import re
import shutil
import time

from tests.drive.gdrive_case import GdriveCase
from tests.drive.stage_case import FILES, MIB, StageCase, is_create, noise, wait_until
from tests.drive.standin import DEFAULT_USER, DRIVE_FILE_SCOPE, FULL_SCOPE, Hangup, Request
from tests.drive.standin.files import cap_reached


class Limits(StageCase):
    def test_one_throttled_request_is_not_the_daily_cap(self) -> None:
        def throttle(_request: Request) -> None:
            raise cap_reached()

        self.write("src", FILES)
        met = self.once(is_create, throttle)
        self.stage("push", "src", "drive:copy")
        self.assertTrue(met)
        self.assert_on_drive("copy", FILES)

    def test_a_refused_copy_is_uploaded_instead(self) -> None:
        self.write("src", {"one": noise(MIB)})
        self.stage("push", "src", "drive:copy")
        self.drive.set(refuses_copies=True)
        self.write("src", {"two": noise(MIB)})
        self.stage("push", "src", "drive:copy")
        self.assert_on_drive("copy", self.tree("src"))

    def test_a_refused_upload_blocks_nothing_afterwards(self) -> None:
        self.write("src", FILES)
        self.stage("backup", "src", "drive:bk")
        self.write("src", {"large": noise(40 * MIB)})
        self.kill_at(lambda request: request.header("content-range").startswith("bytes 3"),
                     "backup", "src", "drive:bk")
        self.assertTrue(list(self.state.glob("uploads/*")))
        for session in self.drive.api.uploads.sessions.values():
            session.failure = cap_reached()
        self.stage("restore", "drive:bk", "back")
        self.assert_files(self.tree("back"), FILES)
        self.assertEqual(list(self.state.glob("uploads/*")), [])
        self.stage("backup", "src", "drive:bk")
        self.assert_on_drive("bk", self.tree("src"))

    def test_a_flagged_file_comes_back_with_the_flag_that_the_error_names(self) -> None:
        self.write("src", FILES)
        self.stage("backup", "src", "drive:bk")
        self.browser.item("bk/a.txt").flagged = True
        self.assertIn("--acknowledge-abuse", self.stage("restore", "drive:bk", "back", code=1).text)
        self.assertIn("--acknowledge-abuse", self.stage("check", "--read-data", "drive:bk", code=1).text)
        self.stage("restore", "--acknowledge-abuse", "drive:bk", "back")
        self.assert_files(self.tree("back"), FILES)


class Revisions(GdriveCase):
    def test_gdrive_takes_the_flag_for_a_flagged_file(self) -> None:
        self.write("", {"file": b"content"})
        item = self.drive.store.items[self.made("upload", "file")]
        item.flagged = True
        self.assertEqual(self.gdrive("download", "--stdout", "--acknowledge-abuse", item.id), "content")

    def test_an_old_one_is_pinned_so_that_it_can_be_fetched_or_deleted(self) -> None:
        for verb in "download", "delete":
            self.write("", {verb: b"old"})
            item = self.drive.store.items[self.made("upload", verb)]
            self.write("", {verb: b"new"})
            self.gdrive("update", item.id, verb)
            old = item.revisions[0]
            if verb == "download":
                self.assertEqual(self.gdrive("revision", verb, "--stdout", item.id, old.id), "old")
                self.assertIn("Keep Forever", self.errors)
            else:
                self.gdrive("revision", verb, item.id, old.id)
                self.assertNotIn(old, item.revisions)


class LaggingListings(StageCase):
    def test_two_pushes_in_a_row_do_not_double_the_tree(self) -> None:
        self.write("src", {"first": b"1"})
        self.stage("push", "src", "drive:top/copy")
        self.drive.set(listing_lag=600.0)
        self.write("src", FILES)
        self.stage("push", "src", "drive:top/copy")
        self.assertEqual(self.stage("push", "src", "drive:top/copy").json["files_copied"], 0)
        (self.work / "src/a.txt").unlink()
        self.write("src", {"sub/new": b"new"})
        self.stage("push", "--delete", "src", "drive:top/copy")
        self.stage("push", "src", "drive:top/copy")
        self.assert_on_drive("top/copy", self.tree("src"))

    def test_what_a_killed_run_asked_for_is_not_made_again(self) -> None:
        self.write("src", FILES)
        self.drive.set(listing_lag=600.0)

        def land_and_kill(request: Request) -> None:
            self.carry_out(request)
            landed.append(request)
            wait_until(lambda: run.process.returncode is not None, "the kill")
            raise Hangup

        landed: list[Request] = []
        self.once(is_create, land_and_kill)
        run = self.start("push", "src", "drive:copy")
        wait_until(lambda: landed, "the first folder")
        run.kill()
        self.stage("push", "src", "drive:copy")
        self.assertEqual(len([item for item in self.drive.store.items.values() if item.name == "copy"]), 1)

    def test_a_home_that_cannot_be_written_doubles_nothing(self) -> None:
        self.write("src", FILES)
        self.drive.set(listing_lag=600.0)
        self.state.parent.mkdir(parents=True, exist_ok=True)
        self.state.write_text("in the way")
        for copied in len(FILES), 0:
            run = self.stage("push", "src", "drive:copy")
            for spare in re.findall(r"/var/tmp/stage-\w+-\w+", run.text):
                self.addCleanup(shutil.rmtree, spare, ignore_errors=True)
            self.assertEqual(run.json["files_copied"], copied)

    def test_version_1_of_the_record_is_read(self) -> None:
        self.write("src", FILES)
        self.stage("push", "src", "drive:copy")
        for record in self.state.glob("recent/*"):
            record.unlink()
        self.drive.set(listing_lag=600.0)
        self.stage("ls", "drive:copy", code=2)
        (self.state / "recent/fixture.jsonl").write_text(json.dumps({
            "version": 1, "drive": f"drive {DEFAULT_USER}", "time": time.time_ns(),
            "folder_id": "root", "id": self.browser.item("copy").id, "looks": "0" * 32}) + "\n")
        self.stage("ls", "drive:copy")


class SharedDrives(StageCase):
    scope = FULL_SCOPE

    def join(self, role: str) -> None:
        self.lab = self.drive.add_shared_drive("Lab", {DEFAULT_USER: role}).item("")
        self.configure(f'[drives.lab]\nshared_drive = "{self.lab.id}"\naccount = "drive"\n')
        self.write("src", FILES)

    def live_names(self) -> list[str]:
        return [item.name for item in self.lab.subtree() if not item.trashed]

    def test_a_content_manager_is_not_locked_out(self) -> None:
        self.join("fileOrganizer")
        self.stage("backup", "src", "lab:bk")
        self.assertNotIn("lock", self.live_names())
        (self.work / "src/a.txt").unlink()
        self.stage("backup", "src", "lab:bk", environment=self.other_machine())
        self.stage("prune", "--forget", "a.txt", "--permanent", "lab:bk")
        self.assertNotIn("a.txt", self.live_names())

    def test_a_contributor_is_refused_before_the_lock_is_made(self) -> None:
        self.join("writer")
        self.assertIn("Content manager", self.stage("backup", "src", "lab:bk", code=4).text)
        self.assertEqual([item.name for item in self.lab.subtree() if item.content], [])
        self.stage("push", "src", "lab:copy")

    def test_a_folder_given_by_id_is_not_held_to_the_accounts_quota(self) -> None:
        self.join("organizer")
        self.stage("push", "src", "lab:copy")
        [folder] = self.lab.children.values()
        self.browser.add_file("mine", bytes(20 * MIB))
        self.drive.set(storage_limit=21 * MIB)
        self.write("src", {"large": noise(17 * MIB)})
        self.stage("push", "src", "drive:mine-too", code=4)
        self.stage("push", "src/large", f"drive:id:{folder.id}/")

    def test_doctor_tells_the_roles_apart(self) -> None:
        self.join("fileOrganizer")
        checks = self.stage("doctor", "lab:").json["checks"]
        self.assertEqual([check["name"] for check in checks if check["status"] != "ok"], ["deleting"])
        self.assertEqual(self.live_names(), ["Lab"])
        self.lab.roles[DEFAULT_USER] = "writer"
        self.assertIn("Content manager", self.stage("doctor", "lab:", code=1).text)
        folder = self.drive.add_shared_drive("Other", {DEFAULT_USER: "writer"}).add_folder("shared")
        self.assertIn("Content manager", self.stage("doctor", f"drive:id:{folder.id}", code=1).text)
        self.assertEqual(self.live_names(), ["Lab"])


class NarrowLogin(StageCase):
    flags = ()

    def test_a_plain_folder_may_hold_more_than_it_sees(self) -> None:
        self.write("src", FILES)
        self.stage("push", "src", "drive:copy")
        self.browser.add_file("copy/from-colab", b"results")
        for verb, to in ("pull", "back"), ("verify", "back"), ("backup", "bk"):
            run = self.stage(verb, "drive:copy", to, code=1)
            self.assertIn("--full-access", run.text)
            self.assertEqual(len(run.problems), 1)
            self.stage(verb, "--own-files-only", "drive:copy", to)
        self.assert_files(self.tree("back"), FILES)
        self.assertIn("--full-access", self.stage("pull", "drive:copy/*.txt", "some/", code=1).text)
        self.give_login(FULL_SCOPE)
        self.stage("pull", "drive:copy", "back")
        self.give_login(DRIVE_FILE_SCOPE)
        self.stage("pull", "--delete", "drive:copy", "back", code=1)
        self.assertIn("from-colab", self.tree("back"))

    def test_backups_and_shards_are_not_affected(self) -> None:
        self.write("src", FILES)
        self.stage("backup", "src", "drive:bk")
        self.stage("restore", "drive:bk", "back")
        self.stage("verify", "src", "drive:bk")
        self.stage("pull", "drive:bk", "second")
        self.stage("push", "--pack", "src", "drive:shards")
        self.stage("pull", "--unpack", "drive:shards", "unpacked")

    def test_a_backup_that_a_new_login_does_not_see_is_not_made_again(self) -> None:
        self.write("src", FILES)
        self.stage("backup", "src", "drive:bk")
        self.assertIn("--full-access", self.stage("logout", "--revoke").text)
        self.give_login(DRIVE_FILE_SCOPE)
        self.assertIn("--full-access", self.stage("backup", "src", "drive:bk", code=4).text)
        self.give_login(FULL_SCOPE)
        self.stage("backup", "src", "drive:bk")
        self.assert_on_drive("bk", FILES)

    def test_a_backup_that_was_removed_under_this_login_is_begun_anew(self) -> None:
        self.write("src", FILES)
        self.stage("backup", "src", "drive:Backups/bk")
        self.browser.trash("Backups/bk")
        self.assertIn("anew", self.stage("backup", "src", "drive:Backups/bk").text)


class Doctor(StageCase):
    def not_ok(self, code: int = 0) -> list[str]:
        checks = self.stage("doctor", "drive:", code=code).json["checks"]
        self.assertEqual(self.browser.walk(), [])
        self.assertEqual(self.in_trash(), [])
        return [check["name"] for check in checks if check["status"] != "ok"]

    def test_it_reports_what_does_not_hold_and_clears_up(self) -> None:
        self.assertEqual(self.not_ok(), [])
        self.drive.set(listing_lag=600.0, missing_sha=True, refuses_copies=True)
        self.assertEqual(self.not_ok(), ["listing", "sha-256", "copy"])
        self.drive.set(listing_lag=0.0, missing_sha=False, refuses_copies=False, corrupt_uploads=2)
        self.assertEqual(self.not_ok(1), ["upload", "sha-256", "chunks"])
        self.drive.set(dead_refresh_tokens=True, expire_tokens=True)
        self.assertEqual(self.not_ok(3), ["login"])
