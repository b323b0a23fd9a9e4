"""What --in brings to the node."""

import io
import os
import re
import shutil
import subprocess
import tarfile
import zipfile

from tests.drive.stage_case import FILES, MIB, noise, wait_until
from tests.exec.exec_case import ExecCase

DATA = FILES | {"large": noise(5 * MIB), "sub/é 猫.txt": b"cat", "sub/" + "long" * 40: b"name"}
COPY_OUT = 'rm -rf got; cp -a "$STAGE_IN" got'


class Inputs(ExecCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("data", DATA)

    def shell(self, script: str) -> None:
        subprocess.run(script, shell=True, cwd=self.work, check=True)

    def refused(self, place: str, code: int = 1) -> str:
        said = self.job("touch ran", "--in", place, code=code)
        self.assertFalse((self.work / "ran").exists())
        self.assertEqual(self.left_on_the_node(), [])
        return said

    def make_tar(self, *members: tarfile.TarInfo) -> None:
        with tarfile.open(self.work / "odd.tar", "w") as tar:
            for member in members:
                tar.addfile(member, io.BytesIO(b"x" * member.size))

    def test_every_kind_arrives_with_one_version(self) -> None:
        site = self.start_site()
        self.said("push", "--pack", "--shard-size", "2M", "data", "shards/")
        self.said("backup", "--pack", "always", "data", "backup/data")
        self.said("push", "--pack", "data", "drive:sets/")
        self.shell("tar -cf data.tar data; tar -C data -czf data.TGZ .; tar --zstd -cf data.tar.zst data")
        with zipfile.ZipFile(self.work / "data.zip", "w", zipfile.ZIP_DEFLATED) as file:
            for name, content in DATA.items():
                file.writestr(name, content)
        versions = set()
        for place in ("data", "data/", "shards/data", "backup/data", "data.tar", "data.TGZ", "data.tar.zst",
                      "data.zip", "drive:sets/data",
                      *(f"cluster:{self.work}/{name}" for name in ("data", "shards/data", "data.zip"))):
            with self.subTest(place):
                said = self.job(COPY_OUT, "--in", place, "-F", site.ssh_config, "--own-files-only")
                self.assert_files(self.tree("got"), {f"data/{name}": DATA[name] for name in DATA})
                [version] = re.findall(r"^stage: in: \$STAGE_IN/data is .*, version (\w{12}) ", said, re.M)
                versions.add(version)
                self.assertEqual(self.left_on_the_node(), [])
        self.assertEqual(len(versions), 1)
        self.write("data", {"a.txt": b"Alpha\n"})
        self.assertNotIn(versions.pop(), self.job("true", "--in", "data"))

    def test_files_links_and_modes(self) -> None:
        self.write(".", {"weights.pth.tar": b"no tar", "elsewhere/blob": b"blob"})
        self.shell("chmod +x data/a.txt; ln -s a.txt data/in; ln -s ../elsewhere/blob data/out; mkdir data/hollow;"
                   "ln data/a.txt data/twin; tar -cf packed.tar data; ln -s packed.tar other.tar")
        self.job(COPY_OUT, "--in", "data", "--in", "weights.pth.tar", "--in", "other.tar")
        got = self.work / "got"
        self.assertEqual((got / "weights.pth.tar").read_bytes(), b"no tar")
        self.assertEqual(self.tree("got/data")["out"], b"blob")
        for folder in (got / "data", got / "other/data"):
            self.assertEqual(os.readlink(folder / "in"), "a.txt")
            self.assertEqual((folder / "twin").read_bytes(), DATA["a.txt"])
            self.assertTrue((folder / "hollow").is_dir() and os.access(folder / "a.txt", os.X_OK))
            self.assertEqual((folder / "large").stat().st_mtime, (self.work / "data/large").stat().st_mtime)

    def test_damage_stops_the_job_before_its_command(self) -> None:
        self.said("push", "--pack", "--shard-size", "2M", "data", "shards/")
        self.shell("tar -cf data.tar data")
        with tarfile.open(self.work / "data.tar.gz", "w:gz", compresslevel=0) as tar:
            tar.add(self.work / "data/large", "large")
        with zipfile.ZipFile(self.work / "data.zip", "w") as file:
            file.writestr("large", DATA["large"])
        shard = max(self.work.glob("shards/data/*.tar"), key=lambda path: path.stat().st_size)
        for path, place in ((shard, "shards/data"), *((self.work / name, name) for name in ("data.tar.gz", "data.zip"))):
            whole = path.read_bytes()
            for damaged in (whole[:MIB] + bytes([whole[MIB] ^ 1]) + whole[MIB + 1:], whole[:-MIB]):
                with self.subTest(place, size=len(damaged)):
                    path.write_bytes(damaged)
                    self.assertIn(place, self.refused(place))
        shard.unlink()
        self.assertIn("missing", self.refused("shards/data"))
        with tarfile.open(self.work / "data.tar") as tar:
            between_two_members = tar.getmembers()[-1].offset
        with (self.work / "data.tar").open("r+b") as file:
            whole = file.read()
            file.seek(whole.index(b"data/large\0"))
            file.write(bytes(512))
        self.refused("data.tar")
        (self.work / "data.tar").write_bytes(whole[:between_two_members])
        self.assertIn("cut short", self.refused("data.tar"))

    def test_a_folder_of_a_backup_brings_what_is_packed(self) -> None:
        self.said("backup", "--pack", "always", "--plain", "b.txt", "results", "saved")
        self.job(COPY_OUT, "--in", "saved/sub", "--in", "saved/sub/deep", "--in", "saved/a.txt")
        self.assertEqual(sorted(self.tree("got")), ["a.txt", "deep/c.txt", "sub/b.txt", "sub/deep/c.txt"])
        self.refused("saved/absent", code=2)

    def test_a_link_to_data_that_has_gone(self) -> None:
        (self.work / "data/blob").symlink_to("../purged/blob")
        self.assertIn("blob leads nowhere", self.refused("data"))

    def test_no_name_leads_out_of_an_archive(self) -> None:
        link = tarfile.TarInfo("door")
        link.type, link.linkname = tarfile.SYMTYPE, str(self.work)
        twin = tarfile.TarInfo("twin")
        twin.type, twin.linkname = tarfile.LNKTYPE, "../../../../../work/data/a.txt"
        for members in ([tarfile.TarInfo("../../../../../work/escaped")], [link, tarfile.TarInfo("door/escaped")], [twin]):
            self.make_tar(*members)
            self.refused("odd.tar")
            self.assertFalse((self.work / "escaped").exists())

    def test_what_does_not_fit_is_refused_at_once(self) -> None:
        with (self.work / "data/huge").open("wb") as file:
            file.truncate(shutil.disk_usage(self.disk).free + 4096 * MIB)
        self.assertRegex(self.refused("data", code=4), r"needs room for .* \(\$TMPDIR\)")

    def test_the_order_of_the_variables(self) -> None:
        for name in ("_CONDOR_SCRATCH_DIR", "SLURM_TMPDIR", "L_SCRATCH"):
            (self.root / name).mkdir()
            self.environment[name] = str(self.root / name)
            self.add_site_profile('node_disk = "L_SCRATCH"')
            self.assertIn(f"at {self.root / name}/", self.job('echo at "$STAGE_IN"', "--in", "results"))
        self.environment["L_SCRATCH"] = "/nowhere"
        self.assertIn("set L_SCRATCH", self.refused("data", code=2))

    def test_the_tasks_of_a_job_share_one_copy_until_the_last_ends(self) -> None:
        self.environment |= {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0", "SLURM_JOB_NUM_NODES": "2"}
        tasks = [self.launch("exec", "--in", "data", "--", "sh", "-c",
                             f'touch in{n}; until [ -e go{n} ]; do sleep 0.02; done; cat "$STAGE_IN/data/a.txt"')
                 for n in range(3)]
        wait_until(lambda: len(list(self.work.glob("in?"))) == 3, "the tasks")
        said = ""
        for n, task in enumerate(tasks):
            self.assertEqual(len(self.left_on_the_node()), 1)
            (self.work / f"go{n}").touch()
            said += self.said_by(task, 0)
        self.assertEqual((said.count("alpha"), said.count("version")), (3, 1))
        self.assertEqual(self.left_on_the_node(), [])

    def test_a_killed_jobs_copy_is_cleared_by_the_next(self) -> None:
        self.job("kill -9 $PPID", "--in", "data", code=-9)
        self.assertEqual(len(self.left_on_the_node()), 1)
        self.job("true", "--in", "results")
        self.assertEqual(self.left_on_the_node(), [])

    def test_slips(self) -> None:
        self.shell("tar -cf data.tar data")
        for words, cause in ((("--in", "data", "python", "-v"), "after --"),
                             (("--in", "data", "results", "--", "true"), "--in once for each"),
                             (("--", "true"), "--in, --out or both"),
                             (("--in", "absent", "--", "true"), "absent"),
                             (("--in", "data", "--in", "data.tar", "--", "true"), "would both be"),
                             (("--in", "data", "--requeue", "--", "true"), "needs --out"),
                             (("--out", "saved", "--every", "10", "--", "true"), "such as 30s"),
                             (("--out", "saved", "--dir", "saved/work", "--", "true"), "one in the other"),
                             (("--out", "saved", "--dir", "far:work", "--", "true"), "can write to")):
            with self.subTest(words):
                self.assertIn(cause, self.said("exec", *words, code=2))
        self.environment |= {"SLURM_JOB_ID": "7", "SLURM_JOB_NUM_NODES": "2"}
        self.assertIn("--dir", self.job("true", code=2))
        self.assertFalse((self.work / "saved").exists())
