"""Plain trees in a bucket, and every command on one."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

from tests.drive.stage_case import FILES, LONG_AGO, MIB, noise
from tests.s3.s3_case import TREE, S3Case


class Trees(S3Case):
    def test_a_tree_comes_back_with_its_modes_times_links_and_empty_folders(self) -> None:
        self.write("data", TREE | {os.fsdecode(b"latin\xe9\n"): b"bytes"})
        data, back = self.work / "data", self.work / "back"
        (data / "void").mkdir()
        (data / "link").symlink_to("sub/b.txt")
        (data / "sub").chmod(0o700)
        (data / "a.txt").chmod(0o751)
        os.utime(data / "a.txt", ns=(0, LONG_AGO * 10**9 + 123))
        self.stage("push", "data", f"{self.url}/copy")
        self.stage("pull", f"{self.url}/copy", "back")
        self.assert_files(self.tree("back"), self.tree("data"))
        self.assertEqual(os.readlink(back / "link"), "sub/b.txt")
        for name in ("a.txt", "sub", "void", "large"):
            was, now = (data / name).stat(), (back / name).stat()
            self.assertEqual((now.st_mode, now.st_mtime_ns), (was.st_mode, was.st_mtime_ns), name)
        self.stage("verify", "data", f"{self.url}/copy")

    def test_an_unchanged_push_only_lists_and_still_sees_an_edit(self) -> None:
        self.write("data", FILES)
        push = ("push", "data/", f"{self.url}/copy")
        self.stage(*push)
        self.proxy.reset_counts()
        self.stage(*push)
        self.assertEqual(self.count(lambda it: it.writes or it.path.endswith(".txt")), 0)
        self.put("copy/a.txt", b"ALPHA\n")
        self.write("data", {"a.txt": b"mine!\n"})
        self.assertEqual(self.stage(*push, code=1).problems, [("conflict", "a.txt")])
        self.assertEqual(self.objects("copy")["a.txt"], b"ALPHA\n")

    def test_a_renamed_file_is_not_sent_again(self) -> None:
        self.write("data", FILES | {"large": noise(9 * MIB)})
        self.stage("push", "data/", f"{self.url}/copy")
        (self.work / "data/large").rename(self.work / "data/moved")
        shutil.rmtree(self.work / "data/sub/deep")
        self.proxy.reset_counts()
        self.stage("push", "--delete", "data/", f"{self.url}/copy")
        self.assertLess(self.proxy.bytes_up, MIB)
        self.assert_files(self.objects("copy"), self.tree("data"))
        self.assertNotIn("sub/deep/", self.server.keys(f"{self.bucket}/copy"))

    def test_a_long_listing_is_whole_and_is_asked_for_in_stretches(self) -> None:
        names = [f"sample{number:05}" for number in range(0, 4800, 2)] + ["sample03/in", "z/in"]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda name: self.put(f"flat/{name}"), names))
        shown = subprocess.check_output([self.program, "ls", "-R", f"{self.url}/flat"], text=True,
                                        env=self.environment).split()
        self.assertEqual(shown, sorted([*names, "sample03/", "z/"]))
        markers = {it.query.get("marker", "").removeprefix("flat/") for it in self.proxy.requests}
        self.assertTrue(markers - {"", *names}, "every page waited for the one before")
        self.assertLess(len(self.proxy.requests), 60)

    def test_every_command_takes_a_bucket_on_either_side(self) -> None:
        self.serve()
        self.write("far/run", TREE)
        self.stage("backup", "cluster:run", f"{self.url}/saved")
        self.stage("restore", f"{self.url}/saved", "cluster:again")
        self.assert_files(self.tree("far/again"), TREE)
        self.stage("push", "cluster:run", f"{self.url}/plain")
        self.stage("push", f"{self.url}/plain", f"{self.url}/twin")
        self.stage("diff", f"{self.url}/plain", f"{self.url}/twin")
        self.stage("backup", f"{self.url}/twin", "from-bucket")
        self.stage("restore", "from-bucket", "local")
        self.assert_files(self.tree("local"), TREE)
        self.stage("push", "--pack", "local", f"{self.url}/shards")
        self.stage("pull", "--unpack", f"{self.url}/shards", "unpacked")
        self.assert_files(self.tree("unpacked"), TREE)
        self.stage("push", "from-bucket", f"{self.url}/second")
        self.assert_files(self.restored("second"), TREE)
        for words in (["check", "--read-data"], ["snapshots"], ["du"], ["status"],
                      ["prune", "--keep-last", "1"]):
            self.stage(*words, f"{self.url}/saved")
        self.assertIn("sub/b.txt", self.stage("find", f"{self.url}/saved", "b.*").text)
        self.assertIn("no way to ask", self.stage("quota", "--warn", "90%", self.url).text)
        self.stage("pull", "--move", f"{self.url}/plain/sub/*.txt", "taken/")
        self.assertEqual(self.tree("taken"), {"b.txt": FILES["sub/b.txt"]})
        self.assertNotIn("sub/b.txt", self.objects("plain"))
        self.stage("rm", "-r", "--force", f"{self.url}/twin")
        self.assertEqual(self.server.keys(f"{self.bucket}/twin"), [])
        subprocess.run([self.program, "exec", "--in", f"{self.url}/shards", "--out",
                        f"{self.url}/job", "--", "sh", "-c", 'cp "$STAGE_IN/shards/a.txt" "$STAGE_OUT"'],
                       env=self.environment | {"TMPDIR": str(self.root)}, check=True,
                       capture_output=True)
        self.assertEqual(self.restored("job"), {"a.txt": FILES["a.txt"]})

    def test_doctor_passes_and_leaves_nothing(self) -> None:
        checks = {it["name"]: it for it in self.stage("doctor", self.url).json["checks"]}
        self.assertEqual([name for name, it in checks.items() if it["status"] != "ok"],
                         ["keys", "route"])
        self.assertEqual("not heeded" in checks["conditions"]["detail"], self.make == "garage")
        self.assertEqual(self.server.keys(self.bucket), [])


class TreesOnGarage(Trees):
    make = "garage"

    def test_keys_that_no_file_can_have_are_named_and_skipped(self) -> None:
        for key in ("good", "../out", "/double", ".", "twin", "twin/inner", "marked/inner"):
            self.put(f"odd/{key}", b"data")
        self.put("odd/marked")
        run = self.stage("pull", f"{self.url}/odd", "in/back", code=1)
        self.assertEqual([path.removeprefix(f"/{self.bucket}/odd/") for _, path in run.problems],
                         [".", "../", "/", "twin"])
        self.assertEqual(sorted(self.tree("in")),
                         ["back/good", "back/marked/inner", "back/twin/inner"])
