"""Crashes, aborts, hangs and races in Fortran and Python. PYTHONS may list further interpreters to try."""
import os
import sys
import unittest

from marks import HERE, SITES, squeezed
from support import MPIEXEC, STAGE, TUTTI, ToolTest

FORTRAN = STAGE / "tests/failures_fortran"
STATUSES = {"crash": 139, "abort": 5, "deadlock": 1}


class Languages(ToolTest):
    keeps_stacks = True

    def try_all(self, program: list[str], frames: dict[str, list[str]], race: list[str]) -> None:
        for scenario, status in STATUSES.items():
            with self.subTest(program=program, scenario=scenario):
                command = MPIEXEC, "-n", "2", *program, scenario
                errors = self.finish(self.start(*command), status)[1]
                expected = ".*".join(rf"[ .]{frame.format_map(SITES)}\n" for frame in frames[scenario])
                self.assertRegex("\n".join(squeezed(errors)) + "\n", "(?s)call stacks.*" + expected)
                self.assertNotIn("_Py", errors)
                self.output(*command, env={"CORRECT": "1"})
        report = "\n".join(squeezed("\n".join(self.finish(self.start(TUTTI, "races", "-n", "3", *program, "race"), 1)[0])))
        for part in race:
            self.assertIn(part.format_map(SITES), report)
        self.output(TUTTI, "races", "--runs", "2", "-n", "3", *program, "race", env={"CORRECT": "1"})

    @unittest.skipUnless(FORTRAN.exists(), "there is no gfortran")
    def test_fortran(self) -> None:
        self.try_all([str(FORTRAN)],
                     {"crash": ["failures {f_step}", "step {f_store}"],
                      "abort": ["failures {f_step}", "step {f_abort}", "MPI_Abort"],
                      "deadlock": ["failures {f_step}", "step {f_receive}", "MPI_Recv"]},
                     ["rank 0 MPI_Recv {f_any}", "rank 1 MPI_Send {f_send}", "rank 2 MPI_Send {f_send}"])

    def test_python(self) -> None:
        for python in sys.executable, *os.environ.get("PYTHONS", "").split():
            self.try_all([python, "-B", str(HERE / "failures.py")],
                         {"crash": ["<module> {py_step}", "step {py_store}"],
                          "abort": ["<module> {py_step}", "step {py_abort}", "MPI_Abort"],
                          "deadlock": ["<module> {py_step}", "step {py_map}", "größe {py_receive}", "MPI_Recv"]},
                         ["rank 0 MPI_Recv", "rank 1 MPI_Send", "rank 2 MPI_Send"])


if __name__ == "__main__":
    unittest.main()
