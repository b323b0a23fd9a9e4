"""Times `stage du` and `stage rm`. usage: bench/space [BINARY]"""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median

from bench.datasets import dataset_in
from bench.harness import Failure, run_main, scratch_folder
from bench.hosts import running_hosts, slow_disk_at
from bench.link import LinkShape
from bench.main import BUILT_STAGE
from bench.scale_rows import RUNS, shown
from bench.sshd import client_environment
from bench.timing import Sample, time_command


def compare(work: str, commands: Mapping[str, Sequence[str]], samples: Mapping[str, list[Sample]],
            goal: str) -> None:
    theirs, ours = (median(sample.seconds for sample in samples[name]) for name in commands)
    figures = "; ".join(f"{name} {shown(*samples[name])}" for name in commands)
    print(f"{work}: {figures}; {theirs / ours:.2f} times as fast; goal: {goal}", flush=True)


def far_million(stage: str, home: Path) -> None:
    data = dataset_in(home, "million")
    environment = client_environment(home)
    with running_hosts(home, LinkShape()) as hosts:
        place = ["-F", str(hosts.ssh_config), f"far-sftp:{home}/copy"]
        commands = {"unchanged push": [stage, "push", str(data), *place], "stage du": [stage, "du", *place]}
        time_command(commands["unchanged push"], environment)
        samples: dict[str, list[Sample]] = {name: [] for name in commands}
        for _ in range(RUNS):
            for name, command in commands.items():
                samples[name].append(time_command(command, environment))
        found = json.loads(subprocess.check_output([*commands["stage du"], "--json", "-d0"], env=environment))
    if found["entries"][0]["files"] != 1_000_000:
        raise Failure(f"du counted {found['entries'][0]['files']} files")
    compare("million, far-sftp", commands, samples, "0.67, and under 100 MB")


def slow_disk(stage: str, home: Path, dataset: str) -> None:
    data, copy = dataset_in(home, dataset), home / "slow"
    environment = {**client_environment(home), **slow_disk_at(copy)}
    for commands in ({"du -s": ["du", "-s"], "stage du": [stage, "du"]},
                     {"rm -r": ["rm", "-r"], "stage rm -r": [stage, "rm", "-r", "--force"]}):
        samples: dict[str, list[Sample]] = {name: [] for name in commands}
        for _ in range(RUNS):
            for name, command in commands.items():
                if not copy.exists():
                    subprocess.run(["cp", "-a", data, copy], check=True)
                samples[name].append(time_command([*command, str(copy)], environment))
                if copy.exists() == ("rm" in command):
                    raise Failure(f"{name} did not do its work")
        compare(f"{dataset}, slow disk", commands, samples, "3")


def main() -> int:
    stage = str(Path(sys.argv[1]).absolute() if sys.argv[1:] else BUILT_STAGE)
    for dataset in ("sample", "flat"):
        with scratch_folder(Path("/dev/shm")) as home:
            slow_disk(stage, home, dataset)
    with scratch_folder(Path("/dev/shm")) as home:
        far_million(stage, home)
    return 0


if __name__ == "__main__":
    run_main(main)
