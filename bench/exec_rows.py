"""Times staging `images` in, and an idle job beside it. usage: bench/exec [BINARY]"""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from bench.daily_rows import idle_shares
from bench.datasets import dataset_in
from bench.harness import Failure, run_main, scratch_folder
from bench.main import BUILT_STAGE
from bench.sshd import client_environment
from bench.timing import time_command
from bench.trial import require_equal

RUNS = 7


def time_staging(stage: str, home: Path, images: Path, disk: Path) -> None:
    """Both leave the files for the scheduler to remove."""
    shards = home / "shards/images"
    environment = {**client_environment(home), "SLURM_TMPDIR": str(disk)}
    if not shards.exists():
        time_command([stage, "push", "--pack", str(images), f"{shards.parent}/"], environment)
    commands: dict[str, Sequence[str]] = {
        "tar": ["sh", "-c", 'for shard in "$0"/*.tar; do tar -xf "$shard" -C "$1"; done', str(shards), str(disk)],
        "stage": [stage, "exec", "--in", str(shards), "--", "true"]}
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for run in range(RUNS):
        for name, command in commands.items():
            disk.mkdir()
            os.sync()
            seconds[name].append(time_command(command, environment).seconds)
            if run == 0:
                require_equal(images, disk if name == "tar" else next(disk.glob("*/*/data/images")), name)
            shutil.rmtree(disk)
    theirs, ours = median(seconds["tar"]), median(seconds["stage"])
    print(f"staging in to {disk.parent.parent}: tar -xf {theirs:.2f} s, stage {ours:.2f} s, "
          f"{ours / theirs:.2f} times as long; goal: at most 1", flush=True)


def measure_idling(stage: str, home: Path, images: Path) -> None:
    """The job has resumed with all of the files in its output, and has had its first save."""
    environment = {**client_environment(home), "TMPDIR": str(home)}
    job = [stage, "exec", "--in", str(home / "shards/images"), "--out", str(home / "saved")]
    time_command([*job, "--", "sh", "-c", 'cp -a "$0" "$STAGE_OUT"', str(images)], environment)
    for every in ("10m", "1m"):
        with subprocess.Popen([*job, "-q", "--every", every, "--", "sh", "-c", "echo; read end; true"],
                              env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            if not process.stdout or not process.stdout.readline():
                raise Failure("the command did not start")
            time.sleep(15)
            [share] = idle_shares(process.pid)
            status = Path(f"/proc/{process.pid}/status").read_text()
        now, peak = (int(re.findall(rf"{key}:\s*(\d+)", status)[0]) * 1024 / 1e6 for key in ("VmRSS", "VmHWM"))
        print(f"idle, --every {every}: {share} of a core, {now:.0f} MB (at most {peak:.0f} before)", flush=True)
    print("goal, at the usual 10m: 1% and 100 MB")


def main() -> int:
    stage = str(Path(sys.argv[1]).absolute() if sys.argv[1:] else BUILT_STAGE)
    with scratch_folder(Path("/dev/shm")) as home, scratch_folder(Path("/var/tmp")) as on_disk:
        images = dataset_in(home / "datasets", "images")
        for folder in (home, on_disk):
            time_staging(stage, home, images, folder / "node")
        measure_idling(stage, home, images)
    return 0


if __name__ == "__main__":
    run_main(main)
