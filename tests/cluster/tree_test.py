"""Jobs on several nodes that are all this machine, which needs no privilege."""
import os
import pty
import signal
import subprocess
import time
import unittest
from pathlib import Path

from support import ACTOR, MPIEXEC, ODD_WORDS, PRINT_WORDS, STAGE, THIS_HOST, TUTTI, ToolTest

# The launcher runs rank 0, and each daemon starts the next, so that control messages are passed on.
CHAIN = ["env", "TUTTI_LAUNCH_FANOUT=1", MPIEXEC, "--launch-agent", THIS_HOST]
THREE_NODES = [*CHAIN, "--host", "localhost:1,b:2,c:1"]
HANGS = str(STAGE / "tests/hangs")


class Starting(ToolTest):
    def agent(self, script: str) -> list[str]:
        path = self.folder / "agent"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return ["env", "TUTTI_LAUNCH_FANOUT=1", MPIEXEC, "--launch-agent", "./agent"]

    def test_each_rank_knows_its_place(self) -> None:
        lines = self.output(*THREE_NODES, "sh", "-c", "echo $PMI_RANK $PMI_SIZE $MPI_LOCALRANKID $MPI_LOCALNRANKS")
        self.assertCountEqual(lines, ["0 4 0 1", "1 4 0 2", "2 4 1 2", "3 4 0 1"])
        self.assertEqual(self.processes(), {})

    def test_words_arrive_as_they_were(self) -> None:
        lines = self.output(*CHAIN, "--host", "b,c", *PRINT_WORDS, *ODD_WORDS, env={"ODD": "".join(ODD_WORDS)})
        self.assertEqual(lines, 2 * [os.fsencode("|".join(["".join(ODD_WORDS), *ODD_WORDS])).hex()])

    def test_a_login_script_may_print(self) -> None:
        start = self.agent('printf "Welcome\\nto $1"; echo Warning >&2; cd /; exec "$2"')
        self.assertEqual(self.output(*start, "--host", "b,c", "pwd"), 2 * [str(self.folder)])

    def test_an_agent_that_fails_says_why(self) -> None:
        start = self.agent('[ "$1" != c ] || { echo "$1: Permission denied" >&2; exit 255; }; exec "$2"')
        _, errors = self.finish(self.start(*start, "--host", "localhost,b,c,d", ACTOR, "hang"), 1)
        self.assertRegex(errors, r"\Atutti: cannot start a daemon on c: .* status 255\n  c: Permission denied\n\Z")
        self.assertEqual(self.processes(), {})

    def test_a_daemon_of_another_version_is_refused(self) -> None:
        start = self.agent('''printf "\\nTutti's daemon, version 0.0\\n"; exec cat >/dev/null''')
        _, errors = self.finish(self.start(*start, "--host", "b", "true"), 1)
        self.assertRegex(errors, "cannot start a daemon on b: .* another version.*\n.*version 0.0")

    def test_a_program_that_is_missing_names_the_host(self) -> None:
        self.assert_fails(1, "on b, cannot run 'absent'", *CHAIN, "--host", "localhost", ACTOR, "hang", ":",
                          "--host", "b", "absent")


