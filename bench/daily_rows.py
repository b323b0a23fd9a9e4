"""Times the daily loop in a tree of 5,000 files, at 50 ms. usage: bench/daily [BINARY]"""

import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from bench import tools
from bench.datasets import dataset_in
from bench.harness import Failure, run_main, scratch_folder
from bench.hosts import running_hosts
from bench.link import LinkShape
from bench.main import BUILT_STAGE
from bench.sshd import client_environment
from bench.timing import time_command
from bench.trial import require_equal

SAVES = 15
IDLE_SECONDS = 65  # long enough to hold one of a watch's looks at everything
EDITED = "shard00/label0025/sample050.jpg"
PATIENCE = 30
DICE = random.Random(1)


def save(root: Path) -> bytes:
    """Half of the saves keep the file's size."""
    content = DICE.randbytes(DICE.choice([4000, 4001]))
    (root / EDITED).write_bytes(content)
    return content


def spread(seconds: Sequence[float]) -> str:
    return f"{median(seconds):.2f} s (at most {max(seconds):.2f})"


@contextmanager
def watching(command: Sequence[str], environment: Mapping[str, str]) -> Iterator[int]:
    with subprocess.Popen([*command, "--watch"], env=environment, stdout=subprocess.PIPE) as process:
        try:
            if not process.stdout or not any(b"Watching" in line for line in process.stdout):
                raise Failure("the watch did not start")
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)


def time_to_arrive(source: Path, copy: Path, pause: float) -> float:
    time.sleep(pause + DICE.random() / 2)
    started = time.perf_counter()
    content = save(source)
    while (copy / EDITED).read_bytes() != content:
        if time.perf_counter() - started > PATIENCE:
            raise Failure("a save did not arrive")
        time.sleep(0.003)
    return time.perf_counter() - started


def idle_shares(*pids: int) -> list[str]:
    def ticks(pid: int) -> int:
        return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))

    before = {pid: ticks(pid) for pid in pids}
    time.sleep(IDLE_SECONDS)
    return [f"{(ticks(pid) - before[pid]) / os.sysconf('SC_CLK_TCK') / IDLE_SECONDS:.2%}" for pid in pids]


def main() -> int:
    stage = tools.stage(Path(sys.argv[1]).absolute() if sys.argv[1:] else BUILT_STAGE)
    with scratch_folder(Path("/dev/shm")) as home, running_hosts(home, LinkShape()) as hosts:
        source = dataset_in(home / "datasets", "sample")
        environment = client_environment(home)
        copies = {"stage": home / "ours", "rsync": home / "theirs"}
        pushes = {name: tool.commands["push"](tools.Transfer("far-sftp", hosts.ssh_config, source, copies[name]))
                  for name, tool in (("stage", stage), ("rsync", tools.PEERS["rsync"]))}
        seconds: dict[str, list[float]] = {name: [] for name in pushes}
        for _ in range(SAVES + 1):
            for name, push in pushes.items():
                # rsync would miss an edit that keeps the size and the second.
                time.sleep(1 + DICE.random())
                save(source)
                seconds[name].append(time_command(push, environment).seconds)
                require_equal(source, copies[name], name)
        print(f"push after a save: rsync -a {spread(seconds['rsync'][1:])}, "
              f"stage {spread(seconds['stage'][1:])}; goal: no slower", flush=True)

        pull = stage.commands["pull"](tools.Transfer("far-sftp", hosts.ssh_config, copies["rsync"], home / "pulled"))
        with watching(pushes["stage"], environment) as pusher, watching(pull, environment) as puller:
            for pause in (2.0, 0.3):
                delays = [time_to_arrive(source, copies["stage"], pause) for _ in range(SAVES)]
                print(f"--watch, saves {pause} s apart: {spread(delays)}; goal: 0.5 s", flush=True)
            time.sleep(3)
            print("idle push --watch and pull --watch: {} and {}; goal: 1%".format(*idle_shares(pusher, puller)))
    return 0


if __name__ == "__main__":
    run_main(main)
