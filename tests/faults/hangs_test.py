"""Deadlocks are reported, and nothing else is. The jobs of a test mostly sleep, so they run side by side."""
import os
import re
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from support import MPIEXEC, STAGE, TUTTI, ToolTest

HANGS = str(STAGE / "tests/hangs")
SOURCE = Path(__file__).with_name("hangs.c").read_text().splitlines()
HEADING = "tutti: deadlock: every rank waits, and no message is in flight"
TRANSPORTS = "shm", "tcp"


def site(mark: str) -> str:
    return f"hangs.c:{1 + next(n for n, line in enumerate(SOURCE) if line.endswith(f'// {mark}'))}"


# For each scenario, its number of ranks and how the lines of its report start.
DEADLOCKS = {
    "wrong_tag": (4, [f"rank 0 MPI_Recv(source=1, tag=7, MPI_COMM_WORLD) {site('receive')}",
                      f"ranks 1-3 MPI_Barrier(MPI_COMM_WORLD) {site('barrier')}",
                      "hint: rank 1 sent rank 0 a message with tag 8 that nothing has received"]),
    "wrong_communicator": (2, ["rank 0 MPI_Recv(source=0 [rank 1], tag=7, the?others)", "rank 1 MPI_Finalize",
                               "hint: rank 1 sent rank 0 a message with tag 7 on MPI_COMM_WORLD that"]),
    "ring": (20, ["ranks 0-19 MPI_Recv(source=1, tag=0, MPI_COMM_WORLD) and the like"]),
    "head_to_head": (2, ["rank 0 MPI_Send(dest=1, tag=3, 1048576 bytes, MPI_COMM_WORLD)", "rank 1 MPI_Send(dest=0",
                         "hint: rank 1 sent rank 0", "hint: rank 0 sent rank 1"]),
    "requests": (3, ["rank 0 MPI_Waitany(receive: source=MPI_ANY_SOURCE, tag=MPI_ANY_TAG, MPI_COMM_SELF; send: dest=1",
                     "rank 1 MPI_Wait(MPI_Barrier: MPI_COMM_WORLD)", "rank 2 MPI_Probe(source=0, tag=5"]),
    "no_root": (2, ["rank 0 MPI_Bcast(root=1, 4 bytes, MPI_COMM_WORLD)", "rank 1 MPI_Bcast(root=0"]),
    "absent_from_node_segment": (2, ["rank 0 MPI_Recv", "rank 1 MPI_Allreduce(op=MPI_SUM, 4 bytes, MPI_COMM_WORLD)"]),
    "lock_held": (2, ["rank 0 MPI_Recv", "rank 1 MPI_Win_"]),
    "ring_with_idle_thread": (2, ["rank 0 MPI_Recv", "rank 1 MPI_Recv"]),
    "sender_has_left": (2, ["rank 0 MPI_Recv(source=1, tag=0, communicator ", "rank 1 finalized and exited"]),
}
MIXED_COMPANY = ["rank 0 running", r"rank 1 MPI_Iprobe hangs.c:\d+ \(polling\)", "ranks 2-3 MPI_Recv"]


