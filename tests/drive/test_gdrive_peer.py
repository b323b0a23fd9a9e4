"""stage beside the real gdrive 2.1, on one stand-in."""

import os
import re
import shutil
import subprocess

from tests.drive.gdrive_case import ID, GdriveCase, content_sent, write_gdrive_token
from tests.drive.stage_case import FILES
from tests.drive.standin import FULL_SCOPE

# Every command that 2.1.0 has. `made` is the id in the last command's output.
SCRIPT = r"""
exec 2>/dev/null
g() { echo "\$ $*"; "$GDRIVE" "$@" >"$HOME/out"; code=$?; cat "$HOME/out"; echo "[$code]"; }
made() { grep -oE '1[-_A-Za-z0-9]{32}' "$HOME/out" | sed -n "${1:-1}p"; }
mkdir -p run/logs back && echo loss >run/logs/a.txt && head -c 2500 /dev/zero >run/model.bin
echo a,b >table.csv; echo first >a-file-with-a-name-that-is-too-long-for-its-column.txt
g about --bytes
g changes --now; since=$(cut -d' ' -f3 "$HOME/out")
g changes --since $since
g mkdir runs; root=$(made)
g sync upload --dry-run run $root
g sync upload run $root
g sync upload run $root
g sync list
g sync content --bytes $root
g sync content --no-header --order 'name desc' --path-width 9 $root
g upload -p $root table.csv
mkdir back/logs; cp run/logs/a.txt back/logs
g sync download $root back
echo gain! >run/logs/a.txt; touch -d 2021-03-04 run/logs/a.txt
g sync upload run $root
g sync upload --keep-remote run $root
g sync upload --keep-largest run $root
echo edit >run/model.bin; touch -d 2021-03-04 run/model.bin
g sync upload --keep-largest run $root
g sync upload --keep-local --keep-remote run $root
rm -r run/logs
g sync upload --keep-local --delete-extraneous run $root
g sync download --delete-extraneous $root back
g mkdir files; folder=$(made)
g upload --share -p $folder a-file*; file=$(made)
g list --order name -q "'$folder' in parents"
g list --absolute --name-width 0 --no-header --bytes -q "'$folder' in parents"
g list -q "name = 'absent'"
g info $file
g share --type user --role writer --email ada@example.com $file
g share list $file
g share revoke $file anyoneWithLink
g update $file table.csv
g revision list $file; revision=$(made)
g revision download --path old $file $revision
g revision download --stdout $file $revision
g revision delete $file $revision
g download --path got $file
g download --force --path got $file
g download --stdout $file
g download query --path matches "'$folder' in parents"
g download $folder
g download -r --path tree $folder
g upload run
g upload -r run
echo piped | g upload - piped.txt
g upload --delete --name other.txt old/*
g import table.csv; sheet=$(made)
g export --print-mimes $sheet
g export $sheet
g export --force $sheet
g download $sheet
g about import | sort
g about export | sort
g delete $folder
g delete -r $folder
g info $folder
g list -m 2
g changes --now; since=$(cut -d' ' -f3 "$HOME/out")
g delete $sheet
g changes --since $since
g upload absent
g sync upload run
g frobnicate
find . -type f | sort | xargs md5sum
"""
VARYING = [(ID, "ID"), (r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "TIME"), (r"[\d.]+m?s$", "DURATION"),
           (r"\w{3} [ \d]\d 20(?!21)\d\d [\d:.]{12}", "TIME"), (r"(?i)(token:|--since) \d+", r"\1 N"),
           (r"at .*/s", "at RATE"), (r"rate: .*/s", "rate: RATE")]


class BesideTheRealGdrive(GdriveCase):
    def setUp(self) -> None:
        super().setUp()
        self.real = shutil.which("gdrive") or self.skipTest("scripts/test --system")
        self.drive.set(newest_first=True, storage_limit=15 * 10**9)
        self.log_in_gdrive(self.drive.access_token(FULL_SCOPE))

    def log_in_gdrive(self, token: str) -> None:
        self.environment["GDRIVE_CONFIG_DIR"] = str(self.root / "gdrive-folder")
        write_gdrive_token(self.root / "gdrive-folder", token, "unused")

    def transcript(self, program: str) -> str:
        shutil.rmtree(self.work)
        self.work.mkdir()
        for item in self.browser.children():
            self.browser.delete(item)
        text = subprocess.run(["sh", "-c", SCRIPT], cwd=self.work, text=True, capture_output=True,
                              env=self.environment | {"GDRIVE": program}).stdout
        for pattern, instead in VARYING:
            text = re.sub(pattern, instead, text, flags=re.M)
        return text

    def test_every_command_prints_the_same(self) -> None:
        self.drive.set(revisions_need_pinning=False)  # gdrive cannot pin one
        theirs = self.transcript(self.real)
        self.assertGreater(theirs.count("[0]"), 40)
        self.assertEqual(self.transcript(str(self.link)), theirs)

    def test_each_continues_the_others_folder(self) -> None:
        for first, second in ((self.real, None), (None, self.real)):
            root = self.made("mkdir", name := f"by-{bool(first)}", program=first)
            self.write(name, FILES)
            self.gdrive("sync", "upload", name, root, program=first)
            for turn, program in enumerate((second, first, second)):
                self.drive.reset_counters()
                self.assertNotIn("[0001/", self.gdrive("sync", "upload", name, root, program=program))
                self.assertEqual(self.drive.counters.writes, 0)
                (self.work / name / f"new{turn}").mkdir()
                (self.work / name / f"new{turn}/file").write_text("new")
                (self.work / name / list(FILES)[turn]).write_text("changed")
                self.gdrive("sync", "upload", name, root, program=program)
                self.assertEqual(content_sent(self.drive), 2)
                self.assert_on_drive(name, self.tree(name))

    def test_a_folder_whose_marks_are_hidden_carries_on(self) -> None:
        self.log_in_gdrive(self.drive.access_token(FULL_SCOPE, client=self.drive.add_client()))
        self.write("data", FILES)
        root = self.made("mkdir", "old", program=self.real)
        self.gdrive("sync", "upload", "data", root, program=self.real)
        self.drive.reset_counters()
        self.assertIn("Found 6 local files and 6 remote", self.gdrive("sync", "upload", "data", root))
        self.assertEqual((content_sent(self.drive), self.drive.counters.bytes_downloaded), (0, 0))
        self.assertIn(root, self.gdrive("sync", "list"))

    def test_the_ignore_file_leaves_out_the_same(self) -> None:
        names = ["a.log", "keep.log", "sub/b.log", "top", "sub/top", "x/y", "sub/x/y", "cache/f",
                 "cache/wanted", "m/1.pt", "sub/m/1.pt", "q?", "qa", "deep/a/b/z", "#c"]
        rules = "# note\r\n*.log\r\n!keep.log\n/top\nx/y \n\ncache/\n!wanted\nm/*.pt\nq?\ndeep/**/z\n"
        self.write("data", dict.fromkeys(names, b"x") | {".gdriveignore": rules.encode()})
        for name, program in (("theirs", self.real), ("ours", None)):
            self.gdrive("sync", "upload", "data", self.made("mkdir", name), program=program)
        self.assertEqual(*(sorted(os.path.relpath(path, name) for path, _ in self.browser.walk()
                                  if path.startswith(f"{name}/")) for name in ("theirs", "ours")))
