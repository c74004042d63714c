"""Hosts for a test: each has a network and a host name of its own, and all hang on one bridge.

A namespace has no name and lasts as long as the process that holds it, which ends when the test does, however that
ends. The bridge lies in one too, so the machine's own network is never touched.
"""
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1]))
from tests.tools.support import ACTOR, MPIEXEC, STAGE, TUTTI, ToolTest  # noqa: E402

__all__ = ["ACTOR", "ENTER_HOST", "MPIEXEC", "ODD_WORDS", "PRINT_WORDS", "STAGE", "THIS_HOST", "TUTTI", "ClusterTest",
           "Host", "ToolTest"]

ENTER_HOST, THIS_HOST = str(HERE / "enter-host"), str(HERE / "this-host")
ODD_WORDS = ["two  words", "", "'", '"', "$HOME `id` $(id)", "a\nb\tc\\", "*", "; & | > #", "~", "größe \udcff", "%s\x01"]
# Prints $ODD and its arguments, with a bar between them, in hexadecimal.
PRINT_WORDS = ["sh", "-c", """IFS='|'; printf %s "$ODD|$*" | od -An -v -tx1 | tr -d ' \\n'; echo""", "sh"]


@dataclass
class Host:
    name: str
    pid: int
    address: str = ""

    @property
    def enter(self) -> list[str]:
        """What to put before a command to run it there."""
        return ["nsenter", "--target", str(self.pid), "--net", "--uts"]

    def ip(self, *commands: str) -> None:
        subprocess.run([*self.enter, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


class ClusterTest(ToolTest):
    def make_hosts(self, *names: str, ipv6: bool = False) -> list[Host]:
        """Each has `eth0`, with one address of the one family. Skips the test where namespaces are forbidden."""
        self.switch = self.make_namespace("switch")
        self.switch.ip("link add bridge0 type bridge mcast_snooping 0", "link set bridge0 up")
        hosts = [self.make_namespace(name) for name in names]
        for number, host in enumerate(hosts, 1):
            host.address = f"fd77::{number}" if ipv6 else f"10.77.0.{number}"
            self.switch.ip(f"link add to-{host.name} type veth peer name eth0 netns {host.pid}",
                           f"link set to-{host.name} master bridge0 up")
            host.ip("link set eth0 addrgenmode none", "link set lo up", "link set eth0 up",
                    f"address add {host.address}{'/64 nodad' if ipv6 else '/24'} dev eth0")
            (self.folder / f"{host.name}.pid").write_text(f"{host.pid}\n")
        return hosts

    def make_namespace(self, name: str) -> Host:
        script = 'hostname "$0" && echo ready && exec cat'
        holder = subprocess.Popen(["unshare", "--net", "--uts", "sh", "-c", script, name], text=True,
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(holder.__exit__, None, None, None)
        if self.read_line(holder) != "ready":
            self.skipTest(f"this machine forbids network namespaces: {holder.communicate()[1].strip()}")
        return Host(name, holder.pid)

    def cut(self, host: Host) -> None:
        """From now on its packets vanish, and no host is told."""
        self.switch.ip(f"link set to-{host.name} nomaster")

    def mpiexec_on(self, host: Host) -> list[str]:
        """The start of a command that runs mpiexec there, with an agent that reaches the other hosts by name."""
        return [*host.enter, "env", f"CLUSTER={self.folder}", MPIEXEC, "--launch-agent", ENTER_HOST]
