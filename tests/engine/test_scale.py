"""Trees large enough for a head start, and for progress to show."""

import os
import pty
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.drive.stage_case import StageCase

COUNT = 110_000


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
        self.addCleanup(subprocess.run, ["rm", "-rf", self.work / "data", self.work / "copy"])
        os.mknod(self.work / deep / "last")
        run = self.stage("push", "data", "copy")
        self.assertEqual(run.json["files_copied"], COUNT + 1)
        log = (run.folder / "log").read_text()
        self.assertLess(log.index("create   flat/"), log.index("mkdir    flat/sub/\n"))
        self.assertEqual(self.stage("diff", "data", "copy").json["files_unchanged"], COUNT + 1)

    def test_one_huge_folder_shows_progress_while_it_is_listed(self) -> None:
        ours, theirs = pty.openpty()
        run = subprocess.Popen([os.path.abspath(os.environ["STAGE_PROGRAM"]), "push", "data", "copy"],
                               cwd=self.work, env=self.environment, stdout=theirs, stderr=theirs)
        os.close(theirs)
        shown = b""
        with open(ours, "rb", 0) as terminal, suppress(OSError):
            while data := terminal.read(4096):
                shown += data
        self.assertEqual(run.wait(), 0)
        self.assertRegex(shown, rb"Scanning: [1-9][\d,]+ names")
