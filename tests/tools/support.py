"""Runs the staged tools for a test, and sees that they leave nothing behind."""
import os
import re
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

STAGE = Path(os.environ["STAGE"])
MPIEXEC, TUTTI, ACTOR = (str(STAGE / name) for name in ("bin/mpiexec", "bin/tutti", "tests/actor"))
PATIENCE = 60
STACKS_HEADING = "call stacks, outermost call first"


class ToolTest(unittest.TestCase):
    # Whether output keeps the trees of call stacks, which tests/debugging pins.
    keeps_stacks = False

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.folder = Path(folder.name).resolve()
        self.addCleanup(folder.cleanup)
        self.addCleanup(self.kill_processes)

    def start(self, *command: str | Path, **options: Any) -> subprocess.Popen[str]:
        """Each process that descends from the command carries this test's mark in its environment."""
        pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        env = os.environ | {"TEST_MARK": str(self.folder)} | options.pop("env", {})
        process = subprocess.Popen(command, text=True, env=env, cwd=self.folder, start_new_session=True,
                                   **(pipes | options))
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def finish(self, process: subprocess.Popen[str], status: int = 0, stdin: str = "") -> tuple[list[str], str]:
        """Returns the lines of output that have not been read yet, and the errors."""
        out, errors = process.communicate(stdin if process.stdin else None, PATIENCE)
        self.assertEqual(process.returncode, status, f"{out}\n{errors}")
        if not self.keeps_stacks:
            out, errors = (text and re.sub(rf"(?m)^.*{STACKS_HEADING}\n(  .*\n)*", "", text) for text in (out, errors))
        return (out or "").splitlines(), errors

    def output(self, *command: str | Path, **options: Any) -> list[str]:
        """The command must succeed, and print no error."""
        lines, errors = self.finish(self.start(*command, **options))
        self.assertEqual(errors, "")
        return lines

    def assert_fails(self, status: int, message: str, *command: str | Path) -> list[str]:
        """The command fails with one line of error, and no process of it is left."""
        lines, errors = self.finish(self.start(*command), status)
        self.assertRegex(errors, rf"\Atutti: {message}.*\n\Z")
        self.wait_until(lambda: not self.processes())
        return lines

    def read_line(self, process: subprocess.Popen[str]) -> str:
        """Reads no further than the line, so that finish() gets the rest."""
        assert process.stdout
        line = b""
        while (byte := os.read(process.stdout.fileno(), 1)) not in (b"\n", b""):
            line += byte
        return line.decode()

    def proceed(self, process: subprocess.Popen[str]) -> None:
        """Lets an actor past its next `input` step."""
        assert process.stdin
        os.write(process.stdin.fileno(), b"\n")

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(0.01)

    def processes(self) -> dict[int, str]:
        """The names of this test's living processes."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"TEST_MARK={self.folder}\0".encode() in (folder / "environ").read_bytes():
                    found[int(folder.name)] = (folder / "comm").read_text().strip()
        return found

    def launcher_pid(self) -> int:
        return next(pid for pid, name in self.processes().items() if name == "tutti-launcher")

    def kill_processes(self) -> None:
        for pid in self.processes():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
