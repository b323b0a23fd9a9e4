"""Types the commands that the docs show into bash, with every host they name on loopback."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable
from typing import Any

from bench.sshd import SFTP_ONLY, Site
from tests.cron.job_case import JobCase
from tests.drive.stage_case import FILES, PATIENCE
from tests.drive.test_login import LINK
from tests.manual.pages import PAGES, ROOT, blocks, script_of, sections

RUN = {"epoch_1.ckpt": b"one", "epoch_2.ckpt": b"two", "log.txt": b"loss 0.1\n"}
QUOTA_REPORT = """\
                             Description                Space           # of files
                /home (user researcher)             10G/50G              10k/500k
"""
# tests/packages/built.py, BackupFormat in tests/e2e, and whoever has a Google account.
FOLLOWED = {("README.md", "Install"), ("install.md", "Lmod"), ("install.md", "conda"),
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
        script = script_of(*self.section)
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


class Readme(DocsCase):
    @follows("README.md", "Inside a job")
    def test_inside_a_job(self) -> None:
        self.assert_the_job_resumes()

    @follows("README.md", "Every day")
    def test_every_day(self) -> None:
        self.follow()
        self.assert_files(self.tree("far/projects/def-philg/dataset"), FILES)
        self.assert_files(self.tree("results/run42"), RUN)
        self.assertEqual(self.tree("backups/run42")["log.txt"], RUN["log.txt"])

    @follows("README.md", "Over quota")
    def test_over_quota(self) -> None:
        self.follow("stage backup narval:scratch/run42 ~/backups/run42")
        self.assertIn("100%", self.follow())
        self.assertEqual(self.tree("far/scratch"), {})

    @follows("README.md", "A nightly backup, verified")
    def test_a_nightly_backup(self) -> None:
        self.follow()
        self.assert_on_drive("Backups/results", FILES)
        self.assertRegex(self.table.read_text(), r"0 2 \* \* \* .* run nightly")
        self.assert_jobs_work("nightly", "recheck")


class Recipes(DocsCase):
    @follows("recipes.md", "Narval")
    def test_narval(self) -> None:
        self.follow()
        self.assertIn("shard-000001.tar", self.tree("far/projects/def-philg/imagenet"))
        self.assertIn("--account=def-philg", (self.tools / "sbatch.calls").read_text())
        self.assert_jobs_work("daily", "nightly", "robot")
        self.assert_on_drive("Backups/run42", RUN)

    @follows("recipes.md", "Snellius through a jump host")
    def test_snellius(self) -> None:
        self.assertIn("by way of gateway", self.follow())
        self.assert_files(self.tree("far/projects/dataset"), FILES)

    @follows("recipes.md", "USP: a nightly backup, read from Colab")
    def test_usp(self) -> None:
        self.write("results", {f"{i}.png": b"%d" % i for i in range(300)} | {"metrics.csv": b"0.9"})
        self.follow()
        notebook = blocks(sections(self.section[0])[self.section[1]], "python")[0]
        path = re.findall(r"MyDrive/(.*?)\"", notebook)[0]
        self.assertEqual(self.browser.tree("Backups")[path.removeprefix("Backups/")], b"0.9")
        self.assertNotIn("7.png", self.browser.tree("Backups/results"))

    @follows("recipes.md", "HTCondor at Saarland")
    def test_saarland(self) -> None:
        self.follow()
        self.assertIn("universe = local", (self.tools / "condor_submit.job").read_text())
        self.assert_jobs_work("nightly")

    @follows("recipes.md", "Container sandboxes on CSD3")
    def test_csd3(self) -> None:
        self.write("sandbox", {"usr/bin/gzip": b"program"})
        os.link(self.work / "sandbox/usr/bin/gzip", self.work / "sandbox/usr/bin/gunzip")
        (self.work / "sandbox/bin").symlink_to("/usr/bin")
        self.follow()
        self.assertEqual((self.work / "far/rds/hpc-work/sandbox/usr/bin/gzip").stat().st_nlink, 2)
        self.assertEqual(os.readlink(self.work / "unpacked/bin"), "/usr/bin")

    @follows("recipes.md", "A job that cannot lose its work")
    def test_a_job_script(self) -> None:
        self.assert_the_job_resumes()

    @follows("recipes.md", "The same job under HTCondor")
    def test_a_job_script_for_htcondor(self) -> None:
        self.assert_the_job_resumes()

    @follows("recipes.md", "After a purge")
    def test_after_a_purge(self) -> None:
        (self.credentials.parent / "sites").mkdir()
        (self.credentials.parent / "sites/narval.toml").write_text(
            f'[areas.scratch]\npaths = ["{self.work}/far/scratch"]\n')
        self.configure('[hosts.narval]\nsite = "narval"\n')
        nightly = "stage backup narval:scratch/run42 drive:Backups/run42"
        self.follow(nightly)
        (self.work / "far/scratch/run42/epoch_1.ckpt").unlink()
        self.follow(nightly)
        self.follow()
        self.assert_files(self.tree("far/scratch/run42"), RUN)

    @follows("recipes.md", "After losing the laptop")
    def test_after_losing_the_laptop(self) -> None:
        self.said("backup", "results", "drive:Backups/results")
        for lost in (self.work / "results", self.state, self.credentials):
            shutil.rmtree(lost)
        self.follow()
        self.assert_files(self.tree("results"), FILES)
        self.assertIn('"bytes_sent": 0', self.said("backup", "--json", "results", "drive:Backups/results"))


class OtherPages(DocsCase):
    @follows("backups.md")
    def test_backups(self) -> None:
        self.follow()
        self.assertEqual(self.tree("backups/run42")["log.txt"], RUN["log.txt"])

    @follows("backups.md", "A second copy")
    def test_second_copy(self) -> None:
        self.follow()
        copy = self.tree("far/projects/def-philg/second/run42")
        self.assertEqual(copy["log.txt"], RUN["log.txt"])

    @follows("backups.md", "Shards: `push --pack` and `pull --unpack`")
    def test_shards(self) -> None:
        self.follow()
        self.assertIn("shard-000001.tar", self.tree("far/projects/def-philg/imagenet"))

    @follows("on-the-host.md")
    def test_installing_on_the_host(self) -> None:
        self.assertIn("bin/stage", self.follow())
        self.assertFalse((self.work / "far/.local").exists())

    @follows("room.md")
    def test_freeing_room(self) -> None:
        for folder in ("env", "run41"):
            self.write(f"far/scratch/{folder}", FILES)
        self.follow()
        self.assertEqual(sorted(os.listdir(self.work / "far/scratch")), ["packed", "run42"])

    @follows("inside.md")
    def test_looking_inside(self) -> None:
        self.assertRegex(self.follow(), r"(?s)loss 0.1\n.* live +epoch_2.ckpt")

    @follows("checksums.md")
    def test_checksums(self) -> None:
        self.assertIn("4 files as in the list.", self.follow())

    @follows("daily.md")
    def test_a_days_work(self) -> None:
        self.write("proj", FILES)
        (self.work / "far/scratch/run42/slurm-1.out").write_bytes(b"just now")
        self.assertIn("Repeating: stage push", self.follow())
        self.assert_files(self.tree("far/projects/def-philg/proj"), FILES)
        for folder in ("logs", "results/run42"):
            self.assert_files(self.tree(folder), {"slurm-1.out": b"just now"})

    @follows("exec.md")
    def test_exec(self) -> None:
        self.assert_the_job_resumes()

    @follows("exec.md", "A folder on shared storage")
    def test_exec_on_shared_storage(self) -> None:
        self.assert_the_job_resumes()

    @follows("drive.md")
    def test_drive(self) -> None:
        self.follow()
        self.assert_on_drive("Backups/run42", RUN)

    @follows("gdrive.md")
    def test_gdrive(self) -> None:
        folder = self.browser.add_folder("synced")
        self.follow(re.sub(r"0B3X\w+", folder.id, script_of(*self.section)))
        self.assert_jobs_work("nightly")
        self.assert_on_drive("synced", FILES)

    @follows("schedule.md")
    def test_jobs(self) -> None:
        self.follow()
        self.assert_on_drive("Backups/results", FILES)
        self.assertNotIn("nightly", self.table.read_text())

    @follows("schedule.md", "A run")
    def test_a_heartbeat(self) -> None:
        self.follow()
        self.assertIn("UUID/fail", self.job_file.read_text())

    @follows("schedule.md", "One transfer on many nodes")
    def test_a_job_array(self) -> None:
        self.follow()
        self.assertIn("--array=", (self.tools / "sbatch.calls").read_text())


class Encryption(DocsCase):
    def setUp(self) -> None:
        super().setUp()
        self.link_tools("age", "age-keygen", "awk", "dirname", "grep", "head", "ls", "mkdir", "sort",
                        "tail", "tee", "wc", "zstdcat")

    def begin(self, place: str) -> None:
        self.follow(f"age-keygen -o key.txt; stage backup --encrypt --key key.txt results {place}")

    @follows("encryption.md")
    def test_the_three_commands(self) -> None:
        self.follow()
        self.assertEqual([name for name in self.browser.tree("Backups/results")
                          if not name.startswith(".stage/")], [])

    @follows("encryption.md", "From laptop to cluster")
    def test_from_laptop_to_cluster(self) -> None:
        self.follow("age-keygen -o key.txt")
        self.assertNotIn("mounted", self.follow())
        self.follow("stage restore --key key.txt drive:Backups/results back")
        self.assert_files(self.tree("back"), FILES)

    @follows("encryption.md", "Letting a colleague in")
    def test_a_colleague(self) -> None:
        self.begin("drive:Backups/results")
        self.follow("age-keygen | age-keygen -y > ana.pub")
        self.assertIn("\nana\n", self.follow())

    @follows("encryption.md", "Without `stage`")
    def test_without_stage(self) -> None:
        self.write("results", {"checkpoints/last.pt": b"weights"})
        self.begin("results-backup")
        self.follow()
        self.assertEqual((self.work / "last.pt").read_bytes(), b"weights")


class Text(JobCase):
    def test_every_section_with_commands_is_followed(self) -> None:
        self.assertEqual(FOLLOWED, {(page, heading) for page in PAGES
                                    for heading, text in sections(page).items() if blocks(text, "sh")})

    def test_the_configurations_are_accepted(self) -> None:
        for page in ("reference.md", "drive.md", "sites.md"):
            path = self.credentials.parent / ("sites/ours.toml" if page == "sites.md" else "config.toml")
            path.parent.mkdir(exist_ok=True)
            path.write_text(blocks(PAGES[page].read_text(), "toml")[0])
            self.assertIn("a.txt", self.said("ls", "results"))

    def test_every_link_leads_somewhere(self) -> None:
        for page in [*PAGES.values(), ROOT / "bench/README.md"]:
            for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / name if name else page
                self.assertTrue(target.exists(), f"{page.name}: {name}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text().lower(), flags=re.M)
                    self.assertIn(anchor, [re.sub(r"[^\w -]", "", heading).replace(" ", "-")
                                           for heading in headings], page.name)
