"""One tool does one row's work from a clean start, and its result is checked."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

from bench.datasets import dataset_in
from bench.harness import Failure, scratch_folder
from bench.hosts import FAR_S3, LOCAL_SLOW, Hosts, far_bucket, prompts_per_login, slow_disk_at
from bench.rows import Folder, Row, Step
from bench.sshd import client_environment
from bench.timing import Sample, time_command
from bench.tools import Tool, Transfer

DIFFERENCES_SHOWN = 5


def run_trial(row: Row, tool: Tool, hosts: Hosts) -> Sample:
    dataset = dataset_in(hosts.home / "datasets", row.dataset)
    with scratch_folder(hosts.home) as scratch, ExitStack() as servers:
        store = (servers.enter_context(far_bucket(scratch / "minio", hosts.shape))
                 if row.host == FAR_S3 else {})
        folders: dict[Folder, Path] = {
            "dataset": dataset,
            "remote": scratch / "remote",
            "local": scratch / "local",
        }
        factor = hosts.second_factor
        environment = {
            **client_environment(scratch),
            **factor.client_environment(),
            **tool.environment,
            **store,
            **(slow_disk_at(hosts.home) if row.host == LOCAL_SLOW else {}),
        }

        def take(step: Step) -> Sample:
            source, destination = folders[step.source], folders[step.destination]
            transfer = Transfer(row.host, hosts.ssh_config, source, destination, store)
            earlier = factor.prompts_so_far()
            sample = time_command(tool.commands[step.verb](transfer), environment)
            prompts, expected = factor.prompts_so_far() - earlier, prompts_per_login(row.host)
            if prompts != expected:
                raise Failure(f"{tool.title} prompted {prompts} times, not {expected}")
            return sample

        needs_init = "init" in tool.commands
        before = [step for step in row.work.before if needs_init or step.verb != "init"]
        steps = (*before, row.work.timed, *row.work.after)
        with ExitStack() as cleanup:
            if row.installed and "install" in tool.commands:
                take(Step("install", "dataset", "remote"))
                cleanup.callback(take, Step("uninstall", "dataset", "remote"))
            samples = [take(step) for step in steps]
        require_equal(dataset, folders[steps[-1].destination], tool.title)
    return samples[len(before)]


def require_equal(dataset: Path, copy: Path, title: str) -> None:
    command = ["diff", "--recursive", "--brief", "--no-dereference", str(dataset), str(copy)]
    diff = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if diff.returncode != 0:
        lines = (diff.stderr + diff.stdout).splitlines()[:DIFFERENCES_SHOWN]
        raise Failure("\n".join([f"{title} made a wrong copy:", *lines]))
