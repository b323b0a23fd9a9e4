"""Debian's cron, systemd's checker and HTCondor's condor_submit."""

import calendar
import os
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path

from tests.cron.job_case import AWKWARD, JobCase, system_test
from tests.drive.stage_case import FILES, wait_until

# In this mount namespace cron sees none of the machine's tables, and its own pid file.
PRIVATE_SPOOL = """
for folder in /var/spool/cron/crontabs /etc/cron.d /run; do mount -t tmpfs -o mode=700 none $folder; done
mount --bind /dev/null /etc/crontab
echo ready
read -r go
exec /usr/sbin/cron -f
"""


@system_test
class RealSchedulers(JobCase):
    def test_cron_fires_the_line(self) -> None:
        cron = subprocess.Popen(["unshare", "--mount", "sh", "-ec", PRIVATE_SPOOL],
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.addCleanup(cron.communicate)
        self.addCleanup(cron.kill)
        assert cron.stdin and cron.stdout and cron.stdout.readline() == b"ready\n"
        self.add_tool("crontab", f'exec {shutil.which("nsenter")} -m -t {cron.pid} '
                                 '/usr/bin/crontab "$@"')
        mine = b"MAILTO=\"\"\n# mine\n0 0 1 1 *  true 50\\%\n"
        subprocess.run([self.tools / "crontab", "-"], input=mine, check=True)
        self.live_in_an_awkward_place()
        self.write(AWKWARD, FILES)
        self.add("--every", "1m", command=("push", AWKWARD, "copy"))
        cron.stdin.write(b"go\n")
        cron.stdin.flush()
        wait_until(self.has_succeeded, "cron")
        self.assertEqual(self.tree("copy"), FILES)
        self.status()
        self.said("schedule", "remove", "nightly")
        self.assertEqual(subprocess.check_output([self.tools / "crontab", "-l"]), mine)

    def test_systemd_accepts_the_units(self) -> None:
        self.live_in_an_awkward_place()
        units = []
        for unit in self.installs("systemd", "--cron", "0 2 13 * fri"):
            units.append(self.root / Path(unit["path"]).name)
            units[-1].write_text(unit["text"])
        verify = ["systemd-analyze", "verify", "--man=no", *map(str, units)]
        checked = subprocess.run(verify, capture_output=True, text=True)
        self.assertEqual((checked.returncode, checked.stdout + checked.stderr), (0, ""))
        dump = subprocess.run(verify, capture_output=True, text=True,
                              env=os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}).stdout
        self.assertIn(f"Environment: XDG_STATE_HOME={self.state.parent}\n", dump)
        line = re.findall("Command Line: (/bin/sh .*)", dump)[0]
        words = [re.sub(r"\\([$`])", r"\1", word).replace("$$", "$") for word in shlex.split(line)]
        self.assertEqual(words[3:], [self.program, "run", "nightly"])

    def test_systemd_agrees_on_the_next_run(self) -> None:
        for expression in ("0 2 * * *", "*/7 3-9/2 * * sat", "5 4 13 * fri", "0 0 29 feb *"):
            self.add("--cron", expression)
            times = re.findall("OnCalendar=(.*)", self.installs("systemd", "--cron", expression)[1]["text"])
            said = subprocess.check_output(["systemd-analyze", "calendar", *times], text=True)
            theirs = min(calendar.timegm(time.strptime(found, "%Y-%m-%d %H:%M:%S")) for found in
                         re.findall(r"\w{3} ([-\d]+ [:\d]+) UTC", said))
            self.assertEqual(self.status()["next_run"], theirs, expression)

    def test_condor_accepts_the_job(self) -> None:
        condor_submit = shutil.which("condor_submit") or self.skipTest("it needs micromamba")
        self.live_in_an_awkward_place()
        self.add()
        [description] = self.installs("condor", "--cron", "0 */6 * * mon-fri")
        ad = subprocess.run(
            # It takes no jobs from root.
            ["/usr/bin/unshare", "--map-user=65534", "--map-group=65534", condor_submit, "-dry-run",
             "-", "-"], input=description["text"], text=True, cwd="/",
            env={"CONDOR_CONFIG": "ONLY_ENV", "_CONDOR_ARCH": "X86_64", "_CONDOR_OPSYS": "LINUX",
                 "_CONDOR_NETWORK_INTERFACE": "127.0.0.1", "_CONDOR_NO_DNS": "true",
                 "_CONDOR_DEFAULT_DOMAIN_NAME": "test", "_CONDOR_SUBMIT_SKIP_FILECHECK": "true"},
            capture_output=True)
        self.assertEqual(ad.returncode, 0, ad.stderr)
        fields = dict(line.split("=", 1) for line in ad.stdout.splitlines() if "=" in line)
        self.assertEqual(
            [fields[key] for key in ("JobUniverse", "OnExitRemove", "CronHour", "CronDayOfWeek")],
            ["12", "false", '"*/6"', '"1,2,3,4,5"'])
        # Its build has no daemons, so the command that it parsed is run here.
        quoted = fields["Arguments"].removeprefix('"-c ').removesuffix('"').replace('\\"', '"')
        script = re.sub("'((?:''|[^'])*)'", lambda part: part[1].replace("''", "'"), quoted)
        subprocess.run(["/bin/sh", "-c", script], env={"PATH": "/bin"}, cwd="/", check=True)
        self.assertTrue(self.has_succeeded())
