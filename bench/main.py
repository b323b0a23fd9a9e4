"""Times stage beside its peers over a delayed link on loopback, and prints a Markdown table.

Exits 1 if a command fails, a copy is wrong or a login prompts too often. A missed goal shows only
in the table, since it depends on the machine.
"""

import argparse
import shutil
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from bench import report, tools
from bench.harness import Failure, run_main, scratch_folder
from bench.hosts import Hosts, running_hosts
from bench.link import LinkShape
from bench.rows import ROWS, Row
from bench.timing import Sample
from bench.trial import run_trial

BUILT_STAGE = Path(__file__).resolve().parent.parent / "build" / "stage"


def argument_parser() -> argparse.ArgumentParser:
    # bench/run looks for --stage, --list and --peers by their full names.
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="a name, or a pattern; default: rows with a goal")
    add("--list", action="store_true", help="name the rows and stop")
    add("--peers", action="store_true", help="name the peers of the chosen rows and stop")
    add("--repeat", type=int, default=1, metavar="N", help="report the median of N runs")
    add("--stage", default=str(BUILT_STAGE), metavar="BINARY", help="instead of building one")
    add("--rtt", type=float, default=LinkShape.rtt_ms, metavar="MS", help="default: %(default)s")
    add("--mbit", type=float, default=LinkShape.mbit, metavar="RATE", help="default: %(default)s")
    add("--scratch", type=Path, default="/dev/shm", metavar="DIR", help="default: %(default)s")
    return parser


def select_rows(patterns: Sequence[str]) -> list[Row]:
    if not patterns:
        return [row for row in ROWS if row.goal is not None]
    for pattern in patterns:
        if not any(fnmatchcase(row.name, pattern) for row in ROWS):
            raise Failure(f"no row matches {pattern}; see --list")
    return [row for row in ROWS if any(fnmatchcase(row.name, pattern) for pattern in patterns)]


def measure(row: Row, stage: tools.Tool, rival: tools.Tool, hosts: Hosts, repeat: int) -> str:
    """The row's line of the table. The tools take turns, so that drift touches both alike."""
    peer: list[Sample] = []
    ours: list[Sample] = []
    for _ in range(repeat):
        ours.append(run_trial(row, stage, hosts))
        peer.append(run_trial(row, rival, hosts))
    return report.measured_line(row, rival.title, peer, ours)


def main() -> int:
    parser = argument_parser()
    options = parser.parse_intermixed_args()
    if options.repeat < 1 or options.rtt < 0 or options.mbit <= 0:
        parser.error("--repeat and --mbit must be positive, and --rtt not negative")
    if options.list:
        for row in ROWS:
            print(f"{row.name:36} {row.host:12} {f'goal {row.goal:g}' if row.goal else 'no goal'}")
        return 0

    rows = select_rows(options.rows)
    if options.peers:
        print(*sorted({row.peer for row in rows}), sep="\n")
        return 0
    binary = shutil.which(options.stage)
    if binary is None:
        raise Failure(f"{options.stage} is not a program")
    program = Path(binary).absolute()
    stage = tools.stage(program)
    shape = LinkShape(options.rtt, options.mbit)

    status = 0
    with scratch_folder(options.scratch) as home, running_hosts(home, shape) as hosts:
        print(report.heading(shape, options.repeat), flush=True)
        encrypting = tools.encrypting_stage(program, home / "key.txt")
        for row in rows:
            ours, rival = encrypting if row.encrypted else stage, tools.PEERS.get(row.peer, stage)
            try:
                line = measure(row, ours, rival, hosts, options.repeat)
            except Failure as failure:
                print(f"{row.name}: {failure}", file=sys.stderr)
                line, status = report.failed_line(row, rival.title), 1
            print(line, flush=True)
    return status


if __name__ == "__main__":
    run_main(main)
