"""Jobs on a real Slurm. As on a cluster, it kills what is left once a job's script has ended."""

import re
import shlex
import shutil
import subprocess

from tests.cron.slurm_case import SlurmCase
from tests.drive.stage_case import wait_until
from tests.exec.exec_case import ExecCase
from tests.exec.trainer import checkpoints_in, is_sound


class BatchCase(SlurmCase, ExecCase):
    tracking = "pgid"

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
