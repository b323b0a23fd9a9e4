"""Trees large enough for a head start, and for progress to show."""

import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from tests.drive.stage_case import StageCase
from tests.engine.server_case import ServerCase

COUNT = 110_000


def run_in_slow_motion(process: subprocess.Popen[bytes]) -> None:
    """Each pause outlasts a redraw, so that progress shows however fast the machine is."""
    for _ in range(20):
        time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.12)
        process.send_signal(signal.SIGCONT)


class ManyFiles(StageCase):
    def setUp(self) -> None:
        super().setUp()
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/dev/shm")))
        (self.work / "data/flat/sub/deeper").mkdir(parents=True)
        for number in range(COUNT):
            os.mknod(self.work / f"data/flat/{number}")

    def test_sending_starts_before_the_scan_ends(self) -> None:
        deep = "data/flat/sub/" + "d/" * 1500
        subprocess.run(["mkdir", "-p", deep], cwd=self.work, check=True)
        self.addCleanup(lambda: subprocess.run(["rm", "-rf", "data", "copy"], cwd=self.work))
        os.mknod(self.work / deep / "last")
        run = self.stage("push", "data", "copy")
        self.assertEqual(run.json["files_copied"], COUNT + 1)
        log = (run.folder / "log").read_text()
        self.assertLess(log.index("create   flat/"), log.index("mkdir    flat/sub/\n"))
        self.assertEqual(self.stage("diff", "data", "copy").json["files_unchanged"], COUNT + 1)

    def test_one_huge_folder_shows_progress_while_it_is_listed(self) -> None:
        shown = self.on_a_terminal("push", "data", "copy", at_start=run_in_slow_motion)
        counts = [int(count.replace(",", "")) for count in re.findall(r"Scanning: ([\d,]+) names", shown)]
        self.assertTrue(any(10 < count < COUNT for count in counts), counts)


class ManyFolders(ServerCase):
    """So many wait to be listed that the host's find is tried."""

    def listing(self, shell: bool) -> object:
        self.configure(f"[hosts.cluster]\nshell = {str(shell).lower()}")
        return self.stage("ls", "-R", "cluster:data").json["entries"]

    def setUp(self) -> None:
        super().setUp()
        self.write("far/data", {f"d{i:04}/ f\n{i}\udcff": b"x" * i for i in range(1500)})
        (self.work / "far/data/d1499/link").symlink_to("a b\n")
        os.mkfifo(self.work / "far/data/d1499/fifo")

    def serve_with_find(self, script: str) -> None:
        (self.root / "find").write_text(f'#!/bin/sh\necho >>"$0.calls"\n{script}\n')
        (self.root / "find").chmod(0o755)
        self.serve(f"SetEnv PATH={self.root}:/usr/bin:/bin", shell=True)

    def test_find_lists_what_sftp_does(self) -> None:
        self.serve_with_find('exec /usr/bin/find "$@"')
        self.assertTrue(self.listing(shell=True) == self.listing(shell=False))
        self.assertTrue((self.root / "find.calls").exists())

    def test_a_find_that_fails_part_way_hides_nothing(self) -> None:
        self.serve_with_find('/usr/bin/find "$@" | head -z -n -2; exit 1')
        self.assertTrue(self.listing(shell=True) == self.listing(shell=False))
