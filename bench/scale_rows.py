"""A million files beside rsync, the cost of each file as they grow, and bytes sent and stored."""

import argparse
import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from bench import tools
from bench.datasets import GIB, MIB, dataset_in
from bench.harness import run_main, scratch_folder
from bench.hosts import Hosts, running_hosts
from bench.link import LinkShape
from bench.main import BUILT_STAGE
from bench.sshd import client_environment
from bench.timing import Sample, time_command
from bench.trial import require_equal

RUNS = 3


@dataclass(frozen=True)
class Lab:
    program: Path
    hosts: Hosts
    work: Path

    def time(self, *words: str | Path) -> Sample:
        return time_command([str(self.program), *map(str, words)], client_environment(self.work))

    @contextmanager
    def installed(self, host: str) -> Iterator[None]:
        self.time("install", "-F", self.hosts.ssh_config, host)
        yield
        self.time("install", "--remove", "-F", self.hosts.ssh_config, host)

    def push(self, tool: tools.Tool, host: str, source: Path, copy: str) -> Sample:
        job = tools.Transfer(host, self.hosts.ssh_config, source, self.work / copy)
        return time_command(tool.commands["push"](job), client_environment(self.work))


def shown(*samples: Sample) -> str:
    seconds = median(sample.seconds for sample in samples)
    return f"{seconds:.2f} s, {max(sample.peak_bytes for sample in samples) // 10**6} MB"


def million(lab: Lab) -> None:
    data = dataset_in(lab.work, "million")
    ours, rsync = tools.stage(lab.program), tools.PEERS["rsync"]
    for tool, copy in ((ours, "ours"), (rsync, "theirs")):
        print(f"first push, {tool.title}: {shown(lab.push(tool, 'far', data, copy))}", flush=True)
    require_equal(data, lab.work / "ours", ours.title)
    entrants = ((ours, "ours"), (rsync, "theirs"), (tools.PEERS["rsync-list-first"], "theirs"))
    samples: dict[str, list[Sample]] = {}
    for _ in range(RUNS):
        for tool, copy in entrants:
            samples.setdefault(tool.title, []).append(lab.push(tool, "far", data, copy))
        with lab.installed("far"):
            samples.setdefault("stage, installed", []).append(lab.push(ours, "far", data, "ours"))
    for title, runs in samples.items():
        print(f"unchanged, {title}: {shown(*runs)}", flush=True)


def costs_of(lab: Lab, name: str) -> dict[str, Sample]:
    # Each copy goes at once, as a memory file system has room for about three million files.
    data, copy = dataset_in(lab.work, name), lab.work / "copy"
    samples = {"cp -a": time_command(["cp", "-a", str(data), str(copy)], os.environ)}
    shutil.rmtree(copy)
    samples["push"] = lab.time("push", data, copy)
    return samples


def growth(lab: Lab) -> None:
    """Between local folders, so that no link hides a cost. `cp` shows the file system's share."""
    for name in ("tenth", "million", "tenth-flat", "million-flat"):
        runs = []
        for _ in range(RUNS):
            with scratch_folder(lab.work) as home:
                runs.append(costs_of(replace(lab, work=home), name))
        for work in runs[0]:
            samples = [run[work] for run in runs]
            own = median(sample.user_seconds for sample in samples)
            print(f"{name}, {work}: {shown(*samples)}, {own:.2f} s outside the kernel", flush=True)


def snapshots(lab: Lab) -> None:
    data = dataset_in(lab.work, "few")

    def back_up(place: str, number: int) -> Sample:
        (data / "changing").write_text("x" * number)
        os.utime(data / "changing", (number, number))
        return lab.time("backup", "-F", lab.hosts.ssh_config, data, place)

    taken = 0
    for count in (10, 100):
        for number in range(taken, count):
            back_up(str(lab.work / "saved"), number + 1)
        samples = [back_up(f"far-sftp:{lab.work}/saved", count + 1 + run) for run in range(RUNS)]
        taken = count + RUNS
        print(f"a backup after {count} snapshots: {shown(*samples)}", flush=True)


