"""`stage quota --from`, on made-up reports in each tool's layout."""

import json
import os
import re
import subprocess
import unittest
from typing import Any

K, M, G, T = (1024**power for power in range(1, 5))
KEYS = ("filesystem", "scope", "name", "bytes_used", "bytes_limit", "files_used", "files_limit")

REPORTS: dict[str, list[tuple[object, ...]]] = {
    """
         Description           Space      # of files
      /home (user ada)    12GiB/  50GiB     8K/ 500K
   /project (group def-x)  -> 990G/1000G    4711/500k
   /scratch/ada (ada/ada)      Unable to retrieve quota
   Home (ada)      300 kB/47 GB     25/500k
Breakdown for project def-x (Last update: 2026-01-05 04:00:00)
   User   File count    Size    Location
   ada    4711    3.00 GiB   On disk
""": [("/home", "user", "ada", 12 * G, 50 * G, 8000, 500_000),
      ("/project", "group", "def-x", 990 * 10**9, 10**12, 4711, 500_000),
      ("/scratch/ada", None, None, None, None, None, None),
      ("Home", None, "ada", 300 * K, 47 * G, 25, 500_000)],
    """
Disk quotas for grp lab (gid 77):
  Filesystem  kbytes  quota  limit  grace  files  quota  limit  grace
/lustre/a/very/long/mount
              2048*   1024   4096   59m    [12]   0      90     -
fs-OST0000_UUID 2048  -      4096   -      -      -      -      -
Disk quotas for user ada (uid 5):
  Filesystem  space  quota  limit  grace  files  quota  limit  grace
  nas:/export  12M   100M   200M          3k*    2k     4k     6days
""": [("/lustre/a/very/long/mount", "group", "lab", 2 * M, M, 12, 90),
      ("nas:/export", "user", "ada", 12 * M, 100 * M, 3000, 2000)],
    """
          Block Limits                          |  File Limits
Filesystem Fileset type GB quota limit in_doubt grace | files quota limit in_doubt grace Remarks
gpfs1      root    GRP  30 20    40    0       6 days |   7   0     0     0       none  a.b
gpfs2      root    USR  no limits
""": [("gpfs1", "group", None, 30 * G, 20 * G, 7, None),
      ("gpfs2", "user", None, None, None, None, None)],
    """
mmlsquota::HEADER:filesystemName:quotaType:name:filesUsage:filesQuota:filesLimit:blockUsage:blockQuota:blockLimit:
mmlsquota::0:fast:USR:ada:5:0:9:100:200:300:
""": [("fast", "user", "ada", 100 * K, 200 * K, 5, 9)],
    """
Filesystem/Project GB quota limit grace files quota limit grace User/Grp/Proj
/home   1.5   40.0   40.0   -   ----- No ZFS File Quotas  ----- U:ada
rds-x   2.0    0.0   10.0   -   3   100   100   -  P:42
""": [("/home", "user", "ada", 15 * 10**8, 40 * 10**9, None, None),
      ("rds-x", "project", "42", 2 * 10**9, 10**10, 3, 100)],
    """
  name |  id  ||  used  |  hard  || used | hard
  lab  | 12 ||  1.50 TiB|  4.00 TiB|| 9|unlimited
""": [(None, None, "lab", 3 * T // 2, 4 * T, 9, None)],
    """
FILESYSTEM SPACE_USED SPACE_QUOTA SPACE_PCT INODE_USED INODE_QUOTA INODE_PCT
home       2.00GiB    40.00GiB    5.0%      1.50K      1.00M       0.1%
Type Location Size Limit Use Files Limit Use
projects lab  1.0GB 2.0TB 0% 7k 1,048k 1%
""": [("home", None, None, 2 * G, 40 * G, 1500, 10**6),
      ("projects", None, "lab", G, 2 * T, 7000, 1_048_000)],
    """
Filesystem Environment Backed up? Allocation Current Usage
Space      Variable    /Flushed?  Space / Files Space(%) / Files(%)
/scratch   $SCRATCH    No/Yes     2.0TB/1.0M   512.00GB(25.00%)/17(0.00%)
|  Filesystem |  volume / limit   | inodes / limit |
         OAK  |  1.0TB / 4.0TB [||   25%] |  2.0K / 1.0M ( 0%)
""": [("/scratch", None, None, 512 * G, 2 * T, 17, 10**6),
      ("OAK", None, None, 10**12, 4 * 10**12, 2000, 10**6)],
    """
ada@home2|GiB:quota=100.00,limit=110.00,usage=25.0000%|Inodes:quota=1000,limit=1200,usage=1.0000%
file system $VSC_DATA
    using 3G of 9G, 12 of 10k files
""": [("home2", "user", "ada", 25 * G, 100 * G, 10, 1000),
      ("$VSC_DATA", None, None, 3 * G, 9 * G, 12, 10_000)],
    """
   Storage/size quota filesystem report for user: ada
Filesystem   Mount   Used  Limit  MaxLim Comment
Della home   /home   2GB   10GB   11GB
   Storage number of files used report for user: ada
Filesystem   Mount   Used  Limit  MaxLim Comment
Della home   /home   1.5K  1.0M   1.1M
""": [("/home", "user", "ada", 2 * G, 10 * G, 1500, 10**6)],
    """
------- Disk quotas for user ada -------
| Disk   Usage (GB)  Limit  %Used  File Usage  Limit  %Used |
| /work        2.0   64.0    3.1          11      0   0.00 |
""": [("/work", "user", "ada", 2 * G, 64 * G, 11, None)],
    """
------- Project balances for user ada -------
| Name   Avail SUs   Expires | Name   Avail SUs   Expires |
| lab-1       7000  2030-01-01 | lab-2      80  2030-06-01 |
------- Disk quotas for user ada -------
| Disk   Usage (GB)  Limit  %Used  File Usage  Limit  %Used |
| /home1       1.0    8.0   12.5          11    900   1.22 |
---------------------------------------------------------
Tip of the day: ask for less time, and wait less.
""": [("/home1", "user", "ada", G, 8 * G, 11, 900)],
    """
Disk quotas for prj 31 (pid 31):
  Filesystem  used  quota  limit  grace  files  quota  limit  grace
           .  1.5G     0k     0k      -    800      0      0      -
pid 31 is using default block quota setting
Disk quotas for usr ada (uid 5):
  Filesystem  kbytes  quota  limit  grace  files  quota  limit  grace
  /lustre     4096*   2048   8192   2d3h4m5s  70*  60  80
1d2h3m4s
lustre-MDT0000_UUID  0  -  0  -  70  -  80
Total allocated inode limit: 80, total allocated block limit: 8192
""": [(".", "project", "31", 3 * G // 2, None, 800, None),
      ("/lustre", "user", "ada", 4 * M, 2 * M, 70, 60)],
    """
Disk quotas for user ada (uid 5):
  Filesystem  blocks  quota  limit  grace  files  quota  limit  grace
/dev/mapper/volumes-of-homes
                 512   1024   2048            33      0      0
""": [("/dev/mapper/volumes-of-homes", "user", "ada", 512 * K, M, 33, None)],
    """
Filesystem type    KB  quota limit in_doubt grace | files quota limit in_doubt grace Remarks
shared     FILESET 64  128   256   2        none  |  95   90    99    1        expired
""": [("shared", "fileset", None, 64 * K, 128 * K, 95, 90)],
    """
Filesystem  GiBytes quota limit grace files quota limit grace User/group
/store-1    2.0     8.0   9.0   -     4     100   100   -     G:lab
/store-2    1.0     0.0   0.0   -     6     0     0     -     gid
""": [("/store-1", "group", "lab", 2 * G, 8 * G, 4, 100),
      ("/store-2", "group", None, G, None, 6, None)],
    """
--------------------------------------------------
  Description (FS)     Space (U/Q)   # of files (U/Q)
--------------------------------------------------
  /home (ada)            20M/90G      310/400k
  /project (project def-x)  7GB/ 800GB   ->  399K/ 400K
  /scratch (user ada)   4096 B/2 TB    1/1000k
--------------------------------------------------
/project/1234567 = /home/ada/projects/def-x
""": [("/home", None, "ada", 20 * 10**6, 90 * 10**9, 310, 400_000),
      ("/project", "project", "def-x", 7 * 10**9, 800 * 10**9, 399_000, 400_000),
      ("/scratch", "user", "ada", 4096, 2 * T, 1, 10**6)],
    """
   Storage/size quota filesystem report for user: ada
Filesystem          Mount         Used  Limit  MaxLim Comment
Tiger scratch       /scratch         0      0       0
Tiger scratch fast  /scratch/fast  3GB   30GB    33GB
   Storage number of files used report for user: ada
Filesystem          Mount         Used  Limit  MaxLim Comment
Tiger scratch       /scratch         2      0       0
Tiger scratch fast  /scratch/fast   40   2.0M    2.2M
Ask the help desk for more.
""": [("/scratch", "user", "ada", 0, None, 2, None),
      ("/scratch/fast", "user", "ada", 3 * G, 30 * G, 40, 2 * 10**6)],
    """
Type Location Size Limit Use Files Limit Use
============================================
home ada  512.0MB 8.0GB 6% - - -
+------------------------------------------------+
|  Filesystem |  volume / limit   | inodes / limit |
+------------------------------------------------+
        HOME  |  2.0GB / 8.0GB [||   25%] |  - / - ( -%)
file system $VSC_SCRATCH
    using 1.5G of 6G
""": [("home", None, "ada", 512 * M, 8 * G, None, None),
      ("HOME", None, None, 2 * 10**9, 8 * 10**9, None, None),
      ("$VSC_SCRATCH", None, None, 3 * G // 2, 6 * G, None, None)],
    """
   user/group  ||      size       ||  chunk files
  name |  id  ||  used  |  hard  || used | hard
-------|------||--------|--------||------|------
  ada  |  5 ||  0 Byte|  1.00 TiB|| 0|  5000
""": [(None, None, "ada", 0, T, 0, 5000)],
    """
No quota enabled file system found.
mmlsquota: Command failed.
""": [],
}


def run(report: bytes) -> subprocess.CompletedProcess[bytes]:
    command = [os.environ["STAGE_PROGRAM"], "quota", "--json", "--config", os.devnull, "--from", "-"]
    return subprocess.run(command, input=report, capture_output=True)


class Reports(unittest.TestCase):
    def rows(self, report: str, code: int = 0) -> list[tuple[Any, ...]]:
        done = run(report.encode())
        self.assertEqual(done.returncode, code, done.stderr)
        return [tuple(row[key] for key in KEYS) for row in json.loads(done.stdout)]

    def test_each_layout_as_printed_and_as_saved_with_colours_and_a_banner(self) -> None:
        for report, wanted in REPORTS.items():
            coloured = re.sub(r"\S+", lambda word: f"\033[1;31m{word[0]}\033[0m", report)
            saved = "\ufeffWelcome! 3 jobs on 2 of 40 nodes\n" + coloured.replace("  ", "\t")
            for text in (report, saved.replace("\n", " \r\n\r\n")):
                with self.subTest(text):
                    self.assertEqual(self.rows(text), wanted)

    def test_a_row_that_cannot_be_read_gives_no_number(self) -> None:
        report = "Description Space # of files\n/a (user x) 1'5G/50G 1/2\n/b (user x) 1/2 3/4\n"
        self.assertEqual(self.rows(report, 1), [("/b", "user", "x", 1, 2, 3, 4)])
        self.assertIn(b"/a (user x) 1'5G/50G 1/2", run(report.encode()).stderr)

    def test_a_row_that_is_cut_short_is_not_passed_over(self) -> None:
        for row in ("/scratch (user x) 499G/500G", "/scratch (user x) error: timeout"):
            self.assertEqual(self.rows(f"Description Space # of files\n{row}\n", 1), [])

    def test_headings_that_no_row_fills_do_not_shift_the_numbers(self) -> None:
        for report in ("Filesystem kbytes quota limit grace files quota limit grace A B\n"
                       "/a 1 0 9 - 2 0 8 -\n",
                       "Type Size Limit Files Limit A B C D E\nx 1G 2G 3 4\ny 5G 6G 7 8\n"):
            self.assertEqual(self.rows(report, 1), [])

    def test_an_unknown_report_is_shown_as_it_came(self) -> None:
        done = run(b"You have 12 of 50 units\n" + b"9 " * 50_000)
        self.assertEqual((done.returncode, json.loads(done.stdout)), (1, []))
        self.assertIn(b"You have 12 of 50 units", done.stderr)

    def test_too_much_input_is_refused(self) -> None:
        self.assertEqual(run(b"\n" * (M + 1)).returncode, 2)
