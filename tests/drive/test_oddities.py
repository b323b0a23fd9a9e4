"""Where Drive is not a file system: trash, shortcuts, documents, twins, names and listings."""

import os

from tests.drive.stage_case import FILES, StageCase, wait_until
from tests.drive.standin import FULL_SCOPE


class Items(StageCase):
    scope = FULL_SCOPE

    def test_trashed_items_count_as_absent(self) -> None:
        self.write("src", FILES)
        self.stage("push", "src", "drive:copy")
        binned = [self.browser.trash(path) for path in ("copy/a.txt", "copy/sub")]
        listed = self.stage("ls", "-R", "drive:copy").json["entries"]
        self.assertEqual([entry["path"] for entry in listed], ["empty"])
        self.assertEqual(self.stage("push", "src", "drive:copy").json["files_copied"], 3)
        self.assert_on_drive("copy", FILES)
        self.assertTrue(all(item.trashed for item in binned))

    def test_documents_and_shortcuts_are_skipped_and_named(self) -> None:
        self.browser.add_file("real/a.txt", b"alpha")
        self.browser.add_document("real/Thesis")
        self.browser.add_shortcut("real/to-file", "real/a.txt")
        self.browser.add_shortcut("real/loop", "real")
        self.browser.add_shortcut("typed", "real")
        run = self.stage("pull", "drive:typed", "back")
        self.assertEqual(run.problems,
                         [("skipped", name) for name in ("Thesis", "loop", "to-file")])
        self.assertEqual(os.listdir(self.work / "back"), ["a.txt"])

    def test_a_document_is_not_replaced_by_a_file_of_its_name(self) -> None:
        document = self.browser.add_document("copy/a.txt")
        self.write("src", FILES)
        self.assertEqual(self.stage("push", "src/.", "drive:copy/", code=1).problems,
                         [("conflict", "a.txt")])
        self.assertIs(self.browser.item("copy/a.txt"), document)

    def test_a_colleagues_older_file_is_not_replaced_even_in_an_evident_copy(self) -> None:
        self.write("src", FILES | {"1": b"1", "2": b"2", "3": b"3"})
        self.stage("push", "src", "drive:copy")
        self.browser.item("copy/a.txt").owner = "colleague@example.org"
        self.write("src", {"a.txt": b"edited", "sub/b.txt": b"edited"})
        run = self.stage("push", "src", "drive:copy", code=1, environment=self.other_machine())
        self.assertEqual((run.problems, run.json["files_copied"]), ([("conflict", "a.txt")], 1))

    def test_a_watch_sees_what_others_add(self) -> None:
        self.browser.add_file("copy/first", b"first")
        run = self.start("pull", "--watch", "drive:copy", "back")
        wait_until((self.work / "back/first").exists, "the first file")
        self.browser.add_file("copy/second", b"second")
        wait_until((self.work / "back/second").exists, "the second file")
        run.kill()

    def test_drive_already_holds_two_files_of_one_name_in_one_folder(self) -> None:
        newer = self.browser.add_file("copy/twin", b"newer")
        older = self.browser.add_file("copy/twin", b"older")
        older.created_ms -= 5000
        self.browser.add_file("copy/other", b"other")
        run = self.stage("pull", "drive:copy", "back", code=1)
        self.assertEqual(self.tree("back"), {"twin": b"older", "other": b"other"})
        self.write("back", {"twin": b"edited here"})
        pushed = self.stage("push", "back", "drive:copy")
        self.assertEqual([self.browser.read(item) for item in (older, newer)],
                         [b"edited here", b"newer"])
        for text in (run.text, pushed.text):
            self.assertIn(older.id, text)
            self.assertIn(newer.id, text)

    def test_a_folder_counts_before_an_older_file_of_its_name(self) -> None:
        self.browser.add_file("copy/twin/inner", b"inner")
        self.browser.add_file("copy/twin", b"file").created_ms -= 5000
        self.stage("pull", "drive:copy", "back", code=1)
        self.assertEqual(self.tree("back"), {"twin/inner": b"inner"})

    def test_move_leaves_the_twin_and_the_document_that_it_did_not_copy(self) -> None:
        self.browser.add_file("copy/sub/twin", b"older").created_ms -= 5000
        left = [self.browser.add_file("copy/sub/twin", b"newer"),
                self.browser.add_document("copy/notes/Thesis")]
        self.stage("pull", "--move", "drive:copy", "back", code=1)
        self.assertEqual(self.tree("back"), {"sub/twin": b"older"})
        self.assertEqual([item.trashed for item in left], [False, False])

    def test_names_that_a_file_system_cannot_hold(self) -> None:
        names = {"a/b": "a／b", "nul\0": "nul␀", ".": "．", "..": "．．", "../up": "..／up"}
        for name in [*names, "n" * 300]:
            self.browser.rename(self.browser.add_file("copy/new", name.encode()), name)
        run = self.stage("pull", "drive:copy", "back", code=1)
        self.assertEqual(run.problems, [("failed", "n" * 300)])
        self.assertEqual(self.tree(""),
                         {f"back/{local}": name.encode() for name, local in names.items()})
        self.assertIn("a／b", " ".join(run.json["notes"]))


