"""A real Slurm on hosts that a test has made. Its key, sockets, state and logs all lie in the test's folder."""
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.cluster.support import ClusterTest, Host

SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin"
CPUS_PER_NODE = 3

CONFIGURATION = """
ClusterName=test
SlurmctldHost={controller.name}({controller.address})
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
CredType=cred/munge
ProctrackType=proctrack/{tracker}
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
MessageTimeout=60
MailProg=/bin/true
GresTypes=gpu
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
TmpFS={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd-%n.log
{nodes}
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def kill_processes_on(hosts: list[Host]) -> None:
    """A step's slurmstepd has left its parent, and would try for long to report to a controller that has gone."""
    holders = {host.pid for host in hosts}
    networks = {os.readlink(f"/proc/{pid}/ns/net") for pid in holders}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if int(folder.name) not in holders and os.readlink(folder / "ns/net") in networks:
                os.kill(int(folder.name), signal.SIGKILL)


def start_slurm(test: ClusterTest, hosts: list[Host], tracker: str = "linuxproc") -> list[str]:
    """The first host is the controller too. Returns what to put before a command such as srun."""
    programs = "munged", "slurmctld", "slurmd", "srun"
    if missing := [name for name in programs if not shutil.which(name, path=SEARCH_PATH)]:
        test.skipTest(f"{missing[0]} is not installed")
    test.addCleanup(kill_processes_on, hosts)
    folder = test.folder / "slurm"
    folder.mkdir()
    nodes = "\n".join(f"NodeName={host.name} NodeAddr={host.address} CPUs={CPUS_PER_NODE} Gres=gpu:2" for host in hosts)
    (folder / "gres.conf").write_text("Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")
    (folder / "slurm.conf").write_text(
        CONFIGURATION.format(controller=hosts[0], folder=folder, nodes=nodes, tracker=tracker))
    (folder / "munge.key").touch(mode=0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    settings = ["env", f"SLURM_CONF={folder}/slurm.conf", f"PATH={SEARCH_PATH}"]

    def serve(host: Host, *command: str | Path) -> None:
        """Without the test's mark, which is for the processes of jobs."""
        daemon = subprocess.Popen([*host.enter, *settings, "setpriv", "--pdeathsig", "KILL", *command],
                                  stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        test.addCleanup(daemon.wait)
        test.addCleanup(daemon.kill)

    def count_idle_nodes() -> str:
        return subprocess.run([*hosts[0].enter, *settings, "sinfo", "--noheader", "--states=idle", "--format=%D %T"],
                              capture_output=True, text=True, check=False).stdout.strip()

    # munged wants every folder above its socket to be open to all, unless forced.
    serve(hosts[0], "munged", "--foreground", "--force", f"--socket={folder}/munge.socket",
          *(f"--{part}-file={folder}/munge.{part}" for part in ("key", "pid", "seed")))
    test.wait_until((folder / "munge.socket").exists)
    serve(hosts[0], "slurmctld", "-D")
    test.wait_until(lambda: subprocess.check_output([*hosts[0].enter, "ss", "-Htl"]))
    for host in hosts:
        serve(host, "slurmd", "-D", "-N", host.name)
    test.wait_until(lambda: count_idle_nodes() == f"{len(hosts)} idle")
    return [*hosts[0].enter, *settings]
