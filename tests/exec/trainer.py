"""Stands in for a training run: it goes on from its newest checkpoint, and fails if that is torn.

usage: trainer.py LAST_STEP SECONDS_FOR_A_STEP [keep-one | only-on-term]
"""

import os
import shutil
import signal
import sys
import time
import zipfile
from pathlib import Path

PARTS = ("model.pt", "optimizer.pt", "state.json")


def is_sound(folder: Path) -> bool:
    step = folder.name.removeprefix("checkpoint-")
    try:
        return (folder / PARTS[2]).read_text() == step and all(
            zipfile.ZipFile(folder / name).read("step").decode() == step for name in PARTS[:2])
    except (OSError, zipfile.BadZipFile):
        return False


def checkpoints_in(out: Path) -> dict[int, Path]:
    return {int(path.name.removeprefix("checkpoint-")): path for path in out.glob("checkpoint-*")}


def save(out: Path, step: int, kept: int) -> None:
    """With `kept` at 1, there is a moment with no checkpoint at all."""
    for number, old in checkpoints_in(out).items():
        if number <= step - kept:
            shutil.rmtree(old)
    folder = out / f"checkpoint-{step}"
    folder.mkdir(exist_ok=True)
    for name in PARTS[:2]:
        with zipfile.ZipFile(folder / name, "w") as file:
            file.writestr("weights", os.urandom(200_000))
            time.sleep(0.01)
            file.writestr("step", str(step))
        time.sleep(0.01)
    (folder / PARTS[2]).write_text(str(step))


def main() -> int:
    out, last, pause, habit = Path(os.environ["STAGE_OUT"]), int(sys.argv[1]), float(sys.argv[2]), sys.argv[3:]
    found = checkpoints_in(out)
    step = max(found, default=0)
    if step and not is_sound(found[step]):
        sys.exit(f"checkpoint {step} is torn")
    signals: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
    print(f"from {step} as {os.getpid()}", flush=True)
    while step < last and not signals:
        time.sleep(pause)
        step += 1
        with (out / "log").open("a") as log:
            print("step", step, file=log)
        if habit != ["only-on-term"]:
            save(out, step, 1 if habit == ["keep-one"] else 2)
    if habit == ["only-on-term"]:
        time.sleep(0.5)
        save(out, step, 2)
    print(f"to {step}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
