"""Runs stage with a PATH of its own, so that no test can reach the user's schedulers."""

import json
import os
import re
import shutil
import subprocess
import time
import tomllib
import unittest
from pathlib import Path
from typing import Any

from bench.sshd import Site
from tests.drive.stage_case import FILES, PATIENCE, StageCase

AWKWARD = "it's 100% \"$HOME\" \\% \\\\ `id` & <é>"
system_test = unittest.skipUnless(os.environ.get("STAGE_SYSTEM_TESTS"), "scripts/test --system")

# Keeps its table in a file. It stands in for crontab and scrontab where no daemon is wanted.
TABLE_TOOL = """
table="$0.table"
[ ! -e "$0.broken" ] || { echo "cannot open the spool" >&2; exit 1; }
case $1 in
  -l) [ -e "$table" ] || { echo "no crontab for you" >&2; exit 1; }; cat "$table" ;;
  *) [ ! -e "$0.refuses" ] || { echo "not today" >&2; exit 1; }; cat "$1" >"$table" ;;
esac
"""


class JobCase(StageCase):
    def setUp(self) -> None:
        super().setUp()
        self.tools = self.root / "tools"
        self.tools.mkdir()
        self.environment["PATH"] = str(self.tools)
        self.link_tools("sh", "cat", "ssh", "sleep", "df")
        self.add_tool("crontab", TABLE_TOOL)
        self.table = self.tools / "crontab.table"
        self.write("results", FILES)

    def link_tools(self, *names: str) -> None:
        for name in names:
            (self.tools / name).symlink_to(shutil.which(name) or self.fail(f"no {name}"))

    def add_tool(self, name: str, script: str) -> None:
        (self.tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.tools / name).chmod(0o755)

    def live_in_an_awkward_place(self) -> None:
        """For the binary, the configuration, the state and the working folder."""
        place = self.root / AWKWARD
        place.mkdir()
        self.program = shutil.copy(self.program, place / "stage").as_posix()
        self.work = self.work.rename(place / "work")
        self.state = place / "state/stage"
        self.environment |= {"XDG_CONFIG_HOME": str(place / "config"),
                             "XDG_STATE_HOME": str(place / "state")}

    def launch(self, *words: str | Path) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            [self.program, *map(str, words)], cwd=self.work, env=self.environment, text=True,
            errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, start_new_session=True)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def said_by(self, process: subprocess.Popen[str], code: int) -> str:
        output = process.communicate(timeout=PATIENCE)[0]
        self.assertEqual(process.returncode, code, output)
        return output

    def said(self, *words: str | Path, code: int = 0) -> str:
        return self.said_by(self.launch(*words), code)

    def add(self, *flags: str | Path, name: str = "nightly", code: int = 0,
            command: tuple[str | Path, ...] = ("backup", "results", "saved")) -> str:
        when = () if {"--at", "--every", "--cron"} & set(flags) else ("--at", "02:00")
        return self.said("schedule", "add", name, *when, *flags, "--", *command, code=code)

    def commands(self) -> list[str]:
        """As `stage --help` lists them."""
        lists = re.findall(r"^[A-Z][a-z ]+: +([a-z, ]+)$", self.said("--help"), flags=re.M)
        self.assertIn("push", lists[0])
        return ", ".join(lists).split(", ")

    def installs(self, scheduler: str, *when: str) -> list[dict[str, str]]:
        output = self.add("-n", "--json", "--with", scheduler, *when)
        return list(json.loads(output[output.index("{\n"):])["installs"])

    def status(self, code: int = 0) -> Any:
        return json.loads(self.said("status", "--json", "nightly", code=code))["jobs"][0]

    def problems(self) -> list[str]:
        return [problem["kind"] for problem in self.status(code=1)["problems"]]

    @property
    def job_file(self) -> Path:
        return Path(self.environment["XDG_CONFIG_HOME"], "stage/jobs/nightly.toml")

    @property
    def history_file(self) -> Path:
        return self.state / "jobs/nightly.history"

    def runs(self) -> list[Any]:
        found = self.history_file.exists() and tomllib.loads(self.history_file.read_text())
        return list(found["runs"]) if found else []

    def has_succeeded(self) -> bool:
        return any(run["ended"] and run["exit_code"] == 0 for run in self.runs())

    def turn_back(self, seconds: int) -> None:
        """As if the job had been added, and had run, that much earlier."""
        for path in (self.job_file, self.history_file):
            if path.exists():
                path.write_text(re.sub(r"(?<== )\d{10}$", lambda m: str(int(m[0]) - seconds),
                                       path.read_text(), flags=re.M))

    def start_site(self, *client_settings: str) -> Site:
        """A real sshd, known as `cluster`."""
        (self.root / "site").mkdir()
        site = Site(self.root / "site", self.root / "cluster-home")
        self.addCleanup(site.stop)
        site.add_host("cluster", site.start_server(), *client_settings)
        return site

    def add_site_profile(self, settings: str = "") -> None:
        """Makes this machine a cluster whose scratch is the working folder."""
        folder = self.credentials.parent / "sites"
        folder.mkdir(exist_ok=True)
        (folder / "here.toml").write_text(
            f'marker = "CLUSTER=here"\n{settings}\n[areas.scratch]\npaths = ["{self.work}"]\n'
            'purge = "14d"\npurge_by = ["mtime"]\n')
        self.environment["CLUSTER"] = "here"


def now() -> int:
    return int(time.time())
