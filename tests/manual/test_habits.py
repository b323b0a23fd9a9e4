"""What people type, or paste, from habit with other tools."""

import json
import shutil
import subprocess

from tests.cron.job_case import JobCase

NAMES = ["2013/a.jpg", "2013/b.txt", "Archive/old.jpg", "web/index.html", "web/css/a.css",
         "deep/web/b.css", "build/tmp/x", "deep/build/tmp/y"]
BEEGFS = """      user/group     ||           size          ||    chunk files
     name     |  id  ||    used    |    hard    ||  used   |  hard
--------------|------||------------|------------||---------|---------
         ada  |  5001||  1.00 GiB  |  2.00 GiB  ||        3|        4
"""
LUSTRE = "Filesystem used quota limit grace files quota limit grace\n"


class Filters(JobCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("src", dict.fromkeys(NAMES, b"x"))

    def compare(self, *flags: str) -> tuple[bool, str]:
        """Whether it takes what rsync takes, and what it says."""
        for folder in "ours", "theirs":
            shutil.rmtree(self.work / folder, ignore_errors=True)
        subprocess.run(["rsync", "-a", *flags, "src/", "theirs"], cwd=self.work, check=True)
        said = self.said("push", *flags, "src", "ours")
        return self.tree("ours") == self.tree("theirs"), said

    def test_these_select_what_rsync_does(self) -> None:
        (self.work / "rules").write_text("- Archive/\n+ */\n+ *.jpg\n- *\n")
        for flags in (["--include", "web/***", "--exclude", "*"],
                      ["--include", "*/", "--include", "web/***", "--exclude", "*"],
                      ["--exclude", "web/***"], ["--exclude", "/web/***"],
                      ["--include", "*/", "--include", "*.jpg", "--exclude", "*"],
                      ["--exclude", "**/build/tmp"], ["--exclude", "/build/tmp"],
                      ["--exclude", "/web/**.css"], ["--exclude", "/deep**y"], ["--exclude", "- *.jpg"],
                      ["--include", "web/***", "--exclude", "*.css"],
                      ["--exclude", "web/css"], ["--exclude-from", "rules"]):
            is_the_same, said = self.compare(*flags)
            self.assertTrue(is_the_same, flags)
            self.assertNotIn("rsync", said)

    def test_an_exception_to_an_earlier_exclusion_draws_no_word(self) -> None:
        for flags in (["--exclude", "*", "--include", "*/", "--include", "*.jpg"],
                      ["--exclude", "*.jpg", "--include", "old.jpg"]):
            self.assertNotIn("rsync", self.compare(*flags)[1])
            self.assertIn("Archive/old.jpg", self.tree("ours"))

    def test_these_do_not_and_say_what_would(self) -> None:
        (self.work / "rules").write_text("+ */\n+ *.jpg\n- *\n")
        for flags, advice in (
                (["--exclude", "Archive/", "--include", "*/", "--include", "*.jpg", "--exclude", "*"],
                 "`- Archive/`"),
                (["--exclude", "old.jpg", "--include", "*.jpg", "--exclude", "*.txt"], "`- old.jpg`"),
                (["--exclude", "a.*", "--include", "*.jpg"], "`- a.*` and `+ *.jpg`"),
                (["--exclude", "*.css", "--include", "web/***"], "`- *.css`"),
                (["--exclude-from", "rules", "--exclude", "*.jpg"], "`+ *.jpg` and `- *.jpg`"),
                (["--exclude", "build/tmp"], "'**/build/tmp'")):
            is_the_same, said = self.compare(*flags)
            self.assertFalse(is_the_same, flags)
            self.assertIn(advice, said)

    def test_a_list_may_have_absolute_paths_inside_the_source(self) -> None:
        (self.work / "link").symlink_to("src")
        (self.work / "list").write_text(f"{self.work}/src/2013/a.jpg\n{self.work}/link/web/css\nbuild\n")
        for verb, source in ("push", "src"), ("push", "link"), ("backup", "link"):
            self.said(verb, "--files-from", "list", source, verb + source)
            self.assertEqual(sorted(name for name in self.tree(verb + source) if ".stage" not in name),
                             ["2013/a.jpg", "build/tmp/x", "web/css/a.css"])
        (self.work / "list").write_text(f"{self.work}/srcs/a\n")
        self.assertIn("not inside", self.said("push", "--files-from", "list", "src", "no", code=2))


class Reports(JobCase):
    def rows(self, report: str, key: str) -> list[object]:
        (self.work / "report").write_text(report)
        return [row[key] for row in json.loads(self.said("quota", "--json", "--from", "report"))]

    def test_each_table_keeps_its_file_system(self) -> None:
        for wrapper, names in (("-----\n{}\n", ["/home1/ada", "/scratch/ada"]),
                               ("Quota of {}:\n\nQuota information for storage pool Default (ID: 1):\n",
                                ["/home1/ada", "/scratch/ada"]),
                               ("Your use of **{}** (see https://example.edu/help):\n", ["/home1/ada", "/scratch/ada"]),
                               ("=== {} ===\n", ["Home", "Scratch"])):
            report = "\n".join(wrapper.format(name) + BEEGFS for name in names)
            self.assertEqual(self.rows(report, "filesystem"), names)

    def test_a_decimal_comma_is_read_rightly_or_not_at_all(self) -> None:
        row = LUSTRE + "/work 2,905G {} 0k - 7 0 0 -\n"
        self.assertEqual(self.rows(row.format("9,5G"), "bytes_used"), [round(2.905 * 2**30)])
        self.assertEqual(self.rows(row.format("9.5T"), "bytes_used"), [2905 * 2**30])
        (self.work / "report").write_text(row.format("10T"))
        self.assertIn("2,905G", self.said("quota", "--from", "report", code=1))

    def test_other_marks_of_a_locale_are_read_too(self) -> None:
        self.assertEqual(self.rows("file system $VSC_DATA\n using 99,5G of 100G\n", "bytes_used"), [99.5 * 2**30])
        self.assertEqual(self.rows(LUSTRE + "/work 1,5G 9,5G 0k - 1.100 5.000 6.000 -\n", "files_used"), [1100])
        self.assertEqual(self.rows("ada@home1|GiB:quota=200,0000,limit=210,0000,usage=12,5000%|"
                                   "Inodes:quota=1000,limit=1100,usage=1,0000%\n", "bytes_used"), [25 * 2**30])
        (self.work / "report").write_text("file system $VSC_DATA\n using 2,905G of 3000G\n")
        self.assertIn("2,905G", self.said("quota", "--from", "report", code=1))

    def test_utf16_is_refused_by_name(self) -> None:
        for encoding in "utf-16", "utf-16-le":
            (self.work / "report").write_text(BEEGFS, encoding=encoding)
            self.assertIn("UTF-16", self.said("quota", "--from", "report", code=2))
