"""Runs stage under the name gdrive, and the real gdrive where it is installed."""

import json
import re
import subprocess
from pathlib import Path

from tests.drive.stage_case import PATIENCE, StageCase
from tests.drive.standin import FULL_SCOPE, StandIn

ID = r"(?<![\w-])1[\w-]{32}(?![\w-])"


def write_gdrive_token(folder: Path, access_token: str, refresh_token: str) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "token_v2.json").write_text(json.dumps({
        "access_token": access_token, "token_type": "Bearer", "refresh_token": refresh_token,
        "expiry": "2100-01-01T00:00:00.123456789Z"}))


def content_sent(drive: StandIn) -> int:
    return sum(entry.path.startswith("/upload/") for entry in drive.log)


class GdriveCase(StageCase):
    scope: str | None = FULL_SCOPE

    def setUp(self) -> None:
        super().setUp()
        self.link = self.root / "gdrive"
        self.link.symlink_to(self.program)
        self.errors = ""

    def gdrive(self, *words: str | Path, code: int = 0, stdin: bytes = b"",
               program: str | None = None) -> str:
        """Gives stdout. What went to stderr is in `self.errors`."""
        done = subprocess.run([program or self.link, *words], cwd=self.work, env=self.environment,
                              input=stdin, capture_output=True, timeout=PATIENCE)
        output, self.errors = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
        self.assertEqual(done.returncode, code, f"{words}: {output}{self.errors}")
        return output

    def made(self, *words: str | Path, stdin: bytes = b"", program: str | None = None) -> str:
        """The id that the command prints."""
        return str(re.findall(ID, self.gdrive(*words, stdin=stdin, program=program))[0])
