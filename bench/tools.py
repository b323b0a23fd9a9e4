"""How each program spells each kind of step."""

import shlex
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench.hosts import BUCKET, FAR_S3, LOCAL_SLOW, with_shell
from bench.sshd import ADDRESS, USER

RESTIC_FLAGS = ("--quiet", "--compression", "off", "--pack-size", "64")
# Given a full path, restic would restore the dataset's parents too.
RESTIC_BACKUP = ("backup", "--no-scan", "--read-concurrency", "4", ".")


@dataclass(frozen=True)
class Transfer:
    """`destination` is the copy's own name. The verb says which of the two is on `host`."""

    host: str
    ssh_config: Path
    source: Path
    destination: Path
    store: Mapping[str, str] = field(default_factory=dict)  # The variables that lead to a bucket.

    def on(self, host: str, path: Path) -> str:
        if self.host == FAR_S3:
            return f"s3://{BUCKET}/{path.name}"
        return str(path) if self.host == LOCAL_SLOW else f"{host}:{path}"


@dataclass(frozen=True)
class Tool:
    title: str
    commands: Mapping[str, Callable[[Transfer], list[str]]]
    environment: Mapping[str, str] = field(default_factory=dict)


def stage(binary: Path) -> Tool:
    def command(verb: str, job: Transfer, *places: str) -> list[str]:
        return [str(binary), verb, "-F", str(job.ssh_config), *places]

    def push(job: Transfer) -> list[str]:
        return command("push", job, str(job.source), job.on(job.host, job.destination))

    def pull(job: Transfer) -> list[str]:
        return command("pull", job, job.on(job.host, job.source), str(job.destination))

    def backup(job: Transfer) -> list[str]:
        return command("backup", job, str(job.source), job.on(job.host, job.destination))

    def restore(job: Transfer) -> list[str]:
        return command("restore", job, job.on(job.host, job.source), str(job.destination))

    def install(job: Transfer) -> list[str]:
        return command("install", job, job.host)

    def uninstall(job: Transfer) -> list[str]:
        return command("install", job, "--remove", job.host)

    verbs = (push, pull, backup, restore, install, uninstall)
    return Tool("stage", {verb.__name__: verb for verb in verbs})


def encrypting_stage(binary: Path, key: Path) -> Tool:
    subprocess.run(["age-keygen", "-o", key], check=True, capture_output=True)
    plain = stage(binary).commands
    return Tool("stage --encrypt", {
        "backup": lambda job: [*plain["backup"](job), "--encrypt", "--key", str(key)],
        "restore": lambda job: [*plain["restore"](job), "--key", str(key)],
    })


def _rsync(*flags: str) -> Tool:
    def command(job: Transfer, *places: str) -> list[str]:
        return ["rsync", *flags, "-e", shlex.join(["ssh", "-F", str(job.ssh_config)]), *places]

    def push(job: Transfer) -> list[str]:
        return command(job, f"{job.source}/", job.on(with_shell(job.host), job.destination))

    def pull(job: Transfer) -> list[str]:
        return command(job, f"{with_shell(job.host)}:{job.source}/", str(job.destination))

    commands = {"push": push, "pull": pull, "backup": push, "restore": pull}
    return Tool(shlex.join(["rsync", *flags]), commands)


def _restic() -> Tool:
    def command(job: Transfer, repository: Path, *words: str) -> list[str]:
        ssh = shlex.join(["ssh", "-F", str(job.ssh_config), job.host, "-s", "sftp"])
        place = f"sftp:{job.host}:{repository}"
        options = ["--option", f"sftp.command={ssh}", "--option", "sftp.connections=16"]
        if job.host == FAR_S3:
            place = f"s3:{job.store['AWS_ENDPOINT_URL']}/{BUCKET}/{repository.name}"
            options = ["--cacert", job.store["AWS_CA_BUNDLE"], "--option", "s3.connections=16"]
        return ["restic", *RESTIC_FLAGS, "--repo", place, *options, *words]

    def init(job: Transfer) -> list[str]:
        return command(job, job.destination, "init")

    def backup(job: Transfer) -> list[str]:
        return ["env", f"--chdir={job.source}", *command(job, job.destination, *RESTIC_BACKUP)]

    def restore(job: Transfer) -> list[str]:
        return command(job, job.source, "restore", "latest", "--target", str(job.destination))

    commands = {"init": init, "backup": backup, "restore": restore}
    return Tool("restic", commands, {"RESTIC_PASSWORD": "benchmark"})


def _rclone() -> Tool:
    flags = ["--transfers=64", "--checkers=64", "--sftp-concurrency=256", "--no-check-dest"]

    def far(job: Transfer, path: Path) -> str:
        ssh = subprocess.check_output(["ssh", "-GT", "-F", job.ssh_config, job.host], text=True)
        settings = dict(line.partition(" ")[::2] for line in ssh.splitlines())
        return (f":sftp,host={ADDRESS},user={USER},port={settings['port']},shell_type=none,"
                f"key_file={settings['identityfile']}:{path}")

    def command(*places: str) -> list[str]:
        return ["rclone", "copy", "--quiet", "--config=", *flags, *places]

    return Tool("rclone", {"push": lambda job: command(str(job.source), far(job, job.destination)),
                           "pull": lambda job: command(far(job, job.source), str(job.destination))})


def _s5cmd(*flags: str) -> Tool:
    def command(job: Transfer, *places: str) -> list[str]:
        endpoint = job.store["AWS_ENDPOINT_URL"]
        return ["s5cmd", "--log", "error", "--endpoint-url", endpoint, "cp", *flags, *places]

    def push(job: Transfer) -> list[str]:
        return command(job, f"{job.source}/", f"{job.on(job.host, job.destination)}/")

    def pull(job: Transfer) -> list[str]:
        return command(job, f"{job.on(job.host, job.source)}/*", f"{job.destination}/")

    return Tool(shlex.join(["s5cmd", *flags]), {"push": push, "pull": pull})


def _cat(job: Transfer) -> list[str]:
    (file,) = job.source.iterdir()
    there = f"mkdir {shlex.quote(str(job.destination))} && cat > "
    ssh = ["ssh", "-F", str(job.ssh_config), "-c", "aes128-gcm@openssh.com", job.host,
           there + shlex.quote(str(job.destination / file.name))]
    return ["sh", "-c", f"exec {shlex.join(ssh)} < {shlex.quote(str(file))}"]


PEERS = {
    "rclone": _rclone(),
    "cat": Tool("ssh cat", {"push": _cat}),
    "cp": Tool("cp -a", {"push": lambda job: ["cp", "-a", str(job.source), str(job.destination)]}),
    "rsync": _rsync("-a"),
    "rsync-list-first": _rsync("-a", "--no-inc-recursive"),
    "restic": _restic(),
    "s5cmd": _s5cmd(),
    "s5cmd-tuned": _s5cmd("--concurrency", "10", "--part-size", "8"),
}
