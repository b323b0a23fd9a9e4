"""What is timed, and the goals."""

from dataclasses import dataclass
from typing import Literal

MEMORY_GOAL_MB = 200
BACKUP_MEMORY_GOAL_MB = 300

# `dataset` is the original, which both sides can read. The others start absent.
Folder = Literal["dataset", "remote", "local"]


@dataclass(frozen=True)
class Step:
    """One command. `verb` is a key of Tool.commands; only some tools need an `init`."""

    verb: str
    source: Folder
    destination: Folder


@dataclass(frozen=True)
class Work:
    """Only `timed` counts. The last step's destination must end up equal to the dataset."""

    title: str
    timed: Step
    before: tuple[Step, ...] = ()
    after: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Row:
    name: str
    dataset: str
    work: Work
    host: str
    # How many times as fast as the peer. A row without a goal runs only when asked for.
    goal: float | None = None
    peer: str = "rsync"  # One of tools.PEERS, or `stage`.
    memory_goal_mb: int = MEMORY_GOAL_MB
    installed: bool = False  # `stage install` has been run for the host.
    encrypted: bool = False


_UPLOAD = Step("push", "dataset", "remote")
PUSH = Work("push", _UPLOAD)
PULL = Work("pull", Step("pull", "dataset", "local"))
UNCHANGED = Work("unchanged", _UPLOAD, before=(_UPLOAD,))
_INIT = Step("init", "dataset", "remote")
_BACK_UP = Step("backup", "dataset", "remote")
_RESTORE = Step("restore", "remote", "local")
BACKUP = Work("backup", _BACK_UP, before=(_INIT,), after=(_RESTORE,))
RESTORE = Work("restore", _RESTORE, before=(_INIT, _BACK_UP))
# A bucket cannot be compared where it lies, nor show the dataset without an upload.
_DOWNLOAD = Step("pull", "remote", "local")
UP = Work("push", _UPLOAD, after=(_DOWNLOAD,))
DOWN = Work("pull", _DOWNLOAD, before=(_UPLOAD,))

ROWS = (
    Row("checkpoint-push", "checkpoint", PUSH, "far-sftp", goal=2.7),
    Row("checkpoint-pull", "checkpoint", PULL, "far-sftp", goal=2.7),
    Row("checkpoint-push-mfa", "checkpoint", PUSH, "far-mfa", goal=2),
    Row("checkpoint-push-jump", "checkpoint", PUSH, "behind-jump", goal=2.3),
    Row("images-push", "images", PUSH, "far-sftp", goal=1.8),
    Row("images-pull", "images", PULL, "far-sftp", goal=1.8),
    Row("images-unchanged", "images", UNCHANGED, "far-sftp", goal=2),
    Row("checkpoint-push-near", "checkpoint", PUSH, "near", goal=1.5),
    Row("images-push-near", "images", PUSH, "near", goal=1),
    Row("images-backup", "images", BACKUP, "far-sftp", 2, memory_goal_mb=BACKUP_MEMORY_GOAL_MB),
    Row("images-restore", "images", RESTORE, "far-sftp", 2, memory_goal_mb=BACKUP_MEMORY_GOAL_MB),
    Row("images-push-near-installed", "images", PUSH, "near", goal=1.2, installed=True),
    Row("images-push-installed", "images", PUSH, "far", goal=2.5, installed=True),
    Row("images-pull-installed", "images", PULL, "far", goal=2.5, installed=True),
    Row("flat-unchanged-installed", "flat", UNCHANGED, "far-slow", goal=3, installed=True),
    Row("flat-unchanged-local", "flat", UNCHANGED, "local-slow", goal=3),
    Row("sample-push-local", "sample", PUSH, "local-slow", goal=5, peer="cp"),
    Row("checkpoint-push-cat", "checkpoint", PUSH, "near", goal=0.84, peer="cat"),
    Row("few-push-rclone", "few", PUSH, "far-sftp", peer="rclone"),
    Row("sample-pull-rclone", "sample", PULL, "far-sftp", peer="rclone"),
    Row("checkpoint-push-rclone", "checkpoint", PUSH, "far-sftp", peer="rclone"),
    *(Row(f"{dataset}-{work.title}-encrypted-{peer}", dataset, work, "far-sftp", goal, peer,
          BACKUP_MEMORY_GOAL_MB, encrypted=True)
      for peer, goal in (("stage", 0.87), ("restic", 1))
      for dataset in ("images", "checkpoint") for work in (BACKUP, RESTORE)),
    *(Row(f"{dataset}-{work.title}-s3", dataset, work, "far-s3", 1, peer, BACKUP_MEMORY_GOAL_MB)
      for dataset, work, peer in (("checkpoint", UP, "s5cmd"), ("checkpoint", DOWN, "s5cmd"),
                                  ("sample", UP, "s5cmd"), ("images", BACKUP, "restic"))),
    *(Row(f"checkpoint-{work.title}-s3-tuned", "checkpoint", work, "far-s3", peer="s5cmd-tuned")
      for work in (UP, DOWN)),
    Row("sample-pull-s3", "sample", DOWN, "far-s3", peer="s5cmd"),
    Row("few-push", "few", PUSH, "far-sftp"),
    Row("few-pull", "few", PULL, "far-sftp"),
    Row("few-unchanged", "few", UNCHANGED, "far-sftp"),
    Row("few-push-mfa", "few", PUSH, "far-mfa"),
    Row("few-push-jump", "few", PUSH, "behind-jump"),
)
