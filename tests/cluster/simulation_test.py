"""What a start costs for each rank grows no faster than the logarithm of their number."""
import math
import unittest

from support import STAGE, ToolTest


class Simulation(ToolTest):
    def figures(self, nodes: int) -> dict[str, float]:
        line, = self.output(STAGE / "tests/simulation", str(nodes), "4")
        return {name: float(value) for name, value in (pair.split("=") for pair in line.split())}

    def test_a_start_scales(self) -> None:
        small, large = self.figures(64), self.figures(256)
        self.assertEqual((small["launch_messages"], large["launch_messages"]), (63, 255))
        # A read crosses more links in a deeper tree, and a rank has more peers.
        growth = math.log(256) / math.log(64)
        for name in "most_peers", "root_messages_per_rank", "root_memory_per_rank":
            self.assertLessEqual(large[name], small[name] * growth, name)
        for name in "messages_per_rank", "link_bytes_per_rank", "memory_per_rank":
            self.assertLessEqual(large[name], small[name] * growth**2, name)


if __name__ == "__main__":
    unittest.main()
