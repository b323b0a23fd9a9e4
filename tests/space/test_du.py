"""What takes the room, what of it is saved, and what would help."""

import os
import shlex
import unicodedata
from typing import Any

from tests.drive.stage_case import FILES, MIB
from tests.space.space_case import SpaceCase

MANY = {f"lib/site/{number}.py": b"x" for number in range(1000)}


class Du(SpaceCase):
    def entries(self, *words: str) -> dict[str, Any]:
        return {entry["path"]: entry for entry in self.json_of("du", *words)["entries"]}

    def sizes(self, *words: str) -> dict[str, tuple[int, int]]:
        return {path: (entry["bytes"], entry["files"]) for path, entry in self.entries(*words).items()}

    def test_every_kind_of_place_gives_the_same_sums(self) -> None:
        self.serve()
        self.write("far/data", FILES)
        (self.work / "far/data/nothing").mkdir()
        (self.work / "far/data/link").symlink_to("sub")
        self.stage("push", "far/data", "drive:data")
        top = {".": (17, 5), "sub": (11, 2), "nothing": (0, 0)}
        for place in ("far/data", "cluster:data", "drive:data"):
            self.assertEqual(self.sizes(place), top | {"sub/deep": (6, 1)})
            self.assertEqual(self.sizes("--depth", "1", place), top)

    def test_a_hard_link_counts_once_where_it_shows(self) -> None:
        self.serve(shell=True)
        self.write("far/data", {"one": b"12345"})
        os.link(self.work / "far/data/one", self.work / "far/data/two")
        for place in ("far/data", "cluster:data"):
            self.assertEqual(self.sizes(place), {".": (5, 1)})

    def test_it_says_what_is_saved_and_what_the_purge_will_take(self) -> None:
        self.serve()
        self.purge_scratch()
        self.write("far/scratch/run", {"saved": b"1234", "edited": b"12"})
        self.stage("backup", "cluster:scratch/run", "backups/run")
        self.write("far/scratch/run", {"edited": b"ab"})
        (self.work / "far/scratch/fresh").write_bytes(b"1")
        for words in ((), ("--backup", "backups/run"), ("--backup", "backups")):
            top = self.entries("cluster:scratch", *words)["."]
            self.assertEqual((top["bytes"], top["bytes_saved"], top["bytes_expiring"]), (7, 4, 6))
        self.assertIn("1 file (2 B) in no backup", self.json_of("du", "cluster:scratch")["advice"][0]["reason"])
        (self.work / "backups").rename(self.work / "elsewhere")
        self.assertIn("is not counted", self.stage("du", "cluster:scratch").text)

    def test_its_advice_can_be_typed(self) -> None:
        self.write("data/it's here/env", MANY | {"pyvenv.cfg": b""})
        self.write("data/.cache/pip", {"wheel": bytes(5 * MIB)})
        self.write("data/done", {"model": bytes(3 * MIB)})
        self.stage("backup", "data/done", "saved")
        self.assertEqual(self.entries("data")["it's here/env"]["remakeable"], "Python environment")
        for by, gone in (("bytes", ".cache/pip"), ("bytes", "done"), ("files", "it's here/env")):
            [advice] = self.json_of("du", "--by", by, "data")["advice"]
            self.stage(*shlex.split(advice["command"])[1:], *["-f"] * ("pip" in gone))
            self.assertFalse((self.work / "data" / gone).exists(), advice)

    def test_one_screen_names_the_deep_culprits_in_80_columns(self) -> None:
        self.write("data", {f"run{number}/log": b"1" for number in range(40)})
        self.write("data/a/b/c/d", MANY | {f"../{'数据' * 40}/e\u0301.pt": bytes(100_000)})
        self.stage("backup", "data", "数据" * 40)
        screen = self.screen_of("du", "data")
        self.assertLessEqual(len(screen), 24)
        self.assertRegex("\n".join(screen), r"1,000 ###### +100% +d/lib/site/\n")
        self.assertRegex("\n".join(screen), r"97.7 KiB ###### .*\.\.\..*数据/e\u0301.pt\n")
        for line in screen + self.screen_of("status") + self.screen_of("du", "数据" * 40)[1:]:
            if not line.startswith("  stage "):  # A command stays whole, to be pasted.
                self.assertLess(sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line), 81, line)

    def test_results_beside_an_environment_and_backups_are_never_called_remakeable(self) -> None:
        self.write("data/project", MANY | {"pyvenv.cfg": b"", "results/thesis.h5": bytes(2 * MIB)})
        self.write("run/.cache/pip", {"wheel": bytes(2 * MIB)})
        self.stage("backup", "run", "data/saved")
        done = self.json_of("du", "--by", "bytes", "data")
        self.assertEqual(([entry["path"] for entry in done["entries"] if entry["remakeable"]], done["advice"]), ([], []))
        self.assertRegex(self.output_of("du", "data").decode(), r"(?s)results/thesis.h5\n.*saved/ \(backup\)\n")

    def test_by_owner(self) -> None:
        self.write("data", FILES)
        [owner] = self.json_of("du", "--by", "Owner", "data")["owners"]
        self.assertEqual(owner, {"owner": (self.work / "data").owner(), "bytes": 17, "files": 4})
        self.assertIn("bytes, files or owner", self.stage("du", "--by", "size", "data", code=2).text)

    def test_a_backups_room_is_split_as_prune_would_free_it(self) -> None:
        self.write("data", {"live": b"a" * 10, "lost": b"b" * 200, "retired": b"c" * 3000, "log": b"1"})
        self.stage("backup", "data", "saved")
        self.write("data", {"live": b"A" * 40_000, "log": b"12"})
        (self.work / "data/lost").unlink()
        self.stage("rm", "--saved-in", "saved", "data/retired")
        self.stage("backup", "data", "saved")
        top = self.entries("saved")["."]
        self.assertEqual([top[f"bytes_{kind}"] for kind in ("live", "lost", "retired", "older")], [40_002, 200, 3000, 10])
        self.assertEqual(self.json_of("prune", "--keep-last", "1", "saved")["bytes_freed"], 10)

    def test_the_quota_stands_beside_it(self) -> None:
        self.write("data", FILES)
        self.stage("push", "data", "drive:data")
        [row] = self.json_of("du", "drive:data")["quota"]
        self.assertEqual(row["bytes_used"], self.json_of("quota", "drive:")[0]["bytes_used"])
