"""Runs the program named by STAGE_PROGRAM against a stand-in, in a home of its own."""

import json
import os
import pty
import random
import re
import select
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tests.drive.standin import DEFAULT_USER, DRIVE_FILE_SCOPE, Hangup, Request, Response, StandIn

MIB = 1 << 20
LONG_AGO = 1_600_000_000
PATIENCE = 120
FILES = {"a.txt": b"alpha\n", "empty": b"", "sub/b.txt": b"beta\n", "sub/deep/c.txt": b"gamma\n"}
TOKEN = re.compile(r"ya29\.[\w-]{8}|1(//|%2F%2F)[\w-]{8}|PRIVATE KEY")


def noise(size: int, seed: int = 0) -> bytes:
    """Cheap to make, and its odd period shows up any piece that lands at a wrong offset."""
    period = random.Random(seed).randbytes(65_537)
    return (period * (size // len(period) + 1))[:size]


def is_chunk(request: Request) -> bool:
    return "upload_id" in request.params and bool(request.body)


def is_create(request: Request) -> bool:
    return request.method == "POST" and request.path.endswith("/drive/v3/files")


def is_download(request: Request) -> bool:
    return request.params.get("alt") == "media"


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.01)


@dataclass(frozen=True)
class Run:
    process: subprocess.Popen[bytes]
    folder: Path

    def _read(self, name: str) -> str:
        return (self.folder / name).read_text(errors="replace")

    @property
    def text(self) -> str:
        """Both streams, as far as they are written."""
        return self._read("stdout") + self._read("stderr")

    @property
    def json(self) -> Any:
        return json.loads(self._read("stdout"))

    @property
    def problems(self) -> list[tuple[str, str]]:
        return sorted((problem["kind"], problem["path"]) for problem in self.json["problems"])

    def wait_for(self, pattern: str) -> str:
        wait_until(lambda: re.search(pattern, self.text) or self.process.poll() is not None,
                   pattern)
        if not (match := re.search(pattern, self.text)):
            raise AssertionError(f"stage ended without printing {pattern}:\n{self.text}")
        return match[0]

    def type(self, line: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(f"{line}\n".encode())
        self.process.stdin.flush()

    def finish(self, code: int = 0) -> "Run":
        if self.process.stdin:
            self.process.stdin.close()
        # With a timeout of its own, wait() would poll in steps of up to 50 ms.
        wait_until(lambda: self.process.poll() is not None, f"the end of {self.process.args!r}")
        if self.process.returncode != code:
            raise AssertionError(
                f"{self.process.args!r} exited {self.process.returncode}, not {code}:\n{self.text}")
        return self

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        if self.process.stdin:
            self.process.stdin.close()


class StageCase(unittest.TestCase):
    """Local paths are relative to `self.work`, where stage runs."""

    scope: str | None = DRIVE_FILE_SCOPE  # of the login that a test starts with
    flags: tuple[str, ...] = ("--own-files-only",)  # for every run
    maxDiff = None

    @cached_property
    def program(self) -> str:
        """Looked up late: the tests of packages bring their own."""
        return os.path.abspath(os.environ["STAGE_PROGRAM"])

    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="stage-case-")))
        self.drive = self.enterContext(StandIn(self.root / "stand-in"))
        self.browser = self.drive.browser
        self.home, self.work = self.root / "home", self.root / "work"
        self.credentials = self.home / "config/stage/credentials"
        self.state = self.home / "state/stage"
        self.home.mkdir()
        self.work.mkdir()
        self.environment = {
            "PATH": os.environ["PATH"], "HOME": str(self.home),
            "ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99",
            **{f"XDG_{kind.upper()}_HOME": str(self.home / kind)
               for kind in ("config", "state", "cache")},
            **self.drive.environment(),
        }
        self._runs: list[Run] = []
        self._writes = 0
        if self.scope:
            self.give_login(self.scope)

    def tearDown(self) -> None:
        for run in self._runs:
            run.kill()
        self.assertEqual(self.drive.counters.crashes, 0, "the stand-in or a hook crashed")
        secrets = [client.secret for client in self.drive.oauth.clients.values()]
        for path in [*self.root.glob("run-*/*"), *self.home.rglob("*")]:
            if path.is_file() and path.parent != self.credentials:
                text = path.read_text(errors="replace")
                self.assertNotRegex(text, TOKEN, f"a token is in {path}")
                self.assertEqual([secret for secret in secrets if secret in text], [], path)

    def give_login(self, scope: str, name: str = "drive", user: str = DEFAULT_USER) -> None:
        """What `stage login` would leave, without the cost of a run."""
        self.credentials.mkdir(parents=True, exist_ok=True)
        (self.credentials / f"{name}.json").write_text(json.dumps({
            "version": 1, "email": user, "scope": scope, "client_id": self.drive.client.id,
            "client_secret": self.drive.client.secret,
            "refresh_token": self.drive.refresh_token(scope, user),
        }))

    def configure(self, text: str) -> None:
        self.credentials.parent.mkdir(parents=True, exist_ok=True)
        (self.credentials.parent / "config.toml").write_text(text)

    def other_machine(self) -> dict[str, str]:
        """Variables for a run that has the same login, and remembers nothing."""
        return {f"XDG_{kind.upper()}_HOME": str(self.home / "other" / kind)
                for kind in ("state", "cache")}

    def start(self, *arguments: str | Path, environment: Mapping[str, str | None] | None = None,
              stdin: int = subprocess.PIPE) -> Run:
        """A variable that is None is unset. The umask is 0, so that stage must choose modes."""
        folder = self.root / f"run-{len(self._runs)}"
        folder.mkdir()
        variables = dict([*self.environment.items(), *(environment or {}).items()])
        # The timeout sets the back-off's step too.
        command = [self.program, *map(str, arguments), "--json", "--timeout", "3", *self.flags,
                   "--log-file", str(folder / "log")]
        with (folder / "stdout").open("wb") as stdout, (folder / "stderr").open("wb") as stderr:
            process = subprocess.Popen(
                command, stdin=stdin, stdout=stdout, stderr=stderr, cwd=self.work, umask=0,
                env={name: value for name, value in variables.items() if value is not None},
                start_new_session=True)
        self._runs.append(Run(process, folder))
        return self._runs[-1]

    def stage(self, *arguments: str | Path, code: int = 0,
              environment: Mapping[str, str | None] | None = None) -> Run:
        return self.start(*arguments, environment=environment).finish(code)

    def on_a_terminal(self, *arguments: str,
                      at_start: Callable[[subprocess.Popen[bytes]], None] | None = None) -> str:
        """All that a run shows. A terminal hands it over in pieces, even after the run's end."""
        terminal, far_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        process = subprocess.Popen([self.program, *arguments], cwd=self.work, env=self.environment,
                                   stdin=subprocess.DEVNULL, stdout=far_end, stderr=far_end)
        os.close(far_end)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        if at_start:
            at_start(process)
        shown = b""
        with suppress(OSError):  # how Linux marks the end
            while select.select([terminal], [], [], PATIENCE)[0] and (data := os.read(terminal, MIB)):
                shown += data
        self.assertEqual(process.wait(PATIENCE), 0, shown)
        return shown.decode()

    def write(self, folder: str, files: Mapping[str, bytes]) -> None:
        """Dates them in the past, each call later than the last, so that stage need not wait."""
        for name, data in files.items():
            path = self.work / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            os.utime(path, (LONG_AGO, LONG_AGO + 100 * self._writes))
        self._writes += 1

    def tree(self, folder: str) -> dict[str, bytes]:
        top = self.work / folder
        return {str(path.relative_to(top)): path.read_bytes() for path in top.rglob("*")
                if path.is_file() and not path.is_symlink()}

    def assert_files(self, found: Mapping[str, bytes], wanted: Mapping[str, bytes]) -> None:
        """Unlike assertEqual, it does not try to show how megabytes differ."""
        self.assertEqual(sorted(found), sorted(wanted))
        self.assertEqual([name for name in wanted if found[name] != wanted[name]], [], "differ")

    def assert_on_drive(self, folder: str, wanted: Mapping[str, bytes]) -> None:
        """Also that no name is there twice. A backup's own files are left out."""
        paths = [path for path, _ in self.browser.walk()]
        self.assertEqual(sorted(paths), sorted(set(paths)))
        self.assert_files({path: data for path, data in self.browser.tree(folder).items()
                           if not path.startswith(".stage/")}, wanted)

    def in_trash(self) -> list[str]:
        return sorted(item.name for item in self.drive.store.items.values() if item.trashed)

    def once(self, when: Callable[[Request], bool],
             action: Callable[[Request], Response | None]) -> list[Request]:
        """Acts on the first request that matches, which is then in the returned list."""
        met: list[Request] = []

        def hook(request: Request) -> Response | None:
            with self.drive.lock:
                if met or not when(request):
                    return None
                met.append(request)
            return action(request)

        self.drive.before_request = hook
        return met

    def carry_out(self, request: Request) -> None:
        """For a hook: Drive does the work, and its reply is thrown away."""
        with self.drive.lock:
            self.drive.api.answer(request, lambda _user: None)

    def kill_at(self, when: Callable[[Request], bool], *arguments: str) -> None:
        """Kills a run at a request, which goes unanswered, once it has noted an offset."""
        def hold(_request: Request) -> None:
            wait_until(lambda: run.process.returncode is not None, "the kill")
            raise Hangup

        def noted() -> bool:
            return any(self.state.rglob("*.progress")) or any(
                re.search(rb"\tpartial\t.*\t[1-9]\d{6,}\t", path.read_bytes())
                for path in self.state.rglob("*journal*") if path.is_file())

        held = self.once(when, hold)
        run = self.start(*arguments)
        wait_until(lambda: held and noted() or run.process.poll() is not None, "progress")
        self.assertIsNone(run.process.poll(), run.text)
        run.kill()
