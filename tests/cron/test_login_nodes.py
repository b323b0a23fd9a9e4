"""Crontabs, sites, alert services and limits as login nodes really have them."""

import http.server
import json
import resource
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from tests.cron.job_case import TABLE_TOOL, JobCase
from tests.drive.stage_case import PATIENCE

HOUR = 3600


class Crontabs(JobCase):
    def our_lines(self) -> list[str]:
        return [line for line in self.table.read_text().splitlines() if self.program in line]

    def test_another_programs_line_counts_for_nothing_and_stays(self) -> None:
        theirs = "0 3 * * * cd ~/site && npm run nightly >>log 2>&1\n"
        self.add()
        self.table.write_text(self.table.read_text().splitlines()[0] + "\n" + theirs)
        self.assertEqual(self.problems(), ["vanished"])
        self.said("schedule", "remove", "nightly")
        self.assertEqual(self.table.read_text(), theirs)

    def test_a_line_is_known_without_its_comment(self) -> None:
        for words in ("add", "nightly", "--at", "3am", "--", "backup", "results", "saved"), ("remove", "nightly"):
            self.add()
            self.table.write_text(self.our_lines()[0] + "\n")
            self.said("schedule", *words)
            self.assertEqual(len(self.our_lines()), words[0] == "add")

    def test_the_tables_variables_do_not_change_the_job(self) -> None:
        del self.environment["XDG_CONFIG_HOME"]
        self.table.write_text("MAILTO=me\nCRON_TZ=Asia/Tokyo\n0 1 * * * true\n")
        self.add("--heartbeat", f"/usr/bin/env >{self.work}/seen")
        self.assertRegex(self.table.read_text(), r"(?s)MAILTO.* run nightly.*CRON_TZ")
        subprocess.run(["fish", "-c", self.our_lines()[0].split(maxsplit=5)[5]], check=True,
                       env={"PATH": "/usr/bin", "HOME": str(self.root), "XDG_CONFIG_HOME": str(self.root),
                            "https_proxy": "http://127.0.0.1:1"})
        self.assertTrue(self.has_succeeded())
        self.assertNotIn("127.0.0.1:1\n", (self.work / "seen").read_text())

    def test_a_job_of_another_source_is_replaced_only_by_force(self) -> None:
        self.write("other", {"file": b"x"})
        self.add()
        self.add(command=("backup", self.work / "results", "elsewhere"))
        self.assertIn("--force", self.add(command=("backup", "other", "saved2"), code=4))
        self.assertIn("elsewhere", self.job_file.read_text())
        self.add("--force", command=("backup", "other", "saved2"))


class Sites(JobCase):
    def script(self, *flags: str) -> str:
        return self.installs("sbatch", *flags)[0]["text"]

    def test_slurm_jobs_ask_for_memory_unless_the_user_or_the_site_says_otherwise(self) -> None:
        self.assertIn("--mem=2G", self.script())
        self.assertIn("--mem=2G", self.said("push", "-n", "--slurm", "2", "results", "copy"))
        self.assertNotIn("--mem=2G", self.script("--sbatch", "--mem-per-cpu=1G"))
        self.configure('site = "trillium"')
        self.assertNotIn("--mem", self.script())

    def test_a_site_that_refuses_the_request_for_memory_gets_none(self) -> None:
        self.add_tool("sbatch", 'case $* in *--mem*) echo "Memory specification can not be satisfied" >&2; '
                                'exit 1;; esac; echo 7')
        said = self.said("push", "--json", "--slurm", "2", "results", "copy")
        self.assertEqual(json.loads(said)["array_job"], "7")

    def test_what_compute_nodes_cannot_do_is_said(self) -> None:
        for site, scheduler, words in (("tacc", "sbatch", "cannot submit"),
                                       ("trillium", "scrontab", "cannot write in your home"),
                                       ("nersc", "scrontab", "-q cron")):
            self.configure(f'site = "{site}"')
            self.add_tool(scheduler, TABLE_TOOL if scheduler == "scrontab" else "true")
            self.assertIn(words, self.add("-n", "--with", scheduler))

    def test_a_home_in_scratch_is_named(self) -> None:
        self.configure('site = "usp"')
        (self.home / "config/stage/sites").mkdir()
        (self.home / "config/stage/sites/usp.toml").write_text(f'areas.scratch.paths = ["{self.root}"]')
        self.assertIn("itself lies in scratch", self.add("-n"))

    def test_a_timer_starts_on_its_own_node_alone(self) -> None:
        for unit in self.installs("systemd"):
            self.assertRegex(unit["text"], r"\nConditionHost=\S+\n")

    def test_scrontab_may_keep_another_time_zone(self) -> None:
        self.add_tool("scrontab", TABLE_TOOL)
        for hour in range(0, 24, 6):
            self.add("--with", "scrontab", "--at", f"{hour}:00")
            self.turn_back(HOUR)
            self.said("run", "nightly")
            self.turn_back(23 * HOUR)
            self.status()
            self.turn_back(14 * HOUR)
            self.assertEqual(self.problems(), ["overdue"])


