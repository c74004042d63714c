"""Jobs of several programs, trampolines, and streams that go wrong."""
import unittest

from support import MPIEXEC, STAGE, ToolTest

COUPLED, IN_SITU = (str(STAGE / "tests" / name) for name in ("coupled", "in_situ"))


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


if __name__ == "__main__":
    unittest.main()
