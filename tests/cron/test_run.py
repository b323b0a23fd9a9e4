"""stage run and stage status."""

import http.server
import json
import os
import signal
import socket
import subprocess
import threading
from pathlib import Path

from tests.cron.job_case import JobCase
from tests.drive.stage_case import FILES, MIB, noise, wait_until
from tests.drive.standin import FULL_SCOPE

SLOW = ("push", "--bwlimit", "6M", "big", "copy")
DAY = 86_400


class Running(JobCase):
    def start_slow_run(self) -> subprocess.Popen[str]:
        self.write("big", {"file": noise(18 * MIB)})
        self.add(command=SLOW)
        run = self.launch("run", "nightly")
        wait_until(lambda: list(self.work.glob("copy/.stage-*")), "the copy to start")
        return run

    def test_success_is_silent_and_recorded(self) -> None:
        self.add(command=("backup", "results", "drive:saved"))
        self.assertIsNone(self.status()["last_run"])
        del self.environment["HTTPS_PROXY"], self.environment["SSL_CERT_FILE"]
        self.assertEqual(self.said("run", "nightly"), "")
        self.assert_on_drive("saved", FILES)
        job = self.status()
        self.assertGreaterEqual(job["last_success"], job["last_run"])
        self.assertIn("snapshot 1", Path(job["log"]).read_text())

    def test_a_gdrive_line_can_be_a_job(self) -> None:
        self.give_login(FULL_SCOPE)
        self.add(command=("gdrive", "sync", "upload", "results", "wrong"), code=2)
        self.add(command=("gdrive", "sync", "upload", "results", self.browser.add_folder("saved").id))
        self.assert_on_drive("saved", {})
        self.assertEqual(self.said("run", "nightly"), "")
        self.assert_on_drive("saved", FILES)

    def test_with_no_login_saved_it_says_where_it_looked(self) -> None:
        self.add(command=("backup", "results", "drive:saved"))
        (self.credentials / "drive.json").unlink()
        for said in (self.said("run", "nightly", code=3), self.said("status", code=1)):
            self.assertIn(f"{self.credentials}/drive.json; run stage login", said)
        self.assertNotIn("trying again", (self.state / "jobs/nightly.log").read_text())

    def test_it_never_prompts(self) -> None:
        site = self.start_site()
        self.add(command=("push", "-F", site.ssh_config, "results", "cluster:"))
        subprocess.run(["ssh-keygen", "-qp", "-N", "secret", "-f", site.folder / "user_key"],
                       check=True, capture_output=True)
        self.add_tool("ask", 'echo >"$0.asked"; echo secret')
        self.environment |= {"SSH_ASKPASS": str(self.tools / "ask"), "SSH_ASKPASS_REQUIRE": "force"}
        self.said("run", "nightly", code=3)
        self.assertFalse((self.tools / "ask.asked").exists())

    def test_a_second_run_says_so_and_exits_4(self) -> None:
        first = self.start_slow_run()
        self.assertIn("holds the lock on the job nightly", self.said("run", "nightly", code=4))
        self.assertTrue(self.status()["running"])
        self.assertEqual(self.said_by(first, 0), "")

    def test_a_run_on_another_login_node_holds_the_lock(self) -> None:
        self.add()
        lock = self.state / "jobs/nightly.lock"
        lock.write_text("stage-lock\t1\tlogin2\t7\t1\tx\t0\n")
        self.assertTrue(self.status()["running"])
        run = self.launch("run", "-v", "nightly")
        assert run.stdout and "may hold the lock" in run.stdout.readline()
        lock.write_text("stage-lock\t1\tlogin2\t7\t1\tx\t1\n")
        self.assertIn("on login2", self.said_by(run, 4))

    def test_sigterm_and_max_time_stop_it_and_the_next_run_continues(self) -> None:
        run = self.start_slow_run()
        run.send_signal(signal.SIGTERM)
        self.assertIn("told to stop", self.said_by(run, 130))
        self.assertIn("limit of 2s", self.said("run", "--max-time", "2s", "nightly", code=130))
        self.assertEqual(self.problems(), ["stopped"])
        self.assertEqual(list(self.state.rglob("*.lock")), [])
        self.said("run", "nightly")
        self.assert_files(self.tree("copy"), self.tree("big"))
        self.assertIn("resum", (self.state / "jobs/nightly.log").read_text().lower())

    def test_a_killed_run_is_noticed_and_takes_its_child_along(self) -> None:
        self.start_slow_run().kill()
        wait_until(lambda: not list(self.state.glob("ledgers/*.lock")), "the child to stop")
        self.assertFalse((self.work / "copy/file").exists())
        self.assertEqual(self.problems(), ["killed"])

    def test_a_passing_network_failure_is_tried_again(self) -> None:
        site = self.start_site()
        self.add(command=("push", "-F", site.ssh_config, "results", "cluster:"))
        working = site.ssh_config.read_text()
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            site.ssh_config.write_text(f"Port {closed.getsockname()[1]}\n{working}")
            run = self.launch("run", "nightly")
            log = self.state / "jobs/nightly.log"
            wait_until(lambda: log.exists() and "trying again" in log.read_text(), "a retry")
        site.ssh_config.write_text(working)
        self.assertEqual(self.said_by(run, 0), "")
        self.assertTrue((site.home / "results/a.txt").exists())

    def test_a_broken_configuration_or_a_lost_folder_is_a_failed_run(self) -> None:
        self.add()
        self.configure("nonsense")
        self.said("run", "nightly", code=2)
        self.assertIn("config.toml", self.said("status", code=1))
        self.configure("")
        self.add(name="absolute", command=("ls", self.home))
        self.work = self.work.rename(self.root / "moved")
        self.assertIn("relative to", self.said("run", "nightly", code=2))
        self.said("run", "absolute")

    def test_the_log_rotates_and_the_history_is_short(self) -> None:
        self.add()
        log = self.state / "jobs/nightly.log"
        log.write_text("x" * MIB)
        self.history_file.write_text("[[runs]]\nstarted = 5\nended = 6\n" * 30)
        self.said("run", "nightly")
        self.assertLess(log.stat().st_size, 10_000)
        self.assertEqual((self.state / "jobs/nightly.1.log").stat().st_size, MIB)
        self.assertEqual(len(self.runs()), 20)

    def test_an_interval_that_cron_cannot_express(self) -> None:
        self.add("--every", "3d")
        self.assertRegex(self.table.read_text(), r"\n0 0 \* \* \* .* run --if-due nightly")
        for days, runs in ((0, 0), (2, 0), (1, 1), (0, 1), (2, 1), (1, 2)):
            self.turn_back(days * DAY)
            self.said("run", "--if-due", "nightly")
            self.assertEqual(len(self.runs()), runs)

    def test_when_connected_waits_for_a_master(self) -> None:
        site = self.start_site(f"ControlPath {self.root}/master")
        self.add("--when-connected", command=("push", "-F", site.ssh_config, "results", "cluster:"))
        self.assertIn("*/5 * * * * ", self.table.read_text())
        self.assertEqual(self.said("run", "--if-due", "nightly"), "")
        self.assertIn("ssh cluster", self.said("run", "nightly", code=3))
        self.turn_back(2 * DAY)
        self.assertIn("waits for an open ControlMaster", self.said("status", code=1))
        master = subprocess.Popen(["ssh", "-MN", "-F", site.ssh_config, "cluster"])
        self.addCleanup(master.wait)
        self.addCleanup(master.terminate)
        wait_until((self.root / "master").exists, "the master")
        self.assertIn("used your open login to cluster", self.add(
            name="by-night", command=("ls", "-F", site.ssh_config, "cluster:")))
        self.said("schedule", "remove", "by-night")
        for _ in range(2):
            self.assertEqual(self.said("run", "--if-due", "nightly"), "")
        self.assertEqual(len(self.status()["runs"]), 1)
        self.assertTrue((site.home / "results/a.txt").exists())
        [log] = site.folder.glob("sshd-*.log")
        self.assertEqual(log.read_text().count("Accepted publickey"), 1)


