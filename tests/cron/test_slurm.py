"""Scheduled jobs and job arrays, on a real Slurm of one node."""

import json

from tests.cron.job_case import AWKWARD, system_test
from tests.cron.slurm_case import SlurmCase
from tests.cron.test_shares import MANY
from tests.drive.stage_case import FILES, MIB, noise, wait_until


@system_test
class Slurm(SlurmCase):
    def waiting(self) -> list[str]:
        return self.slurm("squeue", "-h", "-t", "PENDING", "-n", "stage-nightly", "-o", "%i").split()

    def bring_forward(self) -> str:
        [job] = self.waiting()
        self.slurm("scontrol", "update", f"JobId={job}", "StartTime=now")
        return job

    def test_the_chain_goes_on_after_a_failure(self) -> None:
        self.live_in_an_awkward_place()
        self.add("--with", "sbatch")
        self.add("--with", "sbatch", "--sbatch", "--partition=other",
                 command=("push", "results", AWKWARD))
        (self.work / "results").rename(self.work / "away")
        self.assertEqual(self.end_of(self.bring_forward()), "FAILED")
        self.assertEqual(self.problems(), ["failed"])
        self.assertIn("does not exist", (self.state / "jobs/nightly.out").read_text())
        (self.work / "away").rename(self.work / "results")
        self.assertEqual(self.end_of(self.bring_forward()), "COMPLETED")
        self.assertEqual(self.tree(AWKWARD), FILES)
        self.assertRegex(self.slurm("squeue", "-h", "-o", "%P %S"), r"^other \S+T02:00:00\n$")
        self.status()
        self.said("schedule", "remove", "nightly")
        self.assertEqual(self.waiting(), [])

    def test_scancel_stops_a_run_cleanly_and_a_cancelled_chain_is_noticed(self) -> None:
        self.write("big", {"file": noise(20 * MIB)})
        self.add("--with", "sbatch", command=("push", "--bwlimit", "1M", "big", "copy"))
        job = self.bring_forward()
        wait_until(lambda: list(self.work.glob("copy/.stage-*")), "the copy to start")
        self.slurm("scancel", job)
        self.end_of(job)
        self.assertEqual(self.problems(), ["stopped"])
        self.slurm("scancel", *self.waiting())
        self.assertEqual(self.problems(), ["stopped", "vanished"])

    def test_options_that_slurm_refuses_install_nothing(self) -> None:
        said = self.add("--with", "sbatch", "--sbatch", "-p absent", code=2)
        self.assertIn("invalid partition", said)
        self.assertFalse(self.job_file.exists())

    def test_an_array_copies_and_a_last_job_verifies(self) -> None:
        self.live_in_an_awkward_place()
        self.write(AWKWARD, MANY | {"skip me": b"", "_SUCCESS": b""})
        self.write("copy", {"extra": b""})
        self.said("push", "--slurm", "3", AWKWARD, "copy", code=4)
        jobs = json.loads(self.said("push", "--json", "--slurm", "3", "--sbatch", "-p other",
                                    "--exclude", "skip me", "--delete-unknown", AWKWARD + "/.", "copy/"))
        self.assertEqual(self.end_of(jobs["verify_job"]), "COMPLETED")
        self.assertEqual(self.tree("copy"), MANY | {"_SUCCESS": b""})
        tasks = self.slurm("squeue", "-hr", "-t", "all", "-j", jobs["array_job"], "-o", "%P %T")
        self.assertEqual(tasks, "other COMPLETED\n" * 3)
        verdict = (self.state / f"slurm/{jobs['array_job']}_verify.out").read_text()
        self.assertIn("120 files the same on both sides", verdict)

    def test_the_last_job_fails_if_a_share_is_missing(self) -> None:
        self.write("data", MANY)
        jobs = json.loads(self.said("push", "--json", "--slurm", "2", "--sbatch=--hold", "data", "copy"))
        self.slurm("scancel", f"{jobs['array_job']}_1")
        self.slurm("scontrol", "release", f"{jobs['array_job']}_2,{jobs['verify_job']}")
        self.assertEqual(self.end_of(jobs["verify_job"]), "FAILED")
        self.assertIn("missing", (self.state / f"slurm/{jobs['array_job']}_verify.out").read_text())
