"""What a store may answer, and runs that are killed."""

import calendar
import os
import signal
import time
from email.utils import formatdate

from tests.drive.stage_case import FILES, MIB, noise, wait_until
from tests.s3.proxy import Answer, Hangup, Request, error
from tests.s3.s3_case import S3Case

LARGE = {"large": noise(41 * MIB)}


def is_late_part(request: Request) -> bool:
    return int(request.query.get("partNumber", 0)) > 3


class Answers(S3Case):
    def push(self, code: int = 0) -> str:
        return self.stage("push", "data/", f"{self.url}/copy", code=code).text

    def test_throttling_is_waited_out(self) -> None:
        self.write("data", FILES)
        self.refuse(lambda it: it.writes, error(503, "SlowDown"), times=4)
        self.push()
        self.assertEqual(self.objects("copy"), FILES)

    def test_a_200_that_holds_an_error_is_not_a_success(self) -> None:
        self.write("data", LARGE)
        for body in (error(200, "InternalError"), Answer(200, b"  "), Answer(200, b"<Complete")):
            self.server.call("DELETE", f"{self.bucket}/copy/large")
            self.refuse(lambda it: it.completes, body, times=1)
            self.push()
            self.assert_files(self.objects("copy"), LARGE)

    def test_a_write_whose_answer_is_lost_is_not_a_conflict(self) -> None:
        self.write("data", FILES | LARGE)
        seen: set[str] = set()

        def lose_first_answer(request: Request) -> None:
            publishes = request.completes or (request.method == "PUT" and not request.query)
            if publishes and request.target not in seen:
                seen.add(request.target)
                self.proxy.forward(request)
                raise Hangup

        self.proxy.hook = lose_first_answer
        self.push()
        self.assert_files(self.objects("copy"), FILES | LARGE)

    def test_a_skewed_clock_is_corrected(self) -> None:
        def ten_minutes_ahead(request: Request) -> Answer | None:
            now = time.time() + 600
            sent = calendar.timegm(time.strptime(request.headers["x-amz-date"], "%Y%m%dT%H%M%SZ"))
            is_off = abs(now - sent) > 60
            return error(403, "RequestTimeTooSkewed", date=formatdate(now)) if is_off else None

        self.write("data", FILES)
        self.proxy.hook = ten_minutes_ahead
        self.assertIn("clock is", self.push())
        self.assertEqual(self.objects("copy"), FILES)

    def test_a_missing_bucket_is_named_and_not_made(self) -> None:
        self.write("data", FILES)
        for words in (["push", "data"], ["backup", "data"], ["ls"]):
            run = self.stage(*words, "s3://missing/run", code=2)
            self.assertIn("has no bucket missing", run.text)
        self.assertIn("has no bucket", self.stage("doctor", "s3://missing", code=3).text)
        self.assertEqual(self.count(lambda it: it.writes), 0)

    def test_a_web_server_is_not_taken_for_an_empty_bucket(self) -> None:
        self.write("data", FILES)
        for status in (200, 404):
            self.refuse(lambda it: True, Answer(status, b"<html>hello</html>"))
            self.assertIn("not as an S3 server", self.push(code=3))

    def test_a_full_quota_loses_nothing(self) -> None:
        backup = ("backup", "data", f"{self.url}/saved")
        self.write("data", FILES | LARGE)
        self.stage(*backup)
        self.write("data", {"large": noise(20 * MIB, 1)})
        self.refuse(lambda it: len(it.body) > MIB, error(403, "QuotaExceeded"))
        self.assertIn("at its quota", self.stage(*backup, code=1).text)
        self.assert_files(self.restored("saved"), FILES | LARGE)
        self.assertEqual(self.server.abandoned_parts(self.bucket), [])
        self.assertEqual(list(self.objects("saved/.stage/versions")), [])
        self.proxy.hook = None
        self.stage(*backup)
        self.assert_files(self.restored("saved"), self.tree("data"))

    def test_a_cold_object_is_named_and_the_rest_comes(self) -> None:
        self.write("data", FILES)
        self.stage("backup", "data", f"{self.url}/saved")
        self.refuse(lambda it: it.method == "GET" and it.path.endswith("a.txt"),
                    error(403, "InvalidObjectState"))
        run = self.stage("restore", f"{self.url}/saved", "back", code=1)
        self.assertEqual(run.problems, [("failed", "a.txt")])
        self.assertIn("cold storage", run.text)
        self.assertEqual(len(self.tree("back")), len(FILES) - 1)
        self.assertIn("cold storage",
                      self.stage("check", "--read-data", f"{self.url}/saved", code=1).text)
        self.assertEqual(self.objects("saved/.stage/damaged"), {})

    def test_cold_manifests_stop_a_backup_before_it_writes(self) -> None:
        self.write("data", FILES)
        self.stage("backup", "data", f"{self.url}/saved")
        before = self.objects("saved")
        self.refuse(lambda it: it.method == "GET" and it.path.endswith(".zst"),
                    error(403, "InvalidObjectState"))
        self.assertIn("cold storage", self.stage("backup", "data", f"{self.url}/saved", code=1).text)
        self.assertEqual(self.objects("saved"), before)

    def test_bytes_that_rot_are_not_passed_on(self) -> None:
        self.put("copy/file", b"sound")

        def rot(request: Request) -> Answer:
            answer = self.proxy.forward(request)
            answer.body = answer.body.replace(b"sound", b"SOUND")
            return answer

        self.proxy.hook = rot
        self.assertIn("MD5", self.stage("pull", f"{self.url}/copy", "back", code=1).text)
        self.assertEqual(self.tree("back"), {})

    def test_an_object_that_is_replaced_during_a_pull_comes_as_one_version(self) -> None:
        self.put("copy/large", LARGE["large"])
        run, release = self.held_at(lambda it: it.headers.get("range", "").startswith("bytes=15"),
                                    "pull", f"{self.url}/copy", "back")
        self.put("copy/large", newer := noise(41 * MIB, 1))
        release.set()
        run.finish()
        self.assert_files(self.tree("back"), {"large": newer})

    def test_a_shared_object_keeps_its_acl(self) -> None:
        self.put("copy/a.txt", FILES["a.txt"])
        self.write("data", {"a.txt": FILES["a.txt"]})
        grants = b"<AccessControlList><Grant/><Grant/></AccessControlList>"
        self.refuse(lambda it: "acl" in it.query,
                    Answer(200, b"<AccessControlPolicy>%b</AccessControlPolicy>" % grants))
        self.assertIn("ACL", self.push())
        self.assertEqual(self.count(lambda it: it.copies), 0)

    def test_a_version_that_is_too_large_for_one_copy_is_kept_in_parts(self) -> None:
        self.write("data", first := {"large": noise(70 * MIB)})
        self.stage("backup", "data", f"{self.url}/saved")
        self.write("data", {"large": b"small now"})
        self.refuse(lambda it: it.copies and not it.query, error(400, "EntityTooLarge"))
        self.stage("backup", "data", f"{self.url}/saved")
        self.assertEqual(self.count(lambda it: it.copies and it.query), 2)
        self.assert_files(self.restored("saved", "--at", "1"), first)


