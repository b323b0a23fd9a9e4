"""Jobs on a real Slurm. As on a cluster, it kills what is left once a job's script has ended."""

import os
import random
import re
import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path

from tests.cron.job_case import system_test
from tests.cron.slurm_case import SlurmCase
from tests.drive.stage_case import wait_until
from tests.exec.exec_case import LIST_OUT, TRAINER, ExecCase
from tests.exec.trainer import checkpoints_in, is_sound

KILLS = 50


@system_test
class UnderSlurm(SlurmCase, ExecCase):
    tracking = "pgid"
    nodes = 2

    def line(self, *words: str) -> str:
        return shlex.join([self.program, "exec", *words])

    def submit(self, script: str, *options: str) -> str:
        return subprocess.run(["sbatch", "--parsable", "--output=%j.log", "--open-mode=append", *options],
                              input=f"#!/bin/sh\n{script}\n", cwd=self.work, env=self.environment,
                              text=True, capture_output=True, check=True).stdout.strip()

    def log_of(self, job: str) -> str:
        path = self.work / f"{job}.log"
        return path.read_text() if path.exists() else ""

    def wait_in_log(self, job: str, pattern: str) -> re.Match[str]:
        wait_until(lambda: re.search(f"{pattern}|torn", self.log_of(job)), f"{pattern} in the log")
        return re.search(pattern, self.log_of(job)) or self.fail(self.log_of(job))

    def last_saved_step(self) -> int:
        """The newest checkpoint that a finished save has whole."""
        last = [run["id"] for run in self.snapshots() if run["complete"]][-1]
        shutil.rmtree(self.work / "back", ignore_errors=True)
        self.said("restore", "--at", str(last), "saved", "back")
        return max(step for step, path in checkpoints_in(self.work / "back").items() if is_sound(path))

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

    def test_kills_at_random_moments(self) -> None:
        dice = random.Random(1)
        self.said("exec", "--out", "saved", "--", *TRAINER, "2", "0")
        for kill in range(KILLS):
            saved = self.last_saved_step()
            habit = ["keep-one"] * dice.randrange(2)
            job = self.submit(self.line("--out", "saved", "--every", "1s", "--", *TRAINER, "9999",
                                        dice.choice(["0.02", "0.3"]), *habit))
            started = self.wait_in_log(job, r"from (\d+) as (\d+)")
            self.assertGreaterEqual(int(started[1]), saved, self.log_of(job))
            time.sleep(dice.random() * 0.8)
            # Few moments would fall into a save by chance.
            deadline = time.monotonic() + 2
            while kill % 2 and time.monotonic() < deadline and not any(self.work.glob("saved/.stage/unfinished*")):
                pass
            time.sleep(dice.random() * 0.01)
            os.killpg(os.getpgid(int(started[2])), 9)
            self.end_of(job)
            shutil.rmtree(self.disk)
            self.disk.mkdir()
        self.assertGreater(self.last_saved_step(), KILLS)
        self.said("check", "--read-data", "saved")

    def test_two_nodes(self) -> None:
        job = self.submit(self.line("--in", "results", "--dir", "run", "--out", "saved", "--", "srun", "sh", "-c",
                                    'cp "$STAGE_IN/results/a.txt" "$STAGE_OUT/$SLURMD_NODENAME-$SLURM_LOCALID"'),
                          "--nodes=2", "--ntasks-per-node=2")
        self.assertEqual(self.end_of(job), "COMPLETED", self.log_of(job))
        self.assertEqual(self.restored(), {f"node{node}-{task}": b"alpha\n" for node in "01" for task in "01"})
        self.assertEqual((self.log_of(job).count("version "), self.left_on_the_node()), (1, []))
