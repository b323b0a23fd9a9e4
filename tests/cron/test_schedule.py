"""stage schedule, with stand-ins for the schedulers' own commands."""

import json
import plistlib
import shutil
import subprocess
import time
from pathlib import Path

from tests.cron.job_case import AWKWARD, TABLE_TOOL, JobCase, now
from tests.drive.stage_case import FILES

OTHERS = b"MAILTO=me\r\n\n# mine \xff\n 5  4 * * *\techo 50\\%  \n0 1 * * * stage run nightly\n"


class Adding(JobCase):
    def test_other_entries_stay_byte_for_byte(self) -> None:
        self.table.write_bytes(OTHERS)
        self.add()
        self.table.write_bytes(self.table.read_bytes() + b"@reboot later\n")
        self.add(name="nightly2")
        self.assertIn("Replaced", self.add("--every", "6h"))
        ours = self.table.read_bytes().removeprefix(OTHERS).decode().splitlines()
        self.assertEqual([line[:12] for line in ours],
                         ["# stage job ", "0 */6 * * * ", "@reboot late", "# stage job ",
                          "0 2 * * * /u"])
        for name in ("nightly", "nightly2"):
            self.said("schedule", "remove", name)
        self.assertEqual(self.table.read_bytes(), OTHERS + b"@reboot later\n")
        self.assertIn("no jobs", self.said("schedule", "list"))

    def test_a_heading_without_its_line_takes_no_other(self) -> None:
        self.add()
        self.table.write_text(self.table.read_text().splitlines()[0] + "\n1 1 * * * mine\n")
        self.said("schedule", "remove", "nightly")
        self.assertEqual(self.table.read_text(), "1 1 * * * mine\n")

    def test_jobs_added_at_once_are_all_there(self) -> None:
        adding = [self.launch("schedule", "add", f"job{i}", "--at", "2am", "ls", "results")
                  for i in range(4)]
        for process in adding:
            self.said_by(process, 0)
        self.assertEqual(self.table.read_text().count(" run job"), 4)

    def test_a_table_that_cannot_be_read_is_not_written(self) -> None:
        self.table.write_bytes(OTHERS)
        (self.tools / "crontab.broken").touch()
        self.assertIn("cannot open the spool", self.add("--with", "cron", code=2))
        self.assertEqual(self.table.read_bytes(), OTHERS)

    def test_a_refused_replacement_leaves_the_job_as_it_was(self) -> None:
        self.add()
        before = self.job_file.read_bytes()
        (self.tools / "crontab.refuses").touch()
        self.assertIn("not today", self.add("--every", "1h", code=1))
        self.assertEqual(self.job_file.read_bytes(), before)

    def test_a_dry_run_changes_nothing(self) -> None:
        self.assertRegex(self.add("-n"), r"\n0 2 \* \* \* .*stage run nightly\n")
        self.assertFalse(self.table.exists() or self.job_file.exists())

    def test_words_mean_what_they_meant_when_typed(self) -> None:
        self.live_in_an_awkward_place()
        source = AWKWARD + "\n\udcff"
        self.write(source, FILES)
        self.add(command=("stage", "push", "--exclude", "empty", source, "copy"))
        self.assertFalse((self.work / "copy").exists())
        line = self.table.read_text().splitlines()[1].split(" ", 5)[5]
        self.assertNotRegex(line.replace("\\%", ""), r"%|\\\\")
        for command in (line, line.replace("\\%", "%")):
            ran = subprocess.run(["/bin/sh", "-c", command], cwd="/", env={"PATH": "/bin"}, capture_output=True)
            self.assertEqual((ran.returncode, ran.stdout, ran.stderr), (0, b"", b""))
            self.assertEqual(self.tree("copy"), {k: v for k, v in FILES.items() if v})
            shutil.rmtree(self.work / "copy")

    def test_spellings_of_a_time(self) -> None:
        for when, fields in [
            (("--at", "2:00"), "0 2 * * *"), (("--at", " 2 PM"), "0 14 * * *"),
            (("--at", "12:05am"), "5 0 * * *"), (("--at", "14h30"), "30 14 * * *"),
            (("--at", "0230"), "30 2 * * *"), (("--every", "15 Minutes"), "*/15 * * * *"),
            (("--every", "day"), "0 0 * * *"), (("--every", "1w"), "0 0 * * 0"),
            (("--every", "1h30m"), "0,30 * * * *"), (("--cron", "@Hourly"), "0 * * * *"),
            (("--cron", "5\t4  * Jan-MAR fri-sun"), "5 4 * 1,2,3 0,5,6"),
            (("--cron", "0 0 1-31 * mon"), "0 0 * * *"),
        ]:
            with self.subTest(when):
                self.assertIn(f"\n{fields} /usr/bin/env ", self.installs("cron", *when)[0]["text"])

    def test_refusals_name_the_cause(self) -> None:
        for flags, cause in [
            (("--at", "25:00"), "not a time of day"), (("--at", "230"), "not a time of day"),
            (("--every", "30s"), "whole minutes"), (("--every", "6"), "whole minutes"),
            (("--cron", "0 2 * *"), "five fields"), (("--cron", "60 2 * * *"), "0 to 59"),
            (("--cron", "0 0 30 feb *"), "never comes"), (("--cron", "*/0 * * * *"), "minute"),
            (("--at", "2", "--every", "1h"), "one of"), (("--with", "corn"), "did you mean cron"),
            (("--with", "sbatch"), "no sbatch command"), (("--warn-quota", "900"), "percentage"),
            (("--notify", "ntfy.sh/mine"), "https://"), (("--max-time", "soon"), "--max-time"),
            (("--when-connected",), "ControlPath"), (("--warn-expiring", "3d"), "no purge rule"),
        ]:
            with self.subTest(flags):
                self.assertIn(cause, self.add(*flags, code=2))
        for command, cause in [
            ((), "no command"), (("rsync", "a", "b"), "stage's own"), (("run", "x"), "cannot be"),
            (("backup", "results"), "too few"), (("backup", "absent", "b"), "does not exist"),
            (("push", "-n", "a", "b"), "do nothing"),
            (("push", "--files-from", "-", "a", "b"), "standard input"),
        ]:
            with self.subTest(command):
                self.assertIn(cause, self.add(command=command, code=2))
        for name in ("../x", "a b", "a%", "x" * 65):
            self.assertIn("job's name", self.add(name=name, code=2))
        self.assertFalse(self.table.exists() or self.job_file.exists())

    def test_slips_that_would_show_only_later(self) -> None:
        self.assertIn("no program nosuch", self.add("--notify", "nosuch now"))
        self.assertIn("no name", self.said("schedule", "add", "--at", "2", "ls", "results", code=2))
        self.live_in_an_awkward_place()
        self.assertIn(self.installs("systemd")[0]["text"], self.add("-n", "--with", "systemd"))

    def test_a_tool_that_leaves_its_input_unread_is_still_heard(self) -> None:
        self.link_tools("true")
        (self.tools / "true").rename(self.tools / "squeue")
        self.add_tool("sbatch", "sleep 0.1; echo 17")
        self.add("--with", "sbatch")

    def test_the_trial_finds_a_missing_token(self) -> None:
        (self.credentials / "drive.json").unlink()
        command = ("backup", "results", "drive:saved")
        self.assertIn("stage login", self.add(command=command, code=3))
        self.assertFalse(self.job_file.exists())
        self.assertIn("stage login", self.add("--force", command=command))

    def test_the_trial_has_no_agent(self) -> None:
        site = self.start_site()
        socket = self.root / "agent"
        agent = subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE)
        self.addCleanup(agent.communicate)
        self.addCleanup(agent.kill)
        assert agent.stdout and agent.stdout.readline()
        self.environment["SSH_AUTH_SOCK"] = str(socket)
        subprocess.run(["ssh-add", "-q", site.folder / "user_key"], check=True,
                       env={"SSH_AUTH_SOCK": str(socket)})
        subprocess.run(["ssh-keygen", "-qp", "-N", "secret", "-f", site.folder / "user_key"],
                       check=True, capture_output=True)
        command = ("push", "-F", site.ssh_config, "results", "cluster:")
        self.said(*command)
        self.assertIn("no SSH agent", self.add(command=command, code=3))
        self.add("--env", "SSH_AUTH_SOCK", command=command)


