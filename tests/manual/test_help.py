"""The help of all commands, as one set."""

import re
from collections import defaultdict

from tests.cron.job_case import JobCase

FLAG = re.compile(r"^  (?:((?:-\w, )+)|    )(--[\w-]+)(?: ([A-Z][A-Z=]*))?", re.M)
# rm has the -f of the system's rm.
SHORT_IN_SOME = {"--force"}
# Plain words, whose value is what the command deals in: `diff --from WHEN`, `quota --from FILE`.
SEVERAL_VALUES = {"--at", "--by", "--forget", "--from", "--pack"}


class Help(JobCase):
    def test_the_overview_fits_one_screen(self) -> None:
        lines = self.said("--help").splitlines()
        self.assertLess(len(lines), 24)
        self.assertLess(max(map(len, lines)), 80)

    def test_one_thing_has_one_name(self) -> None:
        shorts, longs, values = (defaultdict[str, set[str]](set) for _ in range(3))
        for command in set(self.commands()) - {"drive"}:
            for short, name, value in FLAG.findall(self.said("help", command)):
                shorts[name].add(short)
                values[name].add(value)
                for letter in re.findall(r"-\w", short):
                    longs[letter].add(name)
        self.assertEqual({name for name in shorts if len(shorts[name]) > 1}, SHORT_IN_SOME)
        self.assertEqual({name for name in values if len(values[name]) > 1}, SEVERAL_VALUES)
        # -0 is about NUL in a list, whether that is read or printed.
        self.assertEqual([letter for letter in longs if len(longs[letter]) > 1], ["-0"])
        self.assertEqual(longs["-y"], {"--yes"})
