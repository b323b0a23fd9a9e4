"""Two writers of one backup, on a server that ignores If-None-Match."""

from tests.drive.stage_case import FILES
from tests.s3.proxy import Request
from tests.s3.s3_case import S3Case


class TwoWriters(S3Case):
    make = "garage"

    def setUp(self) -> None:
        super().setUp()
        self.backup = ("backup", "data", f"{self.url}/saved")
        self.write("data", FILES)
        self.stage(*self.backup)
        # The second writer goes round the proxy.
        self.second = self.other_machine() | self.server.environment()

    def test_the_server_does_ignore_it(self) -> None:
        self.server.call("PUT", f"{self.bucket}/saved/a.txt", headers={"if-none-match": "*"})
        self.assertEqual(self.objects("saved")["a.txt"], b"")

    def test_a_lock_that_is_slow_to_arrive_does_not_replace_another(self) -> None:
        self.write("data", {"new": b"new"})
        first, release = self.held_at(lambda it: it.completes and it.path.endswith("/lock"),
                                      *self.backup)
        self.stage(*self.backup, environment=self.second)
        held = next(it for it in reversed(self.proxy.requests) if it.completes)
        self.assertEqual(self.server.send("GET", held.path[1:], query=held.query).status, 404)
        release.set()
        first.finish()
        self.assert_files(self.restored("saved"), FILES | {"new": b"new"})

    def test_a_manifest_that_is_slow_to_arrive_does_not_replace_another(self) -> None:
        def commits(request: Request) -> bool:
            return request.completes and "/snapshots/" in request.path

        self.write("data", {"a.txt": b"by the first"})
        first, release = self.held_at(commits, *self.backup)
        # As after a minute without its heartbeat.
        self.server.call("DELETE", f"{self.bucket}/saved/.stage/lock")
        self.write("data", {"a.txt": b"by the second", "more": b"more"})
        self.stage(*self.backup, environment=self.second)
        saved = self.objects("saved")
        release.set()
        self.assertIn("took over the lock", first.finish(4).text)
        self.assertEqual(self.objects("saved"), saved)
        self.assert_files(self.restored("saved"), self.tree("data"))
        self.stage("check", "--read-data", f"{self.url}/saved")

    def test_runs_that_start_together_leave_it_whole(self) -> None:
        for round_number in range(3):
            self.write("data", {"a.txt": b"round %d" % round_number, f"new{round_number}": b"new"})
            runs = [self.start(*self.backup, environment={"XDG_STATE_HOME": str(self.home / name)})
                    for name in "abc"]
            codes = [run.process.wait(120) for run in runs]
            self.assertTrue(0 in codes and set(codes) <= {0, 4}, [run.text for run in runs])
            self.assert_files(self.restored("saved"), self.tree("data"))
        self.stage("check", "--read-data", f"{self.url}/saved")
        self.assertEqual(self.server.abandoned_parts(self.bucket), [])
