"""Builds and runs the benchmarks, and keeps each MPI's best figure for each case."""

import os
import signal
import subprocess
import time
from collections import defaultdict
from pathlib import Path

from applications import FOAM_SETTINGS
from contenders import LOOPBACK, Mpi, Settings
from suites import SUITES, Figures, Launch, printed_figures

Table = dict[str, dict[str, float]]  # by case, then by MPI

HERE = Path(__file__).resolve().parent
ONE_THREAD = dict(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


def build(mpi: Mpi, suite: str, program: Path) -> None:
    is_shmem = suite == "shmem"
    sources = [str(HERE / source) for source in SUITES[suite].sources]
    common = ["-O3", "-fno-strict-aliasing", "-w", "-pthread", *sources, "-o", str(program)]
    if mpi.is_tutti or mpi.suffix or mpi.compiler:
        command = [str(mpi.compiler or mpi.tool("oshcc" if is_shmem else "mpicc")), *common]
    else:
        lib, include = mpi.prefix / "lib", (mpi.headers or mpi.prefix) / "include"
        libraries = ["-loshmem", "-lmpi"] if is_shmem else ["-lmpi"]
        command = ["gcc", *common, f"-I{include}", f"-L{lib}", f"-Wl,-rpath,{lib}", *libraries]
    subprocess.run(command, check=True)


def run(command: list[str], settings: Settings, folder: Path, seconds: int = 60) -> tuple[str, bool]:
    """Returns what the command printed, and whether it ended well."""
    job = subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | ONE_THREAD | settings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    )
    try:
        return job.communicate(timeout=seconds)[0], job.returncode == 0
    except subprocess.TimeoutExpired:
        os.killpg(job.pid, signal.SIGTERM)
        return job.communicate()[0], False


class Comparison:
    def __init__(self, folder: Path, only: str, ranks: int = 2) -> None:
        """`ranks` is for a suite that spans nodes, whose `folder` they must share."""
        self.table: Table = defaultdict(dict)
        self.failed: set[tuple[str, str]] = set()  # MPI and suite
        self._folder = folder
        self._only = only
        self._ranks = ranks
        self._floor = str(folder / "floor")
        subprocess.run(["gcc", "-O2", str(HERE / "floor.c"), "-o", self._floor], check=True)
        self._stopwatch = str(folder / "stopwatch.so")
        subprocess.run(["gcc", "-shared", "-fPIC", str(HERE / "stopwatch.c"), "-o", self._stopwatch], check=True)

    def measure(self, suite: str, mpis: list[Mpi], rounds: int) -> None:
        ready = [mpi for mpi in mpis if self._prepare(mpi, suite)]
        # All take turns, the floor too, so that a slow spell falls on each.
        for _ in range(min(rounds, SUITES[suite].most_rounds)):
            for mpi in ready:
                for settings in mpi.tunings.get(SUITES[suite].tuned_like or suite, [{}]):
                    for launch in SUITES[suite].launches:
                        self._launch(mpi, suite, launch, settings)
            self._keep_best("floor", printed_figures(run([self._floor, suite], {}, self._folder)[0], 0))

    def _prepare(self, mpi: Mpi, suite: str) -> bool:
        if peer := SUITES[suite].only_peer:
            return mpi.name in (peer, "tutti")
        if suite == "shmem" and not mpi.has_shmem:
            return False
        try:
            build(mpi, suite, self._folder / mpi.name)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"{mpi.name} cannot build suite {suite}: {error}")
            self.failed.add((mpi.name, suite))
            return False
        return True

    def _launch(self, mpi: Mpi, suite: str, launch: Launch, settings: Settings) -> None:
        bind = mpi.bind if launch.ranks == 2 and suite != "start" else mpi.unbind if suite == "lanes" else []
        launcher = [str(mpi.tool("mpiexec")), *mpi.flags, *bind, "-n", str(launch.ranks)]
        if SUITES[suite].spans_nodes:
            launcher = [*(mpi.launcher or [launcher[0], "--map-by", "node"]), "-n", str(self._ranks)]
        else:
            settings = LOOPBACK | settings
        program = [str(launch.binary or self._folder / mpi.name), *launch.arguments]
        if not launch.binary:
            program.append(self._only)
        elif suite == "apps":
            program = ["env", f"LD_PRELOAD={self._stopwatch}", *FOAM_SETTINGS, *program]
        if launch.prepare:
            launch.prepare(self._folder, launch.ranks)
        start = time.perf_counter()
        output, is_well = run(launcher + program, settings | mpi.environment, self._folder, SUITES[suite].seconds)
        seconds = time.perf_counter() - start
        if not is_well:
            self.failed.add((mpi.name, suite))
        if is_well or launch.read is printed_figures:
            self._keep_best(mpi.name, launch.read(output, seconds))

    def _keep_best(self, name: str, figures: Figures) -> None:
        for case, value in figures:
            self.table[case][name] = min(self.table[case].get(name, value), value)
