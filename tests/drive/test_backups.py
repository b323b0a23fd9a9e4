"""Backups on Drive: their cost, their repair, their pruning and their lock."""

import threading

from tests.drive.stage_case import FILES, PATIENCE, Run, StageCase, is_create, wait_until
from tests.drive.standin import FULL_SCOPE, Request

PLACE = "drive:Backups/results"
FOLDER = "Backups/results"


class BackupCase(StageCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("src", FILES)

    def backup(self, *flags: str) -> Run:
        return self.stage("backup", *flags, "src", PLACE)

    def assert_restores(self, files: dict[str, bytes], *flags: str) -> None:
        folder = "back" + "".join(flags)
        self.stage("restore", *flags, PLACE, folder, environment=self.other_machine())
        self.assert_files(self.tree(folder), files)


class Backups(BackupCase):
    def test_history_survives_changes_and_a_purge(self) -> None:
        self.backup()
        self.write("src", {"a.txt": b"changed"})
        (self.work / "src/sub/b.txt").unlink()
        self.assertEqual([gone["path"] for gone in self.backup().json["gone"]], ["sub/b.txt"])
        self.assertEqual([row["id"] for row in self.stage("snapshots", PLACE).json["snapshots"]],
                         [1, 2])
        self.assertEqual(self.stage("check", "--read-data", PLACE).json["versions_checked"], 5)
        self.assert_restores(FILES | {"a.txt": b"changed"})
        self.assert_restores(FILES, "--at", "1")

    def test_unchanged_backup_takes_at_most_ten_requests(self) -> None:
        self.write("src", {f"run{number}/logs/out": b"%d" % number for number in range(6)})
        # These leave the longest chain of manifests, and several packs.
        for night, count in enumerate((1200, 600, 1)):
            self.write("src", {f"night{night}/{number}": b"%d" % number for number in range(count)})
            self.backup()
        self.assertEqual(len(self.browser.tree(f"{FOLDER}/.stage/snapshots")), 3)
        self.drive.reset_counters()
        (self.credentials / "drive.token").unlink()  # as after a night
        self.assertIsNone(self.backup().json["snapshot"])
        self.assertLessEqual(self.drive.counters.requests, 10)
        self.assertEqual(self.drive.counters.writes, 0)

    def test_file_keeps_its_name_while_its_successor_is_sent(self) -> None:
        self.backup()
        self.write("src", {"a.txt": b"the successor"})
        meanwhile: list[bytes | None] = []
        self.once(lambda request: b"the successor" in request.body,
                  lambda _request: meanwhile.append(self.browser.tree(FOLDER).get("a.txt")))
        self.backup()
        self.assertEqual(meanwhile, [FILES["a.txt"]])
        self.assert_on_drive(FOLDER, self.tree("src"))
        self.assert_restores(FILES, "--at", "1")

    def test_many_small_files_take_few_writes(self) -> None:
        self.write("src", {f"images/{number}": b"%d" % number for number in range(210)})
        self.assertEqual(self.backup().json["packs_written"], 1)
        self.assertLess(self.drive.counters.writes, 40)
        self.assert_restores(self.tree("src"))

    def test_change_on_drive_that_keeps_size_and_time_is_reported_and_mended(self) -> None:
        self.backup()
        self.browser.write(f"{FOLDER}/a.txt", b"ALPHA\n", keep_modified_time=True)
        self.assertEqual(self.stage("check", PLACE, code=1).problems, [("damaged", "a.txt")])
        self.assertEqual(self.backup().json["files_copied"], 1)
        self.assert_on_drive(FOLDER, FILES)

    def test_changed_pack_is_reported_and_mended(self) -> None:
        self.backup("--pack", "always")
        [pack] = [item for path, item in self.browser.walk(FOLDER) if path.endswith(".tar.zst")]
        self.browser.write(pack, self.browser.read(pack)[::-1], True)
        self.assertIn(("damaged", "a.txt"), self.stage("check", PLACE, code=1).problems)
        self.backup("--pack", "always")
        self.assert_restores(FILES)

    def test_the_user_moved_or_deleted_backed_up_files_in_the_browser(self) -> None:
        self.give_login(FULL_SCOPE)
        self.backup()
        self.browser.move(f"{FOLDER}/sub/deep", "Elsewhere")
        self.browser.delete(f"{FOLDER}/a.txt")
        self.browser.trash(f"{FOLDER}/sub/b.txt")
        self.browser.add_file(f"{FOLDER}/theirs", b"theirs")
        document = self.browser.add_document(f"{FOLDER}/sub/Notes")
        self.assertEqual(self.stage("check", PLACE, code=1).problems,
                         [("missing", path) for path in ("a.txt", "sub/b.txt", "sub/deep/c.txt")])
        self.assertEqual(self.backup().json["files_copied"], 3)
        self.stage("prune", "--keep-last", "1", "--permanent", PLACE)
        self.assert_on_drive(FOLDER, FILES | {"theirs": b"theirs"})
        self.assert_on_drive("Elsewhere", {"deep/c.txt": b"gamma\n"})
        self.assertIs(self.browser.item(f"{FOLDER}/sub/Notes"), document)
        self.assert_restores(FILES)


class Pruning(BackupCase):
    def prune_old_version(self, *flags: str) -> list[bool]:
        """For each copy of it that Drive still holds, whether it is in the trash."""
        self.backup()
        self.write("src", {"a.txt": b"changed"})
        self.backup()
        self.trash_before = self.in_trash()
        report = self.stage("prune", "--keep-last", "1", *flags, PLACE).json
        self.assertEqual(report["versions_removed"], 1)
        return [item.trashed for item in self.drive.store.items.values()
                if item.content and item.content.read() == FILES["a.txt"]]

    def test_prune_uses_the_trash(self) -> None:
        self.assertEqual(self.prune_old_version(), [True])

    def test_permanent_prune_deletes_outright(self) -> None:
        self.assertEqual(self.prune_old_version("--permanent"), [])
        self.assertEqual(self.in_trash(), self.trash_before)
        self.assert_restores(self.tree("src"))

    def test_permanent_prune_does_not_destroy_what_was_changed_on_drive(self) -> None:
        self.backup()
        edited = self.browser.item(f"{FOLDER}/a.txt")
        self.browser.write(edited, b"ALPHA\n", keep_modified_time=True)
        self.stage("prune", "--forget", "*.txt", "--permanent", PLACE)
        kept = {item.name for item in self.drive.store.items.values() if item.name.endswith(".txt")}
        self.assertEqual(kept, {"a.txt"})


class TwoMachines(BackupCase):
    def test_second_backup_yields_to_one_that_is_running(self) -> None:
        go_on = threading.Event()
        self.addCleanup(go_on.set)

        def hold(_request: Request) -> None:
            go_on.wait(PATIENCE)

        held = self.once(lambda request: b"alpha" in request.body, hold)
        first = self.start("backup", "src", PLACE)
        wait_until(lambda: held, "the first upload")
        second = self.stage("backup", "src", PLACE, code=4, environment=self.other_machine())
        self.assertEqual(second.json["error"]["kind"], "guard")
        go_on.set()
        first.finish()
        self.assert_on_drive(FOLDER, FILES)

    def race(self, name: str) -> None:
        """Two backups create `name` at the same moment. One or both may yield."""
        arrived: list[Request] = []
        both = threading.Barrier(2)

        def meet(request: Request) -> None:
            if is_create(request) and f'"name":"{name}"'.encode() in request.body:
                arrived.append(request)
                if len(arrived) <= 2:
                    both.wait(PATIENCE)

        self.drive.before_request = meet
        runs = [self.start("backup", "src", PLACE, environment=environment)
                for environment in (None, self.other_machine())]
        wait_until(lambda: all(run.process.poll() is not None for run in runs), "both backups")
        for run in runs:
            self.assertIn(run.process.returncode, (0, 4), run.text)
        self.assertGreaterEqual(len(arrived), 2)
        self.backup()
        self.assert_on_drive(FOLDER, self.tree("src"))
        self.assertFalse(self.browser.exists(f"{FOLDER}/.stage/lock"))
        self.assert_restores(self.tree("src"))

    def test_two_backups_write_their_locks_at_once(self) -> None:
        self.backup()
        self.write("src", {"a.txt": b"changed", "new": b"new"})
        self.race("lock")

    def test_two_first_backups_make_the_folder_at_once(self) -> None:
        self.race("Backups")

    def test_a_namesake_that_stays_is_used_though_its_time_is_later(self) -> None:
        def make_it_first(request: Request) -> None:
            if is_create(request) and b'"name":"Backups"' in request.body:
                self.drive.before_request = lambda _: None
                self.stage("push", "src/a.txt", "drive:Backups/", environment=self.other_machine())
                self.browser.item("Backups").created_ms += 60_000

        self.drive.before_request = make_it_first
        self.stage("backup", "--timeout", "3s", "src", PLACE)
        self.assert_on_drive(FOLDER, self.tree("src"))
