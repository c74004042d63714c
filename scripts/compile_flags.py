"""Finds, in a build's compile_commands.json, how clang should read any C or C++ file of the tree."""

import json
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from includes import SOURCE_SUFFIXES, includes_of, locate

Flags = tuple[str, ...]
PEER_ABIS = ("openmpi", "mpich")
SHAPING = ("-I", "-D", "-std=", "-fno-access-control")


@dataclass(frozen=True)
class Compilation:
    source: Path
    flags: Flags


def is_c(file: Path) -> bool:
    return file.suffix in (".c", ".h")


def flags_that_shape_code(command: str) -> Flags:
    """The rest concern warnings and code generation, and are GCC's own in part."""
    kept: list[str] = []
    words = iter(shlex.split(command))
    for word in words:
        if word == "-isystem":  # -include brings only the precompiled headers, which would hide a missing include
            kept += [word, next(words)]
        elif word.startswith(SHAPING) and word != "-DNDEBUG" and not word.endswith("_EXPORTS"):
            kept.append(word)
    return tuple(kept)


def search_path(flags: Flags) -> list[Path]:
    system = [Path(value) for flag, value in zip(flags, flags[1:]) if flag == "-isystem"]
    return [Path(flag[2:]) for flag in flags if flag.startswith("-I")] + system


class CompileCommands:
    def __init__(self, build: Path) -> None:
        self._staged_headers = build / "stage/include"
        entries = json.loads((build / "compile_commands.json").read_text())
        # A file that is built for several ABIs is read as the standard one has it.
        entries.sort(key=lambda entry: any(abi in entry["command"].partition(" -o ")[2] for abi in PEER_ABIS))
        self._all = [
            Compilation(Path(entry["file"]).resolve(), flags_that_shape_code(entry["command"]))
            for entry in entries
            if entry["file"].endswith(SOURCE_SUFFIXES)
        ]
        self._by_source: dict[Path, Compilation] = {}
        for compilation in self._all:
            self._by_source.setdefault(compilation.source, compilation)
            if compilation.source.is_relative_to(build):
                self._add_included_sources(compilation)

    def _add_included_sources(self, generated: Compilation) -> None:
        for _, name in includes_of(generated.source):
            if name.endswith(SOURCE_SUFFIXES) and (source := locate(name, search_path(generated.flags))):
                self._by_source.setdefault(source, generated)

    def compilation_of(self, file: Path) -> Compilation:
        """The file's own, or that of the generated file that includes it. Any other borrows a neighbour's flags."""
        if file in self._by_source:
            return self._by_source[file]
        candidates = [*self._by_source.items(), *((each.source, each) for each in self._all)]
        candidates = [(source, each) for source, each in candidates if is_c(source) == is_c(file)]
        if is_c(file) and all(source.parent != file.parent for source, _ in candidates):
            return Compilation(file, ("-isystem", str(self._staged_headers)))  # as mpicc would

        def closeness(candidate: tuple[Path, Compilation]) -> tuple[bool, bool, int]:
            source, compilation = candidate
            searched = file.parent in search_path(compilation.flags)
            shared = len(Path(os.path.commonpath([file, source])).parts)
            return source.parent == file.parent, searched, shared

        return Compilation(file, max(candidates, key=closeness)[1].flags)
