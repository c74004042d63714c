"""How `auto` shares a job between a fabric and TCP. See fast_fabric.c."""
import os
import subprocess
import unittest
from pathlib import Path

from support import ClusterTest

PROGRAMS = Path(os.environ["BUILD"]) / "tests"
MESSAGES = [str(PROGRAMS / "guest/messages"), "small_messages_arrive", "large_messages_arrive", "collectives_give_the_right_data"]
TCP_PORTS = "20000-20009"
SETTINGS = {"LD_LIBRARY_PATH": str(PROGRAMS / "cluster/fast_fabric"), "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "eth0",
            "TUTTI_PORTS": TCP_PORTS, "TUTTI_LINK_TIMEOUT": "16"}
WITH_ADAPTER = ["unshare", "--mount", "sh", "-c",
                'mount -t tmpfs none /sys/class && mkdir -p /sys/class/infiniband/efa_0 && exec "$@"', "sh"]


class Fallback(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        self.hosts = self.make_hosts("a", "b")

    def block(self, rule: str) -> None:
        for host in self.hosts:
            rules = f"table inet test {{ chain input {{ type filter hook input priority 0; iifname eth0 {rule}; }}; }}"
            subprocess.run([*host.enter, "nft", "-f", "-"], input=rules, text=True, check=True)

    def complaints(self, *programs: str, **env: str) -> list[str]:
        command = [*WITH_ADAPTER, *self.mpiexec_on(self.hosts[0]), *programs]
        return sorted(self.finish(self.start(*command, env=SETTINGS | env))[1].splitlines())

    def assert_both_fall_back(self, lines: list[str], cause: str) -> None:
        self.assertEqual(len(lines), 2, lines)
        for line, host in zip(lines, "ab"):
            self.assertRegex(line, f"^tutti: {host} falls back on TCP, since {cause}")

    def test_a_fabric_that_works_carries_everything_in_silence(self) -> None:
        self.block(f"tcp dport {TCP_PORTS} drop")
        self.assertEqual(self.complaints("-H", "a:2,b:2", *MESSAGES), [])

    def test_one_that_does_not_open_costs_a_line_for_each_host(self) -> None:
        lines = self.complaints("-H", "a:2,b:2", *MESSAGES, BROKEN_FABRIC="1")
        self.assert_both_fall_back(lines, "libfabric cannot open the fabric")

    def test_ranks_with_and_without_it_share_a_job(self) -> None:
        lines = self.complaints("-H", "a:2,b", *MESSAGES, ":", "-H", "b", "env", "FI_PROVIDER=none", *MESSAGES)
        self.assertRegex("\n".join(lines), r"\Atutti: a falls back on TCP, since rank 3 .* does not use .* efa\.[^\n]*\Z")

    def test_one_that_reaches_no_peer_gives_way(self) -> None:
        self.block(f"tcp dport != {TCP_PORTS} tcp sport != {TCP_PORTS} drop")
        self.assert_both_fall_back(self.complaints("-H", "a,b", *MESSAGES), "nothing moves from")


if __name__ == "__main__":
    unittest.main()
