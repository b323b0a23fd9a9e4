"""The command's streams, exit code and signals, and the time limit as stand-ins for Slurm give it."""

import json
import os
import pty
import signal
import subprocess
import sys
import time

from tests.drive.stage_case import PATIENCE, wait_until
from tests.exec.exec_case import TRAINER, ExecCase
from tests.exec.trainer import checkpoints_in

# Notes each signal, until the test lets it end.
LISTENER = """
import os, signal, time
def note(number, _):
    with open(os.environ["STAGE_OUT"] + "/got", "a") as file:
        print(signal.Signals(number).name, file=file)
    print("a pipe that has lost its reader would end this here", flush=True)
    open("heard", "w")
for name in "INT TERM HUP USR1 USR2".split():
    signal.signal(getattr(signal, "SIG" + name), note)
open("started", "w")
while not os.path.exists("ended"):
    time.sleep(0.02)
note(signal.SIGALRM, None)
"""


class Command(ExecCase):
    def test_streams_and_exit_codes(self) -> None:
        run = subprocess.run([self.program, "exec", "-v", "--in", "results", "--out", "saved", "--", "sh", "-c",
                              'cat; echo "$1" >&2; yes | head -0; exit 42', "sh", "--json"],
                             cwd=self.work, env=self.environment, input=b"\0typed", capture_output=True)
        self.assertEqual((run.returncode, run.stdout), (42, b"\0typed"))
        self.assertEqual([line for line in run.stderr.splitlines() if not line.startswith(b"stage: ")], [b"--json"])
        self.job("kill -9 $$", code=137)
        self.assertIn("cannot run absent", self.said("exec", "--out", "saved", "--", "absent", code=127))
        self.said("exec", "--out", "saved", "--", "results/a.txt", code=126)
        document = json.loads(self.job("exit 1", "-q", "--json", "--out", "saved", code=1))
        self.assertEqual([document[key] for key in ("command_exit_code", "saved", "requeued")], [1, True, False])

    def test_each_signal_arrives_once_and_what_follows_is_saved(self) -> None:
        through_a_shell = ("sh", "-c", '"$@" | cat; touch went_on', "sh")
        for name, before in (*((name, ()) for name in ("INT", "TERM", "HUP", "USR1", "USR2")),
                             ("USR1", through_a_shell), ("TERM", through_a_shell)):
            with self.subTest(name, before=before):
                for mark in ("started", "heard", "ended", "went_on"):
                    (self.work / mark).unlink(missing_ok=True)
                out = f"{name}{len(before)}"
                job = self.launch("exec", "--out", out, "--", *before, sys.executable, "-S", "-c", LISTENER)
                wait_until((self.work / "started").exists, "the command")
                job.send_signal(getattr(signal, "SIG" + name))
                wait_until((self.work / "heard").exists, "the signal")
                time.sleep(0.2)
                self.end(job, 143 if before and name == "TERM" else 0)
                self.assertEqual((self.work / out / "got").read_text(), f"SIG{name}\nSIGALRM\n")
                self.assertEqual((self.work / "went_on").exists(), bool(before) and name == "USR1")

    def test_nothing_waits_for_a_monitor_in_the_background(self) -> None:
        monitor = "sleep 999 >&- 2>&- & "
        for script, code in (("sleep 0.5; kill -SEGV $$", 139), ("(sleep 0.5; kill -INT $PPID) & sleep 999", 130)):
            job = self.launch("exec", "--out", "saved", "--", "sh", "-c", monitor + script)
            self.addCleanup(self.kill_all_of, job)
            self.said_by(job, code)

    def test_ctrl_c_on_a_terminal_is_not_doubled(self) -> None:
        terminal, far_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        job = subprocess.Popen(["setsid", "--ctty", self.program, "exec", "--out", "saved", "--", sys.executable,
                                "-S", "-c", "import os; assert os.isatty(0) and os.isatty(1)\n" + LISTENER],
                               cwd=self.work, env=self.environment, stdin=far_end, stdout=far_end, stderr=far_end)
        os.close(far_end)
        wait_until((self.work / "started").exists, "the command")
        os.write(terminal, b"\3")
        wait_until((self.work / "heard").exists, "the signal")
        time.sleep(0.2)
        (self.work / "ended").touch()
        self.assertEqual(job.wait(PATIENCE), 0)
        self.assertEqual(self.restored()["got"], b"SIGINT\nSIGALRM\n")


class TimeLimit(ExecCase):
    def end_in(self, seconds: int) -> None:
        self.environment |= {"SLURM_JOB_ID": "9", "SLURM_ARRAY_JOB_ID": "9", "SLURM_ARRAY_TASK_ID": "3"}
        self.add_tool("squeue", f"echo {int(time.time()) - 3600} {int(time.time()) + seconds}")
        self.add_tool("scontrol", f'echo "$@" >>{self.work}/asked')

    def asked(self) -> str:
        return (self.work / "asked").read_text() if (self.work / "asked").exists() else ""

    def test_only_a_job_with_a_new_checkpoint_is_requeued(self) -> None:
        self.end_in(123)
        self.said("exec", "--requeue", "--out", "saved", "--", *TRAINER, "9999", "0.1", "only-on-term")
        self.assertEqual((self.asked(), len(checkpoints_in(self.work / "saved"))), ("requeue 9_3\n", 1))
        self.end_in(122)
        said = self.job('trap "exit 0" TERM; touch "$STAGE_OUT"/*/*; sleep 99 >&- 2>&- & wait',
                        "--requeue", "--out", "saved", code=143)
        self.assertIn("no new whole checkpoint", said)
        self.assertEqual(self.asked(), "requeue 9_3\n")

    def test_neither_a_finished_job_nor_a_cancelled_one_is_requeued(self) -> None:
        self.end_in(600)
        self.said("exec", "--requeue", "--out", "saved", "--", *TRAINER, "1", "0")
        job = self.launch("exec", "--requeue", "--out", "saved", "--", *TRAINER, "9999", "0.1")
        wait_until(lambda: max(checkpoints_in(self.work / "saved")) > 1, "a checkpoint")
        job.terminate()
        self.said_by(job, 0)
        self.assertEqual(self.asked(), "")

    def test_it_saves_ahead_of_the_limit_and_lets_the_command_run(self) -> None:
        self.end_in(602)
        job, out = self.start_job("--out", "saved", "--ahead", "10m")
        (out / "result").write_text("work")
        self.wait_for_saved("result")
        self.end(job)
        self.assertEqual(self.asked(), "")
