"""A job under Slurm dies together with its node's disk, again and again."""

import os
import random
import shutil
import time

from tests.cron.job_case import system_test
from tests.drive.stage_case import wait_until
from tests.exec.batch_case import BatchCase
from tests.exec.exec_case import TRAINER
from tests.exec.trainer import checkpoints_in, is_sound

KILLS = 50


@system_test
class Kills(BatchCase):
    def wait_for_a_finished_save_of(self, step: int) -> None:
        # A busy machine may save only a part of a checkpoint before the trainer removes it.
        wait_until(lambda: any(number > step and is_sound(path) for number, path
                               in checkpoints_in(self.work / "saved").items()), f"step {step}")
        begun = self.snapshots()[-1]["id"]
        wait_until(lambda: any(run["complete"] and run["id"] > begun for run in self.snapshots()), "a save")

    def test_kills_at_random_moments(self) -> None:
        dice = random.Random(1)
        self.said("exec", "--out", "saved", "--", *TRAINER, "2", "0")
        saved = self.last_saved_step()
        for kill in range(KILLS):
            # Some jobs live until they have got on, however busy this machine is.
            gets_on = kill % 10 == 9
            habit = ["0.1"] if gets_on else [dice.choice(["0.02", "0.3"])] + ["keep-one"] * dice.randrange(2)
            job = self.submit(self.line("--out", "saved", "--every", "1s", "--", *TRAINER, "9999", *habit))
            started = self.wait_in_log(job, r"from (\d+) as (\d+)")
            self.assertGreaterEqual(int(started[1]), saved, self.log_of(job))
            if gets_on:
                self.wait_for_a_finished_save_of(saved + 10)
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
            before, saved = saved, self.last_saved_step()
            self.assertGreaterEqual(saved, before + 10 * gets_on, self.log_of(job))
        self.assertGreater(saved, KILLS)
        self.said("check", "--read-data", "saved")
