"""`stage rm`, and `push --pack --move`."""

import os

from tests.drive.stage_case import FILES, noise
from tests.drive.standin import Hangup, Request
from tests.space.space_case import SpaceCase


class Removing(SpaceCase):
    def test_on_every_kind_of_place(self) -> None:
        self.serve()
        self.write("data", FILES)
        self.write("outside", FILES)
        (self.work / "data/link").symlink_to(self.work / "outside")
        for place in ("cluster:copy", "drive:copy", "copy"):
            self.stage("push", "data", place)
            self.assertIn("add -r", self.stage("rm", "-f", place, code=2).text)
            self.assertEqual(len(self.json_of("rm", "-rn", place)["changes"]), 8)
            self.assertEqual(self.json_of("rm", "-f", f"{place}/*.txt")["files_removed"], 1)
            done = self.json_of("rm", "-rf", place, f"{place}/sub")
            self.assertEqual((done["files_removed"], done["folders_removed"]), (4, 3))
            self.stage("ls", place, code=2)
        self.assert_files(self.tree("outside"), FILES)

    def test_a_link_stands_for_itself(self) -> None:
        self.write("data", FILES)
        (self.work / "link").symlink_to("data")
        self.stage("rm", "-rf", "link")
        self.assertEqual(sorted(os.listdir(self.work)), ["data"])
        self.assert_files(self.tree("data"), FILES)

    def test_it_asks_on_a_terminal_and_otherwise_needs_force(self) -> None:
        self.write("data", FILES)
        self.assertIn("--yes", self.stage("rm", "-r", "data", code=4).text)
        for answer in ("no\n", "\n", "yesterday\n"):
            self.assertIn("Remove data: 4 files (17 B) (yes/no)?", self.screen_of("rm", "-r", "data", typed=answer, code=4))
        self.assert_files(self.tree("data"), FILES)
        self.screen_of("rm", "-r", "data", typed="y\n")
        self.assertFalse((self.work / "data").exists())

    def test_it_refuses_a_home_a_root_and_the_inside_of_a_backup(self) -> None:
        self.serve()
        self.write("data", FILES)
        self.stage("backup", "data", "all/saved")
        (self.work / "way").symlink_to(self.home)
        for place in ("cluster:", "cluster:~", "cluster:..", "drive:", str(self.home), "way/", str(self.root),
                      "all", "all/saved/a.txt", "all/saved/sub", "all/saved/.stage", "all/saved/*"):
            self.assertIn("nothing was removed", self.stage("rm", "-rn", "data", place, code=4).text, place)
        self.stage("rm", "-r", "--saved-in", "all/saved", "all/saved", code=4)
        self.stage("push", "--pack", "data", "shards")
        self.assertIn("set of shards", self.stage("rm", "-f", "shards/*.tar", code=4).text)
        self.assertIn("nothing matches", self.stage("rm", "-f", "shards/*.tgz", code=2).text)
        self.stage("check", "--read-data", "all/saved")
        self.stage("rm", "-rf", "all/saved")
        self.assertEqual(self.json_of("status")["backups"], [])