class Hangs(ToolTest):
    def job(self, ranks: int, *words: str, transport: str = "shm", **env: str) -> subprocess.Popen[str]:
        return self.start(MPIEXEC, "-n", str(ranks), HANGS, *words, env={"TUTTI_TRANSPORTS": transport} | env)

    def assert_hang_report(self, lines: list[str], patterns: list[str]) -> None:
        self.assertEqual(len(lines), len(patterns), lines)
        for line, pattern in zip(lines, patterns):
            self.assertRegex(" ".join(line.split()), "^" + pattern)

    def assert_report(self, job: subprocess.Popen[str], starts: list[str], status: int = 1) -> list[str]:
        output, errors = self.finish(job, status)
        self.assert_hang_report(errors.splitlines(), [re.escape(start) for start in [HEADING, *starts]])
        return output

    def test_a_message_that_the_network_has_lost_ends_the_job(self) -> None:
        env = {"TUTTI_TRANSPORTS": "tcp", "TUTTI_LINK_TIMEOUT": "4"}
        _, errors = self.finish(self.start(MPIEXEC, "-n", "2", HANGS, "lost_in_the_network", env=env), 1)
        self.assertRegex(errors, r"waited for 12 s, and a message .* has not arrived\n(.*\n)* +rank 1 +MPI_Recv\(source=0")

    def test_a_deadlock_ends_the_job_with_a_report(self) -> None:
        jobs = {(name, transport): self.job(ranks, name, transport=transport)
                for name, (ranks, _) in DEADLOCKS.items() for transport in TRANSPORTS}
        alone = self.start(HANGS, "ring")
        multiple = self.job(1, "ring", "multiple")
        threads = self.job(2, "ring_in_two_threads", "multiple")
        for (name, transport), job in jobs.items():
            with self.subTest(name, transport=transport):
                output = self.assert_report(job, DEADLOCKS[name][1])
                self.assertEqual(output, ["last words"] if name == "wrong_tag" else [])
        self.assert_report(alone, ["rank 0 MPI_Recv(source=0"], -signal.SIGTERM)
        self.assert_report(multiple, ["rank 0 MPI_Recv(source=0"])
        self.assertRegex(self.finish(threads, 1)[1], rf"{HEADING}\n(.*MPI_Recv.*all 2 threads wait.\n){{2}}")
        self.wait_until(lambda: not self.processes())

    def test_a_child_that_waits_in_finalize_is_part_of_a_deadlock(self) -> None:
        _, errors = self.finish(self.job(1, "child_has_finalized"), 1)
        for part in HEADING, "MPI_Recv(source=0", "MPI_Finalize":
            self.assertIn(part, errors)

    def test_a_job_that_can_go_on_is_left_alone(self) -> None:
        jobs = [self.job(2, *words.split(), transport=transport) for transport in TRANSPORTS
                for words in ("slow_rank", "slow_thread multiple", "slow_generalised_request", "test_loop",
                              "slow_relay")]
        stopped = {job: int(self.read_line(job))
                   for job in [self.job(2, "stopped_receiver", transport=transport) for transport in TRANSPORTS]}
        time.sleep(0.8)  # for the receivers to answer a deadlock probe
        for job, receiver in stopped.items():
            os.kill(receiver, signal.SIGSTOP)
            self.proceed(job)
        time.sleep(2.5)
        for receiver in stopped.values():
            os.kill(receiver, signal.SIGCONT)
        for job in *jobs, *stopped:
            with self.subTest(job.args):
                self.assertEqual(self.finish(job), ([], ""))

    def test_a_timeout_shows_what_cannot_be_proved_a_deadlock(self) -> None:
        expected = {
            self.start(MPIEXEC, "--timeout", "3", "-n", "4", HANGS, "mixed_company"): MIXED_COMPANY,
            self.job(1, "ring", MPIEXEC_TIMEOUT="3", TUTTI_DETECT_DEADLOCKS="0"): ["rank 0 MPI_Recv.*DEADLOCKS is 0"],
            self.job(1, "ring_with_idle_thread", "serialized", MPIEXEC_TIMEOUT="3"): [".*has other threads"],
            self.start(MPIEXEC, "-timeout=3", "sleep", "100"): ["rank 0 running, before init"],
        }
        for job, picture in expected.items():
            self.assert_hang_report(self.finish(job, 110)[1].splitlines(), ["tutti: timeout: .* 3 s", *picture])
        self.assert_fails(1, "--timeout needs a whole number of seconds", MPIEXEC, "--timeout", "soon", "true")

    def test_where_shows_a_running_job(self) -> None:
        job = self.start(MPIEXEC, "-n", "4", shutil.copy(HANGS, self.folder / "a; b"), "mixed_company")
        self.read_line(job)
        name = next(line.split()[0] for line in self.output(TUTTI, "ps") if str(self.folder) in line)
        self.assert_hang_report(self.output(TUTTI, "where", name), [f"job {name}", *MIXED_COMPANY])
        self.assertIsNone(job.poll())

    def test_finalize_reports_a_broadcast_that_nobody_received(self) -> None:
        for name in "two_roots", "two_roots_elsewhere":
            for transport in TRANSPORTS:
                errors = self.finish(self.job(2, name, transport=transport), 40)[1]
                self.assertRegex(errors, r"MPI_Finalize: mismatched collectives: .* called MPI_Bcast\(root=")


if __name__ == "__main__":
    unittest.main()
