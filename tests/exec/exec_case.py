"""Runs `stage exec` with a node's disk of its own."""

import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from tests.cron.job_case import JobCase
from tests.drive.stage_case import wait_until

TRAINER = (sys.executable, "-S", str(Path(__file__).with_name("trainer.py")))
LIST_OUT = 'cd "$STAGE_OUT" && echo has $(find . ! -type d | sort)'


def checkpoint(weights: str) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        file.writestr(zipfile.ZipInfo("weights"), weights * 100)
    return content.getvalue()


class ExecCase(JobCase):
    def setUp(self) -> None:
        super().setUp()
        self.disk = self.root / "node"
        self.disk.mkdir()
        self.environment |= {"TMPDIR": str(self.disk), "PATH": f"{self.tools}:/usr/bin:/bin"}

    def job(self, script: str, *flags: str | Path, code: int = 0) -> str:
        return self.said("exec", *(flags or ("--out", "saved")), "--", "sh", "-c", script, code=code)

    def start_job(self, *flags: str) -> tuple[subprocess.Popen[str], Path]:
        """Its command waits for end(). The test writes to the folder in its place."""
        for name in ("started", "ended"):
            (self.work / name).unlink(missing_ok=True)
        process = self.launch(
            "exec", *(flags or ("--out", "saved")), "--", "sh", "-c",
            'ln -s "$STAGE_OUT" started; until [ -e ended ]; do sleep 0.02; done')
        self.addCleanup(self.kill_all_of, process)
        wait_until(lambda: (self.work / "started").exists() or process.poll() is not None, "the command")
        if process.poll() is not None:
            self.fail(process.communicate()[0])
        return process, (self.work / "started").readlink()

    def end(self, process: subprocess.Popen[str], code: int = 0) -> str:
        (self.work / "ended").touch()
        return self.said_by(process, code)

    def kill_all_of(self, process: subprocess.Popen[str]) -> None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, 9)
        process.wait()

    def lose_the_node(self, process: subprocess.Popen[str]) -> None:
        self.kill_all_of(process)
        shutil.rmtree(self.disk)
        self.disk.mkdir()

    def snapshots(self) -> Any:
        shown = self.said("snapshots", "-q", "--json", "saved")
        return json.loads(shown[shown.index("{"):])["snapshots"]

    def wait_for_saved(self, path: str) -> None:
        wait_until((self.work / "saved" / path).exists, path)
        wait_until(lambda: not list(self.work.glob("saved/.stage/unfinished*")), "the save's end")

    def restored(self, *flags: str) -> dict[str, bytes]:
        shutil.rmtree(self.work / "back", ignore_errors=True)
        self.said("restore", "saved", "back", *flags)
        return self.tree("back")

    def left_on_the_node(self) -> list[str]:
        return [path.name for path in self.disk.glob("*/*")]
