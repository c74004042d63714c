import os
import signal
import subprocess
import sys
import unittest

from support import ACTOR, MPIEXEC, ToolTest

CPUS = sorted(os.sched_getaffinity(0))


def shell(ranks: int, script: str) -> list[str]:
    return [MPIEXEC, "-n", str(ranks), "sh", "-c", script]


class Starting(ToolTest):
    def test_programs_are_numbered_in_order(self) -> None:
        lines = self.output(MPIEXEC, "-n", "2", ACTOR, "who", "finish", ":", "--np=1", ACTOR, "who", "finish")
        self.assertCountEqual(lines, ["0/3 app 0", "1/3 app 0", "2/3 app 1"])

    def test_a_program_started_alone_is_a_job_of_one(self) -> None:
        self.assertEqual(self.output(ACTOR, "who", "oversubscribed"), ["0/1 app 0", "oversubscribed false"])

    def test_programs_can_detect_the_launcher(self) -> None:
        script = "echo $OMPI_COMM_WORLD_RANK$PMI_RANK$MPI_LOCALRANKID $OMPI_COMM_WORLD_SIZE$PMI_SIZE$MPI_LOCALNRANKS"
        self.assertCountEqual(self.output(*shell(2, script)), ["000 222", "111 222"])

    def test_options_reach_their_own_program_and_arguments_stay_text(self) -> None:
        (self.folder / "sub").mkdir()
        show = ["sh", "-c", 'echo "$A,$B,$C,${PWD##*/},$0"']
        lines = self.output(MPIEXEC, "--oversubscribe", "-allow-run-as-root", "-x", "A=a=1", "-x", "HOME", "-env", "B",
                            "b", "--wdir", "sub", *show, "-n $(x)", ":", "-genv", "C", "c c", "--", *show, "")
        self.assertCountEqual(lines, ["a=1,b,c c,sub,-n $(x)", f",,c c,{self.folder.name},"])

    def test_a_mistake_is_named_and_nothing_starts(self) -> None:
        (self.folder / "data").touch()
        for message, arguments in {
            "cannot run 'absent': not found": "echo started : absent",
            "cannot run './absent': No such file": "./absent",
            "cannot run 'data': Permission denied": "data",
            "cannot run 'true' in 'nowhere'": "-wdir nowhere true",
            "unknown option '--nonsense'": "--nonsense true",
            "-n needs a number .* not '2x'": "-n 2x true",
            "-env must be followed by NAME VALUE": "-env A",
            "no program": "true :",
        }.items():
            self.assertEqual(self.assert_fails(1, message, MPIEXEC, *arguments.split()), [])

    def test_a_low_soft_limit_on_descriptors_is_raised_for_the_launcher_alone(self) -> None:
        lines = self.output("sh", "-c", 'ulimit -Sn 20; exec "$@"', "sh", *shell(16, "ulimit -n"))
        self.assertEqual(lines, ["20"] * 16)

    def test_a_small_stack_will_do(self) -> None:
        small = ["env", "-i", "sh", "-c", 'ulimit -s 64; exec "$@"', "sh"]
        self.assertEqual(self.output(*small, MPIEXEC, "-n", "2", ACTOR, "barrier", "0:who", "finish"), ["0/2 app 0"])
        self.assert_fails(1, ".*ulimit -s", "env", "-i", "prlimit", "--stack=24576", MPIEXEC, "true")

    def test_a_hard_limit_is_named(self) -> None:
        for limit in "-n 20", "-f 1":
            self.assert_fails(1, f".*ulimit {limit[:2]}", "sh", "-c", f'ulimit {limit}; exec "$@"', "sh",
                              *shell(16, "sleep 100"))

    def test_a_wrapper_may_close_descriptors(self) -> None:
        wrapper = [sys.executable, "-Sc", "import subprocess, sys; subprocess.run(sys.argv[1:], close_fds=True)"]
        lines = self.output(MPIEXEC, "-n", "2", *wrapper, ACTOR, "barrier", "who", "finish")
        self.assertCountEqual(lines, ["0/2 app 0", "1/2 app 0"])

    def test_a_ranks_child_is_a_job_of_its_own(self) -> None:
        lines = self.output(MPIEXEC, "-n", "2", ACTOR, f"1:shell={ACTOR} who", "barrier", "finish")
        self.assertEqual(lines, ["0/1 app 0", "shell 0"])

    def test_a_rank_cannot_be_claimed_twice(self) -> None:
        _, errors = self.finish(self.start(*shell(2, f"{ACTOR} finish; {ACTOR} finish")), 1)
        self.assertIn("has run an MPI program already", errors)

    @unittest.skipIf(len(CPUS) < 2, "needs two CPUs")
    def test_ranks_that_fit_get_their_own_cpus(self) -> None:
        # A description of its own keeps the claims of other tests' jobs away.
        machine = f"numa:1(memory={os.getpid()}) core:2 pu:1(indexes={CPUS[0]},{CPUS[1]})"

        def places(*options: str) -> list[str]:
            return self.output("taskset", "-c", f"{CPUS[0]},{CPUS[1]}", MPIEXEC, *options, "nproc",
                               env={"OMP_NUM_THREADS": "", "HWLOC_THISSYSTEM": "1", "HWLOC_SYNTHETIC": machine})

        self.assertEqual(places("-n", "1"), ["2"])
        self.assertEqual(places("-n", "2"), ["1", "1"])
        self.assertEqual(places("-n", "3"), ["2", "2", "2"])
        self.assertEqual(places("-n", "2", "--bind-to", "none"), ["2", "2"])

    def test_oversubscription_counts_affinity_wrappers_and_spawned_jobs(self) -> None:
        one_cpu, steps = ["taskset", "-c", str(CPUS[0])], [ACTOR, "barrier", "0:oversubscribed", "barrier", "finish"]
        self.assertEqual(self.output(*one_cpu, MPIEXEC, "-n", "2", *steps), ["oversubscribed true"])
        self.assertEqual(self.output(MPIEXEC, "-n", "2", *one_cpu, *steps), ["oversubscribed true"])
        lines = self.output(*one_cpu, MPIEXEC, ACTOR, "oversubscribed", "spawn=self,1,receive=1+finish", "oversubscribed", "send=1",
                            "finish")
        self.assertEqual(lines[::2], ["oversubscribed false", "oversubscribed true"])


