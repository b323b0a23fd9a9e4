"""Lists of checksums, beside those of coreutils."""

import hashlib
import subprocess

from tests.drive.stage_case import FILES, MIB, noise
from tests.space.space_case import SpaceCase

ODD = FILES | {"back\\slash": b"1", "new\nline": b"2", " blanks ": b"3", "*star": b"4", "-": b"5", "数据 (1) = x": b"6"}


def lines_of(files: dict[str, bytes], layout: str = "{sum}  {path}\n", algorithm: str = "sha256") -> str:
    return "".join(layout.format(sum=hashlib.new(algorithm, data).hexdigest(), path=path) for path, data in files.items())


class Sums(SpaceCase):
    def list_as(self, text: str, name: str = "SUMS") -> str:
        (self.work / name).write_bytes(text.encode())
        return name

    def test_coreutils_reads_ours_of_every_place_and_we_read_theirs(self) -> None:
        self.serve(shell=True)
        self.write("far/data", ODD)
        self.stage("push", "far/data", "drive:data")
        self.stage("push", "--pack", "far/data", "shards")
        self.stage("backup", "--pack", "always", "far/data", "saved")
        for tool, flags in (("sha256sum", ()), ("md5sum", ("--md5",))):
            lists = {self.output_of("sums", "--own-files-only", *flags, place)
                     for place in ("far/data", "cluster:data", "drive:data", "shards", "saved")}
            self.assertEqual(len(lists), 1)
            checked = subprocess.run([tool, "-c", "--strict"], input=lists.pop(), cwd=self.work / "far/data",
                                     capture_output=True, check=True)
            self.assertEqual(checked.stdout.count(b": OK\n"), len(ODD))
        for line in (["sha512sum", "--tag"], ["sha1sum", "-b"], ["md5sum"]):
            theirs = subprocess.check_output([*line, *(f"./{name}" for name in ODD)], cwd=self.work / "far/data")
            for place in ("cluster:data", "shards"):
                done = self.json_of("verify", "--sums", self.list_as(theirs.decode()), place)
                self.assertEqual(done["files_unchanged"], len(ODD))

    def test_a_list_as_people_save_it_names_the_same_faults(self) -> None:
        self.write("data", {name: data for name, data in FILES.items() if name != "empty"} | {"a.txt": b"alph", "more": b""})
        clean = lines_of(FILES)
        for text in (clean, "\ufeff# sums\r\n\r\n" + clean.replace("\n", " \t\r\n"), clean.replace("/", "\\"),
                     "".join(f"  {line[:64].upper()}\t{line[66:]}\n" for line in clean.splitlines()),
                     lines_of(FILES, "MD5 ({path}) = {sum}\n", "md5") + lines_of(FILES, "SHA2-256({path})= {sum}\n"),
                     lines_of(FILES, "{sum} data/{path}\n", "md5"), lines_of(FILES, "{sum}  /srv/pub/v2/{path}\n"),
                     f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{clean}-----BEGIN PGP SIGNATURE-----\n\nabc\n"):
            self.assertEqual(self.stage("verify", "--sums", self.list_as(text), "data", code=1).problems,
                             [("differs", "a.txt"), ("extra", "more"), ("missing", "empty")], text)
        self.stage("verify", "--sums", "SUMS", "data", "--exclude", "/[aem]*")

    def test_a_bad_list_is_refused_by_its_line(self) -> None:
        self.write("data", FILES)
        clean = lines_of(FILES)
        for text, cause in ((clean + clean[1:], "line 5"), ("\n", "no checksums"), (f"BLAKE2b-256 (a.txt) = {clean[:64]}", "line 1"),
                            (clean + lines_of({"a.txt": b"other"}), "two different sums for a.txt")):
            self.assertIn(cause, self.stage("verify", "--sums", self.list_as(text), "data", code=2).text)

    def test_a_bag_a_lone_sum_and_a_list_among_its_files(self) -> None:
        self.write("bag", {"bagit.txt": b"", "data/100%": b"1", "data/two\nlines": b"2"})
        manifest = self.list_as(lines_of({"data/100%25": b"1", "data/two%0Alines": b"2"}, algorithm="sha512"),
                                "bag/manifest-sha512.txt")
        for place in ("bag", "bag/data"):
            self.assertEqual(self.json_of("verify", "--sums", manifest, place)["files_unchanged"], 2)
        self.stage("verify", "--sums", self.list_as(hashlib.md5(b"").hexdigest(), "bagit.txt.md5"), "bag/bagit.txt")
        subprocess.run(["sh", "-c", '"$0" sums . >SUMS && sha256sum --quiet -c SUMS', self.program],
                       cwd=self.work / "bag", env=self.environment, check=True)
        self.stage("verify", "--sums", "bag/SUMS", "bag")

    def test_a_providers_cut_file_fails_on_its_way(self) -> None:
        self.serve()
        whole = FILES | {"large": noise(9 * MIB), "sub/_SUCCESS": b""}
        self.list_as(lines_of(whole, algorithm="md5"))
        self.write("far/data", whole | {"sub/b.txt": b"be"})
        self.assertIn(("failed", "sub/b.txt"), self.stage("pull", "--sums", "SUMS", "cluster:data", ".", code=1).problems)
        self.assertEqual(sorted(self.tree("data")), ["a.txt", "empty", "large", "sub/deep/c.txt"])
        self.stage("pull", "--sums", "SUMS", "cluster:data/*.txt", "cluster:data/large", "picked/")
        self.stage("pull", "--sums", "SUMS", "cluster:data/sub/b.txt", "other", code=1)
        self.stage("pull", "--sums", "SUMS", "--exclude", "b.txt", "cluster:data", ".")
        self.write("far/data", {"sub/b.txt": b"beta\n"})
        self.stage("pull", "--sums", "SUMS", "cluster:data", ".")
        self.assert_files(self.tree("data"), whole)

    def test_a_move_removes_nothing_until_all_is_right(self) -> None:
        self.list_as(lines_of(FILES))
        for words in (("copy",), ("--pack", "shards")):
            self.write("data", FILES | {"a.txt": b"alp"})
            self.stage("push", "--sums", "SUMS", "--move", "data", *words, code=1)
            self.assertEqual(len(self.tree("data")), 4)
            self.write("data", {"a.txt": b"alpha\n"})
            self.assertEqual(self.json_of("push", "--sums", "SUMS", "--move", "data", *words)["files_moved"], 4)

    def test_what_did_not_pass_by_is_checked_too(self) -> None:
        self.list_as(lines_of(FILES | {"never": b""}))
        self.write("data", FILES | {"a.txt": b"alp"})
        self.stage("push", "data", "copy")
        for words in (("copy",), ("--pack", "shards")):
            self.assertEqual(self.stage("push", "--sums", "SUMS", "data", *words, code=1).problems,
                             [("differs", "a.txt"), ("missing", "never")])
        self.assertEqual(self.stage("pull", "--sums", "SUMS", "--unpack", "shards", "back", code=1).problems,
                         [("failed", "a.txt"), ("missing", "never")])
