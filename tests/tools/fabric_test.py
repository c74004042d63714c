"""libfabric is loaded only when it is used, changes nothing in the process, and leaves nothing behind."""
import os
import random
import signal
import socket
import subprocess
import unittest
from contextlib import suppress
from pathlib import Path

from support import MPIEXEC, STAGE, ToolTest

STRAINS = str(STAGE / "tests/strains")
# Tutti catches these itself, to show a stack.
CRASHES = signal.SIGILL, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGSEGV


def over(provider: str) -> dict[str, str]:
    return {"TUTTI_TRANSPORTS": "ofi", "FI_PROVIDER": provider, "TUTTI_INTERFACES": "127.0.0.1"}


def caught_signals(pid: int) -> int:
    """The standard ones: the C library takes some of the others once there are threads."""
    return int(Path(f"/proc/{pid}/status").read_text().split("SigCgt:")[1].split()[0], 16) & 0x7fffffff


def shared_files(pids: list[int]) -> list[Path]:
    return [file for pid in pids for file in Path("/dev/shm").glob(f"tutti-file.*.{pid}")]


def listening_ports(pid: int) -> list[int]:
    own = {os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [line.split() for line in Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:]]
    return [int(row[1].split(":")[1], 16) for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]


class Fabric(ToolTest):
    def traffic(self, env: dict[str, str]) -> tuple[subprocess.Popen[str], list[int]]:
        running = self.start(MPIEXEC, "-n", "2", STRAINS, "endless_traffic", env=env)
        return running, [int(self.read_line(running).split()[1]) for _ in range(2)]

    def test_a_job_on_one_node_does_not_load_it(self) -> None:
        _, pids = self.traffic({"TUTTI_TRANSPORTS": "auto"})
        self.assertNotIn("libfabric", Path(f"/proc/{pids[0]}/maps").read_text())

    def test_a_first_message_to_a_lost_rank_fails_and_the_job_goes_on(self) -> None:
        job = self.start(MPIEXEC, "--with-ft", "ulfm", "-n", "3", STAGE / "tests/survival", "first_message_to_the_dead",
                         env=over("tcp"))
        assert job.stderr
        self.assertIn("the job goes on without it", job.stderr.readline())
        self.finish(job, stdin="\n")

    def test_it_installs_no_handler_and_no_file_outlasts_a_kill(self) -> None:
        for victim in "rank", "launcher", "mpiexec":
            running, pids = self.traffic(over("shm"))
            self.assertEqual(caught_signals(pids[0]), sum(1 << crash - 1 for crash in CRASHES))
            self.assertEqual(len(shared_files(pids)), 2)
            os.kill({"rank": pids[1], "launcher": self.launcher_pid(), "mpiexec": running.pid}[victim], signal.SIGKILL)
            self.wait_until(lambda: not self.processes())
            self.assertEqual(shared_files(pids), [], victim)

    def test_stray_bytes_on_a_ranks_port_do_no_harm(self) -> None:
        running, pids = self.traffic(over("tcp"))
        (port,) = listening_ports(pids[0])
        for size in 40, 5000:
            with socket.create_connection(("127.0.0.1", port), 60) as stray, suppress(ConnectionResetError):
                stray.sendall(random.Random(size).randbytes(size))
                self.assertEqual(stray.recv(1), b"")
        os.kill(pids[1], signal.SIGKILL)
        self.assertRegex(self.finish(running, 137)[1], r"\Atutti: rank . on .* killed by signal 9 .*\n\Z")

    def test_a_missing_provider_is_named(self) -> None:
        running = self.start(MPIEXEC, "-n", "1", STRAINS, "small_blocks", env=over("nonesuch"))
        self.assertIn("that FI_PROVIDER=nonesuch allows", running.communicate()[1])
        self.assertNotEqual(running.returncode, 0)


if __name__ == "__main__":
    unittest.main()
