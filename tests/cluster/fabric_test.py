"""How `auto` shares a job between a fabric and TCP. See tests/transport/fabric/provider.cpp."""
import os
import subprocess
import unittest
from pathlib import Path

from support import ClusterTest

PROGRAMS = Path(os.environ["BUILD"]) / "tests"
MESSAGES = [str(PROGRAMS / "guest/messages"), "small_messages_arrive", "large_messages_arrive", "collectives_give_the_right_data"]
TCP_PORTS = "20000-20009"
SETTINGS = {"LD_LIBRARY_PATH": str(PROGRAMS / "transport/fabric/mock_provider"), "MOCK_PROVIDER": "efa",
            "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "eth0", "TUTTI_PORTS": TCP_PORTS, "TUTTI_LINK_TIMEOUT": "16"}
WITH_ADAPTER = ["unshare", "--mount", "sh", "-c",
                'mount -t tmpfs none /sys/class && mkdir -p /sys/class/infiniband/${ADAPTER:-efa_0} && exec "$@"', "sh"]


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

    def test_opx_gets_the_memory_monitor_that_it_needs(self) -> None:
        self.block(f"tcp dport {TCP_PORTS} drop")
        self.assertEqual(self.complaints("-H", "a,b", *MESSAGES, MOCK_PROVIDER="opx", ADAPTER="hfi1_0"), [])

    def test_one_that_does_not_open_costs_a_line_for_each_host(self) -> None:
        lines = self.complaints("-H", "a:2,b:2", *MESSAGES, BROKEN_FABRIC="1")
        self.assert_both_fall_back(lines, "libfabric cannot open the fabric")

    def test_ranks_with_and_without_it_share_a_job(self) -> None:
        for program in (MESSAGES, [str(PROGRAMS / "guest/symmetric")], [str(PROGRAMS / "mpi/contention_test")]):
            lines = self.complaints("-H", "a:2,b", *program, ":", "-H", "b", "env", "FI_PROVIDER=none", *program,
                                    MOCK_PROVIDER="cxi")
            self.assertRegex("\n".join(lines), r"\A(tutti: [ab] falls back on TCP, since rank 3 .* not use .* cxi\..*\n?)+\Z")

    def test_one_that_reaches_no_peer_gives_way(self) -> None:
        self.block(f"tcp dport != {TCP_PORTS} tcp sport != {TCP_PORTS} drop")
        self.assert_both_fall_back(self.complaints("-H", "a,b", *MESSAGES), "nothing moves from")


if __name__ == "__main__":
    unittest.main()
