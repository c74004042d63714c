"""Holds the cost of the fast paths to a budget. Counts, unlike times, are the same on every run.

Usage: counts_test.py MPIEXEC PROGRAM..., with counted.c built for each ABI. SCALE_RANKS="2 64 512" chooses job sizes.
"""

import math
import os
import re
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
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
    lines: int  # of data, that missed every cache


def count(program: str, mode: str, ranks: int, settings: dict[str, str]) -> tuple[dict[str, Cost], str]:
    """Each call's cheapest instance, in which it had nothing to wait for; and the job's output."""
    costs: dict[str, Cost] = {}
    with tempfile.TemporaryDirectory() as folder:
        callgrind = ["valgrind", "-q", "--tool=callgrind", "--collect-systime=yes", "--compress-strings=no"]
        if mode == "lines":
            callgrind += ["--cache-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"]
        first = ["-n", "1", *callgrind, f"--callgrind-out-file={folder}/dump", program, mode]
        command = [MPIEXEC, *first, ":", "-n", str(ranks - 1), program, mode]
        job = subprocess.run(command, env=os.environ | CORE_FOR_EACH | settings, stdout=subprocess.PIPE, text=True, check=True)
        for text in (dump.read_text() for dump in Path(folder).iterdir()):
            name = re.search(r"^desc: Trigger: Client Request: (\w+)", text, re.M)
            if name:
                events, totals = (re.findall(rf"^{key}: (.*)", text, re.M)[0].split() for key in ("events", "totals"))
                counts = Counter(dict(zip(events, map(int, totals))))
                allocates = re.search(r"^c?fn=(\w*alloc|operator new|posix_memalign)\b", text, re.M) is not None
                cost = Cost(counts["Ir"], counts["sysCount"], allocates, counts["DLmr"] + counts["DLmw"])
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

    def test_the_lines_that_a_rank_touches_in_a_collective_grow_no_faster_than_log_p(self) -> None:
        sizes = [int(ranks) for ranks in os.environ.get("SCALE_RANKS", "16 96").split()]
        lines = {}
        for ranks in sizes:
            lines[ranks] = {call: cost.lines for call, cost in count(PROGRAMS[0], "lines", ranks, {})[0].items()}
            print(f"{ranks} ranks: lines touched", dict(sorted(lines[ranks].items())))
        few, many = sizes[-2:]
        self.assertEqual(len(lines[many]), 4)
        for call, touched in lines[many].items():
            with self.subTest(call=call):
                self.assertGreater(touched, 0)
                self.assertLessEqual(touched, lines[few][call] * math.log(many, few))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
