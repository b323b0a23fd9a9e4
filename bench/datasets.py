"""Seeded datasets of incompressible bytes: the same on every machine and every run."""

import random
from dataclasses import dataclass
from pathlib import Path

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30
FOLDERS_PER_SHARD = 100


@dataclass(frozen=True)
class SmallFiles:
    folders: int
    files_per_folder: int
    smallest: int
    largest: int

    def write(self, root: Path, source: random.Random) -> None:
        for label in range(self.folders):
            folder = root / f"shard{label // FOLDERS_PER_SHARD:02}" / f"label{label:04}"
            folder.mkdir(parents=True)
            for number in range(self.files_per_folder):
                size = source.randrange(self.smallest, self.largest + 1)
                (folder / f"sample{number:03}.jpg").write_bytes(source.randbytes(size))


@dataclass(frozen=True)
class LargeFile:
    size: int

    def write(self, root: Path, source: random.Random) -> None:
        root.mkdir(parents=True, exist_ok=True)
        with (root / "weights.pt").open("wb") as file:
            for offset in range(0, self.size, MIB):
                file.write(source.randbytes(min(MIB, self.size - offset)))


@dataclass(frozen=True)
class Project:
    """Small files spread over a few folders, some of which lie in others."""

    files: int
    folders: tuple[str, ...]

    def write(self, root: Path, source: random.Random) -> None:
        for number in range(self.files):
            folder = root / self.folders[number % len(self.folders)]
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"file{number:02}.txt").write_bytes(source.randbytes(4 * KIB))


DATASETS: dict[str, SmallFiles | LargeFile | Project] = {
    "handful": Project(32, ("bin", "docs", "logs", "src", "src/models", "src/tools")),
    "few": SmallFiles(folders=20, files_per_folder=25, smallest=KIB, largest=15 * KIB),
    "sample": SmallFiles(folders=50, files_per_folder=100, smallest=KIB, largest=15 * KIB),
    "flat": SmallFiles(folders=1, files_per_folder=5000, smallest=KIB, largest=15 * KIB),
    "images": SmallFiles(folders=500, files_per_folder=100, smallest=KIB, largest=15 * KIB),
    "million": SmallFiles(folders=5000, files_per_folder=200, smallest=64, largest=512),
    "million-flat": SmallFiles(folders=1, files_per_folder=1_000_000, smallest=64, largest=512),
    "tenth": SmallFiles(folders=500, files_per_folder=200, smallest=64, largest=512),
    "tenth-flat": SmallFiles(folders=1, files_per_folder=100_000, smallest=64, largest=512),
    "model": LargeFile(256 * MIB),
    "checkpoint": LargeFile(GIB),
}


def dataset_in(parent: Path, name: str) -> Path:
    """The dataset's folder under `parent`, written on first use."""
    root = parent / name
    if not root.exists():
        DATASETS[name].write(root, random.Random(name))
    return root
