"""Jobs under load and in containers work with no setting and no noise, or name the limit that stops them."""
import subprocess
import unittest

from support import MPIEXEC, STAGE, ToolTest

STRAINS = str(STAGE / "tests/strains")
CONTAINER = ["unshare", "--map-root-user", "--mount", "--net", "--uts", "sh", "-ec", """
    hostname no-such-host.invalid
    mount -t tmpfs -o ro,size=4k none /dev/shm
    mount -t tmpfs -o ro,size=4k none "$TMPDIR"
    mount -o remount,bind,ro /
    cd "$TMPDIR"
    exec "$@"
    """, "sh"]


def job(ranks: int, scenario: str) -> list[str]:
    return [MPIEXEC, "-n", str(ranks), STRAINS, scenario]


def with_open_files(limit: int) -> list[str]:
    return ["sh", "-c", f'ulimit -n {limit} && exec "$@"', "sh"]


class Strains(ToolTest):
    def test_a_client_that_dies_just_after_the_handshake_ends_the_server(self) -> None:
        server = self.start(*job(1, "server"))
        client = self.start(*job(1, "stalling_client"), env={"PORT": self.read_line(server)})
        self.assertEqual(self.read_line(server), "met")
        client.kill()
        self.assertRegex(self.finish(server, 1)[1], r"\Atutti: rank 0 .* to which it is connected, has died\n\Z")

    def test_a_flood_takes_bounded_memory(self) -> None:
        for transport in "shm", "tcp":
            self.output(*job(2, "flood"), env={"TUTTI_UNEXPECTED_LIMIT": "1M", "TUTTI_TRANSPORTS": transport})

    def test_a_flood_of_empty_messages_takes_bounded_memory(self) -> None:
        self.output(*job(2, "empty_flood"), env={"TUTTI_UNEXPECTED_LIMIT": "8M"})

    def test_a_report_names_the_limit_that_holds_senders_back(self) -> None:
        given = self.start(*job(2, "endless_sends"), env={"TUTTI_UNEXPECTED_LIMIT": "1M"})
        from_memory = self.start("prlimit", f"--data={300 << 20}", *job(2, "endless_sends"))
        for running, kib in (given, r"1\d{3}"), (from_memory, r"10\d{4}"):
            self.assertRegex(self.finish(running, 1)[1], rf"hint: rank 0 holds {kib} KiB .* TUTTI_UNEXPECTED_LIMIT")

    def test_shared_memory_that_is_freed_is_used_again(self) -> None:
        self.output(*job(2, "shared_memory_again_and_again"))

    def test_a_message_may_exceed_2_gib(self) -> None:
        self.output(*job(2, "huge_message"))

    def test_70000_communicators(self) -> None:
        self.output(*job(2, "many_communicators"))

    def test_a_million_pending_requests(self) -> None:
        self.output(*job(1, "many_requests"))

    def test_far_more_ranks_than_cores_with_few_descriptors(self) -> None:
        self.output(*with_open_files(256), *job(100, "small_blocks"))

    def test_too_few_descriptors_are_named(self) -> None:
        self.assert_fails(1, ".*ulimit -n", *with_open_files(32), *job(64, "small_blocks"))

    def test_a_waiting_rank_sleeps(self) -> None:
        self.output(*job(2, "long_wait"))

    def test_threads_that_wait_for_the_network_sleep(self) -> None:
        self.output(*job(2, "long_wait_in_threads"), "multiple", env={"TUTTI_TRANSPORTS": "tcp"})

    def test_no_cross_memory_calls(self) -> None:
        self.output(*job(2, "no_cross_memory_calls"))

    def test_no_network_host_name_or_room_for_files(self) -> None:
        env = {"TMPDIR": str(self.folder)}
        if self.start(*CONTAINER, "true", env=env, stderr=subprocess.DEVNULL).wait() != 0:
            self.skipTest("the system allows no namespaces")
        self.output(*CONTAINER, *job(4, "large_blocks"), env=env)


if __name__ == "__main__":
    unittest.main()
