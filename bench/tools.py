"""How each program spells each kind of step."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench.hosts import with_shell


@dataclass(frozen=True)
class Transfer:
    """`destination` is the copy's own name. The verb says which of the two is on `host`."""

    host: str
    ssh_config: Path
    source: Path
    destination: Path


@dataclass(frozen=True)
class Tool:
    title: str
    commands: Mapping[str, Callable[[Transfer], list[str]]]
    environment: Mapping[str, str] = field(default_factory=dict)


def stage(binary: Path) -> Tool:
    def command(verb: str, job: Transfer, *places: str) -> list[str]:
        return [str(binary), verb, "-F", str(job.ssh_config), *places]

    def push(job: Transfer) -> list[str]:
        return command("push", job, str(job.source), f"{job.host}:{job.destination}")

    def pull(job: Transfer) -> list[str]:
        return command("pull", job, f"{job.host}:{job.source}", str(job.destination))

    def backup(job: Transfer) -> list[str]:
        return command("backup", job, str(job.source), f"{job.host}:{job.destination}")

    def restore(job: Transfer) -> list[str]:
        return command("restore", job, f"{job.host}:{job.source}", str(job.destination))

    return Tool("stage", {"push": push, "pull": pull, "backup": backup, "restore": restore})


def _rsync(*flags: str) -> Tool:
    def command(job: Transfer, *places: str) -> list[str]:
        return ["rsync", *flags, "-e", shlex.join(["ssh", "-F", str(job.ssh_config)]), *places]

    def push(job: Transfer) -> list[str]:
        return command(job, f"{job.source}/", f"{with_shell(job.host)}:{job.destination}")

    def pull(job: Transfer) -> list[str]:
        return command(job, f"{with_shell(job.host)}:{job.source}/", str(job.destination))

    commands = {"push": push, "pull": pull, "backup": push, "restore": pull}
    return Tool(shlex.join(["rsync", *flags]), commands)


def _restic() -> Tool:
    def command(job: Transfer, repository: Path, *words: str) -> list[str]:
        ssh = shlex.join(["ssh", "-F", str(job.ssh_config), job.host, "-s", "sftp"])
        place = f"sftp:{job.host}:{repository}"
        return ["restic", "--quiet", "--repo", place, "--option", f"sftp.command={ssh}", *words]

    def init(job: Transfer) -> list[str]:
        return command(job, job.destination, "init")

    def backup(job: Transfer) -> list[str]:
        # Given a full path, restic would restore the dataset's parents too.
        return ["env", f"--chdir={job.source}", *command(job, job.destination, "backup", ".")]

    def restore(job: Transfer) -> list[str]:
        return command(job, job.source, "restore", "latest", "--target", str(job.destination))

    commands = {"init": init, "backup": backup, "restore": restore}
    return Tool("restic", commands, {"RESTIC_PASSWORD": "benchmark"})


PEERS = {
    "rsync": _rsync("-a"),
    "rsync-list-first": _rsync("-a", "--no-inc-recursive"),
    "restic": _restic(),
}
