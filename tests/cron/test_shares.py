"""--shard, without Slurm."""

from tests.cron.job_case import JobCase

MANY = {f"d{i % 5}/e{i % 3}/f{i}": b"%d" % i for i in range(120)}


class Shares(JobCase):
    def side_by_side(self, count: int, *words: str) -> list[int]:
        runs = [self.start(*words, "--shard", f"{i}/{count}") for i in range(1, count + 1)]
        return [run.finish().json["files_copied"] for run in runs]

    def test_each_file_is_in_one_share(self) -> None:
        site = self.start_site()
        self.write("data", MANY)
        (self.work / "data/d1").chmod(0o555)
        push = ("push", "-F", str(site.ssh_config), "data", "cluster:")
        copied = self.side_by_side(4, *push)
        self.assertEqual(sum(copied), len(MANY))
        self.assertGreater(min(copied), 10)
        pulled = self.side_by_side(4, "pull", "-F", str(site.ssh_config), "cluster:data", "back")
        self.assertEqual(pulled, copied)
        self.assertEqual(self.tree("back"), MANY)
        self.assertEqual(self.stage(*push).json["files_copied"], 0)
        self.assertEqual((site.home / "data/d1").stat().st_mode & 0o777, 0o555)

    def test_other_runs_know_what_a_share_did(self) -> None:
        self.write("data", MANY)
        self.side_by_side(3, "push", "data", "copy")
        self.write("copy", {"d0/e0/f0": b"theirs"})
        self.write("data", {"d0/e0/f0": b"mine", "d1/e1/f1": b"new"})
        (self.work / "data/d2/e2/f2").unlink()
        whole = self.stage("push", "--delete", "data", "copy", code=1)
        self.assertEqual(whole.problems, [("conflict", "d0/e0/f0")])
        self.assertEqual((whole.json["files_copied"], whole.json["files_deleted"]), (1, 1))

    def test_shares_make_no_twin_folders_on_drive(self) -> None:
        files = dict(list(MANY.items())[:12])
        self.write("data", files)
        self.side_by_side(3, "push", "data", "drive:copy")
        self.assert_on_drive("copy", files)

    def test_share_0_is_share_n(self) -> None:
        self.write("data", MANY)
        self.stage("push", "--shard", "0/2", "data", "copy")
        self.stage("verify", "--shard", "2/2", "data", "copy")
        self.stage("verify", "--shard", "1/2", "data", "copy", code=1)

    def test_refusals(self) -> None:
        for flags in ("--shard 3/2", "--shard 1", "--shard 0/0", "--shard 1/2 --delete",
                      "--shard 1/2 --pack", "--slurm 0", "--slurm 2", "--sbatch x",
                      "--slurm 2 --shard 1/2", "-n --slurm 2 --sbatch --array=1"):
            with self.subTest(flags):
                self.said("push", *flags.split(), "results", "copy", code=2)
        self.assertFalse((self.work / "copy").exists())
