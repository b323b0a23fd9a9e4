"""Each thing that base/platform does, seen from outside. These tests also run on macOS, so they use
local folders, the Drive stand-in, and no tool that only Linux has."""

import os
import signal
import subprocess
import tarfile
from pathlib import Path

from tests.drive.stage_case import FILES, LONG_AGO, MIB, Run, StageCase, noise, wait_until

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"


class Files(StageCase):
    def test_times_are_kept_to_the_nanosecond(self) -> None:
        self.write("data", FILES)
        moment = LONG_AGO * 10**9 + 123_456_789
        os.utime(self.work / "data/a.txt", ns=(moment, moment))
        self.stage("push", "data", "copy")
        self.assert_files(self.tree("copy"), FILES)
        self.assertEqual((self.work / "copy/a.txt").stat().st_mtime_ns, moment)

    def test_an_edit_under_the_old_size_and_time_is_sent(self) -> None:
        self.write("data", FILES)
        self.stage("push", "data", "copy")
        (self.work / "data/a.txt").write_bytes(b"ALPHA\n")
        os.utime(self.work / "data/a.txt", (LONG_AGO, LONG_AGO))
        self.stage("push", "data", "copy")
        self.assertEqual(self.tree("copy")["a.txt"], b"ALPHA\n")

    def test_a_file_with_holes_arrives_whole(self) -> None:
        self.write("data", {"image": b"head"})
        with (self.work / "data/image").open("r+b") as image:
            image.seek(9 * MIB)
            image.write(b"middle")
            image.truncate(20 * MIB)
        self.stage("push", "data", "copy")
        self.assert_files(self.tree("copy"), self.tree("data"))

    def test_a_backup_on_a_disk_and_on_drive_is_restored(self) -> None:
        files = FILES | {f"many/{i}": b"%d" % i for i in range(600)} | {"model.pt": noise(9 * MIB)}
        self.write("data", files)
        for backup, copy in (("saved", "from-disk"), ("drive:saved", "from-drive")):
            self.stage("backup", "data", backup)
            self.stage("restore", backup, copy)
            self.assert_files(self.tree(copy), files)

    def test_a_backup_that_linux_wrote_is_sound(self) -> None:
        with tarfile.open(FIXTURES / "backup-2.tar") as archive:
            archive.extractall(self.work / "old")
        [own] = (self.work / "old").rglob(".stage")
        self.stage("check", "--read-data", own.parent)


class Processes(StageCase):
    def start_slow_backup(self) -> Run:
        self.write("data", {"large": noise(16 * MIB)})
        run = self.start("backup", "--bwlimit", "1M", "data", "saved")
        wait_until(lambda: list((self.work / "saved").rglob(".stage-*.tmp")), "the upload")
        return run

    def test_ctrl_c_stops_a_run_in_good_order(self) -> None:
        run = self.start_slow_backup()
        run.process.send_signal(signal.SIGINT)
        self.assertEqual(run.finish(130).json["exit_code"], 130)

    def test_a_lock_holds_while_its_run_lives_and_no_longer(self) -> None:
        run = self.start_slow_backup()
        self.stage("backup", "data", "saved", code=4)
        run.kill()
        self.stage("backup", "data", "saved")
        self.assertEqual(self.tree("saved")["large"], self.tree("data")["large"])

    def test_it_finds_itself_when_started_by_another_name(self) -> None:
        self.write("data", FILES)
        shown = subprocess.run(
            ["./gone", "schedule", "add", "-n", "--with", "launchd", "nightly", "--at", "02:00", "--",
             "backup", "data", "saved"],
            executable=self.program, cwd=self.work, env=self.environment, text=True,
            capture_output=True, check=True).stdout
        self.assertIn(f"<string>{os.path.realpath(self.program)}</string>", shown)

    def test_a_watch_sends_a_save(self) -> None:
        self.write("data", FILES)
        self.start("push", "--watch", "data", "copy")
        wait_until(lambda: (self.work / "copy/a.txt").exists(), "the first run")
        (self.work / "data/new").write_bytes(b"new")
        wait_until(lambda: (self.work / "copy/new").exists(), "the save")
