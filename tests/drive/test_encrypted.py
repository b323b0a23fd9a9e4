"""An encrypted backup on Drive: what Google sees of it, and what it costs."""

import random
import subprocess

from tests.drive.stage_case import FILES, MIB, noise
from tests.drive.test_backups import FOLDER, PLACE, BackupCase


class Encrypted(BackupCase):
    def setUp(self) -> None:
        super().setUp()
        subprocess.run(["age-keygen", "-o", self.work / "key.txt"], check=True, capture_output=True)
        self.files = FILES | {"telltale.bin": noise(2 * MIB)}
        self.write("src", self.files)
        self.backup("--encrypt", "--key", "key.txt")

    def assert_restores_all(self) -> None:
        self.stage("restore", "--key", "key.txt", PLACE, "back", environment=self.other_machine())
        self.assert_files(self.tree("back"), self.files)

    def test_no_name_digest_or_time_is_in_any_item(self) -> None:
        version = self.stage("snapshots", PLACE, "telltale.bin").json["versions"][0]
        for path, item in self.browser.walk(FOLDER):
            shown = f"{path} {item.properties} {item.description}"
            self.assertNotIn("telltale", shown)
            self.assertNotIn(version["digest"], shown)
            self.assertLess(abs(item.modified_ms - item.created_ms), 60_000, path)
        self.assert_restores_all()

    def test_an_idle_night_writes_nothing(self) -> None:
        self.drive.reset_counters()
        self.assertIsNone(self.backup().json["snapshot"])
        self.assertLessEqual(self.drive.counters.requests, 10)
        self.assertEqual(self.drive.counters.writes, 0)

    def test_a_large_file_goes_in_parts_and_resumes_between_them(self) -> None:
        self.files["large"] = random.Random(1).randbytes(70 * MIB)
        self.write("src", {"large": self.files["large"]})
        self.kill_at(lambda _request: any(self.state.rglob("*.progress")), "backup", "src", PLACE)
        self.assertLessEqual(self.backup().json["bytes_sent"], 38 * MIB)
        self.assert_restores_all()
        self.stage("check", "--read-data", PLACE)
