"""`tutti races` finds each planted race, and none in its twin."""
import shlex
import unittest

from marks import SITES, squeezed
from support import MPIEXEC, STAGE, TUTTI, ToolTest

RACES = str(STAGE / "tests/races_standard")

# For each scenario, its ranks and parts of its report.
REPORTS = {
    "late_sender": (3, ["prints something else: rank 0 has", "rank 0 MPI_Recv {any_receive} (takes any source)",
                        "rank 1 MPI_Send {send_rank} (matched it in", "rank 2 MPI_Send {late_send} (matched it in"]),
    "sparse_exchanges": (4, ["MPI_Iprobe {nbx_probe} (takes any source)",
                             "MPI_Issend {nbx_send} (matched it in this run, and in a good run only in a later round)"]),
    "first_done": (3, ["rank 0 MPI_Waitany {waitany} (completed index"]),
    "head_to_head": (2, ["fails with status 1", "hint: a send relies on buffering"]),
    "root_runs_ahead": (2, ["fails with status 1", "rank 0 MPI_Bcast(root=0"]),
}


class Races(ToolTest):
    def test_each_race_is_named_and_can_be_replayed(self) -> None:
        for scenario, (ranks, parts) in REPORTS.items():
            with self.subTest(scenario):
                lines, errors = self.finish(self.start(TUTTI, "races", "--runs=64", "-n", str(ranks), RACES, scenario), 1)
                for part in parts:
                    self.assertIn(part.format_map(SITES), "\n".join(squeezed("\n".join([errors, *lines]))))
                replay = shlex.split(lines[-1].removeprefix("to replay it: mpiexec "))
                self.assertEqual(replay[:2], ["--replay", "race.record"])
                output, _ = self.finish(self.start(MPIEXEC, *replay), 1 if "fails" in lines[0] else 0)
                if "prints" in lines[0]:
                    self.assertIn(lines[0].split("'")[1], output)

    def test_no_twin_has_one(self) -> None:
        searches = [self.start(TUTTI, "races", "--runs", "8", "-n", str(ranks), RACES, scenario, env={"CORRECT": "1"})
                    for scenario, (ranks, _) in REPORTS.items()]
        for search in searches:
            self.assertEqual(self.finish(search), (["no race was found in 8 shuffled runs"], ""))
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_bad_input_is_named(self) -> None:
        self.assert_fails(1, "no program to run", TUTTI, "races", "-n", "2")
        self.assert_fails(1, "--runs needs a number from 1, not 'x'", TUTTI, "races", "--runs", "x", "true")
        self.assertIn("no-such-program", self.finish(self.start(TUTTI, "races", "-n", "2", "no-such-program"), 1)[1])


if __name__ == "__main__":
    unittest.main()
