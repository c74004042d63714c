"""Holds the cost of the fast paths to a budget. Counts, unlike times, are the same on every run.

Usage: counts_test.py MPIEXEC PROGRAM..., with counted.c built for each ABI. SCALE_RANKS="2 64 512" chooses job sizes.
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

MPIEXEC, *PROGRAMS = sys.argv[1:]
BUDGETS = {"send": 239, "receive": 300, "allreduce": 630}
# The counts are those of a job with a core for each rank, whatever this machine has.
CORE_FOR_EACH = {"TUTTI_CPUS": "1024"}


@dataclass(order=True)
class Cost:
    instructions: int
    system_calls: int
    allocates: bool


def count(program: str, mode: str, ranks: int, settings: dict[str, str]) -> tuple[dict[str, Cost], str]:
    """Each call's cheapest instance, in which it had nothing to wait for; and the job's output."""
    costs: dict[str, Cost] = {}
    with tempfile.TemporaryDirectory() as folder:
        callgrind = ["valgrind", "-q", "--tool=callgrind", "--collect-systime=yes", "--compress-strings=no"]
        first = ["-n", "1", *callgrind, f"--callgrind-out-file={folder}/dump", program, mode]
        command = [MPIEXEC, *first, ":", "-n", str(ranks - 1), program, mode]
        job = subprocess.run(command, env=os.environ | CORE_FOR_EACH | settings, stdout=subprocess.PIPE, text=True, check=True)
        for text in (dump.read_text() for dump in Path(folder).iterdir()):
            name = re.search(r"^desc: Trigger: Client Request: (\w+)", text, re.M)
            totals = re.search(r"^totals: (\d+) ?(\d*)", text, re.M)
            if name and totals:
                allocates = re.search(r"^c?fn=(\w*alloc|operator new|posix_memalign)\b", text, re.M) is not None
                cost = Cost(int(totals[1]), int(totals[2] or 0), allocates)
                costs[name[1]] = min(cost, costs.get(name[1], cost))
    return costs, job.stdout


def count_with_peer_awake(program: str) -> dict[str, Cost]:
    """On a busy machine the other rank may sleep whatever its settings, and waking it is no part of the fast path."""
    best: dict[str, Cost] = {}
    for _ in range(8):
        costs, _output = count(program, "calls", 2, {"TUTTI_SPIN_MICROSECONDS": "100000000"})
        best = {call: min(cost, best.get(call, cost)) for call, cost in costs.items()}
        if all(cost.system_calls == 0 and cost.instructions <= BUDGETS[call] for call, cost in best.items()):
            break
    return best


class Counts(unittest.TestCase):
    def test_small_calls_keep_their_budgets_and_neither_allocate_nor_call_the_kernel(self) -> None:
        for program in PROGRAMS:
            costs = count_with_peer_awake(program)
            print(Path(program).name, {call: cost.instructions for call, cost in costs.items()})
            for call, budget in BUDGETS.items():
                with self.subTest(program=program, call=call):
                    self.assertLessEqual(costs[call].instructions, budget)
                    self.assertEqual((costs[call].system_calls, costs[call].allocates), (0, False))

    def test_a_poll_and_the_shared_memory_of_a_rank_stop_growing_with_the_job(self) -> None:
        figures = []
        for ranks in map(int, os.environ.get("SCALE_RANKS", "32 96").split()):
            costs, output = count(PROGRAMS[0], "polls", ranks, {})
            figures.append((costs["poll"].instructions, int(output) / ranks))
            print(f"{ranks} ranks: {figures[-1][0]} instructions a poll, {figures[-1][1]:.0f} KiB shared per rank")
        for smaller, larger in zip(figures[-2], figures[-1]):
            self.assertGreater(larger, 0)
            self.assertLessEqual(larger, 1.1 * smaller)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
