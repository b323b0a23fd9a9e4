"""Times stage beside rclone on the stand-in for Google Drive, and prints a Markdown table.

Exits 1 if a command fails or a copy is wrong. A missed goal shows only in the table.
"""

import argparse
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bench.datasets import MIB, dataset_in
from bench.harness import Failure, run_main, scratch_folder
from bench.main import BUILT_STAGE
from bench.timing import Sample, time_command
from bench.trial import require_equal
from tests.drive.standin import StandIn

MEMORY_GOAL_MB = 300
# rclone would need hours for `images`, so its rate is taken over this long.
RCLONE_SAMPLE_SECONDS = 60
FOLDER = "Backups/set"


@dataclass(frozen=True)
class Account:
    """A fresh Drive, which both tools are logged in to."""

    drive: StandIn
    home: Path
    environment: dict[str, str]

    def run(self, command: list[str]) -> Sample:
        """Each run starts as a nightly one does: without an access token."""
        self.drive.reset_counters()
        for token in self.home.rglob("*.token"):
            token.unlink()
        self.drive.write_rclone_config(self.home / "rclone.conf")
        return time_command(command, self.environment)

    def start(self, command: list[str]) -> subprocess.Popen[bytes]:
        quiet = subprocess.DEVNULL
        return subprocess.Popen(command, env=self.environment, stdout=quiet, stderr=quiet)

    def check(self, command: list[str], dataset: Path) -> None:
        self.drive.set(latency=0)
        self.run([*command, str(self.home / "copy")])
        require_equal(dataset, self.home / "copy", command[0])


@contextmanager
def fresh_account(parent: Path) -> Iterator[Account]:
    with scratch_folder(parent) as home, StandIn() as drive:
        environment = {"PATH": os.environ["PATH"], "HOME": str(home), **drive.environment()}
        environment["RCLONE_CONFIG"] = str(home / "rclone.conf")
        account = Account(drive, home, environment)
        account.run([str(BUILT_STAGE), "login", "--import", str(home / "rclone.conf")])
        drive.set(latency=0.3, write_rate=3, write_burst=100)
        yield account


def stage(verb: str, dataset: Path | None = None) -> list[str]:
    return [str(BUILT_STAGE), verb, *([str(dataset)] if dataset else []), f"drive:{FOLDER}"]


def rclone(dataset: Path) -> list[str]:
    return ["rclone", "copy", str(dataset), f"gd:{FOLDER}"]


def line(work: str, peer: str, ours: str, goal: str, met: bool, sample: Sample) -> str:
    megabytes = sample.peak_bytes // 10**6
    verdict = "yes" if met and megabytes < MEMORY_GOAL_MB else "no"
    return f"| {work} | {peer} | {ours} | {goal} | {verdict} | {megabytes} |"


def first_backup(scratch: Path) -> str:
    dataset = dataset_in(scratch, "images")
    with fresh_account(scratch) as account:
        sample = account.run(stage("backup", dataset))
        writes = account.drive.counters.writes
        account.check(stage("restore"), dataset)
    with fresh_account(scratch) as account, account.start(rclone(dataset)) as process:
        with suppress(subprocess.TimeoutExpired):
            process.wait(RCLONE_SAMPLE_SECONDS)
        process.kill()
        rate = len(account.drive.browser.tree("")) / RCLONE_SAMPLE_SECONDS
    peer = f"{rate:.1f} files a second, over {RCLONE_SAMPLE_SECONDS} s"
    ours = f"{sample.seconds:.1f} s, {writes} writes"
    met = sample.seconds < 25 and writes < 120
    return line("first `backup` of `images`", peer, ours, "under 25 s and 120 writes", met, sample)


def small_push(scratch: Path) -> str:
    dataset = dataset_in(scratch, "handful")
    with fresh_account(scratch) as account:
        sample = account.run(stage("push", dataset))
        account.check(stage("pull"), dataset)
    with fresh_account(scratch) as account:
        peer = account.run(rclone(dataset))
    times = f"{peer.seconds:.1f} s", f"{sample.seconds:.1f} s"
    return line("`push` of 32 small files in 6 folders", *times, "under 4 s", sample.seconds < 4, sample)


def unchanged_backup(scratch: Path) -> str:
    dataset = dataset_in(scratch, "few")

    def second_run(command: list[str]) -> tuple[int, Sample]:
        with fresh_account(scratch) as account:
            account.drive.set(latency=0, write_rate=-1)
            account.run(command)
            account.drive.set(latency=0.3, write_rate=3)
            sample = account.run(command)
            return account.drive.counters.requests, sample

    ours, sample = second_run(stage("backup", dataset))
    peer, _ = second_run(rclone(dataset))
    counts = f"{peer} requests", f"{ours} requests"
    return line("`backup` of `few`, unchanged", *counts, "at most 10", ours <= 10, sample)


def killed_upload(scratch: Path) -> str:
    dataset = dataset_in(scratch, "model")
    size = 256 * MIB

    def times_sent(command: list[str]) -> tuple[float, Sample]:
        with fresh_account(scratch) as account:
            account.drive.reset_counters()
            with account.start(command) as process:
                # Part-way into a chunk, so that the kill does cost something.
                while account.drive.counters.bytes_uploaded < size // 2 + 6 * MIB:
                    if process.poll() is not None:
                        raise Failure(f"{command[0]} ended before it could be killed")
                    time.sleep(0.001)
                process.kill()
            time.sleep(1)
            before = account.drive.counters.bytes_uploaded
            sample = account.run(command)
            sent = before + account.drive.counters.bytes_uploaded
            account.check(stage("pull"), dataset)
            return sent / size, sample

    ours, sample = times_sent(stage("push", dataset))
    peer, _ = times_sent(rclone(dataset))
    shares = f"{peer:.2f} times its size", f"{ours:.2f} times"
    return line("256 MiB, killed half-way and run again", *shares, "at most 1.15", ours <= 1.15, sample)


ROWS: dict[str, Callable[[Path], str]] = {
    "images": first_backup,
    "handful": small_push,
    "unchanged": unchanged_backup,
    "killed": killed_upload,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/drive", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; default: all")
    parser.add_argument("--scratch", type=Path, default="/dev/shm", metavar="DIR")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {', '.join(sorted(unknown))}")
    print("| Work | rclone | `stage` | Goal | Met | Peak MB |\n|---|---|---|---|---|--:|", flush=True)
    with scratch_folder(options.scratch) as scratch:
        for name in options.rows or ROWS:
            print(ROWS[name](scratch), flush=True)
    return 0


if __name__ == "__main__":
    run_main(main)
