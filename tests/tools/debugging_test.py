"""One rank under gdb or valgrind, for a binary of each ABI."""
import os
import pty
import select
import unittest

from support import MPIEXEC, PATIENCE, STAGE, ToolTest

PROGRAMS = sorted((STAGE / "tests").glob("debugged_*"))
STANDARD = STAGE / "tests/debugged_standard"


class Debugging(ToolTest):
    def test_gdb_has_the_terminal_and_ctrl_c_and_the_job_waits_for_it(self) -> None:
        master, slave = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, slave)

        def answer(keys: str, awaited: str = r"(gdb) ") -> str:
            os.write(master, keys.encode())
            shown = ""
            while awaited not in shown:
                self.assertTrue(select.select([master], [], [], PATIENCE)[0], shown)
                shown += os.read(master, 1).decode(errors="replace")
            return shown

        job = self.start("setsid", "--ctty", "--wait", MPIEXEC, "--timeout", "1", "-n", "2", "--gdb", "1", STANDARD,
                         stdin=slave, stdout=slave, stderr=slave, env={"TERM": "dumb", "DEBUGINFOD_URLS": ""})
        answer("")
        answer("break sum_of\n")
        self.assertIn("length=524288", answer("run\n"))
        self.assertIn("Quit", answer("\x03"))
        answer("shell sleep 1.5\n")
        self.assertIn("exited normally", answer("continue\n"))
        answer("quit\n", "quit")
        self.finish(job)

    def test_gdb_stops_inside_each_abi(self) -> None:
        for program in PROGRAMS:
            job = self.start(MPIEXEC, "-n", "2", "--gdb", "1", program, env={"DEBUGINFOD_URLS": ""})
            commands = "set breakpoint pending on\nbreak PMPI_Recv\nrun\ninfo symbol $pc\ndelete\ncontinue\n"
            shown = "\n".join(self.finish(job, stdin=commands)[0])
            self.assertRegex(shown, rf"(?s)MPI_Recv.* of {STAGE}/.*received.*exited normally")

    def test_valgrind_finds_nothing_in_a_right_program_of_any_abi(self) -> None:
        for program in PROGRAMS:
            lines = self.output(MPIEXEC, "-n", "2", "--valgrind", "1", program, env={"VALGRIND_OPTS": "-q"})
            self.assertEqual(lines, ["received"])

    def test_valgrind_finds_a_programs_mistake(self) -> None:
        job = self.start(MPIEXEC, "-n", "2", "--wrap", "1", "valgrind -q --error-exitcode=9", STANDARD, "overrun")
        self.assertRegex(self.finish(job, 9)[1], r"(?s)Invalid read of size 4.*sum_of.*tutti: rank 1")

    def test_a_tool_for_no_rank_or_that_is_absent_is_named(self) -> None:
        self.assert_fails(1, "gdb is for rank 2, but", MPIEXEC, "-n", "2", "--gdb", "2", "true")
        self.assert_fails(1, "rank 1 is on b, but gdb", MPIEXEC, "--dry-run", "-H", "localhost,b", "--gdb", "1", "true")
        self.assert_fails(1, "cannot run 'absent': not found", MPIEXEC, "--wrap", "0", "absent", "true")


if __name__ == "__main__":
    unittest.main()
