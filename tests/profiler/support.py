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

__all__ = ["ABIS", "ENTER_HOST", "HERE", "PROFILE", "STAGE", "TUTTI", "ProfileTest", "Report", "calls", "findings", "line_of",
           "matrix", "subject"]

PROFILE = (TUTTI, "profile")
ABIS = os.environ["ABIS"].split()
BUILDS = tempfile.TemporaryDirectory()

Report = dict[str, Any]


@cache
def subject(source: str = "subject.c", compiler: str = "mpicc", abi: str = "standard") -> str:
    program = f"{BUILDS.name}/{Path(source).name}.{abi}"
    command = str(STAGE / "bin" / compiler) if abi == "standard" else f"{compiler}.{abi}"
    flags = ["-g", "-w", "-pthread", "-lm", *shlex.split(os.environ["LINK_FLAGS"])]
    subprocess.run([command, HERE / source, "-o", program, *flags], check=True)
    return program


def line_of(mark: str, source: str = "subject.c") -> str:
    lines = (HERE / source).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if line.endswith((f"// {mark}", f"! {mark}", f"# {mark}"))]
    return f"{source}:{number}"


def findings(report: Report, kind: str) -> list[tuple[list[int], str, str]]:
    return [(each["ranks"], each["call"], each["site"]) for each in report["findings"] if each["kind"] == kind]


def calls(report: Report) -> dict[str, int]:
    return {call["call"]: call["calls"] for call in report["calls"]}


def matrix(report: Report) -> dict[tuple[int, int], tuple[int, int]]:
    return {(cell["from"], cell["to"]): (cell["messages"], cell["bytes"]) for cell in report["matrix"]["cells"]}


class ProfileTest(ClusterTest):
    summary = ""

    def profile(self, ranks: int, *command: str, status: int = 0) -> Report:
        self.summary = self.finish(self.start(*PROFILE, "-n", str(ranks), *command), status)[1]
        return self.report()

    def profile_on_hosts(self, *command: str, ranks: int = 2, hosts: str = "a,b", status: int = 0, agent: str = ENTER_HOST,
                         options: tuple[str, ...] = ()) -> Report:
        """The profiler runs on the first host. The others hang from it in a chain."""
        here = self.make_hosts(*(host.split(":")[0] for host in hosts.split(",")))[0]
        process = self.start(*here.enter, *PROFILE, *options, "-n", str(ranks), "--launch-agent", agent, "--host", hosts, *command,
                             env={"CLUSTER": str(self.folder), "TUTTI_LAUNCH_FANOUT": "1"})
        self.summary = self.finish(process, status)[1]
        self.wait_until(lambda: not self.processes())
        return self.report()

    def trace(self, folder: str = "report.otf2") -> str:
        """As otf2-print shows it, which must find no fault."""
        self.output("otf2-print", "--silent", "--warnings-as-errors", f"{folder}/traces.otf2")
        return "\n".join(self.output("otf2-print", f"{folder}/traces.otf2"))

    def report(self) -> Report:
        report: Report = json.loads((self.folder / "report.json").read_text())
        return report