class Sites(JobCase):
    def test_files_that_the_purge_will_take_are_named(self) -> None:
        self.add_site_profile()
        command = ("backup", self.work / "results", "drive:saved")
        self.assertNotIn("purged", self.add(command=command))
        self.program = shutil.copy(self.program, self.work / "stage").as_posix()
        (self.home / "config").rename(self.work / "config")
        (self.home / "config").symlink_to(self.work / "config")
        said = self.add(command=command)
        for what in ("the stage binary", "the configuration", "the Google Drive token"):
            self.assertRegex(said, f"{what}, .* will be purged")

    def test_an_interval_too_long_for_the_purge(self) -> None:
        self.add_site_profile()
        self.assertNotIn("too long", self.add("--every", "3d"))
        self.assertIn("one missed run", self.add("--every", "1w"))
        self.assertIn("come and go", self.add("--cron", "@monthly"))
        self.assertIn("purge after 14d", self.add(
            "-n", "--every", "30d", name="far",
            command=("backup", "snellius.surf.nl:/scratch-shared/x", "y")))

    def test_the_alliance_gets_sbatch_and_advice(self) -> None:
        self.environment["CC_CLUSTER"] = "narval"
        self.add_tool("sbatch", "echo slurm 23")
        said = self.add("-n", command=("backup", "results", "drive:saved"))
        self.assertRegex(said, "Using sbatch: .*submits the next.*has no cron")
        self.assertIn("no internet", said)
        self.assertIn("project to Drive from your laptop", said)
        self.assertNotIn("no internet", self.add("-n"))

    def test_systemd_needs_lingering(self) -> None:
        (self.tools / "crontab").unlink()
        self.assertIn("no scheduler works here", self.add(code=2))
        self.add_tool("systemctl", 'echo "$*" >>"$0.calls"')
        self.add_tool("loginctl", "echo Linger=no")
        self.assertIn("enable-linger", self.add("-n"))
        self.add_tool("loginctl", "echo Linger=yes")
        self.assertRegex(self.add(), "Using systemd.*no crontab command")
        self.assertEqual(len(list(self.home.glob("config/systemd/user/stage-nightly.*"))), 2)
        self.add_tool("crontab", TABLE_TOOL)
        self.add("--with", "cron")
        self.assertEqual(list(self.home.glob("config/systemd/user/*")), [])
        calls = (self.tools / "systemctl.calls").read_text()
        self.assertRegex(calls, "(?s)enable stage-nightly.timer.*disable --now.*clean --what=state")


