"""Failing, and cleaning up however the program ends."""

import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn


class Failure(Exception):
    """A problem that its message explains, so that no traceback is needed."""


def run_main(main: Callable[[], int]) -> NoReturn:
    """Exits with main's status. Signals unwind the stack, so servers stop and files go."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _frame: sys.exit(128 + received))
    try:
        sys.exit(main())
    except (Failure, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="stage-", dir=parent) as name:
        yield Path(name).resolve()


def system_library(name: str, package: str) -> Path:
    multiarch = sysconfig.get_config_var("MULTIARCH") or ""
    for folder in (Path("/usr/lib", multiarch), Path("/usr/lib64"), Path("/usr/lib")):
        if (folder / name).exists():
            return folder / name
    raise Failure(f"{name} is missing; install {package}")
