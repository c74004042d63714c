"""The compiler wrappers and the audit library, in a moved copy of the tree whose libraries are mocks."""
import shlex
import shutil
import unittest
from pathlib import Path

from support import STAGE, ToolTest

LINKED = "int puts(const char*); const char* maker(void); int main(void) { puts(maker()); }"
OPENING = """#include <dlfcn.h>
int puts(const char*);
int main(int count, char** names) {
    while (--count) puts(((const char* (*)(void))dlsym(dlopen(*++names, RTLD_NOW), "maker"))());
}"""


class Linking(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        self.prefix = self.folder / "moved, tree"
        for name in "bin/mpiexec", "bin/mpicc", "bin/mpic++", "lib/tutti/libtutti_audit.so":
            (self.prefix / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(STAGE / name, self.prefix / name, follow_symlinks=False)
        self.mpiexec, self.mpicc = self.prefix / "bin/mpiexec", self.prefix / "bin/mpicc"

    def compile(self, compiler: str | Path, source: str, *flags: str | Path) -> None:
        self.finish(self.start(compiler, "-xc", "-", "-xnone", *flags), stdin=source)

    def library(self, path: Path, maker: str) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        source = f'const char* maker(void) {{ return "{maker}"; }}'
        self.compile("gcc", source, "-shared", "-fPIC", f"-Wl,-soname,{path.name}", "-o", path)
        return path

    def test_the_constants_cost_no_warning_in_cxx(self) -> None:
        source = "#include <mpi.h>\nMPI_Comm comm = MPI_COMM_WORLD; MPI_Status* status = MPI_STATUS_IGNORE;"
        flags = "-Wold-style-cast", "-Werror", "-fsyntax-only", "-xc++", "-"
        self.finish(self.start(STAGE / "bin/mpicxx", *flags), stdin=source)

    def test_what_mpicc_links_runs_alone(self) -> None:
        (self.prefix / "lib/libmpi_abi.so").symlink_to(self.library(self.prefix / "lib/libmpi_abi.so.1", "ours").name)
        self.compile(self.mpicc, LINKED, "-o", "program")
        self.assertEqual(self.output("./program"), ["ours"])
        self.assertRegex("".join(self.output("readelf", "-d", "program")), "RUNPATH")

    def test_queries_print_parts_of_the_command(self) -> None:
        def words(*arguments: str | Path) -> list[str]:
            env = {"TUTTI_CC": "", "OMPI_CC": "ccache cc", "MPICH_CC": "unused", "TUTTI_CXX": "clang++"}
            return shlex.split(self.output(*arguments, env=env)[0])

        include, link = f"-I{self.prefix}/include", words(self.mpicc, "--showme:link")
        self.assertEqual([link[0], link[-1]], [f"-L{self.prefix}/lib", "-lmpi_abi"])
        self.assertEqual(words(self.mpicc, "-showme:compile"), [include])
        self.assertEqual(words(self.mpicc, "-compile-info"), ["ccache", "cc", include])
        self.assertEqual(words(self.mpicc, "-show", "a b.c"), ["ccache", "cc", include, "a b.c", *link])
        self.assertEqual(words(self.mpicc, "-show", "-c", "a.c"), ["ccache", "cc", include, "-c", "a.c"])
        self.assertEqual(words(self.prefix / "bin/mpic++", "-link-info"), ["clang++", include, *link])
        self.assert_fails(1, "cannot run the compiler 'absent'", "env", "TUTTI_CC=absent", self.mpicc, "a.c")

    def test_our_library_beats_rpath(self) -> None:
        self.library(self.prefix / "lib/tutti/mpich/libmpi.so.12", "ours")
        theirs = self.library(self.folder / "peer/libmpi.so.12", "theirs")
        self.compile("gcc", LINKED, theirs, f"-Wl,--disable-new-dtags,-rpath,{theirs.parent}", "-o", "program")
        self.assertEqual(self.output("./program"), ["theirs"])
        self.assertEqual(self.output(self.mpiexec, "./program"), ["ours"])

    def test_dlopen_gets_our_library_by_any_name_and_other_libraries_stay(self) -> None:
        self.library(self.prefix / "lib/tutti/openmpi/libmpi.so.40", "ours")
        self.library(self.prefix / "lib/libother.so.1", "the prefix's")
        theirs = self.library(self.folder / "peer/libmpi.so.40.30.4", "theirs")
        other = self.library(self.folder / "peer/libother.so.1", "theirs")
        (theirs.parent / "libmpi.so").symlink_to(theirs.name)
        self.compile("gcc", OPENING, f"-Wl,-rpath,{theirs.parent}", "-o", "program")
        for name in "libmpi.so.40", "libmpi.so", str(theirs), f"{theirs.parent}/libmpi.so":
            self.assertEqual(self.output(self.mpiexec, "./program", name, other.name), ["ours", "theirs"], name)


if __name__ == "__main__":
    unittest.main()
