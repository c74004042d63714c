#!/usr/bin/env python3
"""Measures what `tutti profile` or `mpiexec --record` costs: for each call, and for Debian's LAMMPS."""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
MELT = Path("/usr/share/lammps/examples/melt/in.melt")

Figures = dict[str, float]
TOOLS = {"profile": ["tutti", "profile"], "record": ["mpiexec", "--record", "run.record"]}


def output(command: list[str], folder: str) -> str:
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    result = subprocess.run(command, cwd=folder, env=environment, text=True, capture_output=True)
    if result.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{result.stderr}")
    return result.stdout


def time_events(launcher: list[str], folder: str) -> Figures:
    lines = output([*launcher, "-n", "1", "./event_bench"], folder).splitlines()
    return {name: 1000 * float(microseconds) for name, microseconds in map(str.split, lines)}


def time_lammps(launcher: list[str], folder: str, ranks: int) -> Figures:
    start = time.monotonic()
    text = output([*launcher, "-n", str(ranks), "lmp", "-in", "in.melt", "-log", "none"], folder)
    [loop] = re.findall(r"^Loop time of (\S+)", text, re.MULTILINE)
    return {"its own loop": float(loop), "launch to exit": time.monotonic() - start}


def compare(launchers: list[list[str]], rounds: int,
            measure: Callable[[list[str]], Figures]) -> list[tuple[str, float, float]]:
    """Each case's best figure without the tool and with it. The two take turns."""
    runs = [[measure(launcher) for launcher in launchers] for _ in range(rounds)]
    return [(name, min(run[0][name] for run in runs), min(run[1][name] for run in runs)) for name in runs[0][0]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=TOOLS)
    parser.add_argument("--tutti", type=Path, default=HERE.parent / "build/release/stage", help="Tutti's prefix")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--ranks", type=int, default=len(os.sched_getaffinity(0)), help="of LAMMPS")
    parser.add_argument("--steps", type=int, default=4000, help="of LAMMPS")
    options = parser.parse_args()
    prefix = options.tutti.resolve()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not (prefix / "bin/tutti").exists():
        parser.error(f"{prefix} holds no Tutti; run ./dev build, or give --tutti")
    if not shutil.which("lmp") or not MELT.exists():
        parser.error("install Debian's lammps and lammps-examples")
    launchers = [[str(prefix / "bin" / program), *words] for program, *words in (["mpiexec"], TOOLS[options.tool])]

    with tempfile.TemporaryDirectory() as folder:
        output([str(prefix / "bin/mpicc"), "-O2", str(HERE / "event_bench.c"), "-o", "event_bench"], folder)
        print(f"{'ns for each call':<20}{'alone':>10}{'with it':>10}{'an event':>10}")
        for name, alone, watched in compare(launchers, options.rounds, lambda launcher: time_events(launcher, folder)):
            print(f"{name:<20}{alone:>10.1f}{watched:>10.1f}{watched - alone:>10.1f}", flush=True)

        Path(folder, "in.melt").write_text(re.sub(r"^run\s.*", f"run {options.steps}", MELT.read_text(), flags=re.M))
        print(f"\n{f'LAMMPS, {options.ranks} ranks (s)':<20}{'alone':>10}{'with it':>10}{'slower':>10}")
        figures = compare(launchers, options.rounds, lambda launcher: time_lammps(launcher, folder, options.ranks))
        for name, alone, watched in figures:
            print(f"{name:<20}{alone:>10.3f}{watched:>10.3f}{watched / alone - 1:>10.1%}")


if __name__ == "__main__":
    main()
