"""Each way to fail or hang shows the program's stacks, and its correct twin shows nothing."""
import os
import re
import resource
import shutil
import signal
import subprocess
import unittest

from marks import HERE, SITES, squeezed
from support import MPIEXEC, STACKS_HEADING, STAGE, TUTTI, ToolTest

FAILURES = str(STAGE / "tests/failures")
TWO_HOSTS = "--launch-agent", str(HERE.parent / "cluster/this-host"), "--host", "a:2,b:2"
SEGV = 128 + signal.SIGSEGV

# For each scenario: its ranks, its status, and the lines of its tree but those of main.
TREES = {
    "crash": (3, SEGV, ["  rank 1:", "    crash {call_store}", "    store {store}"]),
    "bad_buffer": (1, SEGV, ["  rank 0:", "    bad_buffer {sendrecv}", "    MPI_Sendrecv"]),
    "c_abort": (1, 128 + signal.SIGABRT, ["  rank 0:", "    c_abort {abort}", "    abort "]),
    "crash_in_callback": (1, SEGV, ["  rank 0:", "    crash_in_callback {reduce}", "    MPI_Reduce_local",
                                    "    add_badly {operation}", "    store {store}"]),
    "crash_in_template": (1, SEGV, ["  rank 0:", "    crash_in_template {shift}",
                                    "    solver::Grid::operator<< {inlined}", "    solver::Grid::touch {touch}"]),
    "mpi_abort": (3, 5, ["  rank 1:", "    mpi_abort {mpi_abort}", "    MPI_Abort"]),
    "fatal_error": (1, 6, ["  rank 0:", "    fatal_error {bad_send}", "    MPI_Send"]),
    "deadlock": (4, 1, ["  ranks 0-3:", "    deadlock {branch}", "    rank 0:", "      wait_for_neighbour {receive}",
                        "      MPI_Recv", "    ranks 1-3:", "      MPI_Barrier"]),
}
COMPUTING = ["  ranks 0-2:", "    rank 0:", "      one_computes ", "      compute {compute}"]


