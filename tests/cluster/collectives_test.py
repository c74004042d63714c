"""Collectives on several nodes that are all this machine."""
import os
import unittest
from pathlib import Path

from support import MPIEXEC, STAGE, THIS_HOST, ToolTest

ON_NODES = [MPIEXEC, "--launch-agent", THIS_HOST, "--host"]
PROGRAMS = Path(os.environ["BUILD"]) / "tests/mpi"


class Levels(ToolTest):
    def test_only_the_leaders_send_messages(self) -> None:
        lines = self.output(*ON_NODES, "localhost:3,b:2", STAGE / "tests/node_phase")
        sent = {(call, int(rank)): int(messages) for call, rank, messages in map(str.split, lines)}
        for call in "allreduce", "iallreduce", "persistent", "barrier", "ibarrier":
            self.assertEqual([sent[call, rank] for rank in range(5)], [1, 0, 0, 1, 0], call)
        # A short broadcast crosses once, and goes on through the rings of each node, so that no sender waits.
        self.assertEqual([sent["bcast", rank] for rank in range(5)], [3, 0, 0, 1, 0])

    def test_results_are_right_with_node_segments_of_every_kind(self) -> None:
        small = {"TUTTI_BOARD_SEAT_BYTES": "1K", "TUTTI_BOARD_ONE_STEP": "100", "TUTTI_COLL_LONG_MESSAGE": "200"}
        for hosts, settings in ("localhost:3,b:3", small), ("localhost:3,b:1,c:2", {"TUTTI_BOARD_FLAT_RANKS": "1"}):
            for name in "movement", "reduction":
                with self.subTest(hosts=hosts, name=name):
                    self.output(*ON_NODES, hosts, PROGRAMS / f"collective_{name}_test",
                                env=settings | {"TUTTI_BOARD_AFTER_CALLS": "0"})


if __name__ == "__main__":
    unittest.main()
