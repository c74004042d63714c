"""What each suite runs, and how its figures are read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from contenders import PEERS

Figures = list[tuple[str, float]]


def printed_figures(output: str, _seconds: float) -> Figures:
    rows = [line.split() for line in output.splitlines()]
    return [(row[0], float(row[1])) for row in rows if len(row) == 2 and row[1][0].isdigit()]


@dataclass(frozen=True)
class Launch:
    ranks: int
    arguments: tuple[str, ...] = ()
    read: Callable[[str, float], Figures] = printed_figures  # is given the output, and the seconds from launch to exit
    binary: Path | None = None  # in place of the suite's own program
    prepare: Callable[[Path, int], None] | None = None  # writes the input for so many ranks into a folder


@dataclass(frozen=True)
class Suite:
    launches: tuple[Launch, ...]
    sources: tuple[str, ...] = ("mpi_bench.c", "mpi_steps.c")
    only_peer: str = ""  # the one that its binaries were built for
    seconds: int = 60  # after which a launch is given up
    most_rounds: int = 1000
    spans_nodes: bool = False  # if so, --ranks gives its size, and it may use any network


def timed_as(case: str) -> Callable[[str, float], Figures]:
    return lambda _output, seconds: [(case, 1e6 * seconds)]


def imb_figures(output: str, _seconds: float) -> Figures:
    """The slowest rank's time, for each benchmark and size that moves data."""
    figures = []
    for name, body in re.findall(r"^# Benchmarking (\w+)(.*?)(?=^# Benchmarking|\Z)", output, re.M | re.S):
        columns = next(line.split() for line in body.splitlines() if "#repetitions" in line)
        time = columns.index("t_max[usec]" if "t_max[usec]" in columns else "t[usec]")
        for row in (line.split() for line in body.splitlines()):
            size = row[0] if row and columns[0] == "#bytes" else ""
            if row and row[0].isdigit() and len(row) > time and size != "0":
                figures.append((f"imb/{name}/2/{size or 0}", max(float(row[time]), 0.01)))  # it prints two decimals
    return figures


def write_lammps_input(folder: Path, _ranks: int) -> None:
    (folder / "in.melt").write_text("include /usr/share/lammps/examples/melt/in.melt\nrun 750\n")


def write_hpcc_input(folder: Path, ranks: int) -> None:
    text = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    for label, value in (("Ps", 2 if ranks > 2 else 1), ("Qs", ranks // 2 if ranks > 2 else ranks)):
        text = re.sub(rf"^\d+(?= +{label}$)", str(value), text, flags=re.M)
    (folder / "hpccinf.txt").write_text(text)


def application_launches(ranks: int) -> tuple[Launch, Launch]:
    lammps = ("-in", "in.melt", "-log", "none")
    return (
        Launch(ranks, lammps, timed_as(f"lammps_{ranks}"), Path("/usr/bin/lmp"), write_lammps_input),
        Launch(ranks, (), timed_as(f"hpcc_{ranks}"), Path("/usr/bin/hpcc"), write_hpcc_input),
    )


def own(mode: str, *sizes: int) -> tuple[Launch, ...]:
    return tuple(Launch(ranks, (mode,)) for ranks in sizes)


SUITES = {
    "pair": Suite(own("pair", 2)),
    "threads": Suite(own("threads", 2)),
    "senders": Suite(own("senders", 2)),
    "overlap": Suite(own("overlap", 2)),
    "crowd": Suite(own("crowd", 16)),
    "net": Suite(own("net", 2)),
    "fabric": Suite(own("fabric", 2)),
    "cluster": Suite(own("cluster", 2), seconds=300, spans_nodes=True),
    "start": Suite(tuple(Launch(ranks, ("empty",), timed_as(f"start_{ranks}")) for ranks in (2, 64))),
    "spawn": Suite(own("spawn", 1)),
    "memory": Suite(own("memory", 64)),
    "shmem": Suite(own("", 2), ("shmem_bench.c",)),
    "io": Suite(own("io", 2, 4, 8), ("io_bench.c",)),
    "sweep": Suite(own("sweep", 2), ("sweep_bench.c",), seconds=120),
    "sweep-crowd": Suite(own("sweep", 3, 5, 8), ("sweep_bench.c",), seconds=300, most_rounds=2),
    "imb": Suite((Launch(2, ("-iter_policy", "auto"), imb_figures, PEERS / "impi/bin/IMB-MPI1"),), (), "intel", 120),
    "apps": Suite((*application_launches(2), *application_launches(8)), (), "openmpi4", 120),
}
