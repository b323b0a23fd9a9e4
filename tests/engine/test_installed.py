"""`stage install`, and what changes once the host has its own stage."""

import os
import shutil
import tarfile
from pathlib import Path
from typing import Any

from tests.drive.stage_case import MIB, noise
from tests.engine.server_case import ServerCase

LOG = noise(32 * MIB)
TREE = {f"d{i % 7}/f{i}": b"%d " % i * i for i in range(300)} | {"model": noise(9 * MIB)}


class InstalledCase(ServerCase):
    def install(self, *settings: str) -> None:
        self.serve(*settings, shell=True)
        self.report = self.stage("install", "cluster").json
        self.helper = Path(self.report["folder"], "bin/stage")

    def server_of(self, *arguments: str, **more: Any) -> str:
        log = (self.stage(*arguments, **more).folder / "log").read_text()
        (line,) = [line for line in log.splitlines() if "served by" in line]
        return line.partition("served by ")[2]

    def replace_helper(self, script: str) -> None:
        self.helper.unlink()
        self.helper.write_text(f"#!/bin/sh\n{script}\n")
        self.helper.chmod(0o755)

    def tarball(self, program: bytes) -> str:
        self.write("release", {"bin/stage": program, "lib/stage/libx.so": b"x", "share/doc": b""})
        with tarfile.open(self.work / "release.tar", "w") as archive:
            archive.add(self.work / "release", ".")
        return "release.tar"


class Installing(InstalledCase):
    def test_it_says_what_it_wrote_and_remove_leaves_nothing(self) -> None:
        self.install()
        self.assertEqual(self.report["written"], [{"path": "bin/stage", "bytes": os.path.getsize(self.program)}])
        for environment in ({}, self.other_machine()):
            self.assertIn("installed there", self.server_of("ls", "cluster:", environment=environment))
        self.assertIn("the stage that is installed there", self.stage("doctor", "cluster").text)
        self.assertTrue(self.stage("install", "--remove", "cluster").json["removed"])
        self.assertEqual(os.listdir(self.work / "far"), [])
        self.assertEqual(self.server_of("ls", "cluster:"), "SFTP alone; stage is not installed there")

    def test_a_build_that_cannot_run_leaves_the_earlier_one(self) -> None:
        self.install()
        broken = self.tarball(b"#!/bin/sh\necho no libssh >&2; exit 127")
        message = self.stage("install", "--from", broken, "cluster", code=1).json["error"]["message"]
        self.assertRegex(message, r"cannot run there \(no libssh\).*--from.*-linux-")
        self.assertEqual(os.listdir(self.work / "far/.local/libexec"), ["stage-helper"])
        self.assertIn("installed there", self.server_of("ls", "cluster:"))
        sound = self.tarball(f'#!/bin/sh\nexec {self.program} "$@"'.encode())
        written = self.stage("install", "--from", sound, "cluster").json["written"]
        self.assertEqual([file["path"] for file in written], ["bin/stage", "lib/stage/libx.so"])

    def test_from_another_kind_of_machine_it_names_the_tarball(self) -> None:
        self.serve(shell=True)
        there = f"Linux {os.uname().machine}"
        wrapper = self.work / "elsewhere"
        wrapper.write_text(f'#!/bin/sh\nexec linux32 {self.program} "$@"\n')
        wrapper.chmod(0o755)
        self.program = str(wrapper)
        message = self.stage("install", "cluster", code=1).json["error"]["message"]
        self.assertRegex(message, rf"built for Linux \w+ and the host is {there}, .*--from.* "
                                  rf"stage-[\d.]+-linux-{os.uname().machine}\.tar\.gz")
        self.assertEqual(os.listdir(self.work / "far"), [])

    def test_a_host_without_commands_gets_nothing(self) -> None:
        self.serve()
        self.assertIn("no commands", self.stage("install", "cluster", code=1).text)
        self.assertEqual(os.listdir(self.work / "far"), [])

    def test_a_start_up_file_that_changes_folder_leaves_it_to_sftp(self) -> None:
        self.install('ForceCommand cd scratch 2>/dev/null; eval "$SSH_ORIGINAL_COMMAND"')
        self.write("far", {"who": b"home", "scratch/who": b"scratch"})
        self.configure("[hosts.cluster]\nshell = false\n")
        self.assertIn("allows no commands", self.server_of("pull", "cluster:who", "by-sftp"))
        self.assertIn("shell = false", self.stage("install", "cluster", code=2).text)
        self.configure("")
        self.assertIn("SFTP alone", self.server_of("pull", "cluster:who", "by-default"))
        self.assertEqual((self.work / "by-default").read_text(), (self.work / "by-sftp").read_text())
        self.assertIn("does not start in the home", self.stage("install", "cluster", code=1).text)
        self.assertTrue(self.stage("install", "--remove", "cluster").json["removed"])
        self.assertFalse(self.helper.exists())

    def test_sftp_serves_when_it_is_broken_of_another_version_or_gone(self) -> None:
        self.install()
        self.write("data", TREE)
        greeting = r"\0\0\0\034\2\0\0\0\3\0\0\0\014helper@stage\0\0\0\0039-9"
        for number, (script, cause) in enumerate((("echo oops >&2", "oops"), ("", "not installed"),
                                                  (f"printf '{greeting}'; cat >/dev/null", "version 9-9"))):
            self.helper.touch()
            self.replace_helper(script)
            if not script:
                self.helper.unlink()
            self.assertRegex(self.server_of("push", "data", f"cluster:copy{number}"), f"^SFTP alone.*{cause}")
            self.assert_files(self.tree(f"far/copy{number}"), TREE)


