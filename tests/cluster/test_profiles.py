"""Areas that go to tape, and the paths of a profile."""

import getpass

from tests.cron.job_case import JobCase

TAPE = '{ piece = "40K", least_average = "10K", largest = "100K", most_files = 50 }'


class Profiles(JobCase):
    def profile(self, area: str) -> None:
        self.configure('site = "ours"\n')
        self.sites = self.home / "config/stage/sites"
        self.sites.mkdir(exist_ok=True)
        (self.sites / "ours.toml").write_text(f"[areas.there]\n{area}\n")

    def test_tape_stops_what_breaks_its_rules_and_names_what_keeps_them(self) -> None:
        self.profile(f'paths = ["{self.work}/tape"]\ntape = {TAPE}')
        self.write("small", {f"f{number}": bytes(4000) for number in range(30)})
        self.write("many", {f"f{number}": bytes(20_000) for number in range(60)})
        self.write("huge", {"f": bytes(200_000)})
        for words, rule in ((["push", "small"], "should average"), (["push", "many"], "50 files"),
                            (["push", "--pack", "--shard-size", "5K", "small"], "should average"),
                            (["backup", "small"], "many small files")):
            said = self.said(*words, "tape/set", code=4)
            self.assertIn(rule, said)
            self.assertIn(f"stage push --pack {words[-1]} tape/set", said)
        self.assertIn("split", self.said("push", "--pack", "huge", "tape/set", code=4))
        self.assertIn("--pack --exclude '*.key' small", self.said("push", "--exclude", "*.key", "small", "tape/set", code=4))
        self.said("backup", "small", "saved")
        self.assertIn("restore to a disk", self.said("restore", "saved", "tape/set", code=4))
        self.assertIn("should average", self.said("push", "saved", "tape/set", code=4))
        self.assertEqual(self.tree("tape"), {})

        self.said("push", "--pack", "small", "tape/set")
        self.assertEqual(len(list(self.work.glob("tape/set/*.tar"))), 4)
        self.said("push", "small/f1", "tape/")
        self.said("push", "--force", "small", "tape/loose")

    def test_a_path_may_name_the_user_or_the_home(self) -> None:
        user = getpass.getuser()
        for number, (pattern, folder) in enumerate((
                (f"{self.work}/scratch/$USER", self.work / "scratch" / user),
                ("~/scratch", self.home / "scratch"), ("${HOME}/scratch", self.home / "scratch"))):
            self.profile(f'paths = ["{pattern}"]\npurge = "5d"\npurge_by = ["mtime"]')
            self.assertIn("purged", self.said("backup", "results", folder / str(number)))
        self.profile('paths = ["$SCRATCH"]')
        self.assertIn("$SCRATCH", self.said("backup", "results", "saved", code=2))

    def test_an_editors_litter_is_no_profile(self) -> None:
        self.profile('paths = ["/nowhere"]')
        (self.sites / ".#ours.toml").symlink_to("me@login1.4242")
        (self.sites / "._ours.toml").write_bytes(b"\0\5\26\7")
        self.said("backup", "results", "saved")

    def test_endless_nesting_and_utf16_are_refused_by_name(self) -> None:
        self.add()
        self.profile('paths = ["/nowhere"]')
        for path, code in ((self.job_file, 1), (self.sites / "ours.toml", 2),
                           (self.home / "config/stage/config.toml", 2)):
            words = ("status",) if code == 1 else ("backup", "results", "saved")
            for start in ("a", 'x = { y = """\n""", a', "x = { y = '''\n'''', a"):
                path.write_text(start + ".a" * 400_000 + " = 1\n")
                self.assertIn("2,000 dots", self.said(*words, code=code))
            path.write_text("a = " + "[" * 400_000)
            self.assertIn("depth", self.said(*words, code=code))
            path.write_text("version = 1\n", encoding="utf-16")
            self.assertIn("UTF-16", self.said(*words, code=code))