class Alerts(JobCase):
    def fail_with(self, target: str | Path) -> str:
        self.add("--force", "--notify", target, command=("backup", "absent", "saved"))
        return self.said("run", "nightly", code=2)

    def test_a_script_can_open_its_streams_by_name(self) -> None:
        self.add_tool("alert", "set -e; echo sending >/dev/stderr; cat /dev/stdin >sent")
        self.fail_with("alert")
        self.assertIn("nightly", (self.work / "sent").read_text())

    def test_a_secret_in_a_command_is_shown_nowhere(self) -> None:
        self.add_tool("alert", 'echo "cannot reach $* $KEY"; exit 1')
        for command in "alert https://example.org/hook?key=hunter22", "KEY=hunter22 alert":
            said = self.fail_with(command)
            self.assertIn("cannot reach", said)
            said += self.said("schedule", "show", "nightly") + json.dumps(self.status(code=1))
            said += "".join(path.read_text() for path in self.state.glob("jobs/*"))
            self.assertNotIn("hunter22", said)

    def test_a_url_with_a_slip_keeps_its_secret(self) -> None:
        said = self.add("--heartbeat", " http://127.0.0.1:9/hunter22\n") + self.said("schedule", "show", "nightly")
        self.job_file.write_text(self.job_file.read_text().replace("http://127.0.0.1:9/", " http://127.0.0.1:9/"))
        self.assertIn("http://127.0.0.1:9/...", self.said("schedule", "show", "nightly"))
        for words in ("--notify", "htps://127.0.0.1/hunter22"), ("--notfy=alert hunter22",):
            said += self.add(*words, code=2)
        self.assertNotIn("hunter22", said)

    def test_a_url_that_has_moved_is_busy_or_never_ends(self) -> None:
        calls: list[str] = []
        done = threading.Event()

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                has_the_alert = b"nightly" in self.rfile.read(int(self.headers["Content-Length"]))
                calls.append(self.path if has_the_alert else "empty")
                self.send_response([308, 429, 302, 200][len(calls) - 1])
                self.send_header("Location", "/new")
                if len(calls) < 4:
                    self.send_header("Content-Length", "0")
                self.end_headers()
                with suppress(OSError):
                    while len(calls) == 4 and not done.wait(0.2):
                        self.wfile.write(b": keepalive\n\n")

            def log_message(self, *_arguments: object) -> None:
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        for step in server.server_close, server.shutdown, done.set:
            self.addCleanup(step)
        self.assertNotIn("its notice", self.fail_with(f"http://127.0.0.1:{server.server_port}/old"))
        self.assertEqual(calls, ["/old", "/new", "/old", "/new"])

    def test_no_name_reaches_the_terminal_with_its_escapes(self) -> None:
        name = "red\x1b[31m\u009b"
        self.write(name, {name: b"x"})
        said = self.add(command=("backup", "-v", name, name + "saved"))
        said += self.said("run", "-v", "nightly") + self.said("schedule", "show", "nightly")
        (self.work / name).rename(self.work / "gone")
        said += self.said("run", "nightly", code=2) + self.said("status", code=1)
        self.assertNotRegex(said, "[\x1b\u009b]")


class Limits(JobCase):
    def test_the_quota_is_asked_for_a_new_folder_where_few_programs_are_found(self) -> None:
        self.add_tool("quota", "echo >asked")
        self.said("push", "results", "new/deeper/copy")
        self.assertTrue((self.work / "asked").exists())

    def under(self, stack: int, memory: int) -> subprocess.CompletedProcess[bytes]:
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_STACK, (stack, stack))
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

        return subprocess.run([self.program, "backup", "--json", "results", f"saved{memory}"],
                              cwd=self.work, env=self.environment, preexec_fn=limit,
                              capture_output=True, timeout=PATIENCE)

    def test_little_memory_ends_in_a_sentence_and_large_stacks_do_no_harm(self) -> None:
        if b"__asan_init" in Path(self.program).read_bytes():
            self.skipTest("a sanitizer reserves terabytes")
        self.assertEqual(self.under(1 << 30, 4 << 30).returncode, 0)
        ends = [self.under(8 << 20, megabytes << 20) for megabytes in (130, 160, 250, 400)]
        self.assertIn(1, [end.returncode for end in ends])
        for end in ends:
            error = json.loads(end.stdout)["error"]
            self.assertEqual(end.returncode, 1 if error else 0)
            if error:
                self.assertIn("ulimit", error["message"])
