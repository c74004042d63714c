"""Jobs under launchers that are not Tutti's. Each class is one launcher, and a test of its own in CTest."""
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import unittest
from pathlib import Path
from typing import Any

from tests.cluster.support import ACTOR, ENTER_HOST, MPIEXEC, STAGE, TUTTI, ClusterTest
from slurm import start_slurm
from tests.tools.support import PATIENCE

HERE = Path(__file__).resolve().parent
GUEST = str(STAGE / "tests/guest")
PEERS = Path(os.environ.get("TUTTI_PEERS", Path.home() / ".cache/tutti-peers"))
OPEN_MPI = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--mca", "odls_base_sigkill_timeout", "0"]
ALONE = ["0/1 app 0, 1 on the node"]


def introductions(*nodes: int) -> list[str]:
    """What ranks print that are dealt to the nodes in blocks of these sizes."""
    neighbours = [count for count in nodes for _ in range(count)]
    return [f"{rank}/{len(neighbours)} app 0, {count} on the node" for rank, count in enumerate(neighbours)]


class Launched(ClusterTest):
    """What holds under every launcher. `launcher` starts three ranks, on nodes of the sizes in `nodes`."""
    launcher: list[str]
    nodes: tuple[int, ...] = (3,)
    abort_status = 7
    first_host: list[str] = []

    def find(self, program: str) -> str:
        return shutil.which(program) or self.skipTest(f"{program} is not installed")

    def run_job(self, *command: str) -> tuple[int, list[str], str]:
        job = self.start(*self.launcher, *command)
        out, errors = job.communicate("", PATIENCE)
        self.wait_until(lambda: not self.processes())
        return job.returncode, sorted(out.splitlines()), errors

    def assert_prints(self, lines: list[str], *command: str) -> None:
        self.assertEqual(self.run_job(*command), (0, lines, ""))

    def test_ranks_find_each_other(self) -> None:
        self.assert_prints(introductions(*self.nodes), GUEST, "introduce")

    def test_abort_ends_the_job(self) -> None:
        status, _, errors = self.run_job(GUEST, "give_up")
        self.assertEqual(status, self.abort_status, errors)
        self.assertRegex(errors, r"tutti: rank 2 on \S+: MPI_Abort was called with code 7\n")
        self.assertRegex(errors, r"tutti: call stacks.*\n  rank 2:\n(.*\n)+ +MPI_Abort\n")
        self.assertEqual(errors.count("tutti:"), 2, errors)

    def test_a_crash_ends_the_job(self) -> None:
        self.assertNotEqual(self.run_job(GUEST, "crash")[0], 0)

    def test_a_status_after_finalize_is_the_jobs(self) -> None:
        status, lines, errors = self.run_job(GUEST, "fail_after_finalize")
        self.assertEqual(status, 5, errors)
        self.assertIn("finalized", lines)

    def test_spawn(self) -> None:
        self.assert_prints(["the ranks add up to 10"], GUEST, "spawn")

    def test_a_profile_has_every_rank_and_the_spawned_job(self) -> None:
        status, lines, errors = self.run_job(TUTTI, "profile", "-o", f"{self.folder}/run.html", GUEST, "spawn")
        self.assertEqual((status, lines), (0, ["the ranks add up to 10"]), errors)
        report = json.loads((self.folder / "run.json").read_text())
        self.assertEqual([program["ranks"] for program in report["programs"]], [[0, 1, 2], [3, 4]], errors)
        self.assertEqual(len({row["node"] for row in report["per_rank"]}), len(self.nodes))

    def test_what_a_rank_starts_is_a_job_of_its_own(self) -> None:
        self.assert_prints([*ALONE, "shell 0"], ACTOR, f"1:shell={GUEST} introduce", "barrier", "finish")
        self.assert_prints(sorted(introductions(2) * 3), MPIEXEC, "-n", "2", GUEST, "introduce")


