"""Reads the #include lines of C and C++ files."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

SOURCE_SUFFIXES = (".c", ".cpp")
HEADER_SUFFIXES = (".h", ".hpp")
INCLUDE_LINE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


class Include(NamedTuple):
    line: int
    name: str


@cache
def includes_of(file: Path) -> list[Include]:
    matches = map(INCLUDE_LINE.match, file.read_text(errors="replace").splitlines())
    return [Include(number, match[1]) for number, match in enumerate(matches, 1) if match]


def locate(name: str, folders: list[Path]) -> Path | None:
    """The file that the compiler takes for `name` when it searches `folders`."""
    return next(((folder / name).resolve() for folder in folders if (folder / name).is_file()), None)
