"""`mpiexec --check` reports each mistake once, and leaves its correct twin alone. The arguments are the programs."""
import re
import sys
import unittest
from pathlib import Path

from support import MPIEXEC, ToolTest

C_PROGRAMS = [path for path in sys.argv[1:] if "fortran" not in Path(path).name]
FORTRAN_PROGRAMS = [path for path in sys.argv[1:] if path not in C_PROGRAMS]
SITES = {mark[1]: f"{name}:{number}"
         for name in ("mistakes.c", "mistake.f90")
         for number, line in enumerate(Path(__file__).with_name(name).read_text().splitlines(), 1)
         if (mark := re.search(r"\S +(?://|!) (\w+)$", line))}

SIGNATURES = "check: the type signatures of sender and receiver differ"
OVERLAP = "check: two buffers in flight overlap"
LEFT = "check: requests, messages or files are left at finalize [leftover]"
LEAK = "check: note: handles are left at finalize [leak]"
CONFLICT = "check: two one-sided calls in one epoch conflict, at bytes"
COLUMNS = [f"{CONFLICT} 32 to 35 of rank 0's window", *["MPI_Put {column_put} (writes them)"] * 2]
INTEGERS, REALS = "4-byte integers", "4-byte reals"

# For each scenario on three ranks, a part of each line of its report but the hint. {MARK} is the marked source line.
REPORTS = {
    "other_type": [SIGNATURES, f"rank 0 MPI_Send {{send}} (sends {INTEGERS})",
                   f"rank 2 MPI_Recv(source=0, tag=3, MPI_COMM_WORLD) {{receive}} (expects {REALS})"],
    "other_field": [SIGNATURES, f"(sends {INTEGERS} from byte 8)", f"(expects {REALS} from byte 8)"],
    "raw_bytes": [SIGNATURES, "(sends MPI_BYTE)", f"(expects {INTEGERS})"],
    "overtaken": [SIGNATURES, "rank 0 MPI_Isend {first_isend}", "MPI_COMM_WORLD) {first_irecv}"],
    "probed_buffered": [SIGNATURES, "MPI_Bsend {bsend}", "{mrecv} (expects 4-byte unsigned integers)"],
    "replaced": [SIGNATURES, "rank 0 MPI_Sendrecv_replace {replace}", "rank 1 MPI_Sendrecv_replace("],
    "broadcast": [SIGNATURES, "rank 0 MPI_Bcast {bcast}", "rank 2 MPI_Bcast(MPI_COMM_WORLD) {bcast}"],
    "reduction": [SIGNATURES, "MPI_Iallreduce {iallreduce} (sends", "{iallreduce} (expects"],
    "short_block": [SIGNATURES, "rank 2 MPI_Gatherv {gatherv} (sends 4 bytes)", "{gatherv} (expects 8 bytes)"],
    "changed": ["check: a send buffer changed while it was in flight", "MPI_Send_init {send_init} (sends 16 bytes",
                "MPI_Wait {wait}"],
    "overlapped": [OVERLAP, "MPI_Irecv {first_column} (receives into 16 bytes", "MPI_Irecv {second_column}"],
    "overlapped_by_collective": [OVERLAP, "MPI_Isend {pending_isend} (sends", "MPI_Allreduce {allreduce} (receives"],
    "buffering": ["deadlock", "rank 0 MPI_Send(dest=1, tag=0, 4 bytes, MPI_COMM_WORLD) {ring_send}",
                  "rank 1", "rank 2"],
    "no_epoch": ["check: a one-sided call lies outside an epoch", "MPI_Put {put} (no fence, start or lock gives"],
    "leftovers": [LEAK, "ranks 0-2 MPI_Comm_dup {dup} (communicator never freed)",
                  "ranks 0-2 MPI_Type_contiguous {contiguous} (datatype never freed, 2 times)", "hint: ", LEFT,
                  "rank 0 MPI_Send {stray_send} (message with tag 5 that rank 1 never received)",
                  "ranks 0-2 MPI_Irecv {irecv} (request never completed)"],
    "freed_send": [LEFT, "rank 0 MPI_Isend {freed_isend} (message with tag 6 that rank 2 never received)"],
    "changed_origin": ["check: an origin buffer changed", "MPI_Put {origin_put} (sends 4", "{flush_local} (finds them"],
    "own_conflict": [f"{CONFLICT} 8 to 15 of rank 1's", "MPI_Put {own_put} (writes them)", "MPI_Get {own_get} (reads"],
    "fence_conflict": COLUMNS,
    "posted_conflict": COLUMNS,
    "other_thread": ["breaks the thread level, MPI_THREAD_FUNNELED", "MPI_Comm_rank {thread_call} (is not made by"],
    "two_threads serialized": ["breaks the thread level, MPI_THREAD_SERIALIZED", "rank 0 MPI_Recv {main_receive} (has not",
                               "rank 0 MPI_Iprobe {thread_probe} (is made by another thread)"],
    "freed_partitioned": ["check: a partitioned request is freed while it is active", "{free_partitioned}"],
}
# What the other ABIs and TCP are tried with.
SAMPLE = "raw_bytes", "broadcast", "changed", "leftovers"