class Served(Launched):
    """And what the daemons do alike under every launcher."""

    def test_a_deadlock_is_reported(self) -> None:
        status, _, errors = self.run_job(GUEST, "deadlock")
        self.assertNotEqual(status, 0)
        self.assertRegex(errors, r"tutti: deadlock: .*\n(  rank \d +MPI_Recv.*guest.c:\d+\n){3}")

    def test_names(self) -> None:
        self.assert_prints(["harbour"] * 3, GUEST, "names")

    def test_the_registry_and_tutti_ps(self) -> None:
        job = self.start(*self.launcher, ACTOR, "2:put=greeting", "barrier", "0:id", "0:input", "barrier", "finish")
        name = self.read_line(job)
        self.assertEqual(sum(line.startswith(name) for line in self.output(*self.first_host, TUTTI, "ps")), 3)
        self.assertIn('"b', self.output(*self.first_host, TUTTI, "registry", "get", f"{name}:2", "greeting")[0])
        self.finish(job)


class Hydra(Launched):
    def setUp(self) -> None:
        super().setUp()
        self.launcher = [self.find("mpiexec.hydra"), "-n", "3"]

    def test_the_other_protocols(self) -> None:
        for options in ["-pmi-port"], ["-genv", "PMI_VERSION", "2"]:
            with self.subTest(options):
                self.assert_prints(introductions(3), *options, GUEST, "introduce")

    def test_the_variables_of_an_outer_step_do_no_harm(self) -> None:
        self.assert_prints(introductions(3), "-genv", "PMI_JOBID", "7.0", GUEST, "introduce")

    def test_more_ranks_than_one_gathers(self) -> None:
        self.launcher[-1] = "35"
        self.assert_prints(sorted(introductions(35)), GUEST, "introduce")

    def test_several_programs(self) -> None:
        self.assert_prints([f"{rank}/4 app {rank // 3}" for rank in range(4)],
                           ACTOR, "who", "finish", ":", "-n", "1", ACTOR, "who", "finish")

    def test_more_peers_than_the_soft_limit_on_descriptors(self) -> None:
        for launcher in self.launcher[0], MPIEXEC:
            self.output(launcher, "-n", "26", "prlimit", "--nofile=24:", GUEST, "meet_everyone",
                        env={"TUTTI_TRANSPORTS": "tcp", "TUTTI_INTERFACES": "lo"})

    def test_a_signal_that_the_ranks_ignore_ends_nothing(self) -> None:
        self.assert_prints(["shell 0"], ACTOR, "ignore-term", "barrier", "0:shell=kill -TERM 0", "barrier", "finish")

    def test_a_rank_that_never_comes_is_told_of(self) -> None:
        job = self.start(*self.launcher, GUEST, "introduce", ":", "-n", "1", "sleep", "100",
                         env={"TUTTI_LINK_TIMEOUT": "4"}, stderr=subprocess.STDOUT)
        self.assertRegex(self.read_line(job), "tutti: rank 0 on .*: still waiting, after 4 s, for all 4 ranks")


class HydraNodes(Served):
    """The daemons form a chain, so the second passes on the control messages of the third."""
    nodes = 1, 1, 1

    def setUp(self) -> None:
        super().setUp()
        first, _, last = self.make_hosts("n1", "n2", "n3")
        self.last_network = os.readlink(f"/proc/{last.pid}/ns/net")
        self.first_host = first.enter
        self.launcher = [*first.enter, "env", f"CLUSTER={self.folder}", self.find("mpiexec.hydra"), "-launcher", "rsh",
                         "-launcher-exec", ENTER_HOST, "-localhost", first.address, "-hosts", "n1,n2,n3",
                         "-genv", "TUTTI_LAUNCH_FANOUT", "1", "-n", "3"]

    def test_a_lost_daemon_ends_a_job_that_is_still_in_mpi(self) -> None:
        job = self.start(*self.launcher, ACTOR, "barrier", "2:finish", "2:say=up", "hang")
        self.assertEqual(self.read_line(job), "up")
        daemons = [pid for pid, name in self.processes().items() if name == "tutti-launcher"]
        os.kill(next(pid for pid in daemons if os.readlink(f"/proc/{pid}/ns/net") == self.last_network), signal.SIGKILL)
        self.assertIn("lost the node n3", job.communicate("", PATIENCE)[1])

    def test_a_node_out_of_reach_is_named(self) -> None:
        status, _, errors = self.run_job("-genv", "TUTTI_INTERFACES", "lo", GUEST, "introduce")
        self.assertNotEqual(status, 0)
        self.assertRegex(errors, "n2 cannot reach n1|n3 cannot reach n2")


