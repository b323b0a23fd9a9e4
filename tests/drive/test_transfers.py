"""Every command that copies, with Drive on either side, and beside sshd and rclone."""

import os
import subprocess
import threading

from bench.sshd import private_site
from tests.drive.stage_case import FILES, LONG_AGO, MIB, PATIENCE, StageCase, is_create, noise
from tests.drive.standin import DEFAULT_USER, DRIVE_FILE_SCOPE, Request


class Commands(StageCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("src", FILES)

    def push(self) -> None:
        self.stage("push", "src", "drive:copy")

    def test_round_trip_keeps_modes_times_links_and_empty_folders(self) -> None:
        source, back = self.work / "src", self.work / "back"
        (source / "a.txt").chmod(0o750)
        (source / "hollow").mkdir(0o700)
        (source / "link").symlink_to("sub/b 100%.txt")
        os.utime(source / "link", (LONG_AGO, LONG_AGO), follow_symlinks=False)
        self.stage("push", "src", "drive:new/parents/")
        self.assert_on_drive("new/parents/src", FILES | {"link": b"sub/b 100%.txt"})
        listed = {entry["path"]: entry
                  for entry in self.stage("ls", "-lR", "drive:new/parents/src").json["entries"]}
        self.assertEqual(set(listed), {*FILES, "link", "hollow", "sub", "sub/deep"})
        self.assertEqual((listed["a.txt"]["size"], listed["a.txt"]["mtime"]), (6, LONG_AGO))
        self.stage("pull", "drive:new/parents/src", "back")
        self.assert_files(self.tree("back"), FILES)
        self.assertEqual(os.readlink(back / "link"), "sub/b 100%.txt")
        self.assertEqual((back / "a.txt").stat().st_mtime, LONG_AGO)
        self.assertEqual([(back / name).stat().st_mode & 0o777 for name in ("a.txt", "hollow")],
                         [0o750, 0o700])

    def test_only_changes_are_sent_and_deletions_go_to_the_trash(self) -> None:
        self.push()
        first = self.browser.item("copy/a.txt")
        self.write("src", {"a.txt": b"changed"})
        (self.work / "src/sub/b.txt").unlink()
        self.drive.reset_counters()
        changes = self.stage("diff", "--delete", "src", "drive:copy", code=1).json["changes"]
        self.assertEqual({(change["action"], change["path"]) for change in changes}
                         - {("metadata", "sub")}, {("replace", "a.txt"), ("delete", "sub/b.txt")})
        self.assertEqual(self.drive.counters.writes, 0)
        report = self.stage("push", "--delete", "src", "drive:copy").json
        self.assertEqual((report["files_copied"], report["files_deleted"]), (1, 1))
        self.assert_on_drive("copy", self.tree("src"))
        self.assertIs(self.browser.item("copy/a.txt"), first)
        self.assertEqual(self.in_trash(), ["b.txt"])
        self.drive.reset_counters()
        self.push()
        self.assertEqual(self.drive.counters.writes, 0)

    def test_change_on_drive_that_keeps_size_and_time_is_a_conflict(self) -> None:
        self.push()
        self.browser.write("copy/a.txt", b"ALPHA\n", keep_modified_time=True)
        run = self.stage("push", "src", "drive:copy", code=1)
        self.assertEqual(run.problems, [("conflict", "a.txt")])
        self.assertEqual(self.browser.read("copy/a.txt"), b"ALPHA\n")
        self.stage("push", "--overwrite", "src", "drive:copy")
        self.assert_on_drive("copy", FILES)

    def test_change_on_drive_is_a_conflict_on_a_machine_with_no_ledger_too(self) -> None:
        self.push()
        self.browser.write("copy/a.txt", b"ALPHA\n", keep_modified_time=True)
        run = self.start("push", "src", "drive:copy", environment=self.other_machine())
        run.wait_for('"exit_code"')
        self.assertEqual(self.browser.read("copy/a.txt"), b"ALPHA\n")
        self.assertEqual(run.finish(1).problems, [("conflict", "a.txt")])

    def test_verify_downloads_only_what_lacks_a_checksum(self) -> None:
        self.push()
        self.browser.write("copy/a.txt", b"ALPHA\n", keep_modified_time=True)
        run = self.stage("verify", "src", "drive:copy", code=1)
        self.assertEqual(run.problems, [("differs", "a.txt")])
        self.assertEqual(self.drive.counters.bytes_downloaded, 0)
        self.drive.set(missing_sha=True)
        run = self.stage("verify", "drive:copy", "src", code=1)
        self.assertEqual(run.problems, [("differs", "a.txt")])
        self.assertGreater(self.drive.counters.bytes_downloaded, 0)

    def test_move_there_and_back(self) -> None:
        self.stage("push", "--move", "src", "drive:copy")
        self.assertEqual(self.tree("src"), {})
        self.assert_on_drive("copy", FILES)
        self.stage("pull", "--move", "drive:copy", "back")
        self.assert_files(self.tree("back"), FILES)
        self.assertEqual(self.browser.walk("copy"), [])
        self.assertLessEqual({"a.txt", "b.txt", "c.txt"}, set(self.in_trash()))

    def test_pack_and_unpack(self) -> None:
        self.stage("push", "--pack", "src", "drive:shards")
        self.assertEqual(sorted(self.browser.tree("shards")),
                         ["shard-000001.index.zst", "shard-000001.tar", "shards.list.zst"])
        self.write("src", {"a.txt": b"changed"})
        self.stage("push", "--pack", "src", "drive:shards")
        self.stage("pull", "--unpack", "drive:shards", "back")
        self.assert_files(self.tree("back"), self.tree("src"))

    def test_drive_to_drive(self) -> None:
        self.push()
        self.stage("push", "drive:copy", "drive:second")
        self.assert_on_drive("second", FILES)
        self.assertEqual(self.stage("push", "drive:copy", "drive:copy/sub/", code=2)
                         .json["error"]["kind"], "usage")
        self.stage("backup", "drive:copy", "drive:backup")
        self.stage("restore", "drive:backup", "drive:restored")
        self.assert_on_drive("restored", FILES)

    def test_host_to_drive_and_back(self) -> None:
        files = FILES | {"large": noise(9 * MIB)}
        self.write("host/run", files)
        site = self.enterContext(private_site(self.work / "host"))
        site.add_host("cluster", site.start_server())
        self.stage("backup", "-F", site.ssh_config, "cluster:run", "drive:backup")
        self.assert_on_drive("backup", files)
        self.stage("restore", "-F", site.ssh_config, "drive:backup", "cluster:back")
        self.assert_files(self.tree("host/back"), files)

    def test_requests_run_in_parallel(self) -> None:
        self.write("flat", {str(number): b"x" for number in range(4)})
        together = threading.Barrier(4)
        uploads: list[Request] = []

        def meet(request: Request) -> None:
            if is_create(request) and request.path.startswith("/upload/"):
                uploads.append(request)
                if len(uploads) <= together.parties:
                    together.wait(PATIENCE)

        self.drive.before_request = meet
        self.stage("push", "flat", "drive:copy")
        self.assertEqual((len(uploads), together.broken), (4, False))

    def test_quota_includes_the_trash(self) -> None:
        self.drive.set(storage_limit=5000)
        self.browser.add_file("kept", bytes(1000))
        self.browser.trash(self.browser.add_file("binned", bytes(200)))
        [row] = self.stage("quota", "drive:").json
        keys = ("name", "bytes_used", "bytes_in_trash", "bytes_limit")
        self.assertEqual([row[key] for key in keys], [DEFAULT_USER, 1200, 200, 5000])


class Rclone(StageCase):
    files = FILES | {"it's é": b"odd", "chunked": noise(6 * MIB)}

    def rclone(self, *arguments: str) -> None:
        config = self.drive.write_rclone_config(scope=DRIVE_FILE_SCOPE)
        done = subprocess.run(
            ["rclone", "--config", config, "--retries=1", "--drive-pacer-min-sleep=0s", *arguments],
            env=self.environment, cwd=self.work, text=True, capture_output=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_rclone_reads_and_checks_what_stage_wrote(self) -> None:
        self.write("src", self.files)
        self.stage("push", "src", "drive:copy")
        self.rclone("check", "src", "gd:copy")
        self.rclone("copy", "gd:copy", "back")
        self.assert_files(self.tree("back"), self.files)
        self.assertEqual({(self.work / "back" / name).stat().st_mtime for name in self.files},
                         {LONG_AGO})

    def test_stage_reads_and_continues_what_rclone_wrote(self) -> None:
        self.write("src", self.files)
        self.rclone("copy", "src", "gd:copy")
        self.stage("pull", "drive:copy", "back")
        self.assert_files(self.tree("back"), self.files)
        report = self.stage("push", "src", "drive:copy").json
        self.assertEqual((report["files_copied"], report["files_unchanged"]), (0, len(self.files)))
