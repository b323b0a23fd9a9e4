"""Runs clang-tidy on C++ files, in parallel.

usage: tidy.py CLANG_TIDY BUILD_FOLDER FILE...

Nearly all of clang-tidy's time goes into library headers, again for every file. So files that are
compiled alike are first checked as one text. A batch that fails, through a finding or because
two files use one private name, is halved, down to single files, whose verdict is the one that counts.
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

BATCH_SIZE = 100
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


def check(program: str, build: str, batch: Batch) -> list[str]:
    """A report for each file that has findings."""
    if len(batch.files) == 1:
        return list(filter(None, [findings(program, "-p", build, str(batch.files[0]))]))
    if passes_as_one(program, batch):
        return []
    print(f"halving {len(batch.files)} files from {batch.files[0].name} on", flush=True)
    middle = len(batch.files) // 2
    return [report for half in (batch.files[:middle], batch.files[middle:])
            for report in check(program, build, Batch(batch.flags, half))]


def passes_as_one(program: str, batch: Batch) -> bool:
    with tempfile.NamedTemporaryFile(suffix=".cpp") as joined:
        joined.write(b"\n".join(file.read_bytes() for file in batch.files))
        joined.flush()
        return not findings(program, f"--config-file={CONFIG}", joined.name, "--", *batch.flags)


def main(program: str, build: str, *names: str) -> int:
    work = sorted(batches([Path(name).resolve() for name in names], Path(build)),
                  key=lambda batch: -len(batch.files))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        reports = [report for some in pool.map(lambda batch: check(program, build, batch), work)
                   for report in some]
    print("".join(reports), end="")
    print(f"{len(names)} files, {len(reports)} with findings")
    return 1 if reports else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
