"""Jobs in a scheduler's allocation. Scripts stand in for its launcher, and start every daemon on this host."""
import os
import unittest

from support import MPIEXEC, STAGE, ToolTest

GUEST = STAGE / "tests/guest"
SHOW = ["sh", "-c", "echo $PMI_RANK ${CUDA_VISIBLE_DEVICES-all}"]


class Allocation(ToolTest):
    def launcher(self, name: str, options: int) -> dict[str, str]:
        """It grants GPU 3, and logs its first arguments and whether a daemon has run it."""
        script = self.folder / name
        script.parent.mkdir(parents=True, exist_ok=True)
        words = " ".join(f"${index + 1}" for index in range(options))
        script.write_text(f'#!/bin/sh\necho "{script.name} {words} $INSIDE" >>{self.folder}/calls\nfor last; do :; done\n'
                          'INSIDE=nested CUDA_VISIBLE_DEVICES=3 exec sh -c "$last"\n')
        script.chmod(0o755)
        return {"PATH": f"{self.folder}:{os.environ['PATH']}", "TUTTI_INTERFACES": "lo", "CUDA_VISIBLE_DEVICES": "1"}

    def calls(self) -> list[str]:
        return sorted(" ".join(line.split()) for line in (self.folder / "calls").read_text().splitlines())

    def slurm(self) -> dict[str, str]:
        return self.launcher("srun", 1) | {"SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": "localhost,b", "SLURM_TASKS_PER_NODE": "1,8"}

    def test_a_rank_has_the_gpus_of_its_own_node_unless_the_user_chooses(self) -> None:
        self.assertEqual(sorted(self.output(MPIEXEC, "-n", "2", *SHOW, env=self.slurm())), ["0 1", "1 3"])
        for option in ["-x", "CUDA_VISIBLE_DEVICES=2"], ["-genv", "CUDA_VISIBLE_DEVICES", "2"]:
            self.assertEqual(sorted(self.output(MPIEXEC, "-n", "2", *option, *SHOW, env=self.slurm())), ["0 2", "1 2"])
        passed_on = self.output(MPIEXEC, "-n", "2", "-x", "CUDA_VISIBLE_DEVICES", *SHOW, env=self.slurm())
        self.assertEqual(sorted(passed_on), ["0 1", "1 1"])

    def test_the_universe_is_the_allocation(self) -> None:
        self.assertEqual(self.output(MPIEXEC, "-n", "2", GUEST, "universe", env=self.slurm()), ["9", "9"])

    def test_lsf_starts_the_daemons(self) -> None:
        env = self.launcher("blaunch", 1) | {"LSB_JOBID": "1", "LSB_MCPU_HOSTS": "localhost 1 b 1"}
        self.assertEqual(sorted(self.output(MPIEXEC, *SHOW, env=env)), ["0 1", "1 3"])
        self.assertEqual(self.calls(), ["blaunch b"])

    def test_grid_engine_starts_all_of_them_from_the_first_host(self) -> None:
        hosts = [f"n{index:02}" for index in range(34)]
        (self.folder / "hosts").write_text("".join(f"{host} 1 all.q@{host} UNDEFINED\n" for host in ["localhost", *hosts]))
        env = self.launcher("bin/lx/qrsh", 3) | {"PE_HOSTFILE": "hosts", "SGE_ROOT": str(self.folder), "ARC": "lx"}
        self.assertEqual(len(self.output(MPIEXEC, *SHOW, env=env)), 35)
        self.assertEqual(self.calls(), [f"qrsh -inherit -V {host}" for host in hosts])


if __name__ == "__main__":
    unittest.main()