class Streams(ToolTest):
    def test_lines_stay_whole_and_in_order(self) -> None:
        lines = self.output(*THREE_NODES, "sh", "-c", 'seq -f "$PMI_RANK %0200.0f" 5000')
        for rank in "0123":
            self.assertEqual([line for line in lines if line[0] == rank],
                             [f"{rank} {number:0200}" for number in range(1, 5001)])

    def test_input_reaches_a_far_rank(self) -> None:
        job = self.start(*CHAIN, "--host", "b,c", "--stdin", "1", "sh", "-c", "echo $PMI_RANK $(wc -c)")
        self.assertCountEqual(self.finish(job, stdin=2_000_000 * "x")[0], ["0 0", "1 2000000"])

    def test_a_launcher_in_the_background_leaves_the_terminals_input_until_it_is_in_front(self) -> None:
        terminal, inside = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, inside)
        script = 'exec <>"$0" 2>&0; set -m; "$@" & read -r line; echo "shell $line"; fg >/dev/null'
        job = self.start("bash", "-c", script, os.ttyname(inside), *CHAIN, "--host", "b", "sh", "-c", "echo up; head -1")
        self.assertEqual(self.read_line(job), "up")
        os.write(terminal, b"one\ntwo\n")
        self.assertEqual(self.finish(job)[0], ["shell one", "two"])

    def test_a_terminal_is_one_on_every_node(self) -> None:
        terminal, inside = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, inside)
        self.finish(self.start(*THREE_NODES, "test", "-t", "1", stdout=inside))

    def test_a_far_ranks_prompt_is_shown_and_its_filter_finishes(self) -> None:
        job = self.start(*CHAIN, "--host", "b", "bash", "-c", 'printf "name? "; read -r name; echo $name > >(sleep 1; cat)')
        assert job.stdout
        self.assertEqual(os.read(job.stdout.fileno(), 100), b"name? ")
        self.assertEqual(self.finish(job, stdin="Ann\n"), (["Ann"], ""))

    def test_a_reader_that_has_seen_enough_ends_the_job(self) -> None:
        job = self.start(*CHAIN, "--host", "b,c", "yes")
        self.assertEqual(self.read_line(job), "y")
        assert job.stdout
        job.stdout.close()
        self.assertEqual(job.wait(), 128 + signal.SIGPIPE)

    def test_a_reader_that_stalls_does_not_hold_up_the_end(self) -> None:
        job = self.start(*CHAIN, "--host", "b,c", "yes")
        self.read_line(job)
        job.terminate()
        self.assertEqual(job.wait(), 128 + signal.SIGTERM)
        self.wait_until(lambda: not self.processes())


class Ending(ToolTest):
    def running_job(self) -> tuple[subprocess.Popen[str], int]:
        """The job, and the process id of the daemon on c."""
        job = self.start(*THREE_NODES, "sh", "-c", "[ $PMI_RANK != 3 ] || echo $PPID; exec sleep 600")
        return job, int(self.read_line(job))

    def test_a_far_failure_ends_every_node(self) -> None:
        self.assert_fails(7, "rank 3 on c: it gave up", *THREE_NODES, ACTOR, "3:abort=7", "hang")
        self.assert_fails(139, "rank 2 on b .* signal 11", *THREE_NODES, ACTOR, "2:raise=11", "hang")
        self.assert_fails(1, "rank 3 on c exited without calling MPI_Init", *THREE_NODES, "sh", "-c",
                          f'[ $PMI_RANK = 3 ] || exec "{ACTOR}" hang')

    def test_signals_reach_every_node(self) -> None:
        job = self.start(*THREE_NODES, "sh", "-c", "trap 'echo got; exit' USR1; echo up; sleep 600 >&- 2>&- & wait")
        self.assertEqual([self.read_line(job) for _ in range(4)], 4 * ["up"])
        job.send_signal(signal.SIGUSR1)
        self.assertEqual(job.communicate()[0].split(), 4 * ["got"])
        self.assertEqual(self.processes(), {})

    def test_ctrl_z_stops_every_node(self) -> None:
        # With job control, as at a terminal.
        job = self.start("bash", "-c", 'set -m; "$@" & read -r', "bash", *CHAIN, "--host", "b,c", "sh", "-c",
                         "[ $PMI_RANK = 0 ] || echo $$; exec sleep 600")
        status = Path(f"/proc/{self.read_line(job)}/status")
        group = next(pid for pid, name in self.processes().items() if name == "mpiexec")
        os.killpg(group, signal.SIGTSTP)
        self.wait_until(lambda: "stopped" in status.read_text())
        os.killpg(group, signal.SIGCONT)
        self.wait_until(lambda: "stopped" not in status.read_text())

    def test_a_stopped_launcher_or_job_goes_on_where_it_was(self) -> None:
        command = [*THREE_NODES, ACTOR, "barrier", "0:say=up", "0:input", "barrier", "3:say=done", "finish"]
        whole = self.start(*command, env={"TUTTI_LINK_TIMEOUT": "4"})
        self.assertEqual(self.read_line(whole), "up")
        everyone = list(self.processes())
        launcher_only = self.start(*command, env={"TUTTI_LINK_TIMEOUT": "4"})
        self.assertEqual(self.read_line(launcher_only), "up")
        for number, pause in (signal.SIGSTOP, 7), (signal.SIGCONT, 0):
            os.killpg(launcher_only.pid, number)
            for pid in everyone:
                os.kill(pid, number)
            time.sleep(pause)
        for job in whole, launcher_only:
            self.assertEqual(self.finish(job, stdin="\n"), (["done"], ""))

    def test_a_killed_launcher_leaves_nothing(self) -> None:
        self.running_job()[0].kill()
        self.wait_until(lambda: not self.processes())

    def test_a_lost_node_is_named(self) -> None:
        job, daemon = self.running_job()
        os.kill(daemon, signal.SIGKILL)
        self.assertRegex(self.finish(job, 1)[1], r"\Atutti: lost the node c: its link to b has closed")
        self.assertEqual(self.processes(), {})

    def test_a_job_that_survives_losses_outlives_a_node(self) -> None:
        job = self.start(*THREE_NODES, "--with-ft", "ulfm", "sh", "-c",
                         "[ $PMI_RANK != 3 ] || { echo $PPID; exec sleep 600; }; cat")
        os.kill(int(self.read_line(job)), signal.SIGKILL)
        assert job.stderr
        self.assertIn("lost the node c", job.stderr.readline())
        self.assertEqual(self.finish(job, stdin="still here\n")[0], ["still here"])

    def test_hangs_are_seen_across_nodes(self) -> None:
        stuck = self.start(*THREE_NODES, HANGS, "wrong_tag")
        late = self.start(*THREE_NODES, "--timeout", "1", ACTOR, "3:finish", "3:exit=0", "hang")
        self.assertRegex(self.finish(stuck, 1)[1], r"deadlock.*\n  rank 0 +MPI_Recv.*\n  ranks 1-3 +MPI_Barrier")
        self.assertRegex(self.finish(late, 110)[1], r"timeout.*\n  ranks? 0")


