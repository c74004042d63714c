"""The ranks' input and output, with readers that are quick, slow, stalled or gone."""
import fcntl
import os
import pty
import socket
import time
import unittest
from collections import Counter
from contextlib import suppress
from pathlib import Path

from support import ACTOR, MPIEXEC, PATIENCE, ToolTest

THIS_HOST = str(Path(__file__).resolve().parents[1] / "cluster/this-host")
TWO_NODES = [MPIEXEC, "--launch-agent", THIS_HOST, "--host", "localhost,b"]


def shell(ranks: int, script: str) -> list[str]:
    return [MPIEXEC, "-n", str(ranks), "sh", "-c", script]


def socket_pair() -> tuple[int, int]:
    one, other = socket.socketpair()
    return one.detach(), other.detach()


def read_to_end(reader: int, pause_after: int = 0) -> list[str]:
    """With `pause_after`, it pauses each time that so many bytes have come, for longer than a prompt waits."""
    text = bytearray()
    with suppress(OSError):  # A terminal ends with an error.
        while data := os.read(reader, 65536):
            if pause_after and len(text) % pause_after + len(data) >= pause_after:
                time.sleep(0.2)
            text += data
    return text.decode().splitlines()


class Streams(ToolTest):
    def test_lines_written_in_pieces_arrive_whole(self) -> None:
        script = "yes $PMI_RANK-$(printf %0150d 0) | head -3000 | dd obs=1000 status=none; printf end$PMI_RANK"
        expected = [line for rank in range(4) for line in [f"{rank}-{0:0150}"] * 3000 + [f"end{rank}"]]
        self.assertEqual(sorted(self.output(*shell(4, script))), sorted(expected))

    def test_input_goes_to_rank_0(self) -> None:
        lines, _ = self.finish(self.start(*shell(3, "echo $PMI_RANK $(wc -c)")), stdin="x" * 200000)
        self.assertCountEqual(lines, ["0 200000", "1 0", "2 0"])

    def test_ranks_have_a_terminal_if_the_launcher_does_and_prompts_show(self) -> None:
        master, slave = pty.openpty()
        with open(master, "rb", buffering=0) as screen, open(slave) as terminal:
            job = self.start(*shell(2, "[ $PMI_RANK = 1 ] || { [ -t 1 ] && printf 'name? '; read name; }"),
                             stdout=terminal)
            self.assertEqual(screen.read(100), b"name? ")
            self.finish(job, stdin="x\n")

    def test_a_reader_that_leaves_ends_the_job(self) -> None:
        lines, _ = self.finish(self.start("sh", "-c", f"{MPIEXEC} -n 2 yes | head -1"))
        self.assertEqual(lines, ["y"])

    def test_lost_output_is_a_failure(self) -> None:
        self.assert_fails(1, "cannot write the job's output", "sh", "-c", f"{MPIEXEC} echo text > /dev/full")

    def test_closed_streams_do_no_harm(self) -> None:
        self.output("sh", "-c", f"{MPIEXEC} -n 2 {ACTOR} who barrier finish <&- >&- 2>&-")


class SlowReaders(ToolTest):
    def channels(self) -> list[tuple[int, int]]:
        """A terminal, a pipe and a socket: the reader's end, and the writer's, which the caller closes."""
        channels = [pty.openpty(), os.pipe(), socket_pair()]
        for reader, _ in channels:
            self.addCleanup(os.close, reader)
        return channels

    def test_lines_stay_whole_when_both_streams_share_a_slow_reader(self) -> None:
        script = "yes out$PMI_RANK$(printf %0999d 0) | head -900 & yes err$PMI_RANK$(printf %05999d 0) | head -99 >&2; wait"
        expected = {f"{name}{rank}{0:0{width}}": count for rank in range(2)
                    for name, width, count in [("out", 999, 900), ("err", 5999, 99)]}
        for reader, writer in self.channels():
            job = self.start(*TWO_NODES, "sh", "-c", script, stdout=writer, stderr=writer)
            os.close(writer)
            self.assertTrue(Counter(read_to_end(reader, 600_000)) == expected, "lines were torn or lost")
            self.assertEqual(job.wait(PATIENCE), 0)

    def test_a_stalled_terminal_loses_no_node_and_no_line(self) -> None:
        reader, writer = pty.openpty()
        self.addCleanup(os.close, reader)
        job = self.start(*TWO_NODES, "seq", "400000", stdout=writer, env={"TUTTI_LINK_TIMEOUT": "4"})
        time.sleep(6)
        self.assertFalse(fcntl.fcntl(writer, fcntl.F_GETFL) & os.O_NONBLOCK)
        os.close(writer)
        self.assertEqual(len(read_to_end(reader)), 800000)
        self.assertEqual(self.finish(job), ([], ""))

    def test_no_stalled_output_holds_up_the_time_limit(self) -> None:
        os.mkfifo(self.folder / "pipe")
        jobs = [self.start(*TWO_NODES, "--timeout", "1", "-outfile-pattern", "pipe", "yes")]
        for _, writer in self.channels():
            jobs.append(self.start(*TWO_NODES, "--timeout", "1", "yes", stdout=writer, stderr=writer))
            os.close(writer)
        self.assertRegex(self.finish(jobs[0], 110)[1], r"(?s)timeout.*dropped the rest of pipe")
        self.assertEqual([job.wait(PATIENCE) for job in jobs], 4 * [110])
        self.assertEqual(self.processes(), {})

    def test_stalled_output_holds_back_its_ranks_but_not_the_errors(self) -> None:
        job = self.start(MPIEXEC, "sh", "-c", "head -c 64000000 /dev/zero | tr '\\0' '\\n'; touch done", ":",
                         "sh", "-c", "sleep 1; echo late >&2")
        assert job.stderr
        self.assertEqual(job.stderr.readline(), "late\n")
        self.assertFalse((self.folder / "done").exists())


if __name__ == "__main__":
    unittest.main()
