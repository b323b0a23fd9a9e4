"""gdrive's commands, where they must not do as gdrive did."""

import os
import shutil
import subprocess

from tests.drive.gdrive_case import GdriveCase, content_sent, write_gdrive_token
from tests.drive.stage_case import FILES, MIB, is_chunk, is_create, noise, wait_until
from tests.drive.standin import FULL_SCOPE, Hangup, Request


class Syncing(GdriveCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("data", FILES)
        self.folder = self.made("mkdir", "saved")

    def up(self, *flags: str, code: int = 0) -> str:
        return self.gdrive("sync", "upload", *flags, "data", self.folder, code=code)

    def down(self, *flags: str, code: int = 0) -> str:
        (self.work / "back").mkdir(exist_ok=True)
        return self.gdrive("sync", "download", self.folder, "back", *flags, code=code)

    def test_the_lines_of_a_first_sync(self) -> None:
        self.drive.reset_counters()
        preview = self.up("--dry-run")
        self.assertEqual(self.drive.counters.writes, 0)
        for said in (preview, self.up()):
            self.assertEqual(said.splitlines()[2:-1], [
                "Found 6 local files and 0 remote files", "", "2 remote directories are missing",
                "[0001/0002] Creating directory saved/sub",
                "[0002/0002] Creating directory saved/sub/deep", "", "4 remote files are missing",
                *(f"[000{i}/0004] Uploading {name} -> saved/{name}"
                  for i, name in enumerate(FILES, start=1))])
        self.down()
        self.assertEqual(self.tree("back"), FILES)

    def test_deleting_after_a_purge_is_refused_with_the_counts(self) -> None:
        self.up()
        shutil.rmtree(self.work / "data")
        (self.work / "data").mkdir()
        self.assertIn("delete 4 of the destination's 4 files", self.up("--delete-extraneous", code=1))
        self.up()
        self.assert_on_drive("saved", FILES)
        self.up("--delete-extraneous", "--force")
        self.assertEqual(self.in_trash(), ["a.txt", "b.txt", "c.txt", "deep", "empty", "sub"])

    def test_what_is_ignored_or_not_from_a_sync_is_not_extraneous(self) -> None:
        self.up()
        self.browser.add_file("saved/theirs/notes", b"mine")
        self.browser.add_document("saved/Plan")
        self.write("data", {".gdriveignore": b"a.txt\r\n"})
        (self.work / "data/empty").unlink()
        self.environment |= self.other_machine()
        self.up("--delete-extraneous")
        self.assertEqual(self.in_trash(), ["empty"])

    def test_hidden_marks_cost_no_upload_and_deleting_goes_on(self) -> None:
        for name, data in FILES.items():
            self.browser.add_file(f"saved/{name}", data)
        self.browser.add_file("saved/removed-long-ago", b"x").created_ms -= 5000
        self.up()
        self.assertEqual(content_sent(self.drive), 0)
        self.browser.add_file("saved/added-later", b"x").created_ms += 5000
        self.up("--delete-extraneous")
        self.assertEqual(self.in_trash(), ["removed-long-ago"])

    def test_duplicate_and_trashed_names_and_a_linked_root(self) -> None:
        self.up()
        self.browser.duplicate("saved/a.txt")
        self.browser.trash("saved/sub/b.txt")
        (self.work / "data").rename(self.work / "real")
        (self.work / "data").symlink_to("real")
        (self.work / "real/link").symlink_to("a.txt")
        self.assertIn("[0001/0001] Uploading sub/b.txt", self.up("--delete-extraneous"))
        self.down()
        self.assertEqual(self.tree("back"), FILES)

    def test_names_cannot_leave_the_destination(self) -> None:
        for name in ("..", "a/../../b", "\x1b[2J"):
            self.browser.rename(item := self.browser.add_file("saved/x", b"evil"), name)
            said = self.gdrive("download", "--path", "deep/one", item.id)
            self.gdrive("revision", "download", "--path", "deep/old", item.id, self.renamed(name))
            self.assertNotIn("\x1b", said + self.gdrive("list"))
        self.browser.rename(document := self.browser.add_document("x"), "../../doc")
        self.gdrive("export", document.id)
        self.down()
        self.gdrive("download", "-r", "--path", "deep/all", self.folder)
        folders = {os.path.dirname(path) for path in self.tree("") if not path.startswith("data/")}
        self.assertEqual(folders, {"", "back", "deep/one", "deep/old", "deep/all/saved"})
        self.assertEqual([path for path in self.tree("") if "/" not in path], ["..／..／doc.pdf"])

    def renamed(self, name: str) -> str:
        [revision] = next(item for item in self.browser.children("saved") if item.name == name).revisions
        revision.name = name
        return revision.id

    def test_an_edit_on_drive_is_a_conflict_even_if_it_is_older(self) -> None:
        self.up()
        self.browser.write("saved/a.txt", b"theirs", keep_modified_time=True)
        self.write("data", {"a.txt": b"mine, later", "new": b""})
        self.assertIn("Conflict detected!", self.up(code=1))
        self.assertFalse(self.browser.exists("saved/new"))
        self.up("--keep-local")
        self.assert_on_drive("saved", self.tree("data"))

    def test_a_download_keeps_ignored_and_newer_files(self) -> None:
        self.up()
        self.write("back", {".gdriveignore": b"a.txt", "a.txt": b"ignored", "sub/b.txt": b"newer"})
        self.assertIn("the local file are newer", self.down(code=1))
        self.assertIn("Skipping sub/b.txt (conflicting file, keeping local", self.down("--keep-local"))
        self.assertEqual([self.tree("back")[name] for name in ("a.txt", "sub/b.txt", "empty")],
                         [b"ignored", b"newer", b""])

    def test_a_sync_that_cannot_fit_sends_nothing(self) -> None:
        self.drive.set(storage_limit=10)
        self.assertIn("Not enough free space, have 10.0 B need 17.0 B", self.up(code=1))
        self.assertEqual(self.browser.children("saved"), [])

    def test_lost_replies_make_no_duplicates(self) -> None:
        self.drive.set(lost_replies=0.15, errors_after=0.1, seed=3)
        self.up("--timeout", "2")
        self.assert_on_drive("saved", FILES)

    def test_a_backup_takes_the_folder_over_by_its_id(self) -> None:
        files = {f"many/{i}": noise(3000, i) for i in range(210)} | {"big": noise(2 * MIB)}
        self.write("old", files)
        for name, data in files.items():
            self.browser.add_file(f"saved/{name}", data)
        self.drive.reset_counters()
        self.assertEqual(self.stage("backup", "old", f"drive:id:{self.folder}").json["bytes_sent"], 0)
        self.assertLess(self.drive.counters.bytes_downloaded, 1000)
        self.stage("restore", "drive:saved", "back")
        self.assert_files(self.tree("back"), files)
        self.stage("pull", f"drive:id:{self.folder}/many", "part")
        for wrong in ("x" * 33, "cut", ""):
            self.assertIn("no folder with that id",
                          self.stage("backup", "old", f"drive:id:{wrong}", code=2).text)
        self.assertIn("is now a backup", self.up(code=1))

    def test_a_folder_that_has_nothing_of_the_source_loses_nothing(self) -> None:
        self.browser.add_file("saved/photo", b"only copy").created_ms -= 5000
        for _ in range(2):
            self.up("--delete-extraneous", "--force")
        self.assertEqual(self.in_trash(), [])

    def test_a_download_deletes_no_edit_and_names_only_what_goes(self) -> None:
        self.up()
        self.down()
        self.browser.trash("saved/a.txt")
        self.write("back", {"a.txt": b"edited", ".gdriveignore": b".gdriveignore\n*.log",
                            "logs/x.log": b""})
        self.assertNotIn("Deleting", self.down("--delete-extraneous"))
        self.assertEqual(self.tree("back")["a.txt"], b"edited")

    def test_a_clash_of_file_and_folder_gets_advice_that_works(self) -> None:
        self.browser.add_file("saved/sub", b"file")
        self.assertRegex(self.up(code=1), "sub: it is a folder .*; remove or rename one of them\n$")


class SingleFiles(GdriveCase):
    def test_a_killed_upload_resumes(self) -> None:
        self.write("", {"big": (data := noise(40 * MIB))})

        def hold(_request: Request) -> None:
            wait_until(lambda: run.poll() is not None, "the kill")
            raise Hangup

        held = self.once(lambda request: is_chunk(request)
                         and not request.header("content-range").startswith("bytes 0-"), hold)
        run = subprocess.Popen([self.link, "upload", "big"], cwd=self.work, env=self.environment,
                               stdout=subprocess.DEVNULL)
        wait_until(lambda: held and any(b"\tpartial\t" in path.read_bytes()
                                        for path in self.state.rglob("*.journal")), "progress")
        run.kill()
        run.wait()
        self.drive.reset_counters()
        self.gdrive("upload", "big")
        self.assertLess(self.drive.counters.bytes_uploaded, 30 * MIB)
        self.assert_on_drive("", {"big": data})
        self.assertEqual(list(self.state.glob("gdrive/*")), [])

    def test_each_upload_is_a_new_file_even_side_by_side(self) -> None:
        self.write("", {"a": b"1", "b": b"2"})
        runs = [subprocess.Popen([self.link, "upload", name], cwd=self.work, env=self.environment,
                                 stdout=subprocess.DEVNULL) for name in "ab"]
        self.assertEqual([run.wait() for run in runs], [0, 0])
        self.gdrive("upload", "a")
        self.assertEqual(sorted(item.name for item in self.browser.children()), ["a", "a", "b"])

    def test_streams_of_any_size(self) -> None:
        for size in (0, 20 * MIB + 1):
            item = self.made("upload", "-", f"s{size}", "--description", "piped", stdin=noise(size))
            self.assertTrue(self.browser.read(f"s{size}") == noise(size))
            self.assertIn("Description: piped\n", self.gdrive("info", item))
            self.gdrive("download", item)
            self.assertTrue(self.tree("")[f"s{size}"] == noise(size))
        self.gdrive("upload", "--name", "fifo", "/dev/stdin", stdin=b"through")
        self.assertEqual(self.browser.read("fifo"), b"through")

    def test_nothing_is_deleted_that_did_not_arrive(self) -> None:
        self.write("", {"file": b"only copy"})
        self.drive.set(corrupt_uploads=3)
        self.gdrive("upload", "--delete", "file", code=1)
        self.assertEqual(self.tree(""), {"file": b"only copy"})
        item = self.browser.add_file("file", b"another")
        self.assertIn("already exists, skipping", self.gdrive("download", "-s", "--delete", item.id))
        self.assertIn("use --force to overwrite or --skip", self.gdrive("download", item.id, code=1))
        self.assertIn(f"Removed {item.id}", self.gdrive("download", "-f", "--delete", item.id))
        self.assertEqual((self.tree(""), self.browser.children()), ({"file": b"another"}, []))

    def test_update_can_move_and_rename(self) -> None:
        item, folder = self.browser.add_file("old", b"1"), self.browser.add_folder("new")
        self.write("", {"file": b"2"})
        self.gdrive("update", "-p", folder.id, "--name", "name", item.id, "file")
        self.assertEqual((self.browser.item("new/name"), self.browser.read(item)), (item, b"2"))

    def test_revoke_revokes_and_an_address_never_means_anyone(self) -> None:
        item = self.browser.add_file("file")
        self.gdrive("share", "--email", "ada@example.com", item.id, code=1)
        self.gdrive("share", "--type", "domain", "--domain", "example.com", item.id)
        self.assertEqual([each["type"] for each in item.permissions.values()], ["domain"])
        self.gdrive("share", "--revoke", item.id)
        self.assertEqual(item.permissions, {})

    def test_an_import_whose_reply_is_lost_is_made_once(self) -> None:
        def lose(request: Request) -> None:
            self.carry_out(request)
            raise Hangup

        self.write("", {"table": b"a,b"})
        self.once(is_create, lose)
        made = self.made("import", "--mime", "text/csv", "table")
        self.assertEqual([item.id for item in self.browser.children()], [made])

    def test_sizes(self) -> None:
        for size in (0, 1000, 1001, 10**6):
            self.browser.add_file(f"{size:07}", bytes(size))
        rows = self.gdrive("list", "--no-header", "--order", "name").splitlines()
        self.assertEqual([row[52:61].strip() for row in rows], ["", "1000.0 B", "1.0 KB", "1000.0 KB"])


class Starting(GdriveCase):
    def test_usage_errors_go_to_stderr(self) -> None:
        for words in ((), ("sync",), ("list", "--max=3"), ("info", ""), ("help", "nothing"),
                      ("upload", "-p", "", "file"), ("list", "--json")):
            self.assertEqual(self.gdrive(*words, code=1), "\n")
            self.assertRegex(self.errors, "^No valid arguments given.*commands$")
        self.configure("nonsense")
        self.gdrive("list", code=1)

    def test_version_help_and_the_other_name(self) -> None:
        self.assertRegex(self.gdrive("version"), "^gdrive: 2.1.1\nGolang: .*\nOS/Arch: .*/.*\n$")
        self.assertIn("--keep-largest", self.gdrive("help", "sync", "upload"))
        self.assertEqual(self.gdrive("-q", "drive", "about", program=str(self.link.resolve())),
                         self.gdrive("about"))

    def test_whose_login_is_used(self) -> None:
        client = self.drive.add_client()
        refresh = self.drive.refresh_token(FULL_SCOPE, "old@example.com", client)
        write_gdrive_token(folder := self.root / "theirs", "expired", refresh)
        self.assertIn("user@example.com", self.gdrive("about", "-c", folder))
        self.assertIn("using the login of", self.errors)
        self.drive.write_client_secret(folder / "client_secret.json", client)
        self.assertIn("old@example.com", self.gdrive("-c", folder, "about"))
        (folder / "client_secret.json").unlink()
        self.environment |= {"GDRIVE_CONFIG_DIR": str(folder), "GDRIVE_CLIENT_ID": client.id,
                             "GDRIVE_CLIENT_SECRET": client.secret}
        self.assertIn("old@example.com", self.gdrive("about", "-c", "absent"))
        other = self.drive.refresh_token(FULL_SCOPE, "flag@example.com", client)
        self.assertIn("flag@example.com", self.gdrive("about", "--refresh-token", other))
        access = self.drive.access_token(FULL_SCOPE, "brief@example.com")
        self.assertIn("brief@example.com", self.gdrive("about", "--access-token", access))
        self.assertIn("refuses the access", self.gdrive("about", "--access-token", "x", code=1))
        robot = self.drive.write_service_account(folder / "key.json")
        self.assertIn(robot, self.gdrive("about", "--service-account", "key.json"))

    def test_without_a_login_nothing_prompts(self) -> None:
        (self.credentials / "drive.json").unlink()
        self.gdrive("list", code=1)
        self.assertIn("stage login --full-access", self.errors)
