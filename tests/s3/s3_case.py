"""Runs stage against a real S3 server, through the proxy. Each test has a bucket of its own."""

import itertools
import shutil
import tempfile
import threading
import unittest
from collections.abc import Callable
from pathlib import Path

from bench.s3_server import SECRET_KEY, SERVERS, Server
from tests.drive.stage_case import FILES, MIB, Run, noise, wait_until
from tests.engine.server_case import ServerCase
from tests.s3.proxy import Answer, Hangup, Proxy, Request

NO_VARIABLES = dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL",
                              "AWS_REGION"])
TREE = FILES | {"odd +&%?#= é": b"odd", "large": noise(17 * MIB)}
_bucket_numbers = itertools.count()


class S3Case(ServerCase):
    make = "minio"
    scope = None
    flags = ()
    server: Server

    @classmethod
    def setUpClass(cls) -> None:
        if not shutil.which(cls.make):
            raise unittest.SkipTest(f"{cls.make} is not installed")
        folder = cls.enterClassContext(tempfile.TemporaryDirectory(prefix="stage-s3-"))
        cls.server = cls.enterClassContext(SERVERS[cls.make](Path(folder)))

    def setUp(self) -> None:
        super().setUp()
        self.bucket = f"lab{next(_bucket_numbers)}"
        self.url = f"s3://{self.bucket}"
        self.server.call("PUT", self.bucket)
        self.proxy = self.enterContext(Proxy(self.server.port))
        # HTTPS_PROXY still leads to the stand-in for Drive, so no test can reach Amazon.
        self.environment |= self.server.environment(self.proxy.port)
        self.may_hold_keys: set[Path] = set()

    def tearDown(self) -> None:
        super().tearDown()
        for path in {*self.root.glob("run-*/*"), *self.home.rglob("*")} - self.may_hold_keys:
            if path.is_file():
                self.assertNotIn(SECRET_KEY.encode(), path.read_bytes(), f"a key is in {path}")

    def put(self, key: str, data: bytes = b"", **metadata: str) -> None:
        headers = {f"x-amz-meta-{name.replace('_', '-')}": text for name, text in metadata.items()}
        self.server.call("PUT", f"{self.bucket}/{key}", data, headers=headers)

    def objects(self, folder: str) -> dict[str, bytes]:
        return self.server.tree(f"{self.bucket}/{folder}")

    def count(self, when: Callable[[Request], object]) -> int:
        return sum(1 for request in self.proxy.requests if when(request))

    def refuse(self, when: Callable[[Request], object], answer: Answer, times: int = 10**9) -> None:
        left = itertools.count(times, -1)
        self.proxy.hook = lambda request: answer if when(request) and next(left) > 0 else None

    def held_at(self, when: Callable[[Request], object],
                *arguments: str) -> tuple[Run, threading.Event]:
        """Starts a run. Its requests that match are held until the event, and then go through."""
        met, release = threading.Event(), threading.Event()
        self.addCleanup(release.set)

        def hold(request: Request) -> None:
            if when(request):
                met.set()
                release.wait()
                if run.process.poll() is not None:
                    raise Hangup

        self.proxy.hook = hold
        run = self.start(*arguments)
        wait_until(lambda: met.is_set() or run.process.poll() is not None, "the request")
        self.assertIsNone(run.process.poll(), run.text)
        return run, release

    def restored(self, backup: str, *flags: str) -> dict[str, bytes]:
        shutil.rmtree(self.work / "back", ignore_errors=True)
        self.stage("restore", *flags, f"{self.url}/{backup}", "back")
        return self.tree("back")
