"""Lost replies, refusals and limits, and whatever Google leaves undocumented."""

import os
from collections import Counter

from tests.drive.stage_case import FILES, LONG_AGO, MIB, StageCase, is_create, noise, wait_until
from tests.drive.standin import DRIVE_FILE_SCOPE, ApiError, Hangup, Request, Response

CHUNKED = {"chunked": noise(5 * MIB + 1)}
SMALL_AND_BIG = {"small": b"fits", "sub/big": noise(200_000)}


class Retries(StageCase):
    def lose_first_replies(self) -> None:
        seen: set[bytes] = set()

        def lose(request: Request) -> None:
            if is_create(request) and request.body not in seen:
                seen.add(request.body)
                self.carry_out(request)
                raise Hangup

        self.drive.before_request = lose

    def test_a_create_succeeds_but_its_reply_is_lost(self) -> None:
        self.write("src", FILES | CHUNKED)
        self.lose_first_replies()
        self.stage("push", "src", "drive:copy")
        self.assert_on_drive("copy", FILES | CHUNKED)
        self.assertGreaterEqual(Counter(entry.status for entry in self.drive.log)[409], len(FILES))

    def test_409_is_the_first_reply_seen(self) -> None:
        self.write("src", FILES)
        self.drive.set(conflict_reason="duplicate")
        self.drive.before_request = (
            lambda request: self.carry_out(request) if is_create(request) else None)
        self.stage("backup", "src", "drive:copy")
        self.assert_on_drive("copy", FILES)
        self.assertEqual({entry.status for entry in self.drive.log if entry.method == "POST"
                          and entry.path.endswith("/files")}, {409})

    def test_lost_start_of_an_upload_that_shows_while_unfinished(self) -> None:
        def lose(request: Request) -> None:
            self.carry_out(request)
            raise Hangup

        self.write("src", CHUNKED)
        for moment in ("start", "end"):
            with self.subTest(conflict_at=moment):
                self.drive.set(unfinished_upload_visible=True, conflict_at=moment)
                met = self.once(lambda call: call.params.get("uploadType") == "resumable", lose)
                self.stage("push", "src", f"drive:{moment}")
                self.assertTrue(met)
                self.assert_on_drive(moment, CHUNKED)

    def test_rate_limits_and_server_errors_are_tried_again(self) -> None:
        refusals = [ApiError(403, "userRateLimitExceeded", "User Rate Limit Exceeded"),
                    ApiError(429, "rateLimitExceeded", "Rate Limit Exceeded"),
                    ApiError(503, "backendError", "Backend Error")]

        def refuse(request: Request) -> None:
            if is_create(request) and refusals:
                raise refusals.pop()

        self.write("src", {"a.txt": b"alpha"})
        self.drive.before_request = refuse
        self.stage("push", "src/a.txt", "drive:")
        self.assertEqual((refusals, self.browser.tree()), ([], {"a.txt": b"alpha"}))

    def test_a_refusal_that_will_not_pass_is_not_tried_again(self) -> None:
        def refuse(request: Request) -> None:
            if b'"a.txt"' in request.body:
                raise ApiError(403, "insufficientFilePermissions", "Not yours.")

        self.write("src", FILES)
        self.drive.before_request = refuse
        self.assertEqual(self.stage("push", "src", "drive:copy", code=1).problems,
                         [("failed", "a.txt")])
        self.assertEqual(Counter(entry.status for entry in self.drive.log)[403], 1)
        self.assertEqual(len(self.browser.tree("copy")), len(FILES) - 1)

    def test_corrupted_small_upload_is_sent_again(self) -> None:
        self.write("src", FILES)
        self.drive.set(corrupt_uploads=1)
        self.stage("push", "src", "drive:copy")
        self.assertEqual(self.drive.switches.corrupt_uploads, 0)
        self.assert_on_drive("copy", FILES)

    def test_small_upload_that_is_always_corrupted_fails_and_the_next_run_mends_it(self) -> None:
        self.write("src", {"a.txt": b"alpha"})
        self.drive.set(corrupt_uploads=100)
        self.assertEqual(self.stage("push", "src", "drive:copy", code=1).problems,
                         [("failed", "a.txt")])
        self.drive.set(corrupt_uploads=0)
        self.stage("push", "src", "drive:copy")
        self.assert_on_drive("copy", {"a.txt": b"alpha"})


