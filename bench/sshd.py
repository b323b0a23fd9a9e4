"""Private OpenSSH servers on loopback, and the client configuration that reaches them.

They run as the caller. nss_wrapper shows them a made-up account with a home of our choosing, so no
user is added, and neither ~/.ssh nor /etc/ssh is involved.
"""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from bench.harness import Failure, scratch_folder, system_library

USER = "researcher"
ADDRESS = "127.0.0.1"
SFTP_ONLY = ("ForceCommand internal-sftp",)
# Clusters run SFTP as a process of its own, which costs more than the built-in one.
SFTP_SERVER = Path("/usr/lib/openssh/sftp-server")
START_SECONDS = 10


class Site:
    """Servers that share one account, one home and one pair of keys."""

    def __init__(self, folder: Path, home: Path) -> None:
        self.folder = folder
        self.home = home
        self.ssh_config = folder / "ssh_config"
        self._servers: list[subprocess.Popen[bytes]] = []
        home.mkdir(parents=True, exist_ok=True)
        for key in ("host_key", "user_key"):
            keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", key]
            subprocess.run([*keygen, "-f", str(folder / key)], check=True)
        self._write_account()

    def start_server(
        self, settings: Sequence[str] = (), environment: Mapping[str, str] | None = None
    ) -> int:
        """Returns the port. `settings` are sshd_config lines, and outrank the defaults."""
        port = _free_port()
        config, log = (self.folder / f"sshd-{port}.{suffix}" for suffix in ("conf", "log"))
        _append(config, *settings, *self._default_settings(port))
        if os.geteuid() == 0:
            # Root's sshd confines itself to this folder, which the system's service would make.
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
        with log.open("wb") as output:
            server = subprocess.Popen(
                [shutil.which("sshd") or "/usr/sbin/sshd", "-D", "-e", "-f", str(config)],
                env=self._server_environment(environment or {}),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self._servers.append(server)
        _await_listening(server, log)
        return port

    def add_host(self, alias: str, port: int, *settings: str) -> None:
        known_hosts = self.folder / "known_hosts"
        host_key = (self.folder / "host_key.pub").read_text().strip()
        _append(known_hosts, f"[{ADDRESS}]:{port} {host_key}")
        _append(
            self.ssh_config,
            f"Host {alias}",
            *settings,
            f"HostName {ADDRESS}",
            f"Port {port}",
            f"User {USER}",
            f'IdentityFile "{self.folder}/user_key"',
            "IdentitiesOnly yes",
            f'UserKnownHostsFile "{known_hosts}"',
            "GlobalKnownHostsFile /dev/null",
            "StrictHostKeyChecking yes",
            "",
        )

    def stop(self) -> None:
        for server in self._servers:
            server.terminate()
            server.wait()

    def _write_account(self) -> None:
        uid, gid = os.geteuid(), os.getegid()
        _append(
            self.folder / "passwd",
            f"{USER}:*:{uid}:{gid}::{self.home}:/bin/sh",
            "sshd:*:65534:65534::/run/sshd:/bin/false",
        )
        _append(self.folder / "group", f"{USER}:*:{gid}:")

    def _default_settings(self, port: int) -> list[str]:
        return [
            f"ListenAddress {ADDRESS}:{port}",
            f'HostKey "{self.folder}/host_key"',
            f'AuthorizedKeysFile "{self.folder}/user_key.pub"',
            f"AllowUsers {USER}",
            "AuthenticationMethods publickey",
            "PermitRootLogin yes",
            "PidFile none",
            # It would refuse keys that lie under /tmp.
            "StrictModes no",
            f"Subsystem sftp {SFTP_SERVER if SFTP_SERVER.exists() else 'internal-sftp'}",
        ]

    def _server_environment(self, extra: Mapping[str, str]) -> dict[str, str]:
        nss_wrapper = system_library("libnss_wrapper.so", "libnss-wrapper")
        return {
            **extra,
            "LD_PRELOAD": f"{nss_wrapper} {extra.get('LD_PRELOAD', '')}".strip(),
            "NSS_WRAPPER_PASSWD": str(self.folder / "passwd"),
            "NSS_WRAPPER_GROUP": str(self.folder / "group"),
        }


@contextmanager
def private_site(home: Path) -> Iterator[Site]:
    with scratch_folder() as folder:
        site = Site(folder, home)
        try:
            yield site
        finally:
            site.stop()


def client_environment(folder: Path) -> dict[str, str]:
    """The caller's environment without their agent, and with all state kept under `folder`."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("SSH_")}
    kinds = ("config", "state", "cache")
    return kept | {f"XDG_{kind.upper()}_HOME": str(folder / kind) for kind in kinds}


def _append(path: Path, *lines: str) -> None:
    with path.open("a") as file:
        file.writelines(f"{line}\n" for line in lines)


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((ADDRESS, 0))
        return int(probe.getsockname()[1])


def _await_listening(server: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while "Server listening" not in log.read_text():
        if server.poll() is not None or time.monotonic() > deadline:
            raise Failure(f"the private sshd did not start: {log.read_text().strip()}")
        time.sleep(0.01)
