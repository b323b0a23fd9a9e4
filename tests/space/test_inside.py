"""`ls --at`, `cat`, `find` and `diff` in a backup or in shards."""

import os
import subprocess

from tests.drive.stage_case import FILES, MIB, is_download, noise
from tests.exec.exec_case import checkpoint
from tests.space.space_case import SpaceCase


class Inside(SpaceCase):
    def make_history(self, backup: str = "saved") -> None:
        self.write("data", FILES | {"lost.csv": b"lost", "old.csv": b"moved"})
        (self.work / "data/latest").symlink_to("sub/deep")
        self.stage("backup", "--pack", "always", "data", backup)
        self.write("data", {"a.txt": b"second\n"})
        (self.work / "data/lost.csv").unlink()
        (self.work / "data/old.csv").rename(self.work / "data/sub/new.csv")
        os.chmod(self.work / "data/empty", 0o600)
        self.stage("backup", "--pack", "always", "data", backup)

    def names(self, *words: str) -> list[str]:
        return [entry["path"] for entry in self.json_of("ls", *words)["entries"]]

    def test_ls_shows_the_tree_of_that_time(self) -> None:
        self.make_history()
        self.assertEqual(self.names("--at", "1", "saved"), ["a.txt", "empty", "latest", "lost.csv", "old.csv", "sub"])
        self.assertEqual(self.names("-R", "--at", "now", "saved/sub"), ["b.txt", "deep", "deep/c.txt", "new.csv"])
        self.assertEqual(self.names("saved/sub/b.txt"), ["b.txt"])
        self.assertEqual(self.names("saved"), [".stage"])
        self.stage("ls", "--at", "1", "saved/sub/new.csv", code=2)
        self.stage("ls", "--at", "1", "data", code=2)

    def test_cat_gives_any_version(self) -> None:
        self.serve()
        for backup in ("cluster:saved", "drive:saved"):
            self.make_history(backup)
            for words, content in ((("a.txt",), b"second\n"), (("--at", "1", "./a.txt"), b"alpha\n"), (("empty",), b""),
                                   (("lost.csv",), b"lost"), (("old.csv",), b"moved"), (("latest/c.txt",), b"gamma\n")):
                self.assertEqual(self.output_of("cat", backup, *words), content)
            self.assertEqual(self.json_of("cat", f"{backup}/sub/b.txt")["content"], "beta\n")
            self.assertIn("not there at that time", self.stage("cat", "--at", "2", backup, "lost.csv", code=1).text)
            self.assertIn("is a folder", self.stage("cat", backup, "sub", code=2).text)
            self.stage("rm", "-rf", "data")

    def test_cat_reads_one_range_and_prints_nothing_that_is_damaged(self) -> None:
        self.write("data", {"before": noise(MIB // 2), "middle": b"the one", "then": noise(MIB // 2, 1)})
        self.stage("push", "--pack", "data", "drive:shards")
        ranges = []
        self.drive.before_request = lambda request: ranges.append(request.headers.get("range", "")) if is_download(request) else None
        self.assertEqual(self.output_of("cat", "drive:shards", "middle"), b"the one")
        start, end = map(int, ranges[-1].removeprefix("bytes=").split("-"))
        self.assertEqual((len(ranges), end + 1 - start), (3, 7))  # after the list and the index
        self.stage("push", "--pack", "data", "shards")
        self.stage("backup", "data", "saved")
        for place, file in (("shards", "shard-000001.tar"), ("saved", "middle")):
            self.rot(f"{place}/{file}", b"the one")
            self.assertEqual(self.output_of("cat", place, "middle", code=1), b"")

    def test_cat_gives_the_last_whole_checkpoint_and_serves_a_pipe(self) -> None:
        whole = checkpoint("whole" * 1000)
        for content in (whole, whole[:-30]):
            self.write("data", {"last.ckpt": content})
            self.stage("backup", "data", "saved")
        self.assertEqual(self.output_of("cat", "saved", "last.ckpt"), whole)
        self.assertEqual(self.output_of("cat", "--at", "2", "saved", "last.ckpt"), whole[:-30])
        piped = subprocess.run(["bash", "-o", "pipefail", "-c", '"$0" cat data/last.ckpt | head -c 2', self.program],
                               cwd=self.work, env=self.environment, capture_output=True, check=True)
        self.assertEqual((piped.stdout, piped.stderr), (b"PK", b""))

    def test_find_looks_at_every_version_of_every_backup(self) -> None:
        self.make_history("all/one/saved")
        self.stage("push", "--pack", "data", "all/shards")
        found = [(match["place"], match["path"], match["snapshot"], match["fate"] or match["state"])
                 for match in self.json_of("find", "all", "*.csv", "a.txt")["matches"]]
        self.assertEqual(found, [
            ("all/one/saved", "a.txt", 1, "replaced"), ("all/one/saved", "a.txt", 2, "live"),
            ("all/one/saved", "lost.csv", 1, "lost"), ("all/one/saved", "old.csv", 1, "moved"),
            ("all/one/saved", "sub/new.csv", 2, "live"),
            ("all/shards", "a.txt", None, "live"), ("all/shards", "sub/new.csv", None, "live")])
        self.stage("find", "all", "*.pt", code=1)
        self.stage("find", "data", "*", code=2)

    def test_diff_compares_two_snapshots(self) -> None:
        self.make_history()
        for words in ((), ("--from", "1", "--to", "now")):
            self.assertEqual([(change["action"], change["path"], change["fate"])
                              for change in self.json_of("diff", *words, "saved", code=1)["changes"]],
                             [("changed", "a.txt", None), ("mode", "empty", None), ("removed", "lost.csv", "lost"),
                              ("removed", "old.csv", "moved"), ("added", "sub/new.csv", None)])
        self.stage("diff", "--from", "1", "saved/sub/deep")
        for words in (("--from", "7", "saved"), ("--from", "1", "data", "saved"), ("--delete", "saved"), ("data",)):
            self.stage("diff", *words, code=2)

    def test_shards_have_only_a_present_and_name_what_they_lack(self) -> None:
        self.write("data", FILES)
        self.stage("push", "--pack", "--shard-size", "1", "data", "shards")
        self.assertEqual(self.names("-R", "--unpack", "shards"), self.names("-R", "data"))
        self.stage("ls", "--at", "3d", "shards", code=2)
        (self.work / "shards/shard-000001.tar").unlink()
        self.assertIn(("failed", "a.txt"), self.stage("ls", "--at", "now", "shards", code=1).problems)
        self.assertIn("shard-000001.tar, which is missing", self.stage("cat", "shards", "a.txt", code=1).text)
