"""A Slurm on loopback, run from a private folder."""

import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.cron.job_case import JobCase
from tests.drive.stage_case import wait_until

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={port}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
ProctrackType=proctrack/{tracking}
TaskPlugin=task/none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
{nodes}
PartitionName=main Nodes=ALL Default=YES
PartitionName=other Nodes=ALL
"""


class SlurmCase(JobCase):
    conf: Path
    tracking = "linuxproc"
    nodes = 1

    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="stage-slurm-")))
        folder.chmod(0o755)
        with ExitStack() as sockets:
            port, *ports = [sockets.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                            for _ in range(cls.nodes + 1)]
        host = socket.gethostname().split(".")[0]
        nodes = "\n".join(f"NodeName=node{number} NodeHostname={host} NodeAddr=127.0.0.1 Port={its_port} "
                          "CPUs=4 RealMemory=16000" for number, its_port in enumerate(ports))
        cls.conf = folder / "slurm.conf"
        cls.conf.write_text(SETTINGS.format(host=host, port=port, folder=folder, nodes=nodes,
                                            tracking=cls.tracking))
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        cls.start_daemon("munged", "-F", "-f", f"--socket={folder}/munge.socket", *(
            f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "log", "seed")))
        wait_until((folder / "munge.socket").exists, "munged")
        cls.start_daemon("slurmctld", "-D")
        for number in range(cls.nodes):
            cls.start_daemon("slurmd", "-D", "-N", f"node{number}")
        wait_until(lambda: cls.slurm("sinfo", "-h", "-o", "%T").split() == ["idle"], "Slurm")

    @classmethod
    def start_daemon(cls, name: str, *arguments: str) -> None:
        daemon = subprocess.Popen([f"/usr/sbin/{name}", *arguments], stderr=subprocess.DEVNULL,
                                  stdout=subprocess.DEVNULL, env={"SLURM_CONF": str(cls.conf)})
        cls.addClassCleanup(daemon.wait)
        cls.addClassCleanup(daemon.kill)

    @classmethod
    def slurm(cls, *words: str) -> str:
        return subprocess.run(words, env={"SLURM_CONF": str(cls.conf)}, capture_output=True,
                              text=True).stdout

    def setUp(self) -> None:
        super().setUp()
        self.environment["SLURM_CONF"] = str(self.conf)
        self.link_tools("sbatch", "squeue", "scancel")
        self.addCleanup(self.slurm, "scancel", "--user=root")

    def end_of(self, job: str) -> str:
        wait_until(lambda: not self.slurm("squeue", "-h", "-j", job), f"job {job}")
        return self.slurm("squeue", "-h", "-t", "all", "-j", job, "-o", "%T").strip()
