"""A server or a backup that lies gets a clear error, and nothing is written outside."""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from tests.drive.stage_case import FILES, MIB, noise
from tests.engine.server_case import ServerCase


class BadServer(ServerCase):
    def pull_from(self, vice: str, code: int = 1) -> str:
        self.serve(f"ForceCommand {sys.executable} {Path(__file__).with_name('bad_server.py')} {vice}")
        said = self.stage("pull", "cluster:/data", "in/copy", code=code).text
        self.assertLessEqual(set(os.listdir(self.work)), {"far", "in"})
        self.assertEqual(os.listdir(self.work / "in") if (self.work / "in").exists() else ["copy"], ["copy"])
        return said

    def test_names_that_lead_outside(self) -> None:
        self.assertIn("no file can have such a name", self.pull_from("names"))
        self.assertEqual(self.tree("in"), {"copy/good": b"data"})
        self.assertFalse(Path("/tmp/stage-out").exists())

    def test_an_oversized_packet(self) -> None:
        self.assertIn("where a reply should start", self.pull_from("length", code=3))

    def test_an_oversized_count(self) -> None:
        self.assertIn("malformed", self.pull_from("count"))

    def test_an_oversized_name(self) -> None:
        self.assertIn("a name of over 1,024 bytes", self.pull_from("long-name"))

    def test_more_data_than_was_asked_for(self) -> None:
        self.assertIn("malformed", self.pull_from("long-data"))
        self.assertEqual(self.tree("in"), {})

    def test_a_listing_that_repeats(self) -> None:
        self.assertIn("does not end", self.pull_from("repeats"))

    def test_a_listing_of_empty_pages(self) -> None:
        self.assertIn("does not end", self.pull_from("empty-pages"))

    def test_a_listing_of_ever_new_bad_names(self) -> None:
        self.assertIn("does not end", self.pull_from("endless-bad-names"))

    def test_folders_without_a_bottom(self) -> None:
        self.serve(f"ForceCommand {sys.executable} {Path(__file__).with_name('bad_server.py')} depth")
        self.assertIn("longer than 4,096 bytes", self.stage("diff", "cluster:/data", "in", code=1).text)

    def test_silence(self) -> None:
        self.serve(f"ForceCommand {sys.executable} {Path(__file__).with_name('bad_server.py')} silence")
        self.configure("")
        run = self.start("pull", "cluster:/data", "in")
        run.wait_for("nothing was answered for")


class TamperedBackup(ServerCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("data", FILES)
        self.stage("backup", "--pack", "always", "data", "saved")

    def rewrite_manifest(self, change: Callable[[bytes], bytes]) -> None:
        for folder in ("snapshots", "spare"):
            [path] = self.work.glob(f"saved/.stage/{folder}/*")
            text = change(subprocess.check_output(["zstd", "-dc", path]))
            path.chmod(0o644)
            path.write_bytes(subprocess.check_output(["zstd", "-c"], input=text))

    def restore(self, code: int) -> str:
        said = self.stage("restore", "saved", "in/back", code=code).text
        self.assertLessEqual(set(os.listdir(self.work)), {"data", "saved", "in"})
        for name, data in self.tree("in").items():
            self.assertEqual(data, FILES[name.removeprefix("back/")])
        return said

    def test_a_manifest_with_a_path_that_leads_outside(self) -> None:
        self.rewrite_manifest(lambda text: text.replace(b"\ta.txt", b"\t../../a.txt"))
        self.assertIn("damaged", self.restore(1))

    def test_a_manifest_with_a_link_for_a_folder(self) -> None:
        link = b"\nl\tsub\t0\t777\t1.000000000\t../..\t0\t1\t-\t-\t-"
        self.rewrite_manifest(lambda text: re.sub(rb"\nd\tsub\t.*", link, text))
        self.assertIn("sub is no longer a folder",
                      self.stage("restore", "saved", "in/back").text)
        self.assertLessEqual(set(os.listdir(self.work)), {"data", "saved", "in"})

    def test_a_manifest_that_unpacks_without_end(self) -> None:
        self.rewrite_manifest(lambda text: text + b"x" * (100 * MIB))
        self.assertIn("unpacks to over 4,000 times", self.restore(1))

    def test_a_manifest_with_a_huge_size(self) -> None:
        self.rewrite_manifest(lambda text: text.replace(b"a.txt\t6\t", b"a.txt\t%d\t" % 2**62))
        self.assertIn("a.txt", self.stage("check", "saved", code=1).text)
        self.restore(1)

    def test_a_pack_with_other_content(self) -> None:
        self.write("data", {"a.txt": (content := noise(8000))})
        self.stage("backup", "--pack", "always", "data", "saved")
        pack = max(self.work.glob("saved/.stage/packs/*.tar.zst"))
        self.assertIn(content[100:200], pack.read_bytes())
        pack.write_bytes(pack.read_bytes().replace(content[100:200], noise(100, 1)))
        self.assertIn("damaged", self.restore(1))
