"""Times one command."""

import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from bench.harness import Failure

GIVE_UP_SECONDS = 1800
OUTPUT_SHOWN = 2000


@dataclass(frozen=True)
class Sample:
    seconds: float
    # Of the largest single process: the command, or a child that it waited for.
    peak_bytes: int
    # Processor time outside the kernel.
    user_seconds: float


def time_command(command: Sequence[str], environment: Mapping[str, str]) -> Sample:
    with tempfile.NamedTemporaryFile() as usage, tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        # A direct child would inherit this interpreter's peak memory, so GNU time measures it.
        process = subprocess.Popen(
            ["time", "--format=%M %U", f"--output={usage.name}", *command],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        status = _wait_or_kill(process)
        seconds = time.perf_counter() - started
        if status != 0:
            output.seek(0)
            said = output.read()[-OUTPUT_SHOWN:].decode(errors="replace")
            ending = f"exited {status}" if status > 0 else f"was killed after {seconds:.0f} s"
            raise Failure(f"{shlex.join(command)} {ending}\n{said}".strip())
        peak_kib, user_seconds = usage.read().split()
        return Sample(seconds, int(peak_kib) * 1024, float(user_seconds))


def _wait_or_kill(process: subprocess.Popen[bytes]) -> int:
    def kill_group() -> None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    # wait(timeout) polls, which would add up to 50 ms to the time.
    watchdog = threading.Timer(GIVE_UP_SECONDS, kill_group)
    watchdog.start()
    try:
        return process.wait()
    finally:
        watchdog.cancel()
        if process.returncode is None:
            kill_group()
            process.wait()
