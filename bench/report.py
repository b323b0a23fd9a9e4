"""The Markdown table."""

import math
import os
from collections.abc import Sequence
from statistics import median

from bench.link import LinkShape
from bench.rows import BACKUP_MEMORY_GOAL_MB, MEMORY_GOAL_MB, Row
from bench.timing import Sample


def heading(shape: LinkShape, repeat: int) -> str:
    runs = "one run" if repeat == 1 else f"median of {repeat} runs"
    return (
        f"Link: {shape.rtt_ms:g} ms round trip, {shape.mbit:g} Mbit/s. "
        f"Cores: {len(os.sched_getaffinity(0))}. Seconds: {runs}, login included.\n"
        f"A goal is met at its ratio or above, with peak memory under {MEMORY_GOAL_MB} MB "
        f"({BACKUP_MEMORY_GOAL_MB} MB for backups and S3).\n\n"
        "| Work | Peer | Peer (s) | `stage` (s) | Ratio | Goal | Met | Peak memory (MB) |\n"
        "|---|---|--:|--:|--:|--:|---|--:|"
    )


def measured_line(row: Row, title: str, peer: Sequence[Sample], ours: Sequence[Sample]) -> str:
    peer_seconds = median(sample.seconds for sample in peer)
    our_seconds = median(sample.seconds for sample in ours)
    # Rounded down, so that a miss never reads as the goal.
    ratio = math.floor(100 * peer_seconds / our_seconds) / 100
    megabytes = max(sample.peak_bytes for sample in ours) // 10**6
    figures = [f"{figure:.2f}" for figure in (peer_seconds, our_seconds, ratio)]
    return _line(row, title, figures, _verdict(row, ratio, megabytes), str(megabytes))


def failed_line(row: Row, title: str) -> str:
    return _line(row, title, ["", "", ""], "failed", "")


def _verdict(row: Row, ratio: float, megabytes: int) -> str:
    if row.goal is None:
        return ""
    misses = {"speed": ratio < row.goal, "memory": megabytes >= row.memory_goal_mb}
    missed = ", ".join(name for name, miss in misses.items() if miss)
    return f"no ({missed})" if missed else "yes"


def _line(row: Row, title: str, figures: Sequence[str], verdict: str, memory: str) -> str:
    work = f"`{row.dataset}`, {row.work.title}, `{row.host}`{', installed' * row.installed}"
    work += ", encrypted" * row.encrypted
    goal = "" if row.goal is None else f"{row.goal:g}"
    cells = [work, f"`{title}`", *figures, goal, verdict, memory]
    return f"| {' | '.join(cells)} |"
