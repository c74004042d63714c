"""The Debian package, installed as the README says beside Debian's Open MPI and MPICH, and then removed."""
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from shell import HAS_OPENMPI_ABI, SOURCE, ShellTest

CHOICES = "update-alternatives --query mpi; update-alternatives --query mpirun; ls /usr/bin /usr/share/man/man1"
LIBRARIES = "ldconfig -p | grep -E 'mpi|shmem'"


def readme_commands() -> list[str]:
    blocks = re.findall(r"```sh\n(.*?)```", (SOURCE / "README.md").read_text(), re.DOTALL)
    return str(next(block for block in blocks if "./dev package" in block)).splitlines()


class DebianPackage(ShellTest):
    def enter_private_system(self) -> bool:
        (self.folder / "layers").mkdir()
        command = ["unshare", "--mount", str(Path(__file__).parent / "private_system.sh"), str(self.folder / "layers")]
        holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.addCleanup(holder.communicate)
        if not holder.stdout or holder.stdout.readline() != b"ready\n":
            return False
        type(self).entrance = ["nsenter", "--mount", f"--target={holder.pid}"]
        return True

    def check_contents(self) -> None:
        depends = self.sh("dpkg-deb --field build/packages/tutti_*.deb Depends")
        # Only the peers' C++ libraries, which throw to the program, use the shared libstdc++.
        self.assertEqual(set(re.findall(r"\blib[\w+.-]+", depends)) - {"libstdc++6"},
                         {"libc6", "libgcc-s1", "libhwloc15", "libdw1"})
        for line in self.sh("dpkg-deb --contents build/packages/tutti_*.deb").splitlines():
            self.assertRegex(line, r"^(l|[d-]rw.r-.r-.).* root/root ")
            self.assertNotRegex(line, r" \./usr/(?!lib/tutti/)\S*\.so", "the loader might find it")

    def follow_readme(self, may_install: bool) -> None:
        output = ""
        for command in readme_commands():
            if command.startswith("./dev package") or (command.startswith("sudo ") and not may_install):
                continue
            if " lmp " in command and not (HAS_OPENMPI_ABI and shutil.which("lmp")):
                print(f"Skipped, for want of LAMMPS or the Open MPI ABI: {command}")
                continue
            output += self.sh(command.removeprefix("sudo "))
        self.assertRegex(output, r"(?s)with Tutti.*\nCorrect: ")

    def use_as_the_systems_mpi(self) -> None:
        self.build_with_cmake("C")
        self.sh("printf 'localhost slots=3\n' >openmpi_hosts; printf 'localhost:3\n' >mpich_hosts")
        self.assert_sums("mpirun -np 3 --hostfile openmpi_hosts --oversubscribe --bind-to none -x A=1 cmake/sum_C")
        self.assert_sums("mpiexec -n 3 -f mpich_hosts -ppn 3 -genv A 1 -l -wdir cmake ./sum_C")
        self.sh('mpicc.openmpi "$PROJECT/sum.c" -o theirs')
        if HAS_OPENMPI_ABI:
            self.assert_sums("mpiexec -n 3 ./theirs")

    def test_it_takes_the_other_mpis_place_and_gives_it_back(self) -> None:
        self.sh('cpack --config "$STAGE/../CPackConfig.cmake" -G DEB -B build/packages; ln -s "$SOURCE/examples" .')
        self.check_contents()
        if not self.enter_private_system():
            self.sh("dpkg-deb --extract build/packages/tutti_*.deb root")
            self.environment["PATH"] = f"{self.folder}/root/usr/lib/tutti/bin:{self.environment['PATH']}"
            self.follow_readme(may_install=False)
            self.use_as_the_systems_mpi()
            self.skipTest("overlays are forbidden here: the package ran unpacked, without dpkg or update-alternatives")

        self.sh("dpkg --purge tutti; update-alternatives --auto mpi; update-alternatives --auto mpirun")
        choices, libraries = self.sh(CHOICES), self.sh(LIBRARIES)
        self.follow_readme(may_install=True)
        self.use_as_the_systems_mpi()
        self.assert_sums('gcc "$PROJECT/sum.c" $(pkg-config --cflags --libs tutti) -o ours; mpiexec -n 3 ./ours')
        for link in re.findall(r"^(?:Link:| \S+) (/usr/bin/\w+\+*)$", choices, re.MULTILINE):
            self.assertIn("Tutti", self.sh(f"{link} {'--version' if link[-3:] in ('run', 'xec') else '-showme:version'}"))
            self.assertIn("Tutti", self.sh(f"zcat /usr/share/man/man1/{Path(link).name}.1.gz"))

        self.assertEqual(self.sh(f"ldconfig; {LIBRARIES}"), libraries)
        self.assertNotIn("tutti", self.sh("ldd ./theirs"))
        self.sh("update-alternatives --set mpirun /usr/bin/mpirun.mpich")
        self.assertIn("HYDRA", self.sh("mpiexec --version"))
        self.assertIn("update-alternatives --set mpirun", self.sh("tutti doctor"))
        self.sh("update-alternatives --auto mpirun; dpkg --remove tutti; test ! -e /usr/lib/tutti")
        self.assertEqual(self.sh(CHOICES), choices)


if __name__ == "__main__":
    unittest.main()