class Stops(StageCase):
    def assert_rerun_sends_the_rest(self, command: str) -> None:
        self.assertEqual(self.stage(command, "src", "drive:copy").json["files_copied"], 1)
        self.assert_on_drive("copy", self.tree("src"))

    def test_full_drive_stops_a_push(self) -> None:
        self.write("src", SMALL_AND_BIG)
        self.drive.set(storage_limit=100_000)
        self.assertIn("Drive is full", self.stage("push", "src", "drive:copy", code=1).text)
        self.drive.set(storage_limit=-1)
        self.assert_rerun_sends_the_rest("push")

    def test_full_drive_takes_what_fits_of_a_backup(self) -> None:
        self.write("src", SMALL_AND_BIG)
        self.drive.set(storage_limit=150_000)
        run = self.stage("backup", "src", "drive:copy", code=1)
        self.assertEqual(run.problems, [("failed", "sub/big")])
        self.assertIn("Drive is full", run.text)
        self.stage("restore", "drive:copy", "back")
        self.assertEqual(self.tree("back"), {"small": b"fits"})
        self.drive.set(storage_limit=-1)
        self.assert_rerun_sends_the_rest("backup")

    def test_daily_cap_stops_a_backup_that_continues_the_next_day(self) -> None:
        self.write("src", SMALL_AND_BIG)
        self.drive.set(daily_upload_cap=150_000, running_upload_passes_cap=False)

        def hold_big_back(request: Request) -> None:
            if b'"big"' in request.body[:2000]:
                wait_until(lambda: self.browser.exists("copy/small"), "the small file")

        self.drive.before_request = hold_big_back
        run = self.stage("backup", "src", "drive:copy", code=4)
        self.assertEqual(run.json["error"]["kind"], "daily_cap")
        self.assertIn("750 GB", run.text)
        self.drive.set(daily_upload_cap=-1)
        self.assert_rerun_sends_the_rest("backup")

    def test_upload_that_passes_the_cap_is_kept_and_the_next_is_refused(self) -> None:
        self.write("src", CHUNKED)
        self.drive.set(daily_upload_cap=MIB)
        self.stage("push", "src", "drive:copy")
        self.write("src", {"next": b"refused"})
        run = self.stage("push", "src", "drive:copy", code=4)
        self.assertEqual(run.json["error"]["kind"], "daily_cap")
        self.drive.new_day()
        self.assert_rerun_sends_the_rest("push")

    def test_login_that_dies_during_a_run(self) -> None:
        def die(_request: Request) -> None:
            wait_until(lambda: self.browser.exists("copy/small"), "the small file")
            self.drive.set(dead_refresh_tokens=True, expire_tokens=True)

        self.write("src", SMALL_AND_BIG)
        self.once(lambda request: b'"big"' in request.body, die)
        run = self.stage("push", "src", "drive:copy", code=3)
        self.assertEqual(run.json["error"]["kind"], "login")
        self.assertIn("stage login", run.text)
        self.assert_on_drive("copy", {"small": b"fits"})
        self.drive.set(dead_refresh_tokens=False)
        self.assert_rerun_sends_the_rest("push")


