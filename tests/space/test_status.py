"""`stage status`, for backups."""

import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

from tests.drive.stage_case import FILES
from tests.space.space_case import SpaceCase

FIXTURES = Path(__file__).parents[1] / "fixtures"
DAY = 86_400


class Status(SpaceCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("data", FILES)

    def backups(self, *words: str, code: int = 0) -> Any:
        return self.stage("status", *words, code=code).json["backups"]

    def troubles(self, *words: str) -> list[list[str]]:
        return [[problem["kind"] for problem in backup["problems"]] for backup in self.backups(*words, code=1)]

    def test_this_machine_and_the_backups_themselves_tell_the_same(self) -> None:
        for place in ("drive:Lab/one", "lab/two"):
            self.stage("backup", "data", place)
        (self.work / "data/a.txt").unlink()
        self.stage("backup", "data", "lab/two/")
        self.stage("check", "--read-data", "drive:Lab/one")
        requests = self.drive.counters.requests
        known = self.backups()
        self.assertEqual(self.drive.counters.requests, requests)
        self.assertEqual([(it["place"], it["files"], it["bytes"], it["files_lost"], it["read_data"]) for it in known],
                         [(f"{self.work}/lab/two", 3, 11, 1, False), ("drive:Lab/one", 4, 17, 0, True)])
        read = self.stage("status", f"{self.work}/lab", "drive:Lab", environment=self.other_machine()).json["backups"]
        for ours, theirs in zip(known, read, strict=True):
            self.assertAlmostEqual(ours.pop("last_success"), theirs.pop("last_success"), delta=60)
            self.assertEqual(ours, theirs)
        self.assertEqual(len(self.backups("--forget", "lab/x/../two")), 1)
        self.stage("status", "data", code=2)

    def test_a_forgotten_backup_is_not_missed(self) -> None:
        self.stage("backup", "data", "saved")
        shutil.rmtree(self.work / "saved")
        self.assertTrue(self.json_of("backup", "data", "saved")["begun_anew"])
        shutil.rmtree(self.work / "saved")
        self.assertEqual(self.backups("--forget", "saved"), [])
        self.assertFalse(self.json_of("backup", "data", "saved")["begun_anew"])

    def test_a_run_that_sends_nothing_counts_and_rm_does_not(self) -> None:
        for place in ("saved", "drive:saved"):
            self.write("data", FILES)
            self.stage("backup", "data", "old")
            for manifest in self.work.glob("old/.stage/s*/*.zst"):
                rows = subprocess.check_output(["zstdcat", manifest], text=True)
                aged = re.sub(r"(?m)^(run\t1\t)\d+", rf"\g<1>{int(time.time()) - 3 * DAY}", rows)
                subprocess.run(["zstd", "-qfo", manifest], input=aged, text=True, check=True)
            self.stage("push", "old", place)
            self.stage("rm", "-rf", "old")
            self.stage("rm", "--saved-in", place, "data/a.txt")
            self.assertEqual(self.troubles("--max-age", "2d", place), [["stale"]])
            self.assertIsNone(self.json_of("backup", "data", place)["snapshot"])
            self.backups("--max-age", "1h", place)

    def test_damage_and_a_loss_of_most_stand_until_they_are_mended(self) -> None:
        self.stage("backup", "data", "saved")
        self.rot("saved/a.txt", b"alpha")
        self.stage("check", "--read-data", "saved", code=1)
        self.assertEqual((self.troubles(), self.troubles("saved")), ([["damaged"]], [["damaged"]]))
        self.stage("backup", "data", "saved")
        self.stage("check", "saved")
        self.backups()
        shutil.rmtree(self.work / "data/sub")
        (self.work / "data/a.txt").unlink()
        self.stage("backup", "data", "saved")
        self.assertEqual((self.troubles(), self.troubles("saved")), ([["loss"]], [["loss"]]))
        self.stage("prune", "--meant", "saved")
        self.assertEqual(self.output_of("status", "-q"), b"")

    def test_a_copy_of_a_backup_was_never_checked(self) -> None:
        self.stage("backup", "data", "saved")
        self.stage("check", "saved")
        self.stage("push", "saved", "second")
        self.assertEqual([it["last_check"] is None for it in self.backups("saved", "second")], [False, True])

    def test_the_stored_record_and_marks_are_read(self) -> None:
        (self.state / "ledgers").mkdir(parents=True)
        shutil.copy(FIXTURES / "known-1.txt", self.state / "ledgers/0.known")
        [known] = self.backups(code=1)
        self.assertEqual(known | {"problems": [problem["kind"] for problem in known["problems"]]}, {
            "place": "drive:Backups/run\t42", "source": "narval:/scratch/a/run42", "ok": False,
            "last_success": 1798700000, "files": 12, "bytes": 3456, "files_lost": 2, "last_check": 1798700100,
            "read_data": True, "problems": ["incomplete"]})
        subprocess.run(["tar", "-xf", FIXTURES / "backup-2-rm.tar"], cwd=self.work, check=True)
        [stored] = self.backups("saved")
        self.assertEqual((stored["last_success"], stored["files"], stored["files_lost"]), (1800000000, 1, 0))
        self.assertRegex(self.output_of("snapshots", "saved"), b" 1  by rm\n$")
        self.assertEqual(self.output_of("cat", "saved", "removed"), b"removed\n")
