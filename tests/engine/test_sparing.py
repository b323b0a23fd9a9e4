"""What need not be sent is not: renames, duplicates, unchanged blocks, holes and hard links."""

import os
import shutil
import random

from bench.sshd import SFTP_SERVER
from tests.drive.stage_case import LONG_AGO, MIB, noise
from tests.engine.server_case import ServerCase

MODEL = noise(12 * MIB)
SMALL = {f"run/log{i}": b"%d" % i for i in range(10)} | {"run/empty": b""}
LITTLE = 200_000


class Moves(ServerCase):
    def rename(self, old: str, new: str) -> None:
        (self.work / old).rename(self.work / new)

    def test_a_renamed_folder_is_renamed_there_and_trips_no_guard(self) -> None:
        self.serve()
        self.write("data", SMALL | {"run/model": noise(256 * MIB)})
        (self.work / "data/run/link").symlink_to("model")
        self.stage("push", "data", "cluster:")
        inode = (self.work / "far/data/run/model").stat().st_ino
        self.rename("data/run", "data/done")
        plan = self.stage("diff", "--delete", "data", "cluster:", code=1).json["changes"]
        self.assertIn({"action": "rename", "path": "done/log1", "from": "run/log1", "size": 1}, plan)
        self.assertLess(self.traffic_of("push", "--delete", "data", "cluster:"), 0.004 * 256 * MIB)
        self.assertEqual((self.last["files_renamed"], self.last["files_deleted"]), (13, 0))
        self.assertEqual(self.last["bytes_spared"], 256 * MIB + 10)
        self.assertEqual((self.work / "far/data/done/model").stat().st_ino, inode)
        self.assertEqual(os.listdir(self.work / "far/data"), ["done"])
        self.stage("diff", "data", "cluster:")

    def test_without_delete_it_is_copied_there_as_is_a_duplicate(self) -> None:
        self.serve(shell=True)
        self.write("data", {"a": MODEL, "last": MODEL[::-1]})
        self.stage("push", "data", "cluster:")
        self.rename("data/a", "data/b")
        self.rename("data/last", "data/best")
        self.write("data", {"twin": MODEL, "last": b"new"})
        self.assertLess(self.traffic_of("push", "data", "cluster:"), LITTLE)
        self.assert_files(self.tree("far/data"), self.tree("data") | {"a": MODEL})

    def test_files_that_swap_names(self) -> None:
        self.serve()
        self.write("data", {"a": MODEL, "b": MODEL[::-1]})
        self.stage("push", "data", "cluster:")
        self.write("data", {"b": MODEL, "a": MODEL[::-1]})
        self.stage("push", "--delete", "data", "cluster:")
        self.assert_files(self.tree("far/data"), self.tree("data"))

    def test_a_twin_that_changed_there_is_not_used(self) -> None:
        self.serve()
        self.write("data", {"old/a": MODEL})
        self.stage("push", "data", "cluster:")
        self.write("far/data", {"old/a": MODEL[::-1]})
        self.rename("data/old", "data/new")
        self.stage("push", "data", "cluster:")
        self.assert_files(self.tree("far/data"), {"old/a": MODEL[::-1], "new/a": MODEL})

    def pull_after_a_rename(self, shell: bool) -> int:
        self.serve(shell=shell)
        self.write("far/data", SMALL | {"run/a": MODEL, "run/b": MODEL[::-1]})
        self.stage("pull", "cluster:data", ".")
        self.rename("far/data/run", "far/data/done")
        traffic = self.traffic_of("pull", "--delete", "cluster:data", ".")
        self.assertEqual(self.last["files_renamed"], 13)
        self.assert_files(self.tree("data"), self.tree("far/data"))
        return traffic

    def test_a_pull_tells_a_move_by_the_hosts_checksums(self) -> None:
        self.assertLess(self.pull_after_a_rename(shell=True), LITTLE)

    def test_a_pull_without_a_shell_reads_a_moved_file_once(self) -> None:
        self.assertLess(self.pull_after_a_rename(shell=False), 2 * len(MODEL) + LITTLE)

    def test_on_drive(self) -> None:
        self.write("data", {"a": MODEL, "b": noise(MIB)})
        for verb in ("push", "backup"):
            flags = ["--delete"] if verb == "push" else []
            self.stage(verb, "data", f"drive:{verb}")
            self.drive.reset_counters()
            self.rename(f"data/{min(os.listdir(self.work / 'data'))}", f"data/z{verb}")
            self.write("data", {f"twin{verb}": noise(MIB)})
            self.stage(verb, *flags, "data", f"drive:{verb}")
            self.assertLess(self.drive.counters.bytes_uploaded, LITTLE)
            self.stage("verify", "data", f"drive:{verb}")
        self.stage("check", "--read-data", "drive:backup")

    def test_a_backup_sends_no_renamed_file_again(self) -> None:
        self.serve(shell=True)
        many = {f"run/many/{i}": noise(3000, i) for i in range(250)}
        self.write("data", many | {"run/model": MODEL})
        self.stage("backup", "data", "cluster:saved")
        self.rename("data/run", "data/done")
        self.assertLess(self.traffic_of("backup", "data", "cluster:saved"), LITTLE)
        self.assertEqual({gone["path"]: gone["moved_to"] for gone in self.last["gone"]},
                         {name: name.replace("run", "done") for name in [*many, "run/model"]})
        self.stage("restore", "cluster:saved", "back")
        self.assertEqual(os.listdir(self.work / "back"), ["done"])
        self.stage("restore", "--all", "cluster:saved", "back")
        self.assert_files(self.tree("back/done"), self.tree("data/done"))
        self.assert_files(self.tree("back/run"), self.tree("data/done"))


