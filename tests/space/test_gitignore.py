"""`--gitignore`, beside git itself."""

import os
import random
import subprocess

from tests.space.space_case import SpaceCase

NAMES = ("a", "b", "ab", "A", "a.o", "b.o", "#a", "!a", "a b", "a ", "[a]", "a\\", "é", ".a")
# Not "a**/b", which git reads against its own manual.
PARTS = (*NAMES, "*", "**", "***", "?", "a*", "*.o", "*b*", "*a**", "[ab]", "[!a]", "[^a]*", "[a-c].o", "[a", "[[:upper:]]",
         "\\#a", "\\!a", "a\\ ", "a\\\\", "\\[a]", "??", ".", "")


def random_rules(dice: random.Random) -> bytes:
    def rule() -> str:
        parts = "/".join(dice.choices(PARTS, k=dice.choice((1, 1, 1, 2, 2, 3))))
        return "".join((dice.choice(("", "", "!")), dice.choice(("", "", "", "/")), parts,
                        dice.choice(("", "", "", "/", "  ", "\t")), dice.choice(("\n", "\n", "\r\n"))))
    return "".join(rule() for _ in range(dice.randint(1, 6))).encode()


def random_tree(dice: random.Random, depth: int = 0) -> dict[str, bytes]:
    files = {".gitignore": random_rules(dice)} if dice.random() < 0.6 else {}
    for name in dice.sample(NAMES, 5):
        is_folder = depth < 3 and dice.random() < 0.35
        files |= {f"{name}/{path}": data for path, data in random_tree(dice, depth + 1).items()} if is_folder else {name: b""}
    return files


class GitIgnore(SpaceCase):
    def git(self, folder: str, *words: str) -> bytes:
        return subprocess.check_output(["git", "--literal-pathspecs", "-c", "user.name=a", "-c", "user.email=a@b", *words],
                                       cwd=self.work / folder, env=self.environment, stderr=subprocess.DEVNULL)

    def gits_files(self, folder: str) -> list[str]:
        return sorted(self.git(folder, "ls-files", "-zco", "--exclude-standard").decode().split("\0")[:-1])

    def our_files(self, source: str, *flags: str) -> list[str]:
        changes = self.json_of("push", "-n", "--gitignore", *flags, f"{source}/.", "copy/")["changes"]
        return sorted(change["path"] for change in changes if change["action"] == "create")

    def test_it_agrees_with_git_on_random_trees_and_rules(self) -> None:
        (self.home / "config/git").mkdir()
        for seed in range(int(os.environ.get("STAGE_TEST_SEEDS", 60))):
            dice, top = random.Random(seed), f"tree{seed}"
            self.write(top, files := random_tree(dice))
            self.git(top, "init", "-q", *["--object-format=sha256"] * (seed % 5 == 0))
            self.git(top, "add", "-f", "--", *dice.sample(sorted(files), 3))
            self.git(top, "update-index", "--index-version", str(dice.choice((2, 4))))
            (self.work / top / ".git/info/exclude").write_bytes(random_rules(dice))
            (self.home / "config/git/ignore").write_bytes(random_rules(dice))
            for folder in {top, os.path.join(top, os.path.dirname(dice.choice(sorted(files))))}:
                self.assertEqual(self.our_files(folder), self.gits_files(folder), folder)

    def test_it_is_off_unless_asked_for_and_yields_to_our_own_rules(self) -> None:
        self.write("code", {".gitignore": b"results/\n*.o\n", "a.o": b"", "a.c": b"", "results/best": b""})
        self.assertEqual(self.json_of("push", "-n", "code", "copy")["files_copied"], 4)
        self.assertEqual(self.our_files("code"), [".gitignore", "a.c"])
        self.assertEqual(self.our_files("code", "--include", "results", "--exclude", "*.c"), [".gitignore", "results/best"])
        self.stage("backup", "--gitignore", "code", "saved")
        self.assertEqual(self.output_of("ls", "--at", "now", "saved"), b".gitignore\na.c\n")

    def test_on_a_host_with_its_settings_a_worktree_and_a_repository_inside(self) -> None:
        self.serve()
        self.write("far", {".gitconfig": b'[Core]\n\texcludesFile = "~/my ignores" # mine\n', "my ignores": b"*.swp\n"})
        self.write("far/main", {".gitignore": b"*.LOG\n", "tracked.log": b""})
        for words in (("init", "-q"), ("add", "-f", "."), ("commit", "-qm", "1"), ("worktree", "add", "../code"),
                      ("config", "core.ignoreCase", "true")):
            self.git("far/main", *words)
        self.write("far/code", {"new.log": b"", "a.swp": b"", "lib/kept.log": b"", "lib/b.o": b"", "lib/.gitignore": b"*.o"})
        self.git("far/code/lib", "init", "-q")
        self.assertEqual(self.our_files("cluster:code"), [".gitignore", "lib/.gitignore", "lib/kept.log", "tracked.log"])
