"""Usage: tools_test.py MOCKS PROGRAMS [LINK_FLAG...]. The launcher, the doctor and the Fortran bindings, on the mock drivers."""
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BIN = Path(os.environ["STAGE"]) / "bin"
MOCKS, PROGRAMS = Path(sys.argv[1]), Path(sys.argv[2])


def socket(index: int, bus: list[str]) -> str:
    """Two cores, and the mock's GPU of that bus if there is one."""
    def cpus(bits: int) -> str:
        return f'cpuset="{bits:#x}" complete_cpuset="{bits:#x}" nodeset="0x1" complete_nodeset="0x1"'
    cores = "".join(f'<object type="Core" os_index="{cpu}" {cpus(1 << cpu)}>'
                    f'<object type="PU" os_index="{cpu}" {cpus(1 << cpu)}/></object>' for cpu in (2 * index, 2 * index + 1))
    gpus = "".join(f'<object type="PCIDev" pci_busid="0000:{each}:00.0" pci_type="0302 [10de:2330] [10de:16c1] a1"/>'
                   for each in bus)
    return f'<object type="Package" os_index="{index}" {cpus(3 << 2 * index)}>{cores}{gpus}</object>'


class Tools(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.describe(["1a"], ["0a"])

    def describe(self, *buses: list[str]) -> None:
        sets = 'cpuset="0xf" complete_cpuset="0xf" nodeset="0x1" complete_nodeset="0x1"'
        (self.folder / "machine.xml").write_text(
            f'<?xml version="1.0"?>\n<topology version="2.0">\n<object type="Machine" os_index="0" {sets} '
            f'allowed_cpuset="0xf" allowed_nodeset="0x1"><object type="NUMANode" os_index="0" {sets}/>'
            f'{socket(0, buses[0])}{socket(1, buses[1])}</object></topology>')

    def run_with(self, *command: str | Path, vendor: str = "cuda", status: int = 0, **env: str) -> str:
        kept = {name: value for name, value in os.environ.items() if "_VISIBLE_DEVICES" not in name}
        kept |= {"LD_LIBRARY_PATH": str(MOCKS / vendor), "HWLOC_XMLFILE": str(self.folder / "machine.xml")}
        done = subprocess.run(command, env=kept | env, cwd=self.folder, text=True, capture_output=True, timeout=60)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def seen(self, options: str, variable: str = "CUDA_VISIBLE_DEVICES", vendor: str = "cuda", **env: str) -> str:
        lines = self.run_with(BIN / "mpiexec", *options.split(), "sh", "-c", f"echo $PMI_RANK ${{{variable}-all}}",
                              vendor=vendor, status=0, **env)
        return " ".join(line.split()[1] for line in sorted(lines.splitlines()))

    def test_by_default_every_rank_sees_what_the_launcher_does(self) -> None:
        self.assertEqual(self.seen("-n 2"), "all all")
        self.assertEqual(self.seen("-n 2 --gpu-bind none", CUDA_VISIBLE_DEVICES="1,0"), "1,0 1,0")

    def test_each_rank_gets_its_nearest_gpu(self) -> None:
        self.assertEqual(self.seen("-n 2 --gpu-bind closest"), "1 0")
        self.assertEqual(self.seen("-n 4 --gpu-bind=closest"), "1 1 0 0")

    def test_no_gpu_is_shared_while_another_is_idle(self) -> None:
        self.assertEqual(self.seen("-n 2 --gpu-bind closest --map-by core"), "1 0")
        self.assertEqual(self.seen("-n 3 --gpu-bind closest --bind-to none"), "0 1 0")
        self.describe([], ["0a"])
        self.assertEqual(self.seen("-n 2 --gpu-bind closest"), "1 0")

    def test_the_choice_is_among_those_that_the_ranks_may_see(self) -> None:
        self.assertEqual(self.seen("-n 2 --gpu-bind closest", CUDA_VISIBLE_DEVICES="1,0"), "1 0")
        self.assertEqual(self.seen("-n 2 --gpu-bind closest -x CUDA_VISIBLE_DEVICES=1"), "1 1")

    @unittest.skipUnless((MOCKS / "hip").exists(), "there is no mock of HIP")
    def test_hip_has_a_variable_of_its_own(self) -> None:
        self.assertEqual(self.seen("-n 2 --gpu-bind closest", "HIP_VISIBLE_DEVICES", vendor="hip"), "1 0")

    def test_bad_requests_are_refused(self) -> None:
        text = self.run_with(BIN / "mpiexec", "--gpu-bind", "closest", "true", status=1, CUDA_VISIBLE_DEVICES="")
        self.assertIn("--gpu-bind finds no GPU on", text)
        self.assertIn("did you mean closest?", self.run_with(BIN / "mpiexec", "--gpu-bind", "closet", "true", status=1))

    def test_the_report_and_the_doctor_show_the_gpus(self) -> None:
        report = self.run_with(BIN / "mpiexec", "-n", "2", "--gpu-bind", "closest", "--report-bindings", "true")
        self.assertIn("CPUs 0-1, and sees the GPU at 0000:1A:00.0 (Mock GPU) by CUDA_VISIBLE_DEVICES=1", report)
        self.assertIn("CUDA_VISIBLE_DEVICES=0 is Mock GPU at 0000:0A:00.0, near CPUs 2-3", self.run_with(BIN / "tutti", "doctor"))

    def test_the_benchmark_checks_and_prints_each_case(self) -> None:
        table = self.run_with(BIN / "mpiexec", "-n", "2", PROGRAMS / "gpu_bench", "65536")
        self.assertEqual(len(re.findall(r"^(latency|stream|allreduce) +\d+( +[\d.]+){5}$", table, re.M)), 9)

    @unittest.skipUnless((BIN.parent / "include/mpi_f08.mod").exists(), "there are no Fortran modules")
    def test_fortran_takes_device_memory(self) -> None:
        self.run_with(BIN / "mpifort", Path(__file__).with_name("sections.f90"), f"-L{MOCKS}/cuda", "-lcuda", *sys.argv[3:])
        self.run_with(BIN / "mpiexec", "-n", "2", "./a.out")


unittest.main(argv=sys.argv[:1])