class Serving(InstalledCase):
    def test_runs_with_and_without_it_read_nothing_again(self) -> None:
        self.install()
        self.write("far/theirs", TREE)
        self.write("ours", TREE)
        runs = (("pull", "cluster:theirs", "pulled/"), ("push", "ours", "cluster:pushed/"),
                ("backup", "cluster:theirs", "saved"))
        for run in runs:
            self.stage(*run)
        for copy in ("pulled/theirs", "far/pushed/ours"):
            self.assert_files(self.tree(copy), TREE)
        away = self.helper.with_name("away")
        for old, new in ((self.helper, away), (away, self.helper)):
            old.rename(new)
            for run in runs:
                self.assertLess(self.traffic_of(*run), 150_000, run)

    def test_an_edit_under_the_old_size_and_time_is_seen(self) -> None:
        self.install()
        self.write("far/data", {"a": b"one"})
        self.stage("pull", "cluster:data", "copy/")
        before = (self.work / "far/data/a").stat()
        (self.work / "far/data/a").write_bytes(b"two")
        os.utime(self.work / "far/data/a", ns=(before.st_atime_ns, before.st_mtime_ns))
        self.stage("pull", "cluster:data", "copy/")
        self.assertEqual(self.tree("copy/data"), {"a": b"two"})

    def test_a_purge_by_ctime_is_foreseen_exactly(self) -> None:
        self.install()
        self.write("far/data", {"unpacked-today": b"old"})
        os.utime(self.work / "far/data/unpacked-today", (1e9, 1e9))
        forecast = ("expiring", "--after", "60d", "--by", "ctime", "cluster:data")
        self.assertNotIn("over-warn", self.stage(*forecast).text)
        self.helper.unlink()
        self.assertIn("over-warn", self.stage(*forecast, code=1).text)

    def test_a_folder_is_listed_whole_in_many_parts(self) -> None:
        self.install()
        self.write("far/flat", {f"{i:0100}": b"" for i in range(12_000)})
        self.assertEqual(self.stage("du", "cluster:flat").json["entries"][0]["files"], 12_000)

    def test_only_what_changed_is_fetched(self) -> None:
        self.install()
        runs = (("pull", "cluster:data", "copy/"), ("backup", "cluster:data", "saved"))
        self.write("far/data", {"log": LOG})
        for run in runs:
            self.stage(*run)
        longer = b"x" + LOG[1:] + LOG[:MIB // 8]
        self.write("far/data", {"log": longer})
        for run, copy in zip(runs, ("copy/data/log", "saved/log")):
            # All of it would take five minutes at this rate.
            self.assertLess(self.traffic_of(*run, "--bwlimit", "100K"), 0.03 * len(LOG), run)
            self.assertLess(self.last["bytes_sent"], 0.03 * len(LOG), run)
            self.assertTrue((self.work / copy).read_bytes() == longer, run)

    def test_a_copy_or_backup_within_the_host_stays_there(self) -> None:
        self.install()
        files = TREE | {f"packed/{i}": LOG[i:i + 500_000] for i in range(40)}
        self.write("far/data", files)
        with (self.work / "far/data/holes").open("wb") as holes:
            holes.truncate(10 * MIB)
        files["holes"] = bytes(10 * MIB)
        size = sum(map(len, files.values()))
        self.assertLess(self.traffic_of("push", "cluster:data", "cluster:copy"), 0.01 * size)
        self.assert_files(self.tree("far/copy"), files)
        self.assertLess((self.work / "far/copy/holes").stat().st_blocks, 200)
        self.assertLess(self.traffic_of("backup", "cluster:data", "cluster:saved"), 0.01 * size)
        shutil.rmtree(self.work / "far/data")
        self.stage("check", "--read-data", "far/saved")
        self.stage("restore", "far/saved", "back")
        self.assert_files(self.tree("back"), files)
