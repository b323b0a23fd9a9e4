"""The time limit, scancel and several nodes, on a real Slurm."""

import re
import socket
import time
from pathlib import Path

from tests.cron.job_case import system_test
from tests.drive.stage_case import wait_until
from tests.exec.batch_case import BatchCase
from tests.exec.exec_case import LIST_OUT, TRAINER
from tests.exec.trainer import is_sound


@system_test
class UnderSlurm(BatchCase):
    nodes = 2

    def test_the_time_limit_and_a_dead_nodes_lock(self) -> None:
        """Each takes a minute, so they run side by side."""
        self.job('echo 1 >"$STAGE_OUT/result"', "--out", "locked")
        lock = (Path(__file__).parent.parent / "fixtures/lock-2.txt").read_text()
        self.assertNotIn(socket.gethostname(), lock)
        (self.work / "locked/.stage/lock").write_text(lock)
        after_a_crash = self.submit(self.line("--out", "locked", "--", "sh", "-c", LIST_OUT))
        endless = (*TRAINER, "9999", "0.1", "only-on-term")
        timed_out = self.submit(self.line("--out", "unfinished", "--", *endless), "--time=1")
        last = "$((1000 / (1 + 99 * ${SLURM_RESTART_COUNT:-0})))"
        requeued = self.submit(self.line("--requeue", "--in", "results", "--out", "saved", "--", "sh", "-c",
                                         f'"$@" {last} 0.1 only-on-term; true', "sh", *TRAINER), "--time=1")

        reached = self.wait_in_log(requeued, r"to (\d+)")[1]
        wait_until(lambda: self.slurm("squeue", "-h", "-j", requeued, "-o", "%T") == "PENDING\n", "the requeue")
        self.slurm("scontrol", "update", f"JobId={requeued}", "StartTime=now")
        self.assertEqual(self.end_of(requeued), "COMPLETED", self.log_of(requeued))
        self.assertEqual(re.findall(r"from (\d+) as", self.log_of(requeued)), ["0", reached])

        self.assertEqual(self.end_of(after_a_crash), "COMPLETED")
        self.assertIn("has ./result\n", self.log_of(after_a_crash))
        self.assertEqual(self.end_of(timed_out), "TIMEOUT")
        reached = self.wait_in_log(timed_out, r"to (\d+)")[1]
        self.assertTrue(is_sound(self.work / f"unfinished/checkpoint-{reached}"))

    def test_scancel(self) -> None:
        for starter in ((), ("sh", "-c", '"$@"; true', "sh")):
            job = self.submit("exec " + self.line("--requeue", "--out", "saved", "--", *starter, *TRAINER,
                                                  "9999", "0.1", "only-on-term"), "--time=10")
            self.wait_in_log(job, "from .* as")
            time.sleep(1.5)
            self.slurm("scancel", job)
            self.assertEqual(self.end_of(job), "CANCELLED")
            self.assertEqual(str(self.last_saved_step()), self.wait_in_log(job, r"to (\d+)")[1])

    def test_two_nodes(self) -> None:
        job = self.submit(self.line("--in", "results", "--dir", "run", "--out", "saved", "--", "srun", "sh", "-c",
                                    'cp "$STAGE_IN/results/a.txt" "$STAGE_OUT/$SLURMD_NODENAME-$SLURM_LOCALID"'),
                          "--nodes=2", "--ntasks-per-node=2")
        self.assertEqual(self.end_of(job), "COMPLETED", self.log_of(job))
        self.assertEqual(self.restored(), {f"node{node}-{task}": b"alpha\n" for node in "01" for task in "01"})
        self.assertEqual((self.log_of(job).count("version "), self.left_on_the_node()), (1, []))

    def test_tasks_under_srun_get_their_term_in_time(self) -> None:
        job = self.submit(self.line("--requeue", "--ahead", "596s", "--dir", "run", "--out", "saved", "--", "srun",
                                    *TRAINER, "9999", "0.1", "only-on-term"), "--time=10")
        reached = self.wait_in_log(job, r"to (\d+)")[1]
        wait_until(lambda: self.slurm("squeue", "-h", "-j", job, "-o", "%T") == "PENDING\n", "the requeue")
        self.assertEqual(str(self.last_saved_step()), reached)
