"""Types the commands of docs/s3.md, with every store that it names on loopback."""

import re
import shutil

from bench.s3_server import ACCESS_KEY, SECRET_KEY, minio
from tests.drive.stage_case import FILES
from tests.manual.docs_case import RUN, DocsCase, follows
from tests.manual.pages import blocks, sections


class S3(DocsCase):
    def setUp(self) -> None:
        if not shutil.which("minio"):
            self.skipTest("minio is not installed")
        super().setUp()
        (self.root / "minio").mkdir()
        self.server = self.enterContext(minio(self.root / "minio"))
        self.server.call("PUT", "lab-backups")
        self.endpoint = f"http://127.0.0.1:{self.server.port}"

    def block(self, heading: str, language: str) -> str:
        text = blocks(sections("s3.md")[heading], language)[0]
        text = text.replace("YOUR-ACCESS-KEY", ACCESS_KEY).replace("YOUR-SECRET-KEY", SECRET_KEY)
        return re.sub(r"https://[\w.-]+", self.endpoint, text)

    @follows("s3.md")
    def test_with_the_smallest_set_up(self) -> None:
        self.write(".aws", {"credentials": self.block("Keys", "ini").encode()})
        self.follow()
        self.assertEqual(self.server.tree("lab-backups/dataset"), FILES)
        self.assert_files(self.tree("run42"), RUN)

    @follows("s3.md", "Named stores")
    def test_named_stores(self) -> None:
        self.configure(self.block("Named stores", "toml"))
        remote = (f"type = s3\nendpoint = {self.endpoint}\naccess_key_id = {ACCESS_KEY}\n"
                  f"secret_access_key = {SECRET_KEY}\n")
        self.write("", {
            ".s3cfg": f"[default]\naccess_key = {ACCESS_KEY}\nsecret_key = {SECRET_KEY}\n"
                      f"host_base = {self.endpoint}\n".encode(),
            ".aws/credentials": self.block("Keys", "ini").replace("default", "surf").encode(),
            ".rclone.conf": f"[s3allas]\n{remote}[lumi-465000001-private]\n{remote}".encode()})
        self.write("results", FILES)
        self.assertIn("lab-backups/", self.follow())
        self.assertEqual(self.server.tree("lab-backups/dataset"), FILES)
        self.assertEqual(self.server.tree("lab-backups/results")["a.txt"], FILES["a.txt"])