class FilesThatCannotBeTriedHere(JobCase):
    def test_launchd(self) -> None:
        self.live_in_an_awkward_place()
        [agent] = self.installs("launchd", "--cron", "0,30 2 1 * sun")
        self.assertEqual(Path(agent["path"]), self.home / "Library/LaunchAgents/stage.nightly.plist")
        plist = plistlib.loads(agent["text"].encode())
        self.assertEqual(plist["ProgramArguments"], [self.program, "run", "nightly"])
        self.assertEqual(plist["EnvironmentVariables"]["XDG_STATE_HOME"], str(self.state.parent))
        self.assertEqual(plist["StartCalendarInterval"], [
            {key: value, "Hour": 2, "Minute": minute}
            for key, value in (("Day", 1), ("Weekday", 0)) for minute in (0, 30)])

    def test_launchd_is_warned_of_for_folders_that_macos_guards(self) -> None:
        for folder, is_guarded in (("Documents/thesis", True), ("desktop", True), (".", True),
                                   ("Documents-old", False)):
            (self.home / folder).mkdir(parents=True, exist_ok=True)
            said = self.add("-n", "--with", "launchd", command=("ls", self.home / folder))
            self.assertEqual("Privacy & Security > Full Disk Access" in said, is_guarded, folder)
        self.assertNotIn("Full Disk", self.add("-n", command=("ls", self.home / "desktop")))

    def test_scrontab_gets_no_escapes(self) -> None:
        self.add_tool("scrontab", TABLE_TOOL)
        self.assertIn("#SCRON --comment=a#b\n", self.installs("scrontab", "--sbatch", "--comment a#b")[0]["text"])
        self.assertIn("space", self.add("--with", "scrontab", "--sbatch", "--comment 'a b'", code=2))
        self.live_in_an_awkward_place()
        self.assertIn("#SCRON --output=/dev/null\n", self.installs("scrontab")[0]["text"])

    def test_scrontab(self) -> None:
        self.add_tool("scrontab", TABLE_TOOL)
        table = self.tools / "scrontab.table"
        table.write_text(mine := "#SCRON -t 5\n0 0 * * * mine\n")
        self.add("--with", "scrontab", "--sbatch", "-q cron --account m1", "--max-time", "1h")
        lines = table.read_text().removeprefix(mine).splitlines()
        for option in ("--time=65", "--open-mode=append", "-q cron", "--account=m1"):
            self.assertIn(f"#SCRON {option}", lines[1:-1])
        self.assertRegex(lines[-1], r"^0 2 \* \* \* .* run nightly$")
        table.write_text(mine + "\n#DISABLED: ".join(lines) + "\n")
        self.assertEqual(self.problems(), ["vanished"])
        self.said("schedule", "remove", "nightly")
        self.assertEqual(table.read_text(), mine)


