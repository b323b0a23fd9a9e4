"""Real kills and link cuts at random moments. STAGE_CHAOS_ROUNDS is per verb and place."""

import os
import random
import shutil
import time
from collections.abc import Callable

from tests.drive.stage_case import MIB, noise, wait_until
from tests.engine.server_case import ServerCase

ROUNDS = int(os.environ.get("STAGE_CHAOS_ROUNDS", "1"))
Files = dict[str, bytes]


def version(number: int) -> Files:
    small = {f"d{i % 3}/f{i}": noise(2000 + i, number * 100 + i) for i in range(12)}
    return small | {"large": noise(5 * MIB) + noise(5 * MIB, number), f"moving/{number}": noise(MIB)}


class OverSftp(ServerCase):
    far = "cluster:"

    def setUp(self) -> None:
        super().setUp()
        self.serve()
        self.dice = random.Random(self.id())

    def far_tree(self, folder: str) -> Files:
        return self.tree(f"far/{folder}")

    def progress(self) -> int:
        """Grows while a run talks to the far side."""
        return self.relay.carried

    def cut_links(self) -> None:
        self.relay.cut()

    def set_data(self, number: int) -> Files:
        shutil.rmtree(self.work / "data", ignore_errors=True)
        self.write("data", files := version(number))
        return files

    def torment(self, words: tuple[str, ...], prepare: Callable[[int], None],
                check: Callable[[bool], None]) -> None:
        """A blow counts only if the run was still going. `check` is told if it has been rerun."""
        blows, number, longest = 0, 0, 0.5
        while blows < ROUNDS:
            prepare(number := number + 1)
            before = self.progress()
            run = self.start(*words)
            wait_until(lambda: self.progress() > before or run.process.poll() is not None, "a start")
            time.sleep(delay := self.dice.uniform(0, longest))
            if run.process.poll() is None:
                blows += 1
                run.kill() if self.dice.random() < 0.6 else self.cut_links()
                self.assertIn(run.process.wait(120), (-9, 0, 3), run.text)
            else:
                longest = (longest + delay) / 2
                run.finish()
            self.settle()
            check(run.process.returncode == 0)
            self.stage(*words)
            check(True)
            litter = [path for path in (*self.tree(""), *self.far_tree("")) if path.endswith(".tmp")]
            self.assertEqual(litter, [])

    def settle(self) -> None:
        """The server may still be carrying out the requests of a dead run."""
        time.sleep(0.2)

    def assert_old_or_new(self, found: Files, versions: list[Files], finished: bool) -> None:
        old, new = versions[-2:]
        if finished:
            return self.assert_files({k: v for k, v in found.items() if not k.endswith(".tmp")}, new)
        self.assertEqual([name for name, data in found.items() if not name.endswith(".tmp")
                          and data not in (old.get(name), new.get(name))], [], "fragments")
        self.assertEqual(old.keys() & new.keys() - found.keys(), set(), "lost")

    def test_push(self) -> None:
        versions: list[Files] = [{}]
        self.torment(("push", "--delete", "data", f"{self.far}copy"),
                     lambda number: versions.append(self.set_data(number)),
                     lambda done: self.assert_old_or_new(self.far_tree("copy"), versions, done))

    def test_pull(self) -> None:
        versions: list[Files] = [{}]

        def prepare(number: int) -> None:
            versions.append(self.set_data(number))
            self.stage("push", "--delete", "data", f"{self.far}copy")

        self.torment(("pull", "--delete", f"{self.far}copy", "back"), prepare,
                     lambda done: self.assert_old_or_new(self.tree("back"), versions, done))

    def back_up(self, number: int) -> None:
        self.kept |= self.set_data(number)
        self.snapshot = self.stage("backup", "--pack", "always", "--plain", "d0", "--plain", "large",
                                   "data", f"{self.far}saved").json["snapshot"]

    def assert_restores(self, wanted: Files, *flags: str) -> None:
        shutil.rmtree(self.work / "back", ignore_errors=True)
        self.stage("restore", *flags, f"{self.far}saved", "back")
        found = self.tree("back")
        self.assertEqual([name for name in wanted if found.get(name) != wanted[name]], [], "lost")

    def test_backup(self) -> None:
        self.kept: Files = {}
        self.back_up(0)

        def check(done: bool) -> None:
            self.assert_restores(version(0), "--at", "1")
            if done:
                self.assert_restores(self.kept)

        self.torment(("backup", "--pack", "always", "--plain", "d0", "data", f"{self.far}saved"),
                     lambda number: self.kept.update(self.set_data(number)), check)

    def test_prune(self) -> None:
        self.kept = {}
        self.back_up(0)
        self.torment(("prune", "--keep-last", "1", f"{self.far}saved"), self.back_up,
                     lambda _done: self.assert_restores(self.kept))

    def test_restore(self) -> None:
        self.kept = {}
        self.back_up(0)
        self.torment(("restore", f"{self.far}saved", "back"),
                     lambda _number: shutil.rmtree(self.work / "back", ignore_errors=True),
                     lambda done: self.assert_old_or_new(self.tree("back"), [{}, self.kept], done))


class OnDrive(OverSftp):
    far = "drive:"

    def setUp(self) -> None:
        super().setUp()
        self.drive.set(latency=0.01)

    def far_tree(self, folder: str) -> Files:
        paths = [path for path, _ in self.browser.walk()]
        self.assertEqual(sorted(paths), sorted(set(paths)), "twins")
        return self.browser.tree(folder) if not folder or self.browser.exists(folder) else {}

    def progress(self) -> int:
        return self.drive.counters.requests

    def cut_links(self) -> None:
        self.drive.drop_connections()
