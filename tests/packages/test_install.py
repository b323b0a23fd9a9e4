"""`cmake --install` of the build that is under test."""

import os
import re
import subprocess
from pathlib import Path

from tests.cron.job_case import JobCase
from tests.manual.pages import ROOT

INSTALLED = ("bin/stage", "share/man/man1/stage.1", "share/bash-completion/completions/stage",
             "share/zsh/site-functions/_stage", "share/fish/vendor_completions.d/stage.fish",
             "share/doc/stage/docs/recipes.md")


class Install(JobCase):
    def install(self, *flags: str) -> Path:
        prefix = self.root / "a prefix"
        subprocess.run(["cmake", "--install", Path(os.environ["STAGE_PROGRAM"]).parent, "--prefix",
                        prefix, *flags], check=True, capture_output=True)
        self.program = str(prefix / "bin/stage")
        return prefix

    def test_it_runs_from_there_and_gdrive_comes_only_on_request(self) -> None:
        prefix = self.install()
        self.assertEqual([name for name in INSTALLED if not (prefix / name).is_file()], [])
        self.said("push", "results", "copy")
        self.assert_files(self.tree("copy"), self.tree("results"))
        self.assertEqual(os.listdir(prefix / "bin"), ["stage"])
        self.install("--component", "gdrive")
        self.program = str(prefix / "bin/gdrive")
        self.assertIn("gdrive: 2.1", self.said("version"))

    def test_the_man_page_is_sound_and_has_all_of_the_help(self) -> None:
        page = subprocess.check_output(
            ["mandoc", "-Werror,stop", "-Tutf8", "-Owidth=300", self.install() / INSTALLED[1]], text=True)
        words = "".join(re.sub(".\b", "", page).split())
        for command in self.commands():
            for line in self.said("--help", command).splitlines()[1:]:
                if not line.endswith(":"):
                    self.assertIn("".join(line.split()), words, command)

    def test_the_version_comes_first_and_then_the_libraries(self) -> None:
        versions = dict(line.split() for line in self.said("--version").splitlines())
        self.assertEqual(list(versions)[0], "stage")
        self.assertIn(f"version: {versions['stage']}\n", (ROOT / "packaging/conda/recipe.yaml").read_text())
        for library in ("libssh", "libcurl", "OpenSSL", "libarchive", "zstd", "xxHash", "fmt", "CLI11"):
            self.assertRegex(versions[library], r"^\d\d?\.\d\d?\.\d\d?$")
