"""What a newcomer mistypes, and what stage then says."""

import shutil

from tests.cron.job_case import JobCase
from tests.drive.stage_case import FILES


class Slips(JobCase):
    def setUp(self) -> None:
        super().setUp()
        self.site = self.start_site()
        self.write("", {"ssh_config": self.site.ssh_config.read_bytes() + b"Host narval\n"})
        self.write(str(self.site.home / "projects/run42"), FILES)

    def test_a_mistyped_host_gets_the_nearest_name(self) -> None:
        # Nothing is looked up: this is what ssh says of a name that is not in the DNS.
        (self.tools / "ssh").unlink()
        self.add_tool("ssh", f'case " $* " in *" -G "*) exec {shutil.which("ssh")} "$@";; esac\n'
                             'echo "ssh: Could not resolve hostname x: Name or service not known" >&2\n'
                             "exit 255")
        for typed, meant in (("me@narvl", "narval"), ("gdrive", "drive")):
            self.assertIn(f"did you mean {meant}?",
                          self.said("ls", "--ssh", "openssh", "-F", "ssh_config", f"{typed}:", code=3))
        self.assertNotIn("did you mean",
                         self.said("ls", "--ssh", "openssh", "-F", "ssh_config", "narval:", code=3))

    def test_a_mistyped_path_gets_the_nearest_name(self) -> None:
        self.said("backup", "results", "drive:Backups/results")
        for line, advice in {
            "pull cluster:projects/run24 .": "has no run24: did you mean run42?",
            "ls cluster:projcts/run42": "has no projcts: did you mean projects?",
            "ls cluster:projects/nothing": f"stage ls cluster:{self.site.home}/projects ",
            "push Results copy": "did you mean results?",
            "check drive:Backups/reslts": "did you mean results? If not",
            "restore drive:Backup/results back": "did you mean Backups?",
            "restore results back": "`restore` takes it first",
            "ls results/su": "check its spelling",
            "ls results/syb": "did you mean sub?",
            "pull cluster:/run42 .": "without its first slash",
            "push -avz results copy": "leave out -a and -r",
            "push -P 22 results copy": "-p PORT",
            "push --remove-source-files results copy": "push --move",
            "du --saved-in saved results": "take --backup",
            "schedule add x --at 02:00 -- backup results saved --when-connected": "goes before the --",
            "sync results copy": "stage push",
            "backup cluster:projects/run43 it's": "run42? If it was purged, run stage restore "
                                                  "'it'\\''s' cluster:projects/run43\n",
        }.items():
            self.assertIn(advice, self.said("-F", "ssh_config", *line.split(), code=2))

    def test_a_forgotten_colon(self) -> None:
        self.said("backup", "results", "saved")
        for command, source in (("push", "results"), ("backup", "results"), ("restore", "saved")):
            for name in ("cluster", "me@narval", "drive"):
                words = ("-F", "ssh_config", command, "-n", source)
                self.assertIn(f"did you mean {name}:x? If not, write ./{name}/x", self.said(*words, f"{name}/x"))
                self.assertNotIn("colon", self.said(*words, f"./{name}/x"))

    def test_a_forgotten_colon_in_what_is_read(self) -> None:
        for line in ("pull {} .", "push results {} copy/", "backup {} saved", "restore {} back", "ls {}",
                     "check {}", "snapshots {}", "prune --keep-last 1 {}", "verify {} results"):
            for typed, meant in (("me@narval/a/b", "me@narval:a/b"), ("drive", "drive:")):
                self.assertIn(f"did you mean {meant}, with a colon?",
                              self.said("-F", "ssh_config", *line.format(typed).split(),
                                        code=1 if line.startswith("push") else 2))

    def test_a_forgotten_colon_in_a_job(self) -> None:
        self.assertIn("did you mean cluster:x?",
                      self.add(command=("backup", "-F", "ssh_config", "results", "cluster/x")))

    def test_a_local_copy_runs_nothing_of_the_ssh_configuration(self) -> None:
        self.write("", {"ssh_config": b'Match exec "echo >ran"\n'})
        for line in ("push results copy", "backup results saved", "restore saved back"):
            self.said("-F", "ssh_config", *line.split())
            self.assertFalse((self.work / "ran").exists(), line)

    def test_a_new_parent_and_an_odd_direction_are_pointed_out_to_a_person_only(self) -> None:
        for line, remark in {
            "push -n results cluster:projcts/": "projcts is a new folder in",
            "backup -n results cluster:projcts/x": "did you mean projects?",
            "push -n results cluster:/run42/": "without its first slash",
            "pull -n results cluster:": "this pull copies from this machine",
            "push -n cluster:projects .": "this push copies to this machine",
        }.items():
            words = ["-F", "ssh_config", *line.split()]
            self.assertIn(remark, self.on_a_terminal(*words))
            self.assertNotIn("stage:", self.said(*words))
        for line in ("push -n results cluster:projects/", "pull -n cluster:projects ."):
            self.assertNotIn("stage:", self.on_a_terminal("-F", "ssh_config", *line.split()))

    def test_the_next_numbered_folder_is_no_slip(self) -> None:
        shown = self.on_a_terminal("-F", "ssh_config", "push", "results", "cluster:projects/run43/")
        self.assertIn("run43 is a new folder", shown)
        self.assertNotIn("did you mean", shown)