class Mistakes(ToolTest):
    def assert_report(self, errors: str, parts: list[str]) -> None:
        lines = [" ".join(line.split()) for line in errors.splitlines() if "exited with status 1" not in line]
        self.assertEqual(len(lines), len(parts) + 1, errors)
        for line, part in zip(lines, [*parts, "hint: "]):
            self.assertIn(part.format_map(SITES), line)

    def try_both(self, program: str, scenario: str, **env: str) -> tuple[list[str], str]:
        with self.subTest(program=program, scenario=scenario, env=env):
            command = MPIEXEC, "--check", "-n", "3", program, *scenario.split()
            wrong = self.start(*command, env=env)
            self.output(*command, env=env | {"CORRECT": "1"})
            lines, errors = self.finish(wrong, 1)
            self.assert_report(errors, REPORTS[scenario])
            return lines, errors
        return [], ""

    def test_each_mistake_is_reported_and_no_twin(self) -> None:
        results = {scenario: self.try_both(C_PROGRAMS[0], scenario) for scenario in REPORTS}
        self.assertIn("hint: a send relies on buffering", results["buffering"][1])
        self.assertEqual(results["leftovers"][0], ["ended"] * 3, "leftovers must not cut the program short")

    def test_over_tcp_and_under_the_other_abis(self) -> None:
        for scenario in SAMPLE:
            self.try_both(C_PROGRAMS[0], scenario, TUTTI_TRANSPORTS="tcp", TUTTI_INTERFACES="lo")
            for program in C_PROGRAMS[1:]:
                self.try_both(program, scenario)

    def test_nothing_is_reported_unasked(self) -> None:
        for scenario in "other_type", "buffering", "leftovers":
            self.output(MPIEXEC, "-n", "3", C_PROGRAMS[0], scenario)

    def test_what_is_legal_is_a_note(self) -> None:
        command = "-n", "3", C_PROGRAMS[0], "unfreed_group"
        self.assert_report(self.finish(self.start(MPIEXEC, "--check", *command))[1],
                           [LEAK, "ranks 0-2 MPI_Comm_group {group} (group never freed)"])
        self.output(MPIEXEC, "--check", "--check-suppress", "leak", *command)

    def test_all_findings_can_be_had_in_one_run_each_once(self) -> None:
        lines, errors = self.finish(self.start(MPIEXEC, "--check-all", "-n", "3", C_PROGRAMS[0], "several"), 1)
        self.assertEqual(sorted(re.findall(r"check: .*\[(.*)\]", errors)), ["signature", "thread-level"])
        self.assertEqual(lines, ["ended"] * 3)

    def test_findings_are_suppressed_by_kind_and_library(self) -> None:
        def command(suppressions: str, scenario: str = "several") -> list[str]:
            return [MPIEXEC, "--check", "--check-suppress", suppressions, "-n", "3", C_PROGRAMS[0], scenario]

        for typed in "signature,thread-level", " Signature : mistakes , THREAD_LEVEL,", f"all:{C_PROGRAMS[0]}":
            self.output(*command(typed))
        self.output(*command("buffering:mistakes", "buffering"))
        for typed in "thread-level", "signature:libscalapack,thread-level":
            self.assertIn(SIGNATURES, self.finish(self.start(*command(typed)), 1)[1])
        self.assert_fails(1, "'types' is no kind of finding to suppress; there are all, signature", *command("types"))

    def test_fortran_lines_are_named(self) -> None:
        for program in FORTRAN_PROGRAMS:
            command = MPIEXEC, "--check", "-n", "2", program
            self.output(*command, "correct")
            self.assert_report(self.finish(self.start(*command), 1)[1],
                               [SIGNATURES, "MPI_Send {fortran_send}", f"{{fortran_receive}} (expects {REALS})"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
