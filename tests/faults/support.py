"""What the tests of faults share."""
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2]))
from tests.tools.support import MPIEXEC, STAGE, TUTTI, ToolTest  # noqa: E402

__all__ = ["LOSS", "MPIEXEC", "STAGE", "TUTTI", "ToolTest"]

LOSS = r"tutti: rank \d+ .* was killed by signal 9 .*; the job goes on without it\n"
