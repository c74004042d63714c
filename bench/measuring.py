"""Builds and runs the benchmarks, and keeps each MPI's best figure for each case."""

import os
import signal
import subprocess
import time
from collections import defaultdict
from pathlib import Path

from contenders import LOOPBACK, Mpi, Settings

Figures = list[tuple[str, float]]
Table = dict[str, dict[str, float]]  # by case, then by MPI

HERE = Path(__file__).resolve().parent
# Each suite's runs, as (ranks, argument of the benchmark).
SUITES = {
    "pair": [(2, "pair")],
    "threads": [(2, "threads")],
    "crowd": [(16, "crowd")],
    "net": [(2, "net")],
    "start": [(2, "empty"), (64, "empty")],
    "spawn": [(1, "spawn")],
    "memory": [(64, "memory")],
    "shmem": [(2, "")],
    "io": [(2, "io"), (4, "io"), (8, "io")],
}
OWN_SOURCES = {"shmem": ["shmem_bench.c"], "io": ["io_bench.c"]}  # the other suites share one program
SECONDS_PER_RUN = 60


def build(mpi: Mpi, suite: str, folder: Path) -> Path:
    is_shmem = suite == "shmem"
    sources = OWN_SOURCES.get(suite, ["mpi_bench.c", "mpi_steps.c"])
    program = folder / f"{mpi.name}-{Path(sources[0]).stem}"
    common = ["-O3", "-fno-strict-aliasing", "-w", *(str(HERE / source) for source in sources), "-o", str(program)]
    if mpi.name == "tutti" or mpi.suffix:
        command = [str(mpi.tool("oshcc" if is_shmem else "mpicc")), *common]
    else:
        lib, include = mpi.prefix / "lib", (mpi.headers or mpi.prefix) / "include"
        libraries = ["-loshmem", "-lmpi"] if is_shmem else ["-lmpi"]
        command = ["gcc", *common, f"-I{include}", f"-L{lib}", f"-Wl,-rpath,{lib}", *libraries]
    subprocess.run(command, check=True)
    return program


def run(command: list[str], settings: Settings) -> tuple[Figures, bool]:
    """Returns the figures that the command printed, and whether it ended well."""
    job = subprocess.Popen(
        command,
        env=os.environ | LOOPBACK | settings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    )
    try:
        output, _ = job.communicate(timeout=SECONDS_PER_RUN)
        well = job.returncode == 0
    except subprocess.TimeoutExpired:
        os.killpg(job.pid, signal.SIGTERM)
        output, _ = job.communicate()
        well = False
    rows = [line.split() for line in output.splitlines()]
    return [(row[0], float(row[1])) for row in rows if len(row) == 2 and row[1][0].isdigit()], well


class Comparison:
    def __init__(self, folder: Path, only: str) -> None:
        self.table: Table = defaultdict(dict)
        self.failed: set[tuple[str, str]] = set()  # MPI and suite
        self._folder = folder
        self._only = only
        self._floor = str(folder / "floor")
        subprocess.run(["gcc", "-O2", str(HERE / "floor.c"), "-o", self._floor], check=True)

    def measure(self, suite: str, mpis: list[Mpi], rounds: int) -> None:
        programs = [(mpi, program) for mpi in mpis if (program := self._build(mpi, suite))]
        for _ in range(rounds):  # all take turns, the floor too, so that a slow spell falls on each
            for mpi, program in programs:
                for settings in mpi.tunings.get(suite, [{}]):
                    self._launch(mpi, suite, program, settings)
            self._keep_best("floor", run([self._floor], {})[0])

    def _build(self, mpi: Mpi, suite: str) -> Path | None:
        if suite == "shmem" and not mpi.has_shmem:
            return None
        try:
            return build(mpi, suite, self._folder)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"{mpi.name} cannot build suite {suite}: {error}")
            self.failed.add((mpi.name, suite))
            return None

    def _launch(self, mpi: Mpi, suite: str, program: Path, settings: Settings) -> None:
        for ranks, argument in SUITES[suite]:
            bind = mpi.bind if ranks == 2 and suite != "start" else []
            launcher = [str(mpi.tool("mpiexec")), *mpi.flags, *bind, "-n", str(ranks)]
            start = time.perf_counter()
            figures, well = run([*launcher, str(program), argument, self._only], settings | mpi.environment)
            if not well:
                self.failed.add((mpi.name, suite))
            elif suite == "start":
                figures = [(f"start_{ranks}", 1e6 * (time.perf_counter() - start))]
            self._keep_best(mpi.name, figures)

    def _keep_best(self, name: str, figures: Figures) -> None:
        for case, value in figures:
            self.table[case][name] = min(self.table[case].get(name, value), value)
