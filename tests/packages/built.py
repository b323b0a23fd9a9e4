"""Installs what is in build-packages/ as the docs say, and pushes with it. `packaging/check` runs this."""

import hashlib
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from urllib.parse import unquote

from tests.drive.stage_case import FILES, MIB, noise
from tests.engine.server_case import ServerCase
from tests.manual.pages import ROOT, script_of
from tests.packages.test_install import INSTALLED

PACKAGES = ROOT / "build-packages"
OLD_GLIBC = ROOT / "build-tools/el7/x86_64-conda-linux-gnu/sysroot/lib64"
DATASET = FILES | {"model.pt": noise(20 * MIB)}


class PackageCase(ServerCase):
    def setUp(self) -> None:
        super().setUp()
        # Not the home that is searched for leaked keys: OpenSSL has the words for one.
        self.account = self.root / "account"
        self.account.mkdir()
        self.serve()
        self.write("dataset", DATASET)
        self.push = f"stage push -F {self.site.ssh_config} {self.work}/dataset cluster:"

    def shell(self, script: str, folder: Path = PACKAGES) -> str:
        """With the way to package registries, where the stand-in's proxy would be."""
        own = {name: self.environment[name] for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME")}
        own["HOME"] = str(self.account)
        done = subprocess.run(["bash", "-ec", script], cwd=folder, env=os.environ | own, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, done.stdout)
        return done.stdout

    def assert_pushes(self, preparation: str, program: Path) -> None:
        self.assertIn(f"found {program}\n",
                      self.shell(f"{preparation}\necho found $(command -v stage)\n{self.push}"))
        self.assert_files(self.tree("far/dataset"), DATASET)


class Tarball(PackageCase):
    def unpack(self) -> Path:
        self.shell(script_of("install.md", "The tarball"))
        return (self.account / ".local").rename(self.account / "moved here")

    def in_an_empty_root(self, *words: str, mounts: tuple[str | Path, ...] = ()) -> tuple[int, str]:
        """It has glibc 2.17, stage and the test's own files: no ssh, no shell, no certificates."""
        (self.root / "passwd").write_text(f"me:x:{os.getuid()}:0::{self.account}:/bin/sh\n")
        variables = {name: value for name, value in self.environment.items() if "CA_" not in name
                     and "SSL_" not in name}
        done = subprocess.run(
            ["bwrap", "--ro-bind", OLD_GLIBC, "/lib64", "--dev", "/dev", "--proc", "/proc",
             "--bind", self.root, self.root, "--ro-bind", self.root / "passwd", "/etc/passwd", *mounts,
             "--chdir", self.work, self.account / "moved here/bin/stage", *words],
            env=variables, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return done.returncode, done.stdout

    def test_it_pushes_and_leaves_the_folders_modes_alone(self) -> None:
        (self.account / ".local/share").mkdir(parents=True, mode=0o700)
        self.assert_pushes(script_of("install.md", "The tarball"), self.account / ".local/bin/stage")
        self.assertEqual((self.account / ".local/share").stat().st_mode & 0o777, 0o700)
        self.assertIn("restore", self.shell("PATH=~/.local/bin:$PATH man stage"))

    def test_no_symbol_is_newer_than_glibc_2_17(self) -> None:
        prefix = self.unpack()
        symbols = self.shell("objdump -T bin/stage lib/stage/*", prefix)
        self.assertLessEqual(max(map(int, re.findall(r"\bGLIBC_2\.(\d+)", symbols))), 17)

    def test_it_ignores_a_modules_libraries(self) -> None:
        prefix = self.unpack()
        for library in (prefix / "lib/stage").iterdir():
            self.write("module", {library.name: b"not a library"})
        self.assertIn("libssh", self.shell(f"LD_LIBRARY_PATH={self.work}/module bin/stage --version", prefix))

    def test_it_pushes_with_glibc_2_17_and_nothing_else(self) -> None:
        self.unpack()
        code, output = self.in_an_empty_root(*self.push.split()[1:])
        self.assertEqual(code, 0, output)
        self.assert_files(self.tree("far/dataset"), DATASET)

    def test_it_finds_each_systems_certificates(self) -> None:
        self.unpack()
        code, output = self.in_an_empty_root("quota", "drive:")
        self.assertEqual(code, 3, output)
        self.assertRegex(output, "(?i)certificate")
        for bundle in ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                       "/etc/ssl/ca-bundle.pem"):
            code, output = self.in_an_empty_root("backup", "dataset", f"drive:{Path(bundle).name}",
                                                 mounts=("--ro-bind", self.drive.ca_file, bundle))
            self.assertEqual(code, 0, output)
            self.assert_on_drive(Path(bundle).name, DATASET)


class Lmod(PackageCase):
    def test_it_pushes(self) -> None:
        self.assert_pushes(f"source /usr/share/lmod/lmod/init/bash\n{script_of('install.md', 'Lmod')}",
                           self.account / "software/stage/bin/stage")


class Conda(PackageCase):
    def test_it_pushes(self) -> None:
        self.assert_pushes(script_of("install.md", "conda"), self.account / "envs/stage/bin/stage")


class Debian(PackageCase):
    def setUp(self) -> None:
        super().setUp()
        self.assertIsNone(shutil.which("stage"), "a stage is installed already")
        self.addCleanup(self.shell, "dpkg --purge stage")
        self.shell(script_of("install.md", "Debian").removeprefix("sudo "))

    def test_it_restores_what_the_tarball_saved(self) -> None:
        files = DATASET | {f"small/{i}": b"%d" % i for i in range(300)}
        self.write("dataset", files)
        self.shell(script_of("install.md", "The tarball"))
        for name, flags in (("plain", ""), ("locked", "--encrypt")):
            line = f"-F {self.site.ssh_config} {'--key key.txt' * bool(flags)}"
            self.shell(f"[ -e key.txt ] || age-keygen -o key.txt\n"
                       f"~/.local/bin/stage backup {line} {flags} dataset cluster:{name}\n"
                       f"XDG_STATE_HOME=$PWD/fresh /usr/bin/stage restore {line} cluster:{name} {name}",
                       self.work)
            self.assert_files(self.tree(name), files)

    def test_it_pushes(self) -> None:
        self.assert_pushes("", Path("/usr/bin/stage"))
        files = self.shell("dpkg --listfiles stage")
        self.assertIn("/usr/share/zsh/vendor-completions/_stage", files)
        self.assertNotIn("bin/gdrive", files)


class Homebrew(PackageCase):
    def test_the_formula_is_ruby_and_names_its_source(self) -> None:
        self.shell("ruby -c stage.rb")
        formula = (PACKAGES / "stage.rb").read_text()
        [source] = re.findall(r'url "file://(.*)"', formula)
        self.assertIn(hashlib.sha256(Path(unquote(source)).read_bytes()).hexdigest(), formula)
        needed = self.shell('source ../scripts/common.sh; echo "${brew_packages[@]}"').split()
        self.assertCountEqual(re.findall(r'depends_on "(.*?)"', formula), needed)


class Source(PackageCase):
    def test_a_fresh_clone_installs_and_can_be_removed(self) -> None:
        self.shell(f"git clone --quiet file://{ROOT} clone && cd clone\n"
                   + script_of("install.md", "From source"), self.root)
        shutil.rmtree(self.root / "clone")
        self.assert_pushes("PATH=~/.local/bin:$PATH", self.account / ".local/bin/stage")
        self.assertEqual([name for name in INSTALLED if not (self.account / ".local" / name).is_file()], [])


if __name__ == "__main__":
    unittest.main()