def spared(lab: Lab) -> None:
    def sent(source: Path) -> int:
        words = ["push", "--json", "--delete", "-F", str(lab.hosts.ssh_config), str(source)]
        output = subprocess.check_output([lab.program, *words, f"near:{lab.work}/copies/"],
                                         env=client_environment(lab.work))
        require_equal(source, lab.work / "copies" / source.name, "stage")
        return int(json.loads(output)["bytes_sent"])

    sent(moving := dataset_in(lab.work / "moving", "model").parent)
    (moving / "model").rename(moving / "renamed")
    print(f"a folder with 256 MiB renamed: {sent(moving)} bytes of content sent", flush=True)
    sent(edited := dataset_in(lab.work, "checkpoint"))
    with (edited / "weights.pt").open("r+b") as file:
        file.seek(GIB // 2 - MIB // 2)  # Across two blocks, which is the worst case.
        file.write(os.urandom(MIB))
    print(f"1 MiB changed in 1 GiB: {sent(edited) / GIB:.2%} sent", flush=True)


def carried(lab: Lab) -> None:
    def report(work: str, size: int, *words: str) -> None:
        before = loopback_bytes()
        lab.time(*words, "-F", lab.hosts.ssh_config)
        print(f"{work}: {(loopback_bytes() - before) / size:.2%} carried", flush=True)

    model, images = dataset_in(lab.work, "model"), dataset_in(lab.work, "images")
    sizes = {data: sum(path.stat().st_size for path in data.rglob("*")) for data in (model, images)}
    with lab.installed("near"):
        for data, size in sizes.items():
            for verb in ("push", "backup"):
                report(f"{verb} of {data.name} within the host", size, verb, f"near:{data}", f"near:{data}-{verb}")
        fetches = {verb: (verb, f"near:{model}", f"{model}-here-{verb}") for verb in ("pull", "backup")}
        for words in fetches.values():
            lab.time(*words, "-F", lab.hosts.ssh_config)
        with (model / "weights.pt").open("ab") as file:
            file.write(os.urandom(MIB))
        for verb, words in fetches.items():
            report(f"{verb} of 1 MiB appended to 256 MiB", sizes[model], *words)


def room(lab: Lab) -> None:
    """restic has its default flags here, with which it compresses."""
    headers = Path("/usr/include")

    def size_of(folder: Path) -> int:
        return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())

    for words in (["init"], ["backup", str(headers)]):
        time_command(["restic", "--quiet", "--repo", str(lab.work / "restic"), *words],
                     {**client_environment(lab.work), **tools.PEERS["restic"].environment})
    theirs = size_of(lab.work / "restic")
    print(f"{headers}: {size_of(headers) / 10**6:.1f} MB; restic: {theirs / 10**6:.1f} MB")
    subprocess.run(["age-keygen", "-o", lab.work / "key.txt"], check=True, capture_output=True)
    ways: dict[str, list[str]] = {
        "plain": [], "encrypted": ["--encrypt", "--key", str(lab.work / "key.txt")]}
    for name, flags in ways.items():
        lab.time("backup", *flags, headers, lab.work / name)
        ours = size_of(lab.work / name)
        print(f"{name}: {ours / 10**6:.1f} MB, {ours / theirs:.2f} times restic's", flush=True)


def loopback_bytes() -> int:
    """Counts TCP's and SSH's own bytes too."""
    return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())


PARTS: dict[str, Callable[[Lab], None]] = {
    part.__name__: part for part in (million, growth, snapshots, spared, carried, room)
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/scale", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(PARTS)}")
    parser.add_argument("--stage", type=Path, default=BUILT_STAGE, metavar="BINARY")
    options = parser.parse_args()
    if not set(options.parts) <= PARTS.keys():
        parser.error(f"the parts are {', '.join(PARTS)}")
    with scratch_folder(Path("/dev/shm")) as home, running_hosts(home, LinkShape()) as hosts:
        for name in options.parts or PARTS:
            with scratch_folder(home) as work:
                PARTS[name](Lab(options.stage.absolute(), hosts, work))
    return 0


if __name__ == "__main__":
    run_main(main)
