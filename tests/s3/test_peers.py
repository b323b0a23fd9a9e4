"""What other programs make of a pushed tree, and what stage makes of theirs."""

import os
import shutil
import stat
import subprocess

from bench.s3_server import ACCESS_KEY, SECRET_KEY
from tests.drive.stage_case import LONG_AGO
from tests.s3.s3_case import TREE, S3Case


class Peers(S3Case):
    def peer(self, program: str, *words: str) -> None:
        if not shutil.which(program):
            self.skipTest(f"{program} is not installed")
        direct = self.server.environment()
        remote = {"TYPE": "s3", "PROVIDER": "Minio", "ENDPOINT": direct["AWS_ENDPOINT_URL"],
                  "ACCESS_KEY_ID": ACCESS_KEY, "SECRET_ACCESS_KEY": SECRET_KEY}
        variables = {f"RCLONE_CONFIG_S3_{name}": value for name, value in remote.items()}
        flags = [] if program == "rclone" else ["--endpoint-url", direct["AWS_ENDPOINT_URL"]]
        ran = subprocess.run([program, *flags, *words], cwd=self.work, capture_output=True, text=True,
                             env=self.environment | direct | variables)
        self.assertEqual(ran.returncode, 0, ran.stderr)

    def assert_both_ways(self, download: list[str], *uploads: list[str]) -> None:
        self.write("data", TREE)
        (self.work / "data/a.txt").chmod(0o700)
        self.stage("push", "data/", f"{self.url}/ours")
        self.peer(*download)
        self.assert_files(self.tree("got"), TREE)
        for upload in uploads:
            self.peer(*upload)
        self.proxy.reset_counts()
        self.stage("push", "data/", f"{self.url}/theirs")
        self.assertEqual(self.proxy.bytes_up, 0)
        self.assertEqual(self.count(lambda it: it.method == "GET" and it.path.endswith(".txt")
                                    and not it.query), 0, "a small file was read to compare it")
        self.stage("pull", f"{self.url}/theirs", "back")
        self.assert_files(self.tree("back"), TREE)
        self.assert_as_the_original("back")

    def assert_as_the_original(self, folder: str) -> None:
        found = (self.work / folder / "a.txt").stat()
        self.assertEqual((stat.S_IMODE(found.st_mode), found.st_mtime), (0o700, LONG_AGO))

    def test_rclone(self) -> None:
        self.assert_both_ways(["rclone", "copy", "--metadata", f"s3:{self.bucket}/ours", "got"],
                              ["rclone", "copy", "data", f"s3:{self.bucket}/theirs"])
        self.assert_as_the_original("got")

    def test_s5cmd(self) -> None:
        self.assert_both_ways(["s5cmd", "cp", f"{self.url}/ours/*", "got/"],
                              ["s5cmd", "cp", "data/", f"{self.url}/theirs/"])

    def test_aws(self) -> None:
        # MinIO sends no "100 Continue" for an empty file, after which aws misreads the next answer
        # on that connection. So the empty file goes by itself.
        self.assert_both_ways(["aws", "s3", "sync", f"{self.url}/ours", "got"],
                              ["aws", "s3", "sync", "--exclude=empty", "data", f"{self.url}/theirs"],
                              ["aws", "s3", "cp", "data/empty", f"{self.url}/theirs/"])

    def test_the_time_of_an_upload_does_not_pass_for_the_files_own(self) -> None:
        self.put("theirs/a.txt", b"other\n")
        uploaded = self.stage("ls", f"{self.url}/theirs").json["entries"][0]["mtime"]
        self.write("data", {"a.txt": b"alpha\n"})
        os.utime(self.work / "data/a.txt", (uploaded, uploaded))
        run = self.stage("push", "data/.", f"{self.url}/theirs/", code=1)
        self.assertEqual(run.problems, [("conflict", "a.txt")])

    def test_the_attributes_of_s3cmd_are_read_and_others_are_kept(self) -> None:
        self.put("old/a.txt", b"x", s3cmd_attrs=f"gid:1/mode:{0o100700}/mtime:{LONG_AGO}", by="ana")
        self.stage("pull", f"{self.url}/old", "back")
        self.assert_as_the_original("back")
        os.utime(self.work / "back/a.txt", (5, 5))
        self.stage("push", "back/", f"{self.url}/old")
        headers = self.server.call("HEAD", f"{self.bucket}/old/a.txt").headers
        self.assertEqual((headers["x-amz-meta-mtime"], headers["x-amz-meta-by"]), ("5", "ana"))
