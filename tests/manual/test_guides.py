"""Follows the tutorial and the page for users of other tools, and looks up the page of errors."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.drive.stage_case import FILES, PATIENCE
from tests.manual.docs_case import DocsCase, follows
from tests.manual.pages import PAGES, blocks


def alike(output: str) -> list[str]:
    """Without what differs from run to run: numbers, and with them units and columns."""
    output = re.sub(r"\d[\d.,:-]*( ?([kKMG]?B(/s)?|ms|s|min|h)\b)?", "N", output)
    return [" ".join(line.split()) for line in output.splitlines()]


class Tutorial(DocsCase):
    def type_in(self, line: str) -> str:
        """What it prints, with the page's own paths."""
        done = subprocess.run([str(shutil.which("bash")), "-c", line], cwd=self.work, text=True,
                              env=self.environment, stdin=subprocess.DEVNULL, timeout=PATIENCE,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, f"{line}\n{done.stdout}")
        return done.stdout.replace(str(self.work), "/home/me").replace(f" on {os.uname().nodename}.", " on laptop.")

    def set_the_scene(self) -> None:
        shutil.rmtree(self.work / "dataset")
        self.link_tools("ls", "mkdir", "rm")
        self.configure('[hosts.narval]\nsite = "narval"\n')
        # A daemon is known by its name.
        (self.root / "cron").symlink_to(self.tools / "sleep")
        self.addCleanup(self.enterContext(subprocess.Popen([self.root / "cron", str(PATIENCE)])).kill)

    @follows("tutorial.md")
    def test_each_command_prints_what_the_page_shows(self) -> None:
        self.set_the_scene()
        session = "".join(blocks(PAGES["tutorial.md"].read_text(), "console"))
        steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, flags=re.M)
        self.assertIn("stage restore", session)
        for line, shown in steps:
            # Three dots stand for lines that are left out.
            pattern = "".join(r"(?:.*\n)*" if text == "..." else re.escape(text) + "\n"
                              for text in alike(shown))
            printed = "".join(f"{text}\n" for text in alike(self.type_in(line)))
            self.assertRegex(printed, rf"\A{pattern}\Z", line)


class OtherTools(DocsCase):
    def contents(self) -> dict[str, bytes]:
        return {f"{top}/{name}": data for top in ("data", "results", "far/work", "far/copies")
                for name, data in self.tree(top).items()} | {
                    path.name: path.read_bytes() for path in self.work.glob("*.txt")}

    def result_of(self, line: str) -> dict[str, bytes]:
        """From a start at which the cluster has an earlier copy."""
        for folder in ("data", "results", "far/work", "far/copies", str(self.state)):
            shutil.rmtree(self.work / folder, ignore_errors=True)
        for path in self.work.glob("*.txt"):
            path.unlink()
        self.write("data", FILES)
        shutil.copytree(self.work / "data", self.work / "far/work/data")
        (self.work / "far/copies").mkdir()
        if not re.search("verify|--download", line):
            self.write("data", {"new.txt": b"new", "scrap.tmp": b"scrap"})
            self.write("far/work/data", {"only-there": b"result"})
        self.follow(line)
        return self.contents()

    @follows("coming-from.md")
    def test_our_line_leaves_the_files_that_theirs_does(self) -> None:
        self.link_tools("rsync", "rclone")
        self.add_tool("scp", f'exec {shutil.which("scp")} -S {self.tools}/ssh "$@"')
        self.environment |= {"RCLONE_CONFIG_NARVAL_TYPE": "alias",
                             "RCLONE_CONFIG_NARVAL_REMOTE": str(self.work / "far")}
        rows = re.findall(r"^\| `(.*)` \| `(stage .*)` \|$", PAGES["coming-from.md"].read_text(), flags=re.M)
        self.assertGreater(len(rows), 20)
        for theirs, ours in rows:
            with self.subTest(ours):
                result = self.result_of(ours)
                # A backup has a layout of its own.
                if not ours.startswith("stage backup"):
                    self.assertEqual(result, self.result_of(theirs))


class Errors(DocsCase):
    @follows("errors.md")
    def test_the_program_has_each_message_that_the_page_quotes(self) -> None:
        self.follow()
        program = Path(self.program).read_bytes()
        cells = re.findall(r"^\| (`.*?`) \|", PAGES["errors.md"].read_text(), flags=re.M)
        quoted = re.findall(r"`(.*?)`", " ".join(cells))
        self.assertGreater(len(quoted), 30)
        self.assertEqual([text for text in quoted if text.encode() not in program], [])
