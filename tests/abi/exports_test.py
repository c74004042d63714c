"""Checks the ABI TEST_ABI of the build in TEST_BUILD: its exports, and its tables against the installed peer."""

import os
import re
import subprocess
import unittest
from pathlib import Path

ABI = os.environ["TEST_ABI"]
BUILD = Path(os.environ["TEST_BUILD"])
TABLES = Path(__file__).resolve().parents[2] / "bindings" / "tables"
HEADER = BUILD / "bindings" / ABI / "generated" / "mpi.h"
FOLDER = BUILD / "stage" / ("lib" if ABI == "standard" else f"lib/tutti/{ABI}")
LIBRARY = {"standard": "libmpi_abi.so.1", "openmpi": "libmpi.so.40", "mpich": "libmpich.so.12"}[ABI]
OWN_NAMES = {
    "standard": "",
    "openmpi": "|ompi_|OMPI_|mpi_fortran_",
    "mpich": "|MPIR_|mpipriv|mpifcmb|__mpi_f08_link_constants_MOD_",
}[ABI]
# Values that a program reads from a variable, and those that depend on the peer's version.
UNCOMPARED = {"MPI_VERSION", "MPI_SUBVERSION"} | (
    {"MPI_UNWEIGHTED", "MPI_WEIGHTS_EMPTY", "MPI_T_PVAR_ALL_HANDLES", "MPI_INTEGER16"} if ABI == "mpich" else set()
)


def run(*command: str | Path, text: str = "") -> str:
    result = subprocess.run(command, input=text, text=True, capture_output=True, timeout=60, check=False)
    if result.returncode != 0:
        raise AssertionError(f"{command} failed:\n{result.stderr}")
    return result.stdout


def rows(table: str) -> list[list[str]]:
    return [line.split() for line in (TABLES / f"{table}.txt").read_text().splitlines() if not line.startswith("#")]


def exports(library: Path) -> dict[str, int]:
    """Each defined symbol, with its size."""
    lines = [line.split() for line in run("nm", "-DS", "--defined-only", library).splitlines()]
    return {words[-1]: int(words[1], 16) if len(words) == 4 else 0 for words in lines}


def peer_compiler() -> list[str]:
    return ["gcc", *re.findall(r"-I\S+", run(f"mpicc.{ABI}", "-show"))]


def peer_library(name: str) -> Path:
    return Path(run("gcc", f"-print-file-name={name}").strip())


def peer_header(*options: str) -> str:
    return run(*peer_compiler(), "-E", "-P", *options, "-xc", "-", text="#include <mpi.h>\n")


def declared_functions(header: str) -> set[str]:
    return set(re.findall(r"(?<!typedef )\b(?:int|double|MPI_\w+) +(P?MPIX?_[A-Z]\w*[a-z]\w*) *\(", header))


class Exports(unittest.TestCase):
    def test_the_library_exports_only_its_own_names(self) -> None:
        own = re.compile(f"P?MPIX?_|VMPI_|_ZN5tutti5shmem|TUTTI_FORTRAN_|tutti_{OWN_NAMES}")
        self.assertEqual([name for name in exports(FOLDER / LIBRARY) if not own.match(name)], [])

    def test_every_function_has_a_profiling_name_and_a_weak_one(self) -> None:
        functions = declared_functions(HEADER.read_text())
        self.assertGreater(len(functions), 2 * 664)
        symbols = {line.split()[-1]: line.split()[-2] for line in run("nm", "-D", FOLDER / LIBRARY).splitlines()}
        self.assertEqual({name for name in functions if symbols.get(name) != ("T" if name[0] == "P" else "W")}, set())

    def test_no_standard_function_is_unsupported(self) -> None:
        unsupported = (BUILD / "bindings" / ABI / "unsupported.txt").read_text().split()
        self.assertEqual([name for name in unsupported if not name.startswith("MPIX_")], [])

    def test_the_library_needs_no_cxx_runtime(self) -> None:
        self.assertNotIn("libstdc++", run("readelf", "-d", FOLDER / LIBRARY))


@unittest.skipUnless(ABI == "standard", "only the standard ABI's header is installed")
class InstalledHeader(unittest.TestCase):
    def test_it_is_valid_from_c89_to_cxx20(self) -> None:
        for language, standard in (("c", "c89"), ("c", "c17"), ("c++", "c++98"), ("c++", "c++20")):
            strict = ("-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only")
            run("gcc", f"-x{language}", f"-std={standard}", *strict, BUILD / "stage/include/mpi-ext.h")


