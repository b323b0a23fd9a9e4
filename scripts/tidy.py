"""Runs clang-tidy on C++ files, in parallel.

usage: tidy.py CLANG_TIDY BUILD_FOLDER FILE...

Nearly all of clang-tidy's time goes into library headers, again for every file. So files that are
compiled alike are first checked as one text. Only a batch that fails, through a finding or because
two files use one private name, is checked file by file, and that verdict is the one that counts.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BATCH_SIZE = 24
CONFIG = Path(__file__).resolve().parent.parent / ".clang-tidy"

Flags = tuple[str, ...]


@dataclass(frozen=True)
class Batch:
    flags: Flags
    files: Sequence[Path]


def flags_by_file(build: Path) -> dict[Path, Flags]:
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"]).resolve()] = tuple(words[1 : words.index("-o")])
    return flags


def batches(files: Sequence[Path], build: Path) -> Iterator[Batch]:
    flags = flags_by_file(build)
    alike: dict[tuple[str, Flags], list[Path]] = defaultdict(list)
    for file in sorted(files):
        if file in flags:
            alike[file.relative_to(CONFIG.parent).parts[0], flags[file]].append(file)
        else:
            yield Batch((), [file])
    for (_, shared_flags), group in alike.items():
        for start in range(0, len(group), BATCH_SIZE):
            yield Batch(shared_flags, group[start : start + BATCH_SIZE])


def findings(program: str, *arguments: str) -> str:
    """What clang-tidy said if it failed, and otherwise nothing."""
    # The flags are g++'s, and compiler warnings are the build's business.
    command = [program, "--quiet", "--extra-arg=-w", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode == 0:
        return ""
    return result.stdout + result.stderr or f"{shlex.join(command)} exited {result.returncode}\n"


def passes_as_one(program: str, batch: Batch) -> bool:
    if len(batch.files) == 1:
        return False
    with tempfile.NamedTemporaryFile(suffix=".cpp") as joined:
        joined.write(b"\n".join(file.read_bytes() for file in batch.files))
        joined.flush()
        return not findings(program, f"--config-file={CONFIG}", joined.name, "--", *batch.flags)


def main(program: str, build: str, *names: str) -> int:
    work = list(batches([Path(name).resolve() for name in names], Path(build)))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = pool.map(lambda batch: passes_as_one(program, batch), work)
        alone = [file for batch, ok in zip(work, passed) if not ok for file in batch.files]
        reports = list(pool.map(lambda file: findings(program, "-p", build, str(file)), alone))
    print("".join(reports), end="")
    failed = sum(map(bool, reports))
    print(f"{len(names)} files, {len(alone)} checked alone, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