class Formats(JobCase):
    def test_version_1_opens(self) -> None:
        fixtures = Path(__file__).parent.parent / "fixtures"
        for name, path in (("job", self.job_file), ("job-history", self.history_file)):
            path.parent.mkdir(parents=True)
            shutil.copy(fixtures / f"{name}-1.toml", path)
        job = json.loads(self.said("schedule", "list", "--json"))["jobs"][0]
        self.assertEqual(job["last_success"], 1790000060)
        self.assertEqual([run["outcome"] for run in job["runs"]], ["ok", "stopped", "killed"])
        shown = self.said("schedule", "show", "nightly")
        for part in ("--every 5h --with sbatch --max-time 2h --retries 5", "--warn-quota '90%'",
                     "--notify https://ntfy.example/... ", "--warn-expiring 14d", "caf\\xe9",
                     "--account=def-philg", "XDG_STATE_HOME=/state", "HTTPS_PROXY"):
            self.assertIn(part, shown)
        self.assertNotIn("secret", shown)

    def test_a_later_or_damaged_file_is_named_and_can_be_removed(self) -> None:
        self.add()
        text = self.job_file.read_text()
        self.job_file.write_text(text.replace("version = 1", "version = 2"))
        self.assertIn("upgrade stage", self.said("run", "nightly", code=2))
        self.job_file.write_text(text.replace("retries", "retires"))
        self.assertIn("no setting retires", self.said("status", "nightly", code=1))
        self.said("schedule", "remove", "nightly")
        self.assertEqual(self.table.read_text(), "")

    def test_the_next_run_is_in_the_machines_zone(self) -> None:
        self.environment["TZ"] = "XYZ-13:07"
        self.assertIn("not your TZ", self.add())
        next_run = self.status()["next_run"]
        self.assertTrue(now() < next_run <= now() + 25 * 3600)
        self.assertIn(time.strftime("%H:%M", time.localtime(next_run)), ("02:00", "03:00"))
