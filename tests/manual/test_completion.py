"""What `stage --complete` offers, and what Tab then does in real shells."""

import os
import pty
import re
import select
import shutil
import subprocess

from tests.cron.job_case import JobCase
from tests.drive.stage_case import PATIENCE
from tests.manual.pages import ROOT

SCRIPTS = ROOT / "packaging/completions"
# What is typed before Tab, and the words that the command then gets if "X" is typed after it.
PRESSES = {
    "pus": "push|X",
    "push --dry": "push|--dry-run|X",
    "push -F ssh_config data narv": "push|-F|ssh_config|data|narval:X",
    "push -F ssh_config data me@narv": "push|-F|ssh_config|data|me@narval:X",
    "doctor -F ssh_config narv": "doctor|-F|ssh_config|narval|X",
    "backup results dri": "backup|results|drive:X",
    "push resu": "push|results/X",
    "push two": "push|two words|X",
    "backup --pack=al": "backup|--pack=always|X",
    "run nigh": "run|nightly|X",
}


class CompletionCase(JobCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("", {"ssh_config": b"Host narval\n", "two words": b""})
        self.add()

    def offered(self, *words: str) -> list[str]:
        return [line.split("\t")[0] for line in self.said("--complete", *words).splitlines()]


class Offers(CompletionCase):
    def test_every_command_and_flag_of_the_help(self) -> None:
        commands = self.commands()
        self.assertEqual(self.offered(""), ["words", *commands])
        for command in set(commands) - {"drive"}:
            flags = re.findall(r"^  (?:(?:-\w, )+|    )(--[\w-]+)", self.said("help", command), flags=re.M)
            self.assertCountEqual(self.offered(command, "-")[1:], flags, command)

    def test_by_position(self) -> None:
        for line, wanted in {
            "schedule ": "words add list show remove",
            "schedule remove ": "words nightly",
            "schedule list ": "words",
            "schedule add x --with s": "words systemd scrontab sbatch",
            "schedule add x --at 2am -- back": "words backup",
            "schedule add x -- backup -F ssh_config na": "files narval:",
            "status nightly ni": "files nightly",
            "-F ssh_config ls n": "files narval:",
            "ls --ssh-config=ssh_config n": "files narval:",
            "ls narval:scr": "words",
            "ls here ": "words",
            "push --exclude ": "words",
            "push --files-from ": "files",
            "login ": "words drive",
            "login --remote ": "words",
            "drive sync u": "words upload",
            "drive sync upload ": "files",
            "drive sync upload --keep-r": "words --keep-remote",
            "nonsense ": "words",
        }.items():
            self.assertEqual(self.offered(*line.split(" ")), wanted.split(), line)

    def test_hosts_from_ssh_configuration_as_people_write_it(self) -> None:
        self.write("", {"more/a.conf": b"Host included\nInclude %b/ssh_config\n" % bytes(self.work),
                        "ssh_config": b'\xef\xbb\xbfHost first *.edu !no $(id)\r\n\r\n  HOST="second"\t'
                                      b"third # fourth\r\nHostName fifth\r\n"
                                      b"include %b/more/*.conf absent" % bytes(self.work)})
        self.configure("[hosts.Configured]\n[drives.lab]\n")
        self.assertEqual(self.offered("quota", "-F", "ssh_config", ""),
                         "words drive: lab: Configured first included second third".split())
        self.configure("not toml")
        self.assertEqual(self.offered("doctor", "-F", "ssh_config", "f"), ["words", "first"])


class Shells(CompletionCase):
    def read_until(self, terminal: int, pattern: str) -> str:
        seen = ""
        while not (match := re.search(pattern, seen)):
            self.assertTrue(select.select([terminal], [], [], PATIENCE)[0], seen)
            seen += os.read(terminal, 4096).decode(errors="replace")
        return match[1]

    def press_tab_in(self, shell: list[str], setup: str) -> None:
        self.add_tool("stage", f'[ "$1" != --complete ] || exec {self.program} "$@"\n'
                               'IFS="|"; echo "got<$*>"')
        terminal, far_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        process = subprocess.Popen(
            ["setsid", "--ctty", *shell], cwd=self.work, stdin=far_end, stdout=far_end, stderr=far_end,
            env=self.environment | {"TERM": "xterm", "PATH": f"{self.tools}:{os.environ['PATH']}"})
        os.close(far_end)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        os.write(terminal, f"{setup}; stage ready\n".encode())
        self.read_until(terminal, "got<(ready)>")
        for typed, wanted in PRESSES.items():
            os.write(terminal, f"stage {typed}\tX\n".encode())
            self.assertEqual(self.read_until(terminal, "got<(.*)>"), wanted)

    def test_bash(self) -> None:
        self.press_tab_in(["bash", "--norc", "-i"], f"source {SCRIPTS}/stage.bash")

    def test_zsh(self) -> None:
        shutil.copy(SCRIPTS / "stage.zsh", self.tools / "_stage")
        self.press_tab_in(["zsh", "-f", "-i"], f"fpath+=({self.tools}); autoload compinit; compinit -uD")

    def test_fish(self) -> None:
        self.press_tab_in(["fish", "--no-config", "-i"], f"source {SCRIPTS}/stage.fish")