class Status(JobCase):
    def test_overdue_and_vanished(self) -> None:
        self.add()
        self.turn_back(2 * DAY)
        self.assertEqual(self.problems(), ["overdue"])
        self.said("run", "nightly")
        self.assertEqual(self.said("status", "-q"), "")
        self.table.write_text("")
        self.assertEqual(self.problems(), ["vanished"])

    def test_a_lost_binary_is_noticed(self) -> None:
        real = self.program
        (self.tools / "stage").symlink_to(real)
        self.program = "stage"
        self.add()
        self.program = real
        (self.tools / "stage").unlink()
        self.assertIn("tools/stage is gone", self.said("status", code=1))

    def test_another_login_nodes_crontab_is_not_taken_for_empty(self) -> None:
        self.add()
        self.table.write_text("")
        self.job_file.write_text(self.job_file.read_text().replace(socket.gethostname(), "login2"))
        self.assertIn("on login2, which cannot be checked", self.said("status"))
        self.assertIn("remove it there", self.said("schedule", "remove", "nightly", code=4))

    def test_an_interactive_command_mentions_a_failing_job(self) -> None:
        self.add()
        self.assertNotIn("nightly", self.on_a_terminal("ls", "."))
        (self.work / "results").rename(self.work / "gone")
        self.said("run", "nightly", code=2)
        self.assertEqual(self.on_a_terminal("ls", ".").count("nightly (failed)"), 1)
        self.assertNotIn("nightly", self.said("ls", "."))


