"""The kills and cuts of tests/engine, on stores that also fail some requests."""

import random
import subprocess
from pathlib import Path
from typing import Any

from tests.drive.stage_case import Run
from tests.engine import test_chaos
from tests.s3.s3_case import S3Case


class OnMinio(S3Case, test_chaos.OverSftp):
    def setUp(self) -> None:
        super().setUp()
        self.far = f"{self.url}/"
        self.proxy.dice = random.Random(self.id())

    def tearDown(self) -> None:
        super().tearDown()
        self.assertEqual(self.server.abandoned_parts(self.bucket), [])

    def far_tree(self, folder: str) -> test_chaos.Files:
        return self.objects(folder) if folder else dict.fromkeys(self.server.keys(self.bucket), b"")

    def progress(self) -> int:
        return len(self.proxy.requests)

    def cut_links(self) -> None:
        self.proxy.drop_connections()


class EncryptedOnGarage(OnMinio):
    make = "garage"

    def setUp(self) -> None:
        super().setUp()
        subprocess.run(["age-keygen", "-o", self.work / "key.txt"], check=True, capture_output=True)

    def start(self, *arguments: str | Path, **options: Any) -> Run:
        if arguments[0] == "backup":
            arguments = ("backup", "--encrypt", *arguments[-2:])
        if arguments[0] in ("backup", "prune", "restore"):
            arguments = (*arguments, "--key", "key.txt")
        return super().start(*arguments, **options)