class OpenMpi(Launched):
    def setUp(self) -> None:
        super().setUp()
        self.launcher = [self.find(OPEN_MPI[0]), *OPEN_MPI[1:], "-n", "3"]


class Prrte(Launched):
    def setUp(self) -> None:
        super().setUp()
        program = shutil.which("prterun") or self.find(str(PEERS / "ompi5/bin/prterun"))
        self.launcher = [program, "--allow-run-as-root", "--map-by", ":oversubscribe", "-n", "3"]


class PrrteNodes(Prrte):
    nodes = 1, 1, 1

    def setUp(self) -> None:
        super().setUp()
        first, _, _ = self.make_hosts("n1", "n2", "n3")
        self.launcher = [*first.enter, "env", f"CLUSTER={self.folder}", *self.launcher[:2], "--host", "n1,n2,n3", "-n", "3",
                         "--map-by", "node", "--prtemca", "plm_ssh_agent", ENTER_HOST]

    def run_job(self, *command: str) -> tuple[int, list[str], str]:
        status, lines, errors = super().run_job(*command)
        # PRRTE warns whenever its agent has run exec before the parent's own setpgid.
        return status, lines, re.sub(r".*plm:ssh: Warning: setpgid.*\n", "", errors)


class SlurmPmix(Launched):
    nodes = 2, 1
    plugin = "pmix"

    def setUp(self) -> None:
        super().setUp()
        self.launcher = [*start_slurm(self, self.make_hosts("n1", "n2")), "srun", "--quiet", f"--mpi={self.plugin}",
                         "-N2", "-n3"]

    def test_ranks_dealt_in_turn(self) -> None:
        self.assert_prints([f"{rank}/3 app 0, {2 - rank % 2} on the node" for rank in range(3)],
                           "--distribution=cyclic", GUEST, "introduce")


class SlurmPmi2(SlurmPmix):
    plugin = "pmi2"
    abort_status = 137