class Stacks(ToolTest):
    keeps_stacks = True

    def tree_in(self, text: str) -> list[str]:
        self.assertEqual(text.count(STACKS_HEADING), 1, text)
        return [line for line in squeezed(text.split(STACKS_HEADING + "\n")[1]) if " main scenario.c:" not in line]

    def assert_starts(self, lines: list[str], starts: list[str]) -> None:
        expected = [start.format_map(SITES) for start in starts]
        self.assertEqual([line[:len(start)] for line, start in zip(lines, expected)], expected, "\n".join(lines))

    def assert_tree(self, text: str, starts: list[str]) -> None:
        self.assertEqual(len(self.tree_in(text)), len(starts), text)
        self.assert_starts(self.tree_in(text), starts)

    def test_each_failure_shows_its_stack_and_no_twin_does(self) -> None:
        for scenario, (ranks, status, tree) in TREES.items():
            with self.subTest(scenario):
                command = MPIEXEC, "-n", str(ranks), FAILURES, scenario
                self.assert_tree(self.finish(self.start(*command), status)[1], tree)
                self.output(*command, env={"CORRECT": "1"})
        self.wait_until(lambda: not self.processes())
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_ranks_that_fail_alike_share_a_stack(self) -> None:
        errors = self.finish(self.start(MPIEXEC, "-n", "2", FAILURES, "crash_everywhere"), SEGV)[1]
        self.assert_tree(errors, ["  rank", "    crash_everywhere {all_store}", "    store {store}"])

    def test_an_overflow_shows_its_recursion_once(self) -> None:
        tree = self.tree_in(self.finish(self.start(MPIEXEC, FAILURES, "overflow"), SEGV)[1])
        self.assert_starts(tree, ["  rank 0:", "    ...", "    descend (repeated) {descend}"])
        self.assertLessEqual(len(tree), 4)

    def test_stacks_are_merged_across_hosts(self) -> None:
        job = self.start(MPIEXEC, *TWO_HOSTS, "-n", "4", FAILURES, "deadlock", env={"TUTTI_INTERFACES": "lo"})
        self.assert_tree(self.finish(job, 1)[1], TREES["deadlock"][2])

    def test_a_process_with_no_launcher_shows_its_stack_and_dies_as_before(self) -> None:
        def allow_cores() -> None:
            resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)

        statuses = []
        for command in [FAILURES, "crash_everywhere"], ["sh", "-c", "kill -SEGV $$"]:
            process = self.start(*command, preexec_fn=allow_cores)
            statuses.append(os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT).si_code)
            errors = self.finish(process, -signal.SIGSEGV)[1]
            if command[0] == FAILURES:
                self.assertRegex(errors, r"\Atutti: rank 0 on \S+ got signal 11")
                self.assert_tree(errors, ["  rank 0:", "    crash_everywhere", "    store {store}"])
        self.assertEqual(statuses[0], statuses[1], "both dump core, or neither")

    def test_the_programs_own_handler_wins_and_its_children_are_left_alone(self) -> None:
        lines, errors = self.finish(self.start(MPIEXEC, "-n", "2", FAILURES, "crash", env={"OWN_HANDLER": "1"}), 23)
        self.assertEqual((lines, STACKS_HEADING in errors), (["own handler"], False))
        self.output(MPIEXEC, FAILURES, "crash_in_child")

    def test_a_function_with_no_symbol_is_not_given_its_neighbours_name(self) -> None:
        stripped = shutil.copy(FAILURES, self.folder / "stripped")
        subprocess.run(["strip", "--strip-debug", "-N", "store", "-N", "wait_for_neighbour", stripped], check=True)
        errors = self.finish(self.start(MPIEXEC, "-n", "2", stripped, "crash"), SEGV)[1]
        self.assert_starts(self.tree_in(errors)[2:], ["    crash stripped", "    ? stripped+0x"])
        errors = self.finish(self.start(MPIEXEC, "-n", "2", stripped, "deadlock"), 1)[1]
        self.assertRegex(errors, r"MPI_COMM_WORLD\) +stripped\+0x\w+\n.*MPI_Barrier.* deadlock \(stripped\+0x")

    def test_a_timeout_and_where_show_ranks_that_compute(self) -> None:
        program = shutil.copy(FAILURES, self.folder / "rebuilt")
        job = self.start(MPIEXEC, "--get-stack-traces", "--report-state-on-timeout", "--timeout", "5", "-n", "3",
                         program, "one_computes")
        self.read_line(job)
        name = next(line.split()[0] for line in self.output(TUTTI, "ps") if str(self.folder) in line)
        os.remove(program)
        for text in "\n".join(self.output(TUTTI, "where", name)), self.finish(job, 110)[1]:
            self.assert_starts(self.tree_in(text), COMPUTING)
            self.assert_starts(self.tree_in(text)[-4:], ["    ranks 1-2:", "      one_computes {others_wait}",
                                                         "      wait_for_neighbour {receive}", "      MPI_Recv"])

    def test_a_standstill_that_is_no_proof_is_a_suspicion(self) -> None:
        env = {"TUTTI_STANDSTILL_SECONDS": "1"}
        working = self.start(MPIEXEC, "-n", "2", FAILURES, "wait_beside_working_thread", "multiple", env=env)
        still = self.start(MPIEXEC, "--timeout", "6", "-n", "2", FAILURES, "deadlock_beside_thread", "multiple", env=env)
        self.assertEqual(self.finish(working), ([], ""))
        suspicion, _ = self.finish(still, 110)[1].split("tutti: timeout")
        self.assertRegex(suspicion, r"\Atutti: suspected deadlock: .* 1 s, .* the job goes on\n.*MPI_Recv")
        tree = [line.strip() for line in self.tree_in(suspicion)]
        for line in "(another thread)", f"rest {SITES['rest']}", f"wait_for_neighbour {SITES['receive']}":
            self.assertIn(line, tree)

    def test_a_parallel_debugger_finds_the_ranks_before_they_go_on(self) -> None:
        steps = ["starti", "set var *(int*)&MPIR_being_debugged = 1", "break MPIR_Breakpoint", "continue",
                 "print *MPIR_proctable@MPIR_proctable_size", "shell sleep 0.5; echo attached", "continue"]
        lines, _ = self.finish(self.start("gdb", "-batch", "-nx", *(f"-ex={step}" for step in steps), "--args",
                                          MPIEXEC, "-n", "3", FAILURES, "meet"))
        ranks = sorted(line for line in lines[lines.index("attached"):] if re.fullmatch(r"\d \d+", line))
        self.assertEqual(re.findall(r"pid = (\d+)", "".join(lines)), [line.split()[1] for line in ranks])
        self.assertEqual(len(ranks), 3)


if __name__ == "__main__":
    unittest.main()