@unittest.skipIf(ABI == "standard", "Debian has no peer with the standard ABI")
class AgainstThePeer(unittest.TestCase):
    def values(self, compiler: list[str], expressions: list[str]) -> dict[str, str]:
        """The value of each expression under a compiler's mpi.h: a number, or the symbol that it points to."""
        source = "#include <stddef.h>\n#include <mpi.h>\n"
        source += "".join(f"long long value_{i} = (long long)({each});\n" for i, each in enumerate(expressions))
        assembly = run(*compiler, "-w", "-S", "-fno-zero-initialized-in-bss", "-o", "-", "-xc", "-", text=source)
        found = re.findall(r"^value_(\d+):\s+\.(quad|xword|zero)\s+(\S+)", assembly, re.MULTILINE)
        self.assertEqual(len(found), len(expressions))
        return {expressions[int(i)]: "0" if directive == "zero" else value for i, directive, value in found}

    def assert_same(self, expressions: list[str]) -> None:
        self.assertEqual(
            self.values(["gcc", f"-I{HEADER.parent}"], expressions), self.values(peer_compiler(), expressions)
        )

    def test_constants_and_handles_have_the_peers_values(self) -> None:
        header = peer_header("-dD")
        known = set(re.findall(r"\w+", header)) - set(re.findall(r"#define (\w+) .*REMOVED", header)) - UNCOMPARED
        names = [name for name, *_ in rows("constants") + rows("handles") if name in known]
        self.assertGreater(len(names), 300)
        self.assert_same(names)

    def test_types_have_the_peers_layout(self) -> None:
        types = "Status Aint Offset Count Fint Comm Datatype Errhandler File Group Info Message Op Request Win T_enum"
        fields = [f"offsetof(MPI_Status, MPI_{field})" for field in ("SOURCE", "TAG", "ERROR")]
        self.assert_same([f"sizeof(MPI_{type})" for type in types.split()] + fields)

    def test_prototypes_agree_with_the_peers(self) -> None:
        shared = declared_functions(peer_header())
        ours = [line for line in HEADER.read_text().splitlines() if declared_functions(line) & shared]
        # The peers differ from the standard, and from each other, in const and in the names of extensions' types.
        ours = [line for line in ours if "MPIX_Grequest" not in line]
        self.assertGreater(len(ours), 800)
        source = "#define const\n#include <mpi.h>\n" + "\n".join(ours)
        run(*peer_compiler(), "-w", "-fsyntax-only", "-xc", "-", text=source)

    def test_all_that_the_peers_header_declares_is_exported(self) -> None:
        header, theirs, ours = peer_header(), exports(peer_library(LIBRARY)), exports(FOLDER / LIBRARY)
        variables = set(re.findall(r"\w+", " ".join(re.findall(r"extern [^;]*;", header)))) & theirs.keys()
        self.assertGreater(len(variables), 5)
        self.assertEqual((declared_functions(header) & theirs.keys()) - ours.keys(), set())
        # An executable may hold a copy of a variable, of the size that it has in the peer.
        self.assertEqual({name: ours.get(name) for name in variables}, {name: theirs[name] for name in variables})

    def test_fortran_handles_have_the_peers_values(self) -> None:
        column = {"openmpi": 4, "mpich": 5}[ABI]
        folders = [option.removeprefix("-I") for option in peer_compiler()[1:]]
        text = "".join(path.read_text() for folder in folders for path in Path(folder).glob("mpif*.h"))
        theirs = {name: int(value) % 2**32 for name, value in re.findall(r"(?i)parameter *\((\w+)=(-?\d+)\)", text)}
        ours = {row[0]: int(row[column], 0) for row in rows("handles") if row[0] in theirs.keys() - UNCOMPARED}
        self.assertGreater(len(ours), 90)
        self.assertEqual(ours, {name: theirs[name] for name in ours})

    def test_the_peers_fortran_procedures_are_exported(self) -> None:
        names = {"openmpi": ("libmpi_mpifh.so.40", "libmpi_usempif08.so.40"), "mpich": ("libmpichfort.so.12",)}[ABI]
        theirs = {name for library in names for name in exports(peer_library(library))}
        procedures = {name for name in theirs if re.fullmatch(r"mpi_\w+|MPI_[A-Z_0-9]+|pmpi_\w+_f08_", name)}
        # Not part of any interface: MPICH's internal variables and misnamed extensions, and a stray of Open MPI's.
        procedures -= {
            name for name in procedures if re.match("MPI_F_(ARG|ERR)|mpi_delete_e|pmpi_ineighbor.*init", name)
        }
        self.assertGreater(len(procedures), 1500)
        self.assertEqual(procedures - exports(FOLDER / names[0]).keys() - exports(FOLDER / LIBRARY).keys(), set())


if __name__ == "__main__":
    unittest.main()
