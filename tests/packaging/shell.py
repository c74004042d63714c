"""Runs commands for a test as a user would type them."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

STAGE = Path(os.environ["STAGE"])
SOURCE = Path(__file__).resolve().parents[2]
PROJECT = Path(__file__).resolve().parent / "project"
HAS_OPENMPI_ABI = (STAGE / "lib/tutti/openmpi/libmpi.so.40").exists()


class ShellTest(unittest.TestCase):
    """The tests of a class share a folder. Commands see $STAGE, $SOURCE and $PROJECT."""
    folder: Path
    environment: dict[str, str]
    # What each command is run through.
    entrance: list[str] = []

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name).resolve()
        cls.environment = {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin", "HOME": folder.name, "LC_ALL": "C.UTF-8",
                           "STAGE": str(STAGE), "SOURCE": str(SOURCE), "PROJECT": str(PROJECT)}

    @classmethod
    def sh(cls, script: str, status: int = 0) -> str:
        """Returns the output and the errors together."""
        command = [*cls.entrance, "env", "-C", str(cls.folder), "bash", "-eo", "pipefail", "-c", script]
        result = subprocess.run(command, env=cls.environment, text=True, errors="replace", stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300)
        if result.returncode != status:
            raise AssertionError(f"{script}\nexited with {result.returncode}, not {status}:\n{result.stdout}")
        return result.stdout

    def assert_sums(self, script: str) -> None:
        """The script runs the project's program on three ranks."""
        self.assertRegex(self.sh(script), r"sum 3 by .*Tutti")

    def build_with_cmake(self, *languages: str) -> None:
        self.sh(f'cmake -S "$PROJECT" -B cmake -G Ninja -DLANGUAGES="{";".join(languages)}" && cmake --build cmake')
