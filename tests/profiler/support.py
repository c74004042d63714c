"""Builds the subjects, and profiles them."""
import json
import os
import shlex
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1]))
from tests.cluster.support import ENTER_HOST, STAGE, TUTTI, ClusterTest  # noqa: E402

PROFILE = (TUTTI, "profile")
ABIS = os.environ["ABIS"].split()
BUILDS = tempfile.TemporaryDirectory()

Report = dict[str, Any]


@cache
def subject(source: str = "subject.c", compiler: str = "mpicc", abi: str = "standard") -> str:
    program = f"{BUILDS.name}/{source}.{abi}"
    command = str(STAGE / "bin" / compiler) if abi == "standard" else f"{compiler}.{abi}"
    flags = ["-g", "-w", "-pthread", *shlex.split(os.environ["LINK_FLAGS"])]
    subprocess.run([command, HERE / source, "-o", program, *flags], check=True)
    return program


def line_of(mark: str, source: str = "subject.c") -> str:
    lines = (HERE / source).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if line.endswith((f"// {mark}", f"! {mark}"))]
    return f"{source}:{number}"


class ProfileTest(ClusterTest):
    summary = ""

    def profile(self, ranks: int, *command: str, status: int = 0) -> Report:
        self.summary = self.finish(self.start(*PROFILE, "-n", str(ranks), *command), status)[1]
        return self.report()

    def profile_on_two_hosts(self, *command: str, status: int = 0) -> Report:
        """Rank 0 runs beside the profiler, and rank 1 on another host."""
        here, _ = self.make_hosts("a", "b")
        agent = ["--launch-agent", ENTER_HOST, "--host", "a,b"]
        process = self.start(*here.enter, *PROFILE, "-n", "2", *agent, *command, env={"CLUSTER": str(self.folder)})
        self.summary = self.finish(process, status)[1]
        return self.report()

    def report(self) -> Report:
        report: Report = json.loads((self.folder / "report.json").read_text())
        return report
