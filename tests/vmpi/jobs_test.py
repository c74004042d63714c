"""Jobs of several programs, trampolines, and streams that go wrong."""
import os
import re
import unittest
from pathlib import Path
from typing import Any

from support import MPIEXEC, STAGE, ToolTest

ANALYSER, COUPLED, IN_SITU = (str(STAGE / "tests" / name) for name in ("analyser", "coupled", "in_situ"))


def pair(first: int, second: int, *command: str) -> list[str]:
    return ["-n", str(first), *command, "a", ":", "-n", str(second), *command, "b"]


class Jobs(ToolTest):
    def test_programs_are_partitions_and_may_have_their_own_worlds(self) -> None:
        job = pair(2, 1, COUPLED, "sizes")
        self.assertCountEqual(self.output(MPIEXEC, *job), ["0: 3 of 3"] * 2 + ["1: 3 of 3"])
        self.assertCountEqual(self.output(MPIEXEC, "--partition-worlds", *job), ["0: 2 of 3"] * 2 + ["1: 1 of 3"])

    def test_launcher_variables_follow_the_worlds(self) -> None:
        job = pair(1, 2, "sh", "-c", "echo $0 $PMI_RANK $OMPI_COMM_WORLD_SIZE $MPI_LOCALRANKID $MPI_LOCALNRANKS")
        self.assertCountEqual(self.output(MPIEXEC, "--partition-worlds", *job), ["a 0 1 0 1", "b 0 2 0 2", "b 1 2 1 2"])

    def test_descriptions_and_maps_are_displayed(self) -> None:
        line = f"{COUPLED} display x"
        desc = [f"partition 0: {line}", "  size: 1", "  root: 0", f"  program: {COUPLED}", f"  command line: {line}"]
        self.assertEqual(self.output(COUPLED, "display", "x"), desc * 2 + ["map of 2: [3, 5]"])

    def test_a_trampoline_takes_its_share_and_never_returns(self) -> None:
        for env, taken in ({}, 2), ({"VMPI_RATIO": "0.39"}, 1), ({"VMPI_RATIO": "0"}, 1):
            self.assertCountEqual(self.output(MPIEXEC, "-n", "5", COUPLED, "trampoline", "x", env=env),
                                  [f"analysis {taken} x"] * taken + [f"main {5 - taken}"] * (5 - taken))

    def test_a_bad_ratio_is_refused_with_one_message(self) -> None:
        for size, ratio in (2, "-0.1"), (2, "0.51"), (2, "nan"), (2, "0.2x"), (1, "0.5"):
            job = self.start(MPIEXEC, "-n", str(size), COUPLED, "trampoline", "x", env={"VMPI_RATIO": ratio})
            lines, errors = self.finish(job)
            self.assertEqual(lines, ["refused"] * size)
            self.assertRegex(errors, r"\Atutti: VMPI_Init: VMPI_RATIO .*\n\Z")

    def test_a_deadlock_report_names_the_stream(self) -> None:
        _, errors = self.start(MPIEXEC, *pair(1, 1, COUPLED, "hang")).communicate()
        self.assertIn("VMPI_Stream_read(a stream from rank 0: no block and no end)", errors)

    def test_a_reader_learns_that_its_writer_has_died(self) -> None:
        job = self.start(MPIEXEC, "--with-ft", "ulfm", *pair(1, 1, COUPLED, "die"))
        self.assertEqual(self.read_line(job), "0 died")

    def test_the_example_checks_its_result(self) -> None:
        lines = self.output(MPIEXEC, "--partition-worlds", "-n", "3", IN_SITU, ":", "-n", "2", IN_SITU, "analysis")
        self.assertRegex(lines[-1], "^Correct")


class Events(ToolTest):
    def build(self, source: str, compiler: str = "mpicc") -> str:
        program = str(self.folder / source)
        flags = os.environ["LINK_FLAGS"].split()
        self.output(STAGE / "bin" / compiler, "-w", Path(__file__).parents[1] / "profiler" / source, "-o", program, *flags)
        return program

    def watch(self, *job: str, analysers: int = 1, **options: Any) -> list[str]:
        lines = self.output(MPIEXEC, *job, ":", "--analyser", "-n", str(analysers), ANALYSER, **options)
        return sorted(re.sub(r"spent \S+ s in |; the longest was \w+ at \S+\+0x\w+$", "", line) for line in lines)

    def test_the_example_gets_every_event_of_unmodified_programs(self) -> None:
        subject = self.build("subject.c")
        expected = [f"rank {rank} sent 1600 bytes in 16 messages, and 44 calls" for rank in range(3)]
        expected.append("rank 3 sent 40000 bytes in 40000 messages, and 40002 calls")
        for transports in "", "tcp":
            job = ["-n", "3", subject, "late_neighbour", ":", "-n", "1", subject, "threads"]
            self.assertEqual(self.watch(*job, env={"TUTTI_TRANSPORTS": transports}), expected)
        self.assertEqual(self.watch("-n", "3", subject, "late_neighbour", analysers=2), expected[:3])

    def test_openshmem_is_watched_too(self) -> None:
        self.assertEqual(self.watch("-n", "1", self.build("subject_shmem.c", "oshcc")), ["rank 0 sent 0 bytes in 0 messages, and 5 calls"])

    def test_mistakes_are_named(self) -> None:
        self.assertIn("only the program that has mpiexec's --analyser", self.finish(self.start(MPIEXEC, ANALYSER), 1)[1])
        self.assert_fails(1, "a job has one analyser", MPIEXEC, "--analyser", ANALYSER, ":", "--analyser", ANALYSER)
        subject = self.build("subject.c")
        job = self.start(MPIEXEC, subject, "balanced", ":", "--analyser", subject, "balanced")
        self.assertRegex(self.finish(job, 1)[1], r"deadlock[\s\S]*rank 0 +MPI_Init")


if __name__ == "__main__":
    unittest.main()