class SlurmAllocation(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        self.slurm = start_slurm(self, self.make_hosts("n1", "n2", "n3"))
        self.salloc = [*self.slurm, "salloc", "--quiet", "--nodes=3", "--ntasks=4"]

    def test_srun_without_a_protocol_is_refused(self) -> None:
        lines, errors = self.finish(self.start(*self.slurm, "srun", "--mpi=none", "-n2", GUEST, "introduce"), 1)
        self.assertEqual(lines, [])
        self.assertRegex(errors, "one of several .SLURM_STEP_NUM_TASKS=2.* Use 'srun --mpi=pmix'")

    def test_a_program_alone_is_a_job_of_one(self) -> None:
        self.assertEqual(self.output(*self.salloc, GUEST, "introduce"), ALONE)

    def test_a_program_in_a_shell_of_several_tasks_is_a_job_of_one(self) -> None:
        script = f'[ "$SLURM_PROCID" != 0 ] || {GUEST} introduce >log 2>&1'
        terminal, follower = os.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, follower)
        self.finish(self.start(*self.slurm, "srun", "--pty", "-n2", "sh", "-c", script, stdin=follower, stdout=follower))
        self.assertEqual((self.folder / "log").read_text().splitlines(), ALONE)

    def test_a_batch_script(self) -> None:
        script = f"{GUEST} introduce && {MPIEXEC} {GUEST} introduce | sort && echo done || echo failed"
        self.output(*self.slurm, "sbatch", "--nodes=3", "--ntasks=4", "--output=log", "--wrap", script)
        log = self.folder / "log"
        self.wait_until(lambda: log.exists() and log.read_text().endswith(("done\n", "failed\n")))
        self.assertEqual(log.read_text().splitlines(), [*ALONE, *introductions(2, 1, 1), "done"])

    def test_mpiexec_starts_its_daemons_as_steps(self) -> None:
        script = "echo $(hostname) $OMPI_COMM_WORLD_RANK; exec $0 introduce"
        command = [*self.salloc, MPIEXEC, "sh", "-c", script, GUEST]
        lines = self.output(*command, env={"TUTTI_LAUNCH_FANOUT": "1", "SLURM_LABELIO": "1"})
        self.assertEqual(sorted(lines), [*introductions(2, 1, 1), "n1 0", "n1 1", "n2 2", "n3 3"])
        self.wait_until(lambda: not self.processes())

    def test_mpiexec_starts_in_a_job_with_gpus_and_each_node_keeps_its_own(self) -> None:
        script = "echo $(hostname) $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES"
        for options in ["-n2", "--gpus=4"], ["-n4", "--gpus-per-task=1"], ["--gpus-per-node=2", "--ntasks-per-gpu=1"]:
            lines = self.output(*self.slurm, "salloc", "--quiet", "-N2", *options, MPIEXEC, "sh", "-c", script,
                                env={"SLURM_EXACT": "1"})
            self.assertRegex(max(lines), r"^(n[23]) \1 0,1$")

    def test_on_slingshot_all_ranks_have_one_vni(self) -> None:
        prolog = self.folder / "prolog"
        prolog.write_text("""#!/bin/sh
            [ "$SLURM_STEP_NUM_NODES" = 1 ] && exit
            echo "export SLINGSHOT_VNIS=4$SLURM_STEP_ID"
            """)
        prolog.chmod(0o755)
        with_adapter = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /sys/class && mkdir /sys/class/cxi && exec "$@"', "sh"]
        lines = self.output(*self.salloc, *with_adapter, MPIEXEC, "sh", "-c", "echo $SLINGSHOT_VNIS",
                            env={"SLURM_TASK_PROLOG": str(prolog)})
        self.assertEqual(lines, ["40"] * 4)
        self.wait_until(lambda: not self.processes())

    def test_the_benchmark_runs_beside_the_sites_mpi(self) -> None:
        compare = [str(HERE / "../../bench/compare.py"), "cluster", "--tutti", str(STAGE), "--only", "barrier", "--rounds", "1"]
        site = ["--site-compiler", str(STAGE / "bin/mpicc"), "--site-launcher", "srun --mpi=pmi2 -N2 -m cyclic"]
        lines = self.output(*self.salloc, *compare, *site, env={"TUTTI_CC": f"gcc {os.environ.get('LINK_FLAGS', '')}"})
        self.assertRegex(lines[1], r"^cluster_barrier +[\d.]+ +[\d.]+ +- +[\d.]+$")

    def test_every_byte_passes_through_srun(self) -> None:
        data = bytes(range(256)) * 4000
        (self.folder / "in").write_bytes(data)
        self.output(*self.salloc, "sh", "-c", f"{MPIEXEC} --host n2 -n 1 cat <in >out")
        self.assertEqual((self.folder / "out").read_bytes(), data)

    def test_each_task_may_run_an_mpiexec_on_its_own_host(self) -> None:
        lines = self.output(*self.slurm, "srun", "-N2", "-n2", MPIEXEC, "-n", "1", "hostname")
        self.assertEqual(sorted(lines), ["n1", "n2"])


