"""Follows the README, the recipes and the reference pages."""

import json
import os
import re
import shutil

from tests.drive.stage_case import FILES
from tests.manual.docs_case import RUN, DocsCase, follows
from tests.manual.pages import blocks, script_of, sections


class Readme(DocsCase):
    @follows("README.md", "Inside a job")
    def test_inside_a_job(self) -> None:
        self.assert_the_job_resumes()

    @follows("README.md", "Four things to do with it")
    def test_the_four_things(self) -> None:
        self.assertIn("10,000 / 500,000", self.follow())
        self.assert_files(self.tree("far/projects/def-philg/dataset"), FILES)
        self.assertRegex(self.table.read_text(), r"0 2 \* \* \* .* run nightly")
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
        self.assertRegex(self.table.read_text(), r"0 2 \* \* \* .* run drive")
        self.assert_jobs_work("drive", "recheck")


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
    @follows("commands.md")
    def test_transfers(self) -> None:
        self.assertIn("a.txt", self.follow())
        self.assert_files(self.tree("far/projects/def-philg/dataset"), FILES)
        self.assert_files(self.tree("results/run42"), RUN)

    @follows("folders-in-use.md")
    def test_the_newest_checkpoint(self) -> None:
        self.follow()
        self.assert_files(self.tree("resume"), {"epoch_2.ckpt": RUN["epoch_2.ckpt"]})

    @follows("ssh.md")
    def test_logging_in(self) -> None:
        self.assertIn("run42", self.follow())

    @follows("quotas.md")
    def test_quotas(self) -> None:
        for name in RUN:
            os.utime(self.work / "far/scratch/run42" / name)
        self.assertIn("10,000 / 500,000", self.follow())

    @follows("sites.md")
    def test_sites(self) -> None:
        self.configure('[hosts.narval]\nsite = "narval"\n')
        self.assertIn("alliancecan.ca", self.follow())

    @follows("state.md")
    def test_state(self) -> None:
        del self.environment["XDG_STATE_HOME"]
        self.link_tools("ls")
        self.assertIn(".ledger", self.follow())

    @follows("reference.md")
    def test_json(self) -> None:
        self.follow()
        self.assertEqual(json.loads((self.work / "report.json").read_text())["files_copied"], len(FILES))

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
