"""Times `sync upload` by stage and by gdrive on the stand-in, and prints a Markdown table."""

import shutil
import statistics
from pathlib import Path

from bench.datasets import dataset_in
from bench.drive_rows import fresh_account
from bench.harness import Failure, run_main, scratch_folder
from bench.main import BUILT_STAGE
from bench.timing import time_command
from tests.drive.standin import FULL_SCOPE

RUNS = 3
ROWS = ("32 small files in 6 folders, first sync", "one new file", "one changed file")


def three_syncs(program: list[str], scratch: Path) -> list[float]:
    with fresh_account(scratch) as account:
        data = shutil.copytree(dataset_in(scratch, "handful"), account.home / "data")
        command = [*program, "--access-token", account.drive.access_token(FULL_SCOPE), "sync",
                   "upload", str(data), account.drive.browser.add_folder("saved").id]
        seconds = [time_command(command, account.environment).seconds]
        for content in ("new", "changed"):
            (data / "src/models/one.txt").write_text(content)
            seconds.append(time_command(command, account.environment).seconds)
        files = {str(path.relative_to(data)): path.read_bytes() for path in data.rglob("*.txt")}
        if account.drive.browser.tree("saved") != files:
            raise Failure(f"{program[0]} left a wrong copy")
        return seconds


def main() -> int:
    if not shutil.which("gdrive"):
        raise Failure("gdrive 2.1 is not on the PATH; conda-forge has it")
    with scratch_folder(Path("/dev/shm")) as scratch:
        runs = [(three_syncs(["gdrive"], scratch), three_syncs([str(BUILT_STAGE), "drive"], scratch))
                for _ in range(RUNS)]
    print("| `sync upload` | gdrive (s) | `stage` (s) | Goal | Met |\n|---|--:|--:|---|---|")
    for row, work in enumerate(ROWS):
        theirs, ours = (statistics.median(run[side][row] for run in runs) for side in (0, 1))
        goal, met = ("no slower", ours <= theirs) if row else ("under 4 s", ours < 4)
        print(f"| {work} | {theirs:.2f} | {ours:.2f} | {goal} | {'yes' if met else 'no'} |")
    return 0


if __name__ == "__main__":
    run_main(main)
