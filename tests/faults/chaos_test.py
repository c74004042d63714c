"""Kills ranks at random moments. Each seed is one run: CHAOS_RUNS of them, from CHAOS_FIRST on."""
import os
import random
import signal
import time
import unittest
from contextlib import suppress
from pathlib import Path

from support import LOSS, MPIEXEC, STAGE, ToolTest

CHAOS, SOLVER = (str(STAGE / "tests" / name) for name in ("chaos", "resilient"))
FIRST, RUNS = int(os.environ.get("CHAOS_FIRST", 0)), int(os.environ.get("CHAOS_RUNS", 16))
THIS_HOST = Path(__file__).resolve().parents[1] / "cluster/this-host"
THREE_NODES = ["--launch-agent", str(THIS_HOST), "--host", "a:2,b:2,c:2"]
SETTINGS = {
    "TUTTI_INTERFACES": ["lo"],
    "TUTTI_TRANSPORTS": ["shm,tcp", "shm,tcp", "tcp"],
    "TUTTI_CPUS": ["0", "0", "8"],
    "TUTTI_BOARD_AFTER_CALLS": ["0", "3"],
    "TUTTI_BOARD_FLAT_RANKS": ["2", "8"],
    "TUTTI_UNEXPECTED_LIMIT": ["64K", "64M"],
}


class Chaos(ToolTest):
    def files(self) -> set[Path]:
        return {*self.folder.iterdir(), *Path("/dev/shm").glob("*tutti*")}

    def end_job(self, dice: random.Random, env: dict[str, str]) -> None:
        running = self.start(MPIEXEC, "-n", str(dice.randint(2, 6)), CHAOS, "chaos", env=env | {"CHAOS_DEATHS": "1"})
        self.assertRegex(self.finish(running, 137)[1], r"\Atutti: rank \d on .* killed by signal 9 [^;]*\n\Z")

    def survive(self, dice: random.Random, env: dict[str, str]) -> None:
        ranks = dice.randint(2, 6)
        deaths = dice.randint(1, min(3, ranks - 1))
        level = dice.choice(["multiple", "serialized"])
        nodes = THREE_NODES if dice.random() < 0.25 else []
        lines, errors = self.finish(self.start(MPIEXEC, "--with-ft", "ulfm", *nodes, "-n", str(ranks), CHAOS, "chaos",
                                               level, env=env | {"CHAOS_DEATHS": str(deaths)}))
        self.assertRegex(errors, rf"\A({LOSS}){{{deaths}}}\Z")
        self.assertGreaterEqual(len(lines), ranks - deaths)
        self.assertEqual(len(set(lines)), 1, "the ranks differ on what was agreed")

    def solve(self, dice: random.Random, env: dict[str, str]) -> None:
        """The solver replaces a rank again and again, and one more dies from outside: maybe in a spawn."""
        running = self.start(MPIEXEC, "--with-ft", "ulfm", "-n", "3", SOLVER, *map(str, range(10, 200, 40)), env=env)
        time.sleep(dice.uniform(0.02, 0.25))
        with suppress(IndexError, ProcessLookupError):
            os.kill(dice.choice(sorted(pid for pid, name in self.processes().items() if name == "resilient")),
                    signal.SIGKILL)
        lines, errors = self.finish(running)
        self.assertRegex(errors, rf"\A({LOSS})+\Z")
        self.assertNotIn("DIFFER", "".join(lines))

    def test_no_hang_wrong_result_or_litter(self) -> None:
        for seed in range(FIRST, FIRST + RUNS):
            dice = random.Random(seed)
            env = {name: dice.choice(values) for name, values in SETTINGS.items()}
            with self.subTest(seed=seed, env=env):
                run = self.end_job if seed % 4 == 0 else self.solve if seed % 8 == 1 else self.survive
                old_files = self.files()
                try:
                    run(dice, env | {"CHAOS_SEED": str(seed), "TMPDIR": str(self.folder), "MPIEXEC_TIMEOUT": "40"})
                    self.wait_until(lambda: not self.processes())
                finally:
                    self.kill_processes()
                self.wait_until(lambda: self.files() <= old_files)  # Other tests' files come and go.


if __name__ == "__main__":
    unittest.main()
