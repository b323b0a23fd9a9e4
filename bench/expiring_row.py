"""Times `stage expiring` beside find printing the same times, with every file at risk."""

import os
from pathlib import Path
from statistics import median

from bench.datasets import dataset_in
from bench.harness import run_main, scratch_folder
from bench.main import BUILT_STAGE
from bench.timing import time_command

RUNS = 3
# Fails unless stage exits 1, as it must, and lists every file.
STAGE = ('"$0" expiring --list --after 1d --by atime,ctime "$1" >"$2"; '
         'test $? = 1 && test "$(wc -l <"$2")" = 1000000')
FIND = r"""find "$1" -type f -printf '%A@ %C@ %s %P\n' >"$2" """


def main() -> int:
    with scratch_folder(Path("/dev/shm")) as scratch:
        words = [str(BUILT_STAGE), str(dataset_in(scratch, "million")), str(scratch / "output")]
        environment = {"PATH": os.environ["PATH"], "HOME": str(scratch)}
        runs = [[time_command(["sh", "-c", script, *words], environment) for script in (STAGE, FIND)]
                for _ in range(RUNS)]
    ours, peer = (median(run[side].seconds for run in runs) for side in range(2))
    megabytes = max(run[0].peak_bytes for run in runs) // 10**6
    print(f"find {peer:.2f} s; stage {ours:.2f} s and {megabytes} MB: "
          f"{ours / peer:.2f} times as long (goal: at most 1.5)")
    return 0


if __name__ == "__main__":
    run_main(main)
