"""What reaches the root's profiler does not grow with the events, and still tells who is late."""
import unittest

from support import STAGE, ProfileTest


class Tree(ProfileTest):
    def figures(self, steps: int) -> dict[str, float]:
        line, = self.output(STAGE / "tests/profiler_tree", "7", "8", str(steps), env={"TUTTI_LAUNCH_FANOUT": "2"})
        return {name: float(value) for name, value in (pair.split("=") for pair in line.split())}

    def test_the_load_is_bounded_and_the_estimate_holds(self) -> None:
        short, long = self.figures(1500), self.figures(24000)
        self.assertEqual(long["calls"], 16 * short["calls"])
        # A sample is between half of its budget and all of it.
        self.assertLess(long["root_bytes_in"], 2 * short["root_bytes_in"])
        for run in short, long:
            self.assertEqual(run["found_late_sender"], 1)
            # All but the slow rank wait for some 100 microseconds of every 250.
            self.assertAlmostEqual(run["waiting"], 0.4, delta=0.08)


if __name__ == "__main__":
    unittest.main()
