"""Makes the README's picture: runs a few commands against a private sshd, and draws what they print.

usage: picture.py STAGE_BINARY
"""

import os
import shlex
import shutil
import subprocess
import sys
import textwrap
from html import escape
from pathlib import Path

from bench.harness import run_main, scratch_folder
from bench.sshd import client_environment, private_site
from scripts.demo import write_dataset

PICTURE = Path(__file__).resolve().parents[1] / "docs/run.svg"
COMMANDS = (
    "stage push run42 cluster:scratch/",
    "stage backup cluster:scratch/run42 backups/run42",
    "ssh cluster rm -r scratch/run42/shard00    # the purge",
    "stage restore backups/run42 cluster:scratch/run42",
)
COLUMNS, CELL_WIDTH, CELL_HEIGHT, MARGIN = 96, 8.5, 19, 16
TYPED, PRINTED = "#7ee787", "#e6edf3"


def draw(lines: list[tuple[str, str]]) -> str:
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN
    rows = (f'<text x="{MARGIN}" y="{MARGIN + 14 + row * CELL_HEIGHT}" fill="{colour}">'
            f"{escape(text)}</text>\n" for row, (colour, text) in enumerate(lines))
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
            'font-family="monospace" font-size="14" xml:space="preserve">\n'
            f'<rect width="100%" height="100%" rx="8" fill="#0d1117"/>\n{"".join(rows)}</svg>\n')


def main() -> int:
    program = Path(sys.argv[1])
    lines: list[tuple[str, str]] = []
    with scratch_folder() as laptop, private_site(laptop / "cluster-home") as site:
        site.add_host("cluster", site.start_server())
        write_dataset(laptop / "run42")
        ssh = laptop / "ssh"
        words = shlex.join([str(shutil.which("ssh")), "-F", str(site.ssh_config)])
        ssh.write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        ssh.chmod(0o755)
        path = f"{laptop}:{program.absolute().parent}:{os.environ['PATH']}"
        for command in COMMANDS:
            printed = subprocess.check_output(
                command, shell=True, cwd=laptop, env=client_environment(laptop) | {"PATH": path},
                stderr=subprocess.STDOUT, text=True)
            lines.append((TYPED, f"$ {command}"))
            lines += [(PRINTED, part) for line in printed.splitlines()
                      for part in textwrap.wrap(line, COLUMNS)]
    PICTURE.write_text(draw(lines))
    return 0


if __name__ == "__main__":
    run_main(main)
