"""Time and memory of backups at a million and at ten million files, beside restic."""

import argparse
import os
import random
import shutil
import subprocess
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.harness import Failure, run_main, scratch_folder
from bench.main import BUILT_STAGE
from bench.sshd import client_environment
from bench.timing import time_command
from bench.tools import RESTIC_BACKUP, RESTIC_FLAGS

FILES_IN_A_FOLDER = 200
FILES_COMPARED = 20_000
# Small enough to lie in the inode, so that twenty million take a few gigabytes.
LARGEST_FILE = 60


@dataclass(frozen=True)
class Crowd:
    files: int
    in_one_folder: bool

    def path_of(self, number: int) -> str:
        if self.in_one_folder:
            return f"all/sample{number:08}.jpg"
        folder, name = divmod(number, FILES_IN_A_FOLDER)
        return f"shard{folder // 100:03}/label{folder:05}/sample{name:03}.jpg"

    def write_part(self, root: Path, numbers: range) -> None:
        source = random.Random(numbers.start)
        for number in numbers:
            path = f"{root}/{self.path_of(number)}"
            if number % FILES_IN_A_FOLDER == 0:
                os.makedirs(os.path.dirname(path), exist_ok=True)
            file = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
            os.write(file, source.randbytes(16 + number % (LARGEST_FILE - 15)))
            os.close(file)

    def write(self, root: Path) -> None:
        halves = (range(self.files // 2), range(self.files // 2, self.files))
        with ProcessPoolExecutor(len(halves)) as pool:
            list(pool.map(self.write_part, [root] * len(halves), halves))

    def require_restored(self, root: Path, copy: Path) -> None:
        """All are counted, and a sample is compared."""
        count = sum(len(files) for _, _, files in os.walk(copy))
        sample = map(self.path_of, random.sample(range(self.files), FILES_COMPARED))
        if count != self.files or any((root / p).read_bytes() != (copy / p).read_bytes()
                                      for p in sample):
            raise Failure(f"{copy} is not what was backed up")


CROWDS = {
    "million": Crowd(10**6, False),
    "million-flat": Crowd(10**6, True),
    "ten-million": Crowd(10**7, False),
    "ten-million-flat": Crowd(10**7, True),
}


@contextmanager
def own_file_system(inodes: int) -> Iterator[Path]:
    """Few disks have that many inodes to spare, and it is thrown away in an instant."""
    with scratch_folder(Path("/var/tmp")) as home:
        image, mounted = home / "image", home / "mounted"
        mounted.mkdir()
        subprocess.check_call(["mkfs.ext4", "-q", "-O", "inline_data,large_dir,^has_journal",
                               "-N", str(inodes), image, "60G"], stdout=subprocess.DEVNULL)
        subprocess.check_call(["mount", "-o", "loop,noatime", image, mounted])
        try:
            yield mounted
        finally:
            subprocess.check_call(["umount", mounted])


def measure(name: str, program: Path, with_restic: bool, work: Path) -> None:
    crowd, data = CROWDS[name], work / "data"
    environment = {**client_environment(work), "RESTIC_PASSWORD": "benchmark",
                   "RESTIC_REPOSITORY": str(work / "repository")}
    restic = ["env", f"--chdir={data}", shutil.which("restic") or "restic", *RESTIC_FLAGS]

    def both(step: str, ours: list[str | Path], theirs: list[str | Path]) -> None:
        for tool, words in {"stage": [program, *ours], "restic": [*restic, *theirs]}.items():
            if tool == "restic" and not with_restic:
                continue
            sample = time_command([str(word) for word in words], environment)
            print(f"{name}, {step}, {tool}: {sample.seconds:.1f} s "
                  f"({sample.user_seconds:.1f} outside the kernel), "
                  f"{sample.peak_bytes // 10**6} MB", flush=True)

    crowd.write(data)
    if with_restic:
        time_command([*restic, "init"], environment)
    saved = work / "saved"
    for step in ("first backup", "unchanged backup"):
        both(step, ["backup", data, saved], [*RESTIC_BACKUP])
    both("restore", ["restore", saved, work / "back"],
         ["restore", "latest", "--target", work / "restic-back"])
    crowd.require_restored(data, work / "back")
    (data / crowd.path_of(0)).write_text("A second version, so that prune has one to drop.")
    both("one file changed", ["backup", data, saved], [*RESTIC_BACKUP])
    both("prune", ["prune", "--keep-last", "1", saved], ["forget", "--keep-last", "1", "--prune"])
    both("check --read-data", ["check", "--read-data", saved], ["check", "--read-data"])


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/backups", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TREE", help=f"of: {', '.join(CROWDS)}")
    parser.add_argument("--stage", type=Path, default=BUILT_STAGE, metavar="BINARY")
    parser.add_argument("--without-restic", action="store_true")
    options = parser.parse_args()
    if not set(options.names) <= CROWDS.keys():
        parser.error(f"the trees are {', '.join(CROWDS)}")
    for name in options.names or CROWDS:
        with own_file_system(inodes=CROWDS[name].files * 7 // 2) as work:
            measure(name, options.stage.absolute(), not options.without_restic, work)
    return 0


if __name__ == "__main__":
    run_main(main)
