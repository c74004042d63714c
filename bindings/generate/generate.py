"""Usage: generate.py c|cxx|fortran ABI FOLDER

Writes what is mechanical in an ABI's bindings. A file that would not change is left alone, so that it is not rebuilt.
"""

import sys
from pathlib import Path

import c_data
import c_exports
import c_header
import c_recorded
import cxx_objects
import fortran_bind_c
import fortran_entries
import fortran_modules
import fortran_peers


def c_files(abi: str) -> dict[str, str]:
    return c_exports.units(abi) | {
        "generated/mpi.h": c_header.header(abi),
        "generated/tables.hpp": c_data.abi_tables(abi),
        "generated/sentinels.hpp": c_data.sentinel_header(abi),
        "data.cpp": c_data.exported_data(abi),
        "recorded.cpp": c_recorded.unit(abi),
    }


def fortran_files(abi: str) -> dict[str, str]:
    files = {"entries.cpp": fortran_entries.unit(abi), "procedures.cpp": fortran_peers.unit(abi)}
    if abi == "standard":
        files["entries.cpp"] += fortran_bind_c.definitions()
        files |= fortran_modules.files()
    return files


def main(language: str, abi: str, folder: str) -> None:
    for name, text in {"c": c_files, "cxx": cxx_objects.files, "fortran": fortran_files}[language](abi).items():
        path = Path(folder, name)
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