class SlurmCleanUp(ClusterTest):
    def test_a_node_whose_ranks_skip_their_exit_handlers_takes_no_other_with_it(self) -> None:
        # Like cgroup, and unlike linuxproc, this tracker finds the daemon that a step leaves behind, and kills it.
        srun = [*start_slurm(self, self.make_hosts("n1", "n2"), "pgid"), "srun", "--quiet", "--mpi=pmi2", "-N2", "-n3"]
        for scenario in "first_leaves_last", "last_leaves_last":
            with self.subTest(scenario):
                self.assertEqual(self.output(*srun, GUEST, scenario), ["finished"])


class Unreachable(ClusterTest):
    def assert_refused(self, message: str, **options: Any) -> None:
        lines, errors = self.finish(self.start(GUEST, "introduce", **options), 1)
        self.assertEqual(lines, [])
        self.assertRegex(errors, rf"tutti: .*{message}.*put 'mpiexec -n 1' before the program\n\Z")

    def test_one_of_several_never_runs_alone(self) -> None:
        (self.folder / "libpmix.so.2").touch()
        for message, env in {
            "OMPI_COMM_WORLD_SIZE=4": {"OMPI_COMM_WORLD_SIZE": "4"},
            "PMI_SIZE=2": {"PMI_SIZE": "2"},
            "PMI_FD is '99', which is no open socket": {"PMI_FD": "99", "PMI_SIZE": "2"},
            "PMI_PORT is 'nowhere', which is not HOST:PORT": {"PMI_PORT": "nowhere", "PMI_ID": "0"},
            "cannot load PMIx": {"PMIX_NAMESPACE": "a", "PMIX_RANK": "0", "LD_LIBRARY_PATH": str(self.folder)},
        }.items():
            with self.subTest(message):
                self.assert_refused(message, env=env)
                self.assertEqual(self.output(MPIEXEC, "-n", "1", GUEST, "introduce", env=env), ALONE)

    def test_a_launcher_that_talks_nonsense(self) -> None:
        for answer, message in {b"": "has closed its PMI connection", b"\x1b[2J\n": r"sent '\?\[2J\?', which is no",
                                b"cmd=response_to_init rc=-1 msg=no\n": "reports error -1: no"}.items():
            ours, theirs = socket.socketpair()
            with self.subTest(message), ours, theirs:
                ours.sendall(answer)
                ours.shutdown(socket.SHUT_WR)
                self.assert_refused(message, pass_fds=[theirs.fileno()],
                                    env={"PMI_FD": str(theirs.fileno()), "PMI_RANK": "0", "PMI_SIZE": "2"})


class Run(ClusterTest):
    def test_arguments_and_status_are_the_programs(self) -> None:
        words = ["--help", "--", "ps", "a  b", ""]
        job = self.start(TUTTI, "run", "sh", "-c", 'printf "%s\\n" $$ "$@"; exit 3', "sh", *words)
        self.assertEqual(self.finish(job, 3), ([str(job.pid), *words], ""))

    def test_a_program_that_cannot_run(self) -> None:
        (self.folder / "notes").touch()
        self.assert_fails(127, "cannot run 'absent': No such file", TUTTI, "run", "absent")
        self.assert_fails(126, "cannot run 'notes': Permission denied", TUTTI, "run", "--", "notes")
        self.assert_fails(1, "run needs a program", TUTTI, "run")

    def test_each_peers_binary_under_the_others_launcher(self) -> None:
        sources = [HERE / "guest.c", HERE / "../faults/scenario.c", HERE / "../mpi/check.c"]
        for abi, launcher in ("openmpi", ["mpiexec.hydra"]), ("mpich", OPEN_MPI):
            if not any((STAGE / "lib/tutti" / abi).glob("libmpi.so*")):
                self.skipTest(f"the {abi} abi is not built")
            self.output(f"mpicc.{abi}", "-w", f"-I{HERE}/../faults", f"-I{HERE}/../mpi", *sources, "-o", abi)
            lines = self.output(*launcher, "-n", "2", TUTTI, "run", f"./{abi}", "introduce")
            self.assertEqual(sorted(lines), introductions(2))


del Launched, Served

if __name__ == "__main__":
    unittest.main()