class Notices(JobCase):
    def listen(self) -> tuple[str, list[tuple[str, str]]]:
        calls: list[tuple[str, str]] = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                calls.append((self.path,
                              self.rfile.read(int(self.headers["Content-Length"])).decode()))
                self.send_response(404 if "absent" in self.path else 200)
                self.end_headers()

            def log_message(self, *_arguments: object) -> None:
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}", calls

    def test_urls_and_commands(self) -> None:
        url, calls = self.listen()
        self.environment["http_proxy"] = url
        source = "$(echo >pwned) <b>"
        self.write(source, FILES)
        self.add("--heartbeat", f"{url}/ping", "--notify", "http://hooks.slack.com/services/T",
                 "--notify", 'cat >"$STAGE_JOB-$STAGE_EVENT-$STAGE_EXIT_CODE"',
                 command=("backup", source, "saved"))
        self.said("run", "nightly")
        (self.work / source).rename(self.work / "gone")
        self.said("run", "nightly", code=2)
        self.assertEqual([path for path, _ in calls],
                         [f"{url}/ping", "http://hooks.slack.com/services/T"])
        self.assertIn("succeeded", calls[0][1])
        self.assertIn("&lt;b&gt; does not exist", json.loads(calls[1][1])["text"])
        self.assertIn(f"failed: {source} does not", (self.work / "nightly-failure-2").read_text())
        self.assertFalse((self.work / "pwned").exists())

    def test_silence_means_safe_so_a_warning_is_an_alert(self) -> None:
        for flags in ((), ("-q",), ("--json",)):
            with self.subTest(flags):
                saved = "saved" + "".join(flags)
                self.write("other", {"file": b"x"})
                self.add("--notify", 'cat >"$STAGE_EVENT"',
                         command=("backup", *flags, "results", saved))
                (self.work / "results/data").symlink_to(self.work / "other")
                self.assertIn("the new link data", self.said("run", "nightly", code=1))
                self.assertIn("the new link data", (self.work / "warning").read_text())
                (self.work / "warning").unlink()
                self.assertIn("the new link data", self.said("status"))
                self.assertEqual(self.said("run", "nightly"), "")
                (self.work / "results/data").unlink()

    def test_a_name_that_is_skipped_every_night_is_no_alert(self) -> None:
        os.mkfifo(self.work / "results/pipe")
        self.add()
        self.assertEqual(self.said("run", "nightly"), "")
        self.assertIn("skipped pipe", (self.state / "jobs/nightly.log").read_text())

    def test_a_notice_tells_the_outcome_of_a_command_with_json(self) -> None:
        self.add("--heartbeat", "cat >told", command=("backup", "--json", "results", "saved"))
        self.said("run", "nightly")
        self.assertIn("succeeded: This is snapshot 1.", (self.work / "told").read_text())

    def test_a_notice_that_fails_is_reported_without_its_secret(self) -> None:
        url, _ = self.listen()
        self.add("--heartbeat", f"{url}/absent-secret")
        said = self.said("run", "nightly", code=1) + self.said("status")
        self.assertEqual(said.count("it answers 404"), 2)
        self.assertNotIn("secret", said + (self.state / "jobs/nightly.log").read_text())

    def test_warnings_of_quota_and_purge(self) -> None:
        report = self.root / "report"
        self.add_site_profile(f'quota = "cat {report}"')
        heading = ("Disk quotas for usr ada (uid 7):\n"
                   "Filesystem kbytes quota limit grace files quota limit grace\n")
        report.write_text(heading + "/work 500 1000 2000 - 5 100 200 -\n")
        flags = ("--warn-quota", "90%", "--warn-expiring", "7d", "--notify", "cat >>told")
        self.add(*flags, command=("backup", "results", self.home / "saved"))
        self.assertEqual(self.said("run", "nightly"), "")
        report.write_text(heading + "/work 950 1000 2000 - 5 100 200 -\n")
        self.write("results", {"left-out": b"x"})
        self.add(*flags, command=("backup", "--exclude", "left-out", "results", self.home / "saved"))
        self.said("run", "nightly", code=1)
        for said in ((self.work / "told").read_text(), self.said("status")):
            self.assertIn("95% of its limit", said)
            self.assertRegex(said, "purge nears results: 1 file")