class ChangedBlocks(ServerCase):
    def edit(self, offset: int, data: bytes) -> None:
        with (self.work / "data/file").open("r+b") as file:
            file.seek(offset)
            file.write(data)
        self._writes += 1
        os.utime(self.work / "data/file", (LONG_AGO, LONG_AGO + 100 * self._writes))

    def test_edits_appends_and_cuts(self) -> None:
        self.serve(shell=True)
        self.write("data", {"file": noise(30 * MIB)})
        for verb in ("push", "backup"):
            self.stage(verb, "data", f"cluster:{verb}")
        for offset, data, blocks in ((5 * MIB, b"edit", 4), (30 * MIB, b"appended", 2), (0, b"!", 4)):
            self.edit(offset, data)
            for verb in ("push", "backup"):
                self.assertLess(self.traffic_of(verb, "data", f"cluster:{verb}"), blocks * MIB + LITTLE)
                self.assertTrue(self.tree(f"far/{verb}")["file"] == self.tree("data")["file"])
        os.truncate(self.work / "data/file", 8 * MIB)
        self.assertLess(self.traffic_of("push", "data", "cluster:push"), LITTLE)
        self.assert_files(self.tree("far/push"), self.tree("data"))
        self.stage("check", "--read-data", "cluster:backup")

    def test_an_edit_whose_run_ended_just_before_the_rename(self) -> None:
        self.serve(shell=True)
        refusing = self.site.start_server(["ForceCommand internal-sftp -P posix-rename,rename,remove"])
        self.write("data", {"file": MODEL})
        self.stage("push", "data", "cluster:")
        self.edit(0, b"edit")
        target, self.relay.target = self.relay.target, refusing
        self.stage("push", "data", "cluster:", code=1)
        self.relay.target = target
        self.assertLess(self.traffic_of("push", "data", "cluster:"), 4 * MIB + LITTLE)
        self.assert_files(self.tree("far/data"), self.tree("data"))

    def test_the_first_edit_after_a_move(self) -> None:
        self.serve(shell=True)
        self.write("data", {"old": MODEL})
        for verb in ("push", "backup"):
            self.stage(verb, "data", f"cluster:{verb}")
        (self.work / "data/old").rename(self.work / "data/file")
        for verb in ("push", "backup"):
            self.stage(verb, "data", f"cluster:{verb}")
        self.edit(0, b"edit")
        for verb in ("push", "backup"):
            self.assertLess(self.traffic_of(verb, "data", f"cluster:{verb}"), 4 * MIB + LITTLE)
            self.assertTrue(self.tree(f"far/{verb}")["file"] == self.tree("data")["file"])

    def test_without_a_shell_what_the_server_copied_is_read_back_and_not_sent(self) -> None:
        self.serve()
        self.write("data", {"file": MODEL, "other": MODEL[::-1]})
        for verb in ("push", "backup"):
            self.stage(verb, "data", f"cluster:{verb}")
        self.edit(0, b"edit")
        self.write("data", {"twin": MODEL[::-1]})
        for verb in ("push", "backup"):
            sent_before = self.relay.sent
            self.assertGreater(self.traffic_of(verb, "data", f"cluster:{verb}"), 2 * len(MODEL))
            self.assertLess(self.relay.sent - sent_before, 4 * MIB + LITTLE)

    def test_a_server_that_cannot_copy_gets_it_whole(self) -> None:
        self.serve(f"ForceCommand {SFTP_SERVER} -P copy-data")
        self.write("data", {"file": MODEL})
        self.stage("push", "data", "cluster:")
        self.edit(0, b"edit")
        self.assertGreater(self.traffic_of("push", "data", "cluster:"), len(MODEL))
        self.assert_files(self.tree("far/data"), self.tree("data"))

    def test_holes_stay_holes_on_every_way(self) -> None:
        self.serve()
        self.write("data", {"file": b""})
        self.edit(5 * MIB + 17, b"island")
        os.truncate(self.work / "data/file", 21 * MIB)
        self.assertLess(self.traffic_of("push", "data", "cluster:"), LITTLE)
        self.edit(0, b"shore")
        self.stage("push", "data", "cluster:")
        self.stage("pull", "cluster:data", "back")
        self.stage("backup", "data", "saved")
        self.stage("restore", "saved", "restored")
        for folder in ("far/data", "back", "saved", "restored"):
            self.assertTrue(self.tree(folder)["file"] == self.tree("data")["file"], folder)
            self.assertLess((self.work / folder / "file").stat().st_blocks * 512, LITTLE, folder)

    def test_compress(self) -> None:
        self.serve()
        dice = random.Random(1)
        text = "".join(f"step {i} loss {dice.randrange(99)}\n" for i in range(200_000)).encode()
        self.write("data", {"log": text})
        for client in ("libssh", "openssh"):
            traffic = self.traffic_of("push", "--ssh", client, "--compress", "data", f"cluster:{client}")
            self.assertLess(traffic, len(text) / 3)
            self.assertTrue(self.tree(f"far/{client}")["log"] == text)