class Names(StageCase):
    def test_names_that_differ_in_case_or_hold_quotes_and_backslashes(self) -> None:
        names = ["a.txt", "A.txt", "it's", "back\\slash", "end\\", "d'ir\\/x", "D'IR\\/x", 'q"\n',
                 " é ", " e\u0301 ", "100%FF", os.fsdecode(b"100\xff")]
        files = {name: os.fsencode(name) for name in names}
        self.write("src", files)
        self.stage("push", "src", "drive:o'brien\\/copy")
        self.assertEqual(self.browser.read("o'brien\\/copy/A.txt"), b"A.txt")
        again = self.stage("push", "src", "drive:o'brien\\/copy", environment=self.other_machine())
        self.assertEqual((again.json["files_copied"], again.json["files_unchanged"]),
                         (0, len(names)))
        self.stage("pull", "drive:o'brien\\/copy", "back")
        self.assert_files(self.tree("back"), files)
        self.stage("pull", "drive:o'brien\\/copy/A.txt", "one/")
        self.assertEqual(self.tree("one"), {"A.txt": b"A.txt"})


class NarrowScope(StageCase):
    def test_a_backup_in_a_twin_folder_is_still_found_with_full_access(self) -> None:
        self.browser.add_folder("Backups/results")
        self.write("src", FILES)
        self.stage("backup", "src", "drive:Backups/results")
        self.give_login(FULL_SCOPE)
        run = self.stage("restore", "drive:Backups/results", "back")
        self.assertEqual(self.tree("back"), FILES)
        self.assertIn("2 items of this name", run.text)

    def test_folder_made_in_the_browser_is_not_found_and_the_error_says_why(self) -> None:
        self.browser.add_file("theirs/a.txt", b"alpha")
        for command in ("pull", "restore"):
            self.assertIn("--full-access", self.stage(command, "drive:theirs", "back", code=2).text)
        self.give_login(FULL_SCOPE)
        self.assertNotIn("--full-access", self.stage("pull", "drive:none", "back", code=2).text)

    def test_delete_spares_a_folder_with_something_unseen_in_it(self) -> None:
        self.write("src", FILES)
        self.stage("push", "src", "drive:copy")
        unseen = self.browser.add_file("copy/sub/deep/theirs", b"theirs")
        (self.work / "src/sub/deep/c.txt").unlink()
        (self.work / "src/sub/deep").rmdir()
        self.stage("push", "--delete", "src", "drive:copy")
        self.assertEqual((self.in_trash(), unseen.trashed), (["c.txt"], False))


class Listings(StageCase):
    files = {f"{folder}/{name}": name.encode()
             for folder in ("p", "q", "q/r", "s") for name in "xy"}

    def test_a_query_over_several_parents_returns_only_some_children(self) -> None:
        self.write("src", self.files)
        self.stage("backup", "src", "drive:backup")
        self.stage("pull", "--exclude", ".stage", "drive:backup", "mirror")
        for switch in ("partial_or_listings", "empty_or_listings"):
            with self.subTest(switch):
                self.drive.set(**{switch: 1})
                self.stage("pull", "--delete", "--force", "--exclude", ".stage", "drive:backup",
                           "mirror")
                self.assert_files(self.tree("mirror"), self.files)
                self.stage("restore", "drive:backup", switch)
                self.assert_files(self.tree(switch), self.files)
                again = self.stage("backup", "src", "drive:backup")
                self.assertEqual(again.json["files_copied"], 0)
                self.assert_on_drive("backup", self.files)

    def test_lagging_search_and_ragged_pages_hide_nothing(self) -> None:
        self.drive.set(search_lag=300, max_page_size=2, empty_pages=0.5, repeated_ids=0.5)
        self.write("src", self.files)
        self.stage("push", "src", "drive:new/copy")
        again = self.stage("push", "src", "drive:new/copy", environment=self.other_machine())
        self.assertEqual(again.json["files_unchanged"], len(self.files))
        self.assert_on_drive("new/copy", self.files)

    def test_listing_that_admits_to_be_incomplete_is_an_error(self) -> None:
        self.drive.set(incomplete_search=True)
        self.write("src", FILES)
        self.assertIn("only part", self.stage("push", "src", "drive:copy", code=1).text)
        self.assertEqual(self.drive.counters.writes, 0)