class Ending(ToolTest):
    def test_one_message_names_the_rank_host_and_cause(self) -> None:
        for step, status, cause in [("raise=9", 137, ".* killed by signal 9 .SIGKILL"), ("abort=7", 7, ": it gave up"),
                                    ("abort=256", 1, ": it gave up"), ("exit=0", 1, ".* without calling MPI_Finalize")]:
            self.assert_fails(status, f"rank 2 on {os.uname().nodename}{cause}", MPIEXEC, "-n", "4", ACTOR, f"2:{step}",
                              "hang")

    def test_many_aborts_give_one_message(self) -> None:
        self.assert_fails(3, "rank . on", MPIEXEC, "-n", "4", ACTOR, "abort=3")
        self.assert_fails(3, "rank 0 on .*: it gave up", ACTOR, "abort=3")

    def test_a_rank_that_ignores_sigterm_is_killed(self) -> None:
        self.assert_fails(5, "rank 0", MPIEXEC, "-n", "2", ACTOR, "ignore-term", "barrier", "0:exit=5", "hang")

    def test_a_failure_after_finalize_lets_the_others_finish(self) -> None:
        lines = self.assert_fails(4, "rank 1 .* status 4", MPIEXEC, "-n", "2", ACTOR, "finish", "1:exit=4",
                                  "shell=sleep 0.3")
        self.assertEqual(lines, ["shell 0"])

    def test_a_rank_that_never_joins_does_not_hang_the_others(self) -> None:
        self.assert_fails(1, "rank 1 .* without calling MPI_Init", MPIEXEC, ACTOR, "hang", ":", "true")

    def test_a_death_that_a_wrapper_hides_is_seen(self) -> None:
        script = f"exec 2>&-; {ACTOR} 1:raise=9 hang; sleep 100"
        self.assert_fails(1, "rank 1 .* without calling MPI_Finalize", *shell(2, script))

    def test_what_a_rank_leaves_running_is_ended(self) -> None:
        self.output(*shell(1, "setsid sleep 100 >&- 2>&- &"))
        self.assertEqual(self.processes(), {})

    def test_filters_finish_even_if_their_rank_fails(self) -> None:
        script = "exec 2>&- > >(sleep 1; sort >log$0); echo b; echo a; exit $0"
        jobs = {status: self.start(MPIEXEC, "bash", "-c", script, str(status)) for status in (0, 3)}
        for status, job in jobs.items():
            self.finish(job, status)
            self.assertEqual((self.folder / f"log{status}").read_text(), "a\nb\n")

    def test_a_daemon_is_killed_aloud_and_the_filter_that_it_held_up_then_finishes(self) -> None:
        lines, errors = self.finish(self.start(MPIEXEC, "bash", "-c", "exec > >(sort); sleep 600 & echo b; echo a"))
        self.assertEqual(lines, ["a", "b"])
        self.assertRegex(errors, r"\Atutti: killed 'sleep' .* left running by a rank")
        self.assertEqual(self.processes(), {})

    def test_the_time_limit_holds_for_a_filter(self) -> None:
        job = self.start(MPIEXEC, "--timeout", "1", "bash", "-c", "exec > >(sleep 600)")
        self.assertIn("timeout", self.finish(job, 110)[1])
        self.assertEqual(self.processes(), {})

    def start_family(self) -> subprocess.Popen[str]:
        job = self.start(*shell(2, f"setsid sleep 100 & {ACTOR} barrier 0:say=ready hang; true"))
        self.assertEqual(self.read_line(job), "ready")
        return job

    def test_nothing_outlives_either_half_of_the_launcher(self) -> None:
        for half in "reaper", "launcher":
            job = self.start_family()
            os.kill(job.pid if half == "reaper" else self.launcher_pid(), signal.SIGKILL)
            self.wait_until(lambda: not self.processes())

    def test_no_rank_outlives_both_halves(self) -> None:
        job = self.start_family()
        job.send_signal(signal.SIGSTOP)
        os.kill(self.launcher_pid(), signal.SIGKILL)
        job.kill()
        self.wait_until(lambda: set(self.processes().values()) <= {"sleep"})

    def test_a_stalled_reader_does_not_keep_the_job_alive(self) -> None:
        job = self.start(MPIEXEC, "-n", "2", "yes")
        self.read_line(job)
        job.terminate()
        self.wait_until(lambda: not self.processes())

    def test_ctrl_c_blames_no_rank(self) -> None:
        job = self.start_family()
        os.killpg(job.pid, signal.SIGINT)
        self.assertRegex(self.finish(job, -signal.SIGINT)[1], r"\Atutti: ending the job on signal 2 .*\n\Z")
        self.assertEqual(self.processes(), {})


if __name__ == "__main__":
    unittest.main()
