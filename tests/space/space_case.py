"""Runs stage beside a host that allows SFTP only, for the commands that look at places and free room."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
from contextlib import suppress
from typing import Any

from tests.drive.stage_case import MIB, PATIENCE
from tests.engine.server_case import ServerCase


class SpaceCase(ServerCase):
    def json_of(self, *words: str, code: int = 0) -> Any:
        return self.stage(*words, code=code).json

    def line(self, *words: str) -> list[str]:
        return [self.program, *words, *(["-F", str(self.site.ssh_config)] if hasattr(self, "site") else [])]

    def output_of(self, *words: str, code: int = 0) -> bytes:
        done = subprocess.run(self.line(*words), cwd=self.work, env=self.environment, timeout=PATIENCE,
                              stdin=subprocess.DEVNULL, capture_output=True)
        self.assertEqual(done.returncode, code, done.stderr)
        return done.stdout

    def screen_of(self, *words: str, typed: str = "", code: int = 0) -> list[str]:
        """The lines that stay on a terminal of 80 columns."""
        terminal, far_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        with subprocess.Popen(self.line(*words), cwd=self.work, env=self.environment,
                              stdin=far_end, stdout=far_end, stderr=far_end) as process:
            os.close(far_end)
            os.write(terminal, typed.encode())
            shown = b""
            with suppress(OSError):  # how Linux marks the end
                while select.select([terminal], [], [], PATIENCE)[0] and (data := os.read(terminal, MIB)):
                    shown += data
        self.assertEqual(process.returncode, code, shown)
        return [re.sub(r".*\r|\x1b\[\d*[Km]", "", line) for line in shown.decode().split("\r\n")]

    def purge_scratch(self) -> None:
        (self.credentials.parent / "sites").mkdir()
        (self.credentials.parent / "sites/ours.toml").write_text(
            f'[areas.scratch]\npaths = ["{self.work}/far/scratch"]\npurge = "60d"\npurge_by = ["mtime"]\n')
        self.configure('[hosts.cluster]\nsite = "ours"\n')

    def rot(self, path: str, old: bytes) -> None:
        """Changes a byte of `old` in that file, and keeps its size and time."""
        file = self.work / path
        before, content = file.stat(), file.read_bytes()
        self.assertIn(old, content)
        file.write_bytes(content.replace(old, bytes([old[0] ^ 1]) + old[1:]))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
