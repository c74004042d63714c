#!/usr/bin/env python3
"""Checks that each folder includes only its own files and those of the layers before it, and src/ never mpi.h."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from includes import includes_of, locate

# Lowest first. Folders that share a row do not include each other.
LAYERS = [
    ["src/base"],
    ["src/os"],
    ["src/memory", "src/registry"],
    ["src/runtime"],
    ["src/datatype"],
    ["src/transport"],
    ["src/engine"],
    ["src/coll", "src/fault", "src/profile"],
    ["src/library"],
    ["src/rma"],
    ["src/mpi", "src/shmem", "src/vmpi"],
    ["bindings"],
    ["tools"],
]
HEIGHTS = {folder: height for height, row in enumerate(LAYERS) for folder in row}
TREES = ("src", "bindings", "tools")
CODE_SUFFIXES = (".c", ".cpp", ".h", ".hpp", ".inc", ".def")


def layer_of(file: Path, root: Path) -> str | None:
    return next((folder for folder in HEIGHTS if file.is_relative_to(root / folder)), None)


def faults_in(file: Path, root: Path) -> Iterator[str]:
    shown = file.relative_to(root)
    layer = layer_of(file, root)
    if layer is None:
        yield f"{shown}: lies in no layer; scripts/check_layers.py lists them"
        return
    for line, name in includes_of(file):
        target = locate(name, [file.parent, *(root / tree for tree in TREES), root])
        other = target and layer_of(target, root)
        if layer.startswith("src/") and Path(name).name == "mpi.h":
            yield f"{shown}:{line}: the core may not include mpi.h, since it serves three ABIs"
        elif other and other != layer and HEIGHTS[other] >= HEIGHTS[layer]:
            yield f"{shown}:{line}: {layer} may not include {name}, since {other} is not a layer before it"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the top of the source tree")
    root = parser.parse_args().root.resolve()
    files = sorted(file for tree in TREES for file in (root / tree).rglob("*") if file.suffix in CODE_SUFFIXES)
    if not files:
        parser.error(f"{root} holds no source tree")
    faults = [fault for file in files for fault in faults_in(file, root)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
