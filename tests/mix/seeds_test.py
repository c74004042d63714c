"""Runs the random mix of calls under random settings. Each seed is one job: MIX_RUNS of them, from MIX_FIRST on."""
import os
import random
import sys
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.append(str(TESTS.parent))
from tests.tools.support import MPIEXEC, STAGE, ToolTest  # noqa: E402

FIRST, RUNS = int(os.environ.get("MIX_FIRST", 0)), int(os.environ.get("MIX_RUNS", 8))
THREE_NODES = ["--launch-agent", str(TESTS / "cluster/this-host"), "--host", "a:2,b:2,c:2"]
# An empty value stands for the default.
SETTINGS = {
    "TUTTI_INTERFACES": ["lo"],
    "TUTTI_TRANSPORTS": ["shm,tcp", "shm,tcp", "tcp"],
    "TUTTI_CPUS": ["", "", "", "8"],
    "TUTTI_SPIN_MICROSECONDS": ["", "0"],
    "TUTTI_EAGER_LIMIT": ["", "", "100"],
    "TUTTI_UNEXPECTED_LIMIT": ["", "4K"],
    "TUTTI_DIRECT_RANKS": ["", "2"],
    "TUTTI_BOARD_AFTER_CALLS": ["", "0"],
    "TUTTI_COLL_FLAT_RANKS": ["", "2"],
}


class Mix(ToolTest):
    def test_every_result_is_right_and_nothing_is_left(self) -> None:
        for seed in range(FIRST, FIRST + RUNS):
            dice = random.Random(seed)
            env = {name: dice.choice(values) for name, values in SETTINGS.items()} | {"TEST_SEED": str(seed)}
            options = ["-n", str(dice.randint(2, 6)), *(THREE_NODES if dice.random() < 0.3 else [])]
            with self.subTest(options=options, env=env):
                self.output(MPIEXEC, "--timeout", "55", *options, STAGE / "tests/mix", env=env)
                self.wait_until(lambda: not self.processes())
                self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