class Kills(S3Case):
    def stop_halfway(self, *arguments: str, how: int = signal.SIGKILL) -> None:
        run, release = self.held_at(is_late_part, *arguments)
        wait_until(lambda: any(b"\t%d\t" % (24 * MIB) in path.read_bytes()
                               for path in self.state.rglob("*journal*")), "progress")
        run.process.send_signal(how)
        run.process.wait()
        release.set()
        self.proxy.hook = None
        self.proxy.reset_counts()
        self.assertEqual(len(self.server.abandoned_parts(self.bucket)), 3)

    def assert_sent_only_the_rest(self) -> None:
        self.assertLess(self.proxy.bytes_up, 18 * MIB)
        self.assertEqual(self.server.abandoned_parts(self.bucket), [])
        self.assertEqual(list(self.state.glob("s3-uploads/*")), [])

    def test_a_push_resumes(self) -> None:
        self.write("data", LARGE)
        for how in (signal.SIGKILL, signal.SIGTERM):
            self.stop_halfway("push", "data/", f"{self.url}/{how}", how=how)
            self.assertEqual(self.objects(str(how)), {})
            self.stage("push", "data/", f"{self.url}/{how}")
            self.assert_sent_only_the_rest()
            self.assert_files(self.objects(str(how)), LARGE)

    def test_a_backup_resumes_a_replacement_and_renames_nothing(self) -> None:
        backup = ("backup", "data", f"{self.url}/saved")
        self.write("data", first := {"large": noise(MIB, 1)})
        self.stage(*backup)
        self.write("data", LARGE)
        self.stop_halfway(*backup)
        self.assert_files(self.restored("saved"), first)
        self.stage(*backup)
        self.assert_sent_only_the_rest()
        self.assertEqual(self.count(lambda it: it.copies), 0)
        self.assertTrue(self.objects("saved")["large"] == LARGE["large"])
        self.assert_files(self.restored("saved", "--at", "1"), first)

    def test_the_parts_of_a_file_that_has_changed_are_freed(self) -> None:
        self.write("data", LARGE)
        self.stop_halfway("push", "data/", f"{self.url}/copy")
        self.write("data", {"large": b"small now"})
        self.stage("push", "data/", f"{self.url}/copy")
        self.assert_sent_only_the_rest()

    def test_a_note_that_a_kill_left_under_its_temporary_name_is_no_upload(self) -> None:
        self.write("data", LARGE)
        self.stop_halfway("push", "data/", f"{self.url}/copy")
        [note] = self.state.glob("s3-uploads/*")
        note.with_suffix(".json.Ab12Cd").write_bytes(note.read_bytes())
        self.stage("push", "data/", f"{self.url}/copy")
        entries = self.stage("ls", f"{self.url}/copy").json["entries"]
        self.assertEqual([entry["path"] for entry in entries], list(LARGE))

    def test_an_upload_that_the_server_dropped_is_sent_afresh(self) -> None:
        self.write("data", LARGE)
        self.stop_halfway("push", "data/", f"{self.url}/copy")
        uploads = self.server.call("GET", self.bucket, query={"uploads": ""})
        self.server.call("DELETE", f"{self.bucket}/copy/large",
                         query={"uploadId": uploads.texts("Upload/UploadId")[0]})
        self.stage("push", "data/", f"{self.url}/copy")
        self.assert_files(self.objects("copy"), LARGE)

    def test_parts_that_no_run_comes_back_for_are_freed_after_a_week(self) -> None:
        self.write("data", LARGE)
        self.write("other", FILES)
        self.stop_halfway("push", "data/", f"{self.url}/copy")
        self.stage("push", "other", f"{self.url}/soon")
        self.assertEqual(len(self.server.abandoned_parts(self.bucket)), 3)
        for note in self.state.glob("s3-uploads/*"):
            os.utime(note, (0, time.time() - 8 * 86_400))
        self.stage("push", "other", f"{self.url}/later")
        self.assert_sent_only_the_rest()


class KillsOnGarage(Kills):
    make = "garage"