class OnlyWhatIsSaved(SpaceCase):
    def take_what_is_saved(self, source: str, backup: str) -> None:
        self.write("far/scratch/run41", FILES | {"edited": b"old", "rotten": b"here"})
        self.write("far/scratch/run42", {"other": b"1"})
        (self.work / "far/scratch/run41/latest").symlink_to("a.txt")
        self.stage("backup", source, backup)
        self.write("far/scratch/run41", {"edited": b"new", "sub/unsaved": b"1"})
        self.rot("far/scratch/run41/rotten", b"here")
        kept = [("failed", f"{source}/run41/{name}") for name in ("edited", "rotten", "sub/unsaved")]
        for flags in ("-rn", "-r"):
            done = self.stage("rm", flags, "--saved-in", backup, f"{source}/run41", code=1)
            self.assertEqual((done.problems, done.json["files_removed"]), (kept, 5))
        self.assertEqual(sorted(self.tree("far/scratch/run41")), ["edited", "rotten", "sub/unsaved"])
        self.assertEqual(self.json_of("backup", source, backup)["gone"], [])
        self.assertEqual(self.json_of("restore", backup, source)["files_copied"], 0)
        self.stage("restore", "--all", backup, "back")
        self.assertLessEqual(FILES.items(), self.tree("back/run41").items())

    def test_from_a_host_with_sftp_alone_by_a_backup_on_drive(self) -> None:
        self.serve()
        self.take_what_is_saved("cluster:scratch", "drive:Backups/scratch")

    def test_from_a_host_with_a_shell(self) -> None:
        self.serve(shell=True)
        self.take_what_is_saved("cluster:scratch", "saved")

    def test_a_damaged_copy_is_no_copy(self) -> None:
        for packing, where in (("never", "a.txt"), ("always", ".stage/packs/*.tar.zst")):
            self.write("data", FILES | {"a.txt": (content := noise(8000))})
            self.stage("backup", "--pack", packing, "data", packing)
            self.rot(str(next((self.work / packing).glob(where))), content[100:200])
            self.assertIn("is damaged", self.stage("rm", "-r", "--saved-in", packing, "data", code=1).text)
            self.assertEqual(self.tree("data"), {"a.txt": content})

    def test_open_files_and_parts_of_unsaved_wholes_stay(self) -> None:
        files = {"log": b"1", "code/.git/HEAD": b"1", "study.db": b"1"}
        self.write("data", files | {"code/train.py": b"1"})
        self.stage("backup", "data", "saved")
        unsaved = {"code/.git/objects/new": b"2", "study.db-wal": b"2"}
        self.write("data", unsaved)
        with (self.work / "data/log").open("ab"):
            self.stage("rm", "-r", "--saved-in", "saved", "data", code=1)
        self.assertEqual(self.tree("data"), files | unsaved)

    def test_what_a_killed_run_took_is_not_lost_and_what_it_left_lives(self) -> None:
        self.write("data", {f"{number}": b"%d" % number for number in range(8)})
        self.stage("push", "data", "drive:data")
        self.stage("backup", "drive:data", "saved")
        taken = []

        def kill_at_the_third(request: Request) -> None:
            taken.extend([request] * (request.method == "PATCH"))
            if request in taken[2:]:
                run.process.kill()
                raise Hangup

        # It stays, as the killed run's last requests may still be on their way.
        self.drive.before_request = kill_at_the_third
        run = self.start("rm", "-r", "--saved-in", "saved", "drive:data")
        run.finish(-9)
        self.assertEqual(self.json_of("backup", "drive:data", "saved")["gone"], [])
        self.stage("restore", "saved", "back")
        self.assertEqual(self.tree("back"), self.browser.tree("data"))
        self.assertGreaterEqual(len(self.tree("back")), 6)

    def test_a_copy_elsewhere_retires_nothing(self) -> None:
        self.write("data", FILES)
        self.stage("backup", "data", "saved")
        self.stage("push", "data/sub", "copies/")
        done = self.json_of("rm", "-r", "--saved-in", "saved", "copies/sub")
        self.assertEqual((done["files_removed"], done["snapshot"]), (2, None))

    def test_a_backup_that_is_purged_or_is_none_does_not_count(self) -> None:
        self.serve()
        self.purge_scratch()
        self.write("data", FILES)
        self.stage("backup", "data", "cluster:scratch/saved")
        self.stage("rm", "-r", "--saved-in", "cluster:scratch/saved", "data", code=4)
        self.stage("rm", "-r", "--saved-in", "data", "data", code=2)
        self.assert_files(self.tree("data"), FILES)


class MovingIntoShards(SpaceCase):
    def test_a_folder_is_replaced_by_its_shards_over_sftp_alone(self) -> None:
        self.serve()
        self.write("far/env", FILES)
        self.assertEqual(self.json_of("push", "--pack", "--move", "cluster:env", "cluster:packed/")["files_moved"], 4)
        self.assertFalse((self.work / "far/env").exists())
        self.assertEqual(len(self.tree("far/packed")), 3)
        self.write("far/env", {"a.txt": b"a new file of that name", "more": b"1"})
        self.stage("push", "--pack", "--delete", "--force", "cluster:env", "cluster:packed/", code=1)
        self.stage("pull", "--unpack", "cluster:packed/env", ".")
        self.assert_files(self.tree("env"), FILES | {"more": b"1"})

    def test_a_backup_knows_that_they_moved_if_it_has_the_shards(self) -> None:
        self.write("data", {f"env/{name}": data for name, data in FILES.items()} | {"other/a.txt": b"other"})
        (self.work / "data/env/link").symlink_to("a.txt")
        self.stage("backup", "data", "saved")
        self.stage("push", "--pack", "--move", "data/env", "data/packed/")
        self.stage("rm", "-f", "data/other/a.txt")
        self.assertEqual(self.json_of("restore", "-n", "saved", "data")["files_copied"], 1)
        gone = {it["path"]: it.get("moved_to") for it in self.json_of("backup", "data", "saved")["gone"]}
        self.assertEqual(gone, {f"env/{name}": "packed/env" for name in [*FILES, "link"]} | {"other/a.txt": None})

    def test_a_file_whose_member_is_damaged_stays(self) -> None:
        self.write("env", FILES)
        self.stage("push", "--pack", "env", "packed/")
        self.rot("packed/env/shard-000001.tar", b"alpha")
        self.stage("push", "--pack", "--move", "env", "packed/", code=1)
        self.assertEqual(self.tree("env"), {"a.txt": b"alpha\n"})
        self.stage("push", "--pack", "--move", "--checksum", "env", "packed/")
        self.stage("pull", "--unpack", "packed/env", ".")
        self.assert_files(self.tree("env"), FILES)
