"""Pushes a dataset to a private sshd, changes it, pushes again, pulls it back and verifies it.

usage: demo.py STAGE_BINARY
"""

import os
import random
import subprocess
import sys
from pathlib import Path

from bench.datasets import DATASETS, MIB, LargeFile
from bench.harness import Failure, run_main, scratch_folder
from bench.sshd import client_environment, private_site

# Each step: what to say, a shell command, and the exit code that it must have.
STEPS = (
    ("Push the dataset.", "stage push -F ssh_config dataset/ cluster:projects/", 0),
    ("Change one file,", "echo 'shard00/label0001,dog' >> dataset/labels.csv", 0),
    ("add one,", "echo 'Relabelled on Monday.' > dataset/NOTES.txt", 0),
    ("and remove one.", "rm dataset/shard00/label0000/sample000.jpg", 0),
    (
        "See what a push would do. Like diff(1), this exits 1 when there is a difference.",
        "stage diff -F ssh_config --delete dataset/ cluster:projects/",
        1,
    ),
    (
        "Push again: only the changes travel.",
        "stage push -F ssh_config --delete dataset/ cluster:projects/",
        0,
    ),
    ("Look at the copy.", "stage ls -F ssh_config -l cluster:projects/dataset", 0),
    ("Pull it back under a new name.", "stage pull -F ssh_config cluster:projects/dataset back", 0),
    ("Compare the content.", "stage verify -F ssh_config dataset/ cluster:projects/", 0),
    ("Get a second opinion on the round trip.", "diff -r dataset back && echo identical", 0),
)


def write_dataset(root: Path) -> None:
    source = random.Random("demo")
    DATASETS["few"].write(root, source)
    LargeFile(64 * MIB).write(root, source)
    (root / "labels.csv").write_text("shard00/label0000,cat\n")


def show(comment: str, command: str) -> None:
    bold = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    prompt = f"\033[1m$ {command}\033[0m" if bold else f"$ {command}"
    print(f"\n# {comment}\n{prompt}", flush=True)


def main() -> int:
    if len(sys.argv) != 2:
        raise Failure("usage: demo.py STAGE_BINARY")
    with scratch_folder() as scratch, private_site(scratch / "cluster") as site:
        site.add_host("cluster", site.start_server())
        laptop = scratch / "laptop"
        write_dataset(laptop / "dataset")
        (laptop / "ssh_config").symlink_to(site.ssh_config)
        # So that the commands run exactly as they are shown.
        environment = client_environment(scratch)
        environment["PATH"] = f"{Path(sys.argv[1]).absolute().parent}:{os.environ['PATH']}"

        print("# `cluster` is a private sshd on loopback, and dataset/ is generated.")
        for comment, command, expected in STEPS:
            show(comment, command)
            status = subprocess.run(command, shell=True, cwd=laptop, env=environment).returncode
            if status != expected:
                raise Failure(f"that command exited {status}, not {expected}")
    print("\n# Done. The server is stopped and the files are removed.")
    return 0


if __name__ == "__main__":
    run_main(main)