class Registry(ToolTest):
    def test_every_node_sees_one_registry(self) -> None:
        job = self.start(*THREE_NODES, ACTOR, "modex", "3:put=key", "barrier", "0:id", "0:input", "barrier", "finish")
        lines = [self.read_line(job) for _ in range(5)]
        name = next(line for line in lines if " " not in line)
        self.assertCountEqual(lines, [name, *(f"{r} found {(r + 1) % 4}, other version absent" for r in range(4))])
        self.assertEqual(self.output(TUTTI, "registry", "get", f"{name}:3", "key"), ['a "b"'])
        self.assertRegex(self.output(TUTTI, "where", name)[1], "ranks 0-3 +running")
        self.finish(job)

    def test_a_spawn_starts_daemons_where_it_is_told(self) -> None:
        steps = "shell=echo local $MPI_LOCALNRANKS+finish"
        lines = self.output(*CHAIN, "-n", "1", ACTOR, f"spawn=self,3,{steps},host,b:2 c:1", "finish")
        self.assertCountEqual(lines, ["spawned 3 +++ ", "local 2", "local 2", "local 1", *3 * ["shell 0"]])

    def test_a_spawn_may_use_a_host_that_was_left_idle(self) -> None:
        (self.folder / "ssh").symlink_to(THIS_HOST)
        lines = self.output(MPIEXEC, "-n", "1", "--host", "localhost,b", ACTOR, "spawn=self,1,finish,host,b", "finish",
                            env={"PATH": f"{self.folder}:{os.environ['PATH']}"})
        self.assertEqual(lines, ["spawned 1 + "])

    def test_a_spawn_logs_in_as_the_user_that_it_names(self) -> None:
        agent = f"sh -c 'echo $1 >login; exec $0 $*' {THIS_HOST}"
        self.output(MPIEXEC, "--launch-agent", agent, "-n", "1", ACTOR, "spawn=self,1,finish,host,ann@b", "finish")
        self.assertEqual((self.folder / "login").read_text(), "ann@b\n")

    def test_a_job_on_one_host_spawns_nowhere_else(self) -> None:
        line, = self.output(MPIEXEC, "-n", "1", ACTOR, "spawn=self,1,finish,host,b", "finish",
                            env={"PATH": str(self.folder)})
        self.assertRegex(line, "spawned 0 - .* on 'b': give mpiexec --launch-agent")


if __name__ == "__main__":
    unittest.main()
