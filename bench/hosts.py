"""The hosts that rows name. All share one home.

near, near-sftp   no delay; the second allows only SFTP
far, far-sftp     the same servers, over the link
far-mfa           over the link; wants a key, then a typed passcode
behind-jump       near, reached by ProxyJump through far
far-slow          far, with the slow disk of slow_disk.cpp
local-slow        no host: this machine, with that disk
far-s3            no host: a new MinIO for each trial, with TLS, over the link
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.link import LinkShape, delayed_ports
from bench.s3_server import minio
from bench.second_factor import SecondFactor
from bench.sshd import SFTP_ONLY, private_site


LOCAL_SLOW = "local-slow"
FAR_S3 = "far-s3"
BUCKET = "bench"
SLOW_DISK = Path(__file__).resolve().parents[1] / "build-bench/libslow-disk.so"


def slow_disk_at(folder: Path) -> dict[str, str]:
    return {"LD_PRELOAD": str(SLOW_DISK), "SLOW_DISK": str(folder)}


@dataclass(frozen=True)
class Hosts:
    home: Path
    ssh_config: Path
    second_factor: SecondFactor
    shape: LinkShape


@contextmanager
def far_bucket(folder: Path, shape: LinkShape) -> Iterator[dict[str, str]]:
    """Yields the variables that lead to it."""
    folder.mkdir()
    with minio(folder, tls=True) as server, delayed_ports(shape, [server.port]) as (port,):
        server.call("PUT", BUCKET)
        yield server.environment(port)


def with_shell(host: str) -> str:
    """The host that is like `host`, but allows commands."""
    return host.removesuffix("-sftp")


def prompts_per_login(host: str) -> int:
    return 1 if host == "far-mfa" else 0


@contextmanager
def running_hosts(home: Path, shape: LinkShape) -> Iterator[Hosts]:
    with private_site(home) as site, ExitStack() as cleanup:
        factor = SecondFactor(site.folder)
        cleanup.callback(factor.remove_stray_copies)
        shell = site.start_server()
        sftp = site.start_server(SFTP_ONLY)
        mfa = site.start_server(factor.SERVER_SETTINGS, factor.server_environment())
        variables = (f"{name}={value}" for name, value in slow_disk_at(home).items())
        slow = site.start_server([f"SetEnv {' '.join(variables)}"])
        with delayed_ports(shape, [shell, sftp, mfa, slow]) as ports:
            far_shell, far_sftp, far_mfa, far_slow = ports
            site.add_host("far-slow", far_slow)
            site.add_host("near", shell)
            site.add_host("near-sftp", sftp)
            site.add_host("far", far_shell)
            site.add_host("far-sftp", far_sftp)
            site.add_host("far-mfa", far_mfa)
            site.add_host("behind-jump", shell, "ProxyJump far")
            yield Hosts(home, site.ssh_config, factor, shape)
