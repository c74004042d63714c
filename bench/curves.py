"""The cases that are points of a curve, named SUITE/CALL/RANKS/BYTES: their summary, their steps and their plots."""

import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

from measuring import Table

Curve = dict[int, dict[str, float]]  # by size, then by MPI
Curves = dict[tuple[str, str, int], Curve]  # by suite, call and ranks

STEP = 1.3  # a message that is this many times cheaper than a smaller one marks a step
LEAD_CAP = 3  # in a mean, so that no single case can carry it
BANDS = {2**10: "1 KiB", 2**15: "32 KiB", 2**20: "1 MiB", 2**26: "64 MiB"}
COLOURS = dict(
    tutti="#d62728",
    floor="#000000",
    openmpi="#1f77b4",
    openmpi4="#9ecae1",
    mpich="#2ca02c",
    mpich4="#a1d99b",
    intel="#9467bd",
    mvapich="#bcbd22",
)


def lead_in(row: dict[str, float]) -> float | None:
    """The best peer's time over Tutti's: 0 if Tutti gave no figure, and None if no peer did."""
    peers = [value for name, value in row.items() if not name.startswith("tutti") and name != "floor"]
    return min(peers) / row.get("tutti", float("inf")) if peers else None


def curves_in(table: Table) -> Curves:
    curves: Curves = defaultdict(dict)
    for case, row in table.items():
        if "/" in case:
            suite, call, ranks, size = case.split("/")
            curves[suite, call, int(ranks)][int(size)] = row
    return curves


def worst_step(curve: Curve) -> tuple[float, int, int]:
    """The most times that Tutti is quicker at one size than at the size before it, and the two sizes."""
    points = sorted((size, row["tutti"]) for size, row in curve.items() if "tutti" in row)
    return max(((a / b, small, large) for (small, a), (large, b) in zip(points, points[1:])), default=(1, 0, 0))


def summarise(curves: Curves) -> None:
    if curves:
        print(f"{'curve':30}{'mean lead':>11}{'worst':>8}{'at bytes':>10}  steps")
    for (suite, call, ranks), curve in curves.items():
        leads = {size: lead for size, row in curve.items() if (lead := lead_in(row))}
        line = f"{f'{suite}/{call}/{ranks}':30}"
        if leads:
            weakest = min(leads, key=lambda size: leads[size])
            line += f"{statistics.geometric_mean(leads.values()):11.2f}{leads[weakest]:8.2f}{weakest:10}"
        step, small, large = worst_step(curve)
        print(f"{line:59}  " + (f"{large} bytes are {step:.2f} times as quick as {small}" if step > STEP else "none"))
    summarise_bands(curves)


def summarise_bands(curves: Curves) -> None:
    """The mean lead over all calls, for each number of ranks and band of sizes."""
    for suite, ranks in sorted({(suite, ranks) for suite, _, ranks in curves}):
        bands: dict[int, list[float]] = defaultdict(list)
        for curve in (curve for key, curve in curves.items() if (key[0], key[2]) == (suite, ranks)):
            for size, row in curve.items():
                if size and (lead := lead_in(row)):
                    bands[next(top for top in BANDS if size <= top)].append(min(lead, LEAD_CAP))
        means = (f"{statistics.geometric_mean(bands[top]):.2f} to {BANDS[top]}" for top in sorted(bands))
        print(f"{suite}, {ranks} ranks, mean lead: {', '.join(means)}")


def panel(title: str, curve: Curve, has_key: bool) -> list[str]:
    names = [name for name in reversed(COLOURS) if any(name in row for row in curve.values())]
    styles = {"tutti": "lw 2.5", "floor": "dt 2"}
    plots = [f"'-' with lines lc '{COLOURS[name]}' {styles.get(name, '')} title '{name}'" for name in names]
    lines = [f"set title '{title}' offset 0,-0.7", "set key top left reverse Left" if has_key else "unset key"]
    lines.append("plot " + ", ".join(plots))
    for name in names:
        lines += [f"{size} {row[name]}" for size, row in sorted(curve.items()) if size and name in row] + ["e"]
    return lines


def draw(curves: Curves, folder: Path) -> None:
    """Writes a picture for each number of ranks in the suite `sizes`, with a panel for each call."""
    for ranks in sorted({ranks for suite, _, ranks in curves if suite == "sizes"}):
        folder.mkdir(parents=True, exist_ok=True)
        script = [
            "set terminal pngcairo noenhanced size 1200,1120 font 'sans,9'",
            f"set multiplot layout 4,3 title 'Microseconds against bytes per block, {ranks} ranks'",
            "set logscale xy; set grid lc '#dddddd'; set xrange [1:2**26]",
            "set xtics ('1' 1, '32' 32, '1 Ki' 2**10, '32 Ki' 2**15, '1 Mi' 2**20, '32 Mi' 2**25)",
        ]
        calls = [(call, curve) for (suite, call, size), curve in curves.items() if (suite, size) == ("sizes", ranks)]
        for index, (call, curve) in enumerate(calls):
            script += panel(call, curve, index == 0)
        script.append("unset multiplot\n")
        picture = subprocess.run(["gnuplot"], input="\n".join(script).encode(), stdout=subprocess.PIPE, check=True)
        (folder / f"sizes-{ranks}.png").write_bytes(picture.stdout)
        print(f"drew {folder}/sizes-{ranks}.png")