class Lasting(StageCase):
    def test_a_write_rate_is_found_and_kept_to(self) -> None:
        files = {f"file{number}": b"x" for number in range(12)}
        self.write("src", files)
        self.drive.set(write_rate=8, write_burst=4)
        self.stage("push", "src", "drive:copy")
        self.assertGreater(self.drive.counters.rate_limited, 0)
        self.assert_on_drive("copy", files)

    def test_errors_without_end_stop_the_run(self) -> None:
        self.drive.set(errors_before=1)
        self.assertEqual(self.stage("ls", "drive:", code=3).json["error"]["kind"], "unreachable")

    def test_a_listing_starts_over_when_its_page_token_is_rejected(self) -> None:
        files = {f"file{number}": b"x" for number in range(4)}
        self.write("src", files)
        self.stage("push", "src", "drive:copy")
        self.drive.set(max_page_size=2)
        rejected = self.once(lambda request: "pageToken" in request.params, lambda _: Response(400))
        self.assertEqual(len(self.stage("ls", "drive:copy").json["entries"]), len(files))
        self.assertTrue(rejected)


class Unconfirmed(StageCase):
    """The other modules have these switches in their first position."""

    def live_through(self, **switches: object) -> None:
        self.drive.set(**switches)
        self.write("src", FILES | CHUNKED)
        os.utime(self.work / "src/sub/b.txt", ns=(0, LONG_AGO * 10**9 + 999_900_000))
        self.stage("backup", "src", "drive:copy")
        self.write("src", {"a.txt": b"changed"})
        self.assertEqual(self.stage("backup", "src", "drive:copy").json["files_copied"], 1)
        self.stage("prune", "--keep-last", "1", "--permanent", "drive:copy")
        self.stage("restore", "drive:copy", "back", environment=self.other_machine())
        self.assert_files(self.tree("back"), self.tree("src"))
        self.assert_on_drive("copy", self.tree("src"))

    def test_backup_with_the_other_answers(self) -> None:
        self.live_through(
            unfinished_upload_visible=True, conflict_at="end", deleted_ids_reusable=True,
            time_rounding="nearest", update_touches_time=True, delete_status=200,
            upload_done_status=201, chunks_are_throttled=False, max_name_bytes=255,
            property_overflow_status=400, create_in_invisible_folder=True, missing_sha=True)

    def test_backup_where_queries_must_be_short(self) -> None:
        self.live_through(max_query_terms=3, time_rounding="seconds")

    def test_change_of_mode_keeps_the_time_where_an_update_would_touch_it(self) -> None:
        self.drive.set(update_touches_time=True)
        self.write("src", {"a.txt": b"alpha"})
        self.stage("push", "src", "drive:copy")
        (self.work / "src/a.txt").chmod(0o700)
        self.stage("push", "src", "drive:copy")
        item = self.browser.item("copy/a.txt")
        self.assertEqual((item.properties["stage-mode"], item.modified_ms),
                         ("700", LONG_AGO * 1000))

    def test_ids_that_expire_unused_are_replaced(self) -> None:
        self.write("src", FILES)
        met = self.once(is_create, lambda _: self.drive.api.files.generated_at.clear())
        self.stage("push", "src", "drive:copy")
        self.assertTrue(met)
        self.assert_on_drive("copy", FILES)

    def test_name_that_drive_finds_too_long_fails_alone(self) -> None:
        self.drive.set(max_name_bytes=100)
        self.write("src", FILES | {"n" * 101: b"long"})
        self.assertEqual(self.stage("push", "src", "drive:copy", code=1).problems,
                         [("failed", "n" * 101)])
        self.assert_on_drive("copy", FILES)

    def test_what_a_new_login_sees(self) -> None:
        self.drive.set(app_is="project", access_survives_revocation=False)
        self.write("src", {"a.txt": b"alpha"})
        self.stage("push", "src", "drive:copy")
        self.drive.client = self.drive.add_client()
        self.give_login(DRIVE_FILE_SCOPE)
        self.assertEqual(len(self.stage("ls", "drive:copy").json["entries"]), 1)
        self.stage("logout", "--revoke")
        self.give_login(DRIVE_FILE_SCOPE)
        self.assertIn("--full-access", self.stage("pull", "drive:copy", "back", code=2).text)