class HardLinks(ServerCase):
    def links_in(self, folder: str) -> list[int]:
        return [(self.work / folder / name).stat().st_nlink for name in sorted(self.tree(folder))]

    def test_they_are_kept_through_changes(self) -> None:
        self.serve(shell=True)
        self.write("env", {"lib/a": b"shared", "alone": b"x"})
        (self.work / "env/b").hardlink_to(self.work / "env/lib/a")
        ways = (("push", "env", "cluster:env"), ("pull", "cluster:env", "back"), ("push", "env", "near"))
        for links in ([1, 2, 2], [1, 3, 3, 3], [1, 3, 3, 3]):
            for verb, source, destination in ways:
                self.stage(verb, "-H", source, destination)
                folder = destination.replace("cluster:", "far/")
                self.assertEqual((self.links_in(folder), self.tree(folder)), (links, self.tree("env")))
                self.stage("diff", "-H", source, destination)
            if len(links) == 3:
                (self.work / "env/c").hardlink_to(self.work / "env/b")
            else:
                self.write("env", {"b": b"edited in place"})

    def test_names_that_were_parted_keep_their_own_modes(self) -> None:
        self.serve()
        self.write("env", {"a": b"shared"})
        first, second = self.work / "env/a", self.work / "env/b"
        first.chmod(0o644)
        second.hardlink_to(first)
        self.stage("push", "-H", "env", "cluster:env")
        first.unlink()
        shutil.copy2(second, first)
        first.chmod(0o600)
        for _ in range(2):
            self.stage("push", "-H", "env", "cluster:env")
            modes = [(self.work / "far/env" / name).stat().st_mode & 0o777 for name in "ab"]
            self.assertEqual(modes, [0o600, 0o644])

    def test_names_of_one_local_file_are_replaced_and_deleted_side_by_side(self) -> None:
        names = [f"n{i}" for i in range(40)]
        self.write("env", {"a": b"shared", "b": b"other"} | {f"kept{i}": b"" for i in range(90)})
        for name in names:
            (self.work / "env" / name).hardlink_to(self.work / "env/a")
            (self.work / f"env/gone-{name}").hardlink_to(self.work / "env/b")
        self.stage("push", "-H", "env", "copy")
        for name in names:
            (self.work / f"env/gone-{name}").unlink()
        self.write("env", {"a": b"edited"})
        self.stage("push", "--delete", "env", "copy")
        self.assert_files(self.tree("copy"), self.tree("env"))

    def test_a_source_that_cannot_show_them_says_so(self) -> None:
        self.serve()
        self.write("far/env", {"a": b"shared"})
        self.assertIn("copied as separate files", self.stage("pull", "-H", "cluster:env", ".").text)
