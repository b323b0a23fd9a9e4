"""Runs stage against a real sshd, known as `cluster`, whose home is `work/far`."""

from collections.abc import Mapping
from pathlib import Path

from bench.sshd import SFTP_ONLY, Site
from tests.drive.stage_case import Run, StageCase
from tests.engine.relay import Relay


class ServerCase(StageCase):
    def serve(self, *settings: str, shell: bool = False) -> None:
        (self.root / "site").mkdir()
        self.site = Site(self.root / "site", self.work / "far")
        self.addCleanup(self.site.stop)
        quick = ("KexAlgorithms curve25519-sha256", *settings, *(() if shell else SFTP_ONLY))
        self.relay = Relay(self.site.start_server(quick))
        self.addCleanup(self.relay.close)
        self.site.add_host("cluster", self.relay.port)

    def start(self, *arguments: str | Path, environment: Mapping[str, str | None] | None = None,
              stdin: int = -1) -> Run:
        config = ["-F", str(self.site.ssh_config)] if hasattr(self, "site") else []
        return super().start(*arguments, *config, environment=environment, stdin=stdin)

    def traffic_of(self, *arguments: str) -> int:
        """Bytes on the wire in both directions, the login included."""
        before = self.relay.carried
        self.last = self.stage(*arguments).json
        return self.relay.carried - before
