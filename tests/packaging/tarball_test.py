"""The tarball, moved to a path with a space and chosen by its module, under each of the usual build systems."""
import unittest

from shell import ShellTest


class MovedTarball(ShellTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.sh("""cpack --config "$STAGE/../CPackConfig.cmake" -G TGZ
                  tar xf tutti-*.tar.gz; mv tutti-*/ 'moved tree'; mkdir -p modules/tutti
                  ln -s "$PWD/moved tree"/share/modulefiles/tutti/* modules/tutti""")
        loaded = cls.sh('eval "$(MODULEPATH=$PWD/modules modulecmd bash load tutti 2>/dev/null)"; env -0')
        cls.environment = dict(entry.split("=", 1) for entry in loaded.split("\0") if entry)

    def test_the_module_leads_to_the_tree(self) -> None:
        self.assertEqual(self.sh("command -v mpiexec"), f"{self.folder}/moved tree/bin/mpiexec\n")
        self.assertIn("moved tree", self.sh("man -w tutti-settings"))
        self.assert_sums('mpicc "$PROJECT/sum.c" -o plain; mpiexec -n 3 ./plain')
        self.assertIn("moved tree/lib/libmpi_abi.so.1", self.sh("ldd plain"))

    def test_cmake_finds_it_for_each_language(self) -> None:
        self.build_with_cmake("C", "CXX", "Fortran")
        for language in "C", "CXX", "Fortran":
            self.assert_sums(f"mpiexec -n 3 cmake/sum_{language}")
            self.assertIn("moved tree/lib/libmpi_abi.so.1", self.sh(f"ldd cmake/sum_{language}"))

    def test_meson_finds_it_by_either_method(self) -> None:
        for method in "auto", "config-tool":
            self.assert_sums(f'meson setup -Dmethod={method} {method} "$PROJECT"; ninja -C {method}; '
                             f"mpiexec -n 3 {method}/sum")
            self.assertIn("libmpi_abi.so.1", self.sh(f"readelf -d {method}/sum"))

    def test_autoconf_finds_it(self) -> None:
        output = self.sh('cp "$PROJECT/configure.ac" .; autoconf; ./configure')
        self.assertIn("MPI_Abi_get_version... none required", output)

    def test_pkg_config_finds_it(self) -> None:
        flags = self.sh("pkg-config --cflags --libs tutti")
        for name in "mpi", "mpi-c", "mpi-cxx":
            self.assertEqual(self.sh(f"pkg-config --cflags --libs {name}"), flags)
        self.assert_sums(f'gcc "$PROJECT/sum.c" -o c {flags} mpiexec -n 3 ./c')
        self.assertIn("moved tree", self.sh("ldd c"))
        flags = self.sh("pkg-config --cflags --libs mpi-fort")
        self.assert_sums(f'gfortran "$PROJECT/sum.f90" -o fortran {flags} mpiexec -n 3 ./fortran')

    def test_each_wrapper_honours_each_mpis_way_to_choose_a_compiler(self) -> None:
        for wrapper, language in ("mpicc", "CC"), ("mpiCC", "CXX"), ("mpifort", "FC"), ("mpif77", "FC"):
            for mpi in "TUTTI", "OMPI", "MPICH":
                self.assertEqual(self.sh(f"{mpi}_{language}=chosen {wrapper} --showme:command"), "chosen\n")
        self.assertRegex(self.sh("TUTTI_CC=unused mpicc -cc=chosen -show -c a.c"), r'^chosen -I"[^"]*" -c a.c\n$')
        self.assertIn("takes command, compile", self.sh("mpicc -showme:flags", status=1))


if __name__ == "__main__":
    unittest.main()
