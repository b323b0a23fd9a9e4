"""Types the commands that the docs show into bash, with every host they name on loopback."""

import re
import shutil
import subprocess
from collections.abc import Callable
from typing import Any

from bench.sshd import SFTP_ONLY, Site
from tests.cron.job_case import JobCase
from tests.drive.stage_case import FILES, PATIENCE
from tests.drive.test_login import LINK
from tests.manual.pages import PAGES, blocks, script_of, sections

RUN = {"epoch_1.ckpt": b"one", "epoch_2.ckpt": b"two", "log.txt": b"loss 0.1\n"}
QUOTA_REPORT = """\
                             Description                Space           # of files
                /home (user researcher)             10G/50G              10k/500k
"""
# .ci/run, tests/packages/built.py, BackupFormat in tests/e2e, and whoever has a Google account.
FOLLOWED = {("README.md", ""),
            ("install.md", "The tarball"), ("install.md", "Lmod"), ("install.md", "conda"),
            ("install.md", "Debian"), ("install.md", "From source"),
            ("backup-format.md", "Recovering a file without stage"), ("drive.md", "Testing")}

Test = Callable[[Any], None]


def follows(page: str, heading: str = "") -> Callable[[Test], Test]:
    """Gives the test that section, for `self.follow()`."""
    FOLLOWED.add((page, heading))

    def decorate(test: Test) -> Test:
        setattr(test, "section", (page, heading))
        return test
    return decorate


class DocsCase(JobCase):
    """The reader's home is `work`, and that of every host is `work/far`."""

    def setUp(self) -> None:
        super().setUp()
        self.section = getattr(self, self._testMethodName).section
        self.environment |= {"HOME": str(self.work), "PATH": f"{self.work}/.local/bin:{self.tools}"}
        (self.work / ".local/bin").mkdir(parents=True)
        (self.tools / "stage").symlink_to(self.program)
        self.link_tools("ln")
        self.add_the_sites_scheduler()
        shutil.copy(self.drive.write_client_secret(), self.work / "client_secret.json")
        for folder in ("dataset", "imagenet", "scratch/results", "scratch/imagenet"):
            self.write(folder, FILES)
        for name, data in RUN.items():
            self.write("far/scratch/run42", {name: data})
            self.write("scratch/run42", {name: data})
        self.serve_every_host()

    def add_the_sites_scheduler(self) -> None:
        script = "".join(blocks(sections(self.section[0])[self.section[1]], "sh"))
        if "--sbatch" in script:
            self.add_tool("sbatch", 'echo "$@" >>"$0.calls"; [ "$1" = --version ] || cat >/dev/null; echo 7')
            self.add_tool("squeue", "")
        if "condor" in script:
            self.add_tool("condor_submit", 'cat >"$0.job"')
            self.add_tool("condor_q", '[ ! -e "${0%q}submit.job" ] || echo 7 1')

    def serve_every_host(self) -> None:
        (self.root / "site").mkdir()
        site = Site(self.root / "site", self.work / "far")
        self.addCleanup(site.stop)
        (self.work / "far/.profile").write_text(f"PATH={self.root}/site:$PATH\n")
        for name in ("diskusage_report", "myquota", "quota"):
            (site.folder / name).write_text(f"#!/bin/sh\ncat <<END\n{QUOTA_REPORT}END\n")
            (site.folder / name).chmod(0o755)
        # The first value of each setting counts, so the page's own cannot lead off this machine.
        site.add_host("narval-robot", site.start_server(SFTP_ONLY))
        site.add_host("*", site.start_server(), f"ControlPath {self.root}/%n", "ControlPersist 60")
        with site.ssh_config.open("a") as config:
            config.writelines(blocks(PAGES[self.section[0]].read_text(), "ssh-config"))
        (self.tools / "ssh").unlink()
        self.add_tool("ssh", f'exec {shutil.which("ssh")} -F {site.ssh_config} "$@"')

    def follow(self, script: str | None = None) -> str:
        """Every command must succeed. A link to Google is opened, and its answer pasted."""
        with subprocess.Popen(
                [str(shutil.which("timeout")), str(PATIENCE), str(shutil.which("bash")), "-exc",
                 script or script_of(*self.section)],
                cwd=self.work, env=self.environment, text=True, stdin=subprocess.PIPE,
                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=1) as shell:
            assert shell.stdin and shell.stdout
            output = ""
            for line in shell.stdout:
                output += line
                if link := re.search(LINK, line):
                    print(self.drive.approve(link[0]), file=shell.stdin)
        self.assertEqual(shell.returncode, 0, output)
        return output

    def assert_jobs_work(self, *names: str) -> None:
        self.assertEqual(sorted(path.stem for path in self.job_file.parent.glob("*.toml")), [*names])
        for name in names:
            self.said("run", name)

    def assert_the_job_resumes(self) -> None:
        self.environment["TMPDIR"] = str(self.root)
        self.write("projects/def-philg/imagenet", FILES)
        self.add_tool("srun", '"$@"')
        self.add_tool("python", '[ "$2" = --dir ] || { [ -f "$3/a.txt" ] && shift 2; } || exit 1\n'
                                'echo step >>"$3/steps"; cat "$3/steps"')
        self.follow()
        self.assertIn("step\nstep\n", self.follow())
