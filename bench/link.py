"""Runs the relay of link.cpp."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.harness import Failure

RELAY = Path(__file__).resolve().parent.parent / "build-bench" / "stage-link"


@dataclass(frozen=True)
class LinkShape:
    rtt_ms: float = 50
    mbit: float = 1000


@contextmanager
def delayed_ports(shape: LinkShape, targets: Sequence[int]) -> Iterator[list[int]]:
    """Yields, for each target port, the port that reaches it over the link."""
    command = [str(part) for part in (RELAY, shape.rtt_ms, shape.mbit, *targets)]
    # Leaving the block closes the relay's stdin, which ends it.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as relay:
        assert relay.stdout
        ports = [int(port) for port in relay.stdout.readline().split()]
        if len(ports) != len(targets):
            raise Failure("the link did not start")
        yield ports
