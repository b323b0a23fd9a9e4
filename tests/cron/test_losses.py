"""What a nightly backup says when its source or its backup has gone."""

import shutil
from pathlib import Path

from tests.cron.job_case import JobCase


class Losses(JobCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("run", {f"result{n}": b"%d" % n for n in range(5)})
        self.add("--heartbeat", "cat >beat", "--notify", "cat >alert",
                 command=("backup", "run", "saved"))
        self.run_quietly()

    def run_quietly(self) -> None:
        self.assertEqual(self.said("run", "nightly"), "")
        (self.work / "beat").unlink()
        self.assertFalse((self.work / "alert").exists())
        self.assertTrue(self.status()["ok"])

    def run_with_alert(self, words: str) -> None:
        self.assertIn(words, self.said("run", "nightly", code=1))
        self.assertIn(words, (self.work / "alert").read_text())
        (self.work / "alert").unlink()
        self.assertFalse((self.work / "beat").exists())

    def lose(self, count: int) -> None:
        for n in range(count):
            (self.work / f"run/result{n}").unlink()

    def test_a_few_lost_files_are_no_alert(self) -> None:
        self.lose(2)
        self.run_quietly()

    def test_a_loss_of_most_stands_until_the_files_are_back(self) -> None:
        self.lose(5)
        for _ in range(2):
            self.run_with_alert("still lacks 5 files")
            self.assertEqual(self.problems(), ["loss"])
        self.said("restore", "saved", "run", "result0")
        self.run_with_alert("still lacks 4 files")
        self.said("restore", "saved", "elsewhere")
        self.assertEqual(self.problems(), ["loss"])
        self.said("restore", "saved", "run")
        self.assertTrue(self.status()["ok"])
        self.assertIn("has since ended", self.said("status", "nightly"))
        self.run_quietly()

    def test_or_until_the_user_says_that_it_was_meant(self) -> None:
        self.lose(3)
        self.run_with_alert("stage prune --meant saved")
        self.said("prune", "saved")
        self.assertEqual(self.problems(), ["loss"])
        self.assertIn("Retired 3 lost files", self.said("prune", "--meant", "saved"))
        self.assertTrue(self.status()["ok"])
        self.run_quietly()
        self.said("restore", "saved", "back")
        self.assertEqual(sorted(self.tree("back")), ["result3", "result4"])

    def test_or_until_they_are_forgotten(self) -> None:
        self.lose(3)
        self.run_with_alert("most of run was lost")
        self.said("prune", "--forget", "result[012]", "saved")
        self.run_quietly()

    def test_another_failure_hides_no_loss(self) -> None:
        self.lose(3)
        self.run_with_alert("was lost")
        (self.work / "run").rename(self.work / "away")
        self.said("run", "nightly", code=2)
        self.assertEqual(self.problems(), ["loss", "failed"])

    def test_a_backup_that_is_begun_anew_alerts_once(self) -> None:
        shutil.rmtree(self.work / "saved")
        self.run_with_alert("begun anew")
        self.run_quietly()

    def test_a_source_without_files_alerts_every_night(self) -> None:
        (self.work / "empty").mkdir()
        self.add("--force", "--heartbeat", "cat >beat", "--notify", "cat >alert",
                 command=("backup", "empty", "nothing"))
        for _ in range(2):
            self.run_with_alert("holds no files")

    def test_a_link_that_leads_to_nothing_is_no_alert(self) -> None:
        (self.work / "run/data").symlink_to(self.work / "absent")
        self.run_quietly()

    def test_the_stored_form_of_a_loss(self) -> None:
        fixture = Path(__file__).parents[1] / "fixtures/job-loss-1.toml"
        shutil.copy(fixture, self.state / "jobs/nightly.loss")
        self.assertEqual(self.problems(), ["loss"])
