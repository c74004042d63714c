"""What mpiexec's options do to the ranks of this host."""
import os
import re
import subprocess
import unittest

from support import MPIEXEC, ToolTest

BOTH_STREAMS = ["sh", "-c", "echo out$PMI_RANK; echo error$PMI_RANK >&2"]


class Spelling(ToolTest):
    def test_a_misspelt_flag_or_value_gets_the_nearest_right_one(self) -> None:
        for typed, meant in {"--hostfiel": "--hostfile", "-machine-file": "-machinefile", "--bind_to": "--bind-to",
                             "--report-binding": "--report-bindings", "-NP": "-np", "--oversub": "--oversubscribe",
                             "--bind-to=sockte": "socket", "--map-by=nod": "node"}.items():
            self.assert_fails(1, rf".*; did you mean {meant}\?", MPIEXEC, typed, "true")

    def test_a_misspelt_setting_gets_the_nearest_right_one_once(self) -> None:
        env = {"TUTTI_TRANSPORT": "tcp", "TUTTI_FC": "f95", "TUTTI_HOME": "/opt"}
        _, errors = self.finish(self.start(MPIEXEC, "-n", "2", "-env", "TUTTI_EAGRE_LIMIT", "1", "true", env=env))
        self.assertEqual(re.findall(r"tutti: (\w+) .* mean (\w+)", errors),
                         [("TUTTI_TRANSPORT", "TUTTI_TRANSPORTS"), ("TUTTI_EAGRE_LIMIT", "TUTTI_EAGER_LIMIT")])
        self.output(MPIEXEC, "-q", "true", env=env)

    def test_no_two_options_share_a_name(self) -> None:
        forms = [line[2:].split("  ")[0] for line in self.output(MPIEXEC, "--help") if line[1:3] == " -"]
        names = re.findall(r"(?<![\w-])--?([\w-]+)", " ".join(forms))
        self.assertGreater(len(names), 50)
        self.assertCountEqual(names, set(names))


class Variables(ToolTest):
    def test_only_those_asked_for_are_passed_on(self) -> None:
        show = ["sh", "-c", "echo $PMI_RANK:$A:$B:$C:$TUTTI_SHM_RINGS"]
        lines = self.output(MPIEXEC, "-genvlist", "A", "-genv", "C=c", *show, ":", "-envall", *show, ":", "-envnone",
                            *show, ":", "-envlist", "B,D", *show, ":", "-envnone", "-x", "A", *show,
                            env={"A": "a", "B": "b", "C": "old", "TUTTI_SHM_RINGS": "3"})
        self.assertCountEqual(lines, ["0:a::c:3", "1:a:b:c:3", "2:::c:3", "3::b:c:3", "4:a::c:3"])

    def test_open_mpis_parameters_become_settings(self) -> None:
        def settings(options: str, **env: str) -> str:
            script = "echo $TUTTI_TRANSPORTS/$TUTTI_INTERFACES/$OMPI_MCA_other"
            return self.output(MPIEXEC, *options.split(), "sh", "-c", script, env=env)[0]

        self.assertEqual(settings("--mca btl self,tcp --mca btl_tcp_if_include lo -mca other 1"), "tcp/lo/1")
        self.assertEqual(settings("--mca btl ^vader --mca btl_tcp_if_exclude docker0"), "tcp/^docker0/")
        self.assertEqual(settings("--mca btl self,vader,tcp -iface lo"), "shm,tcp/lo/")
        self.assertEqual(settings("--mca btl ^openib"), "//")
        self.assertEqual(settings("", OMPI_MCA_btl="tcp,self"), "tcp//")
        self.assertEqual(settings("", OMPI_MCA_btl="tcp,self", TUTTI_TRANSPORTS="shm"), "shm//")
        self.assertEqual(settings("--mca btl self,vader", OMPI_MCA_btl="tcp,self"), "//")


class Streams(ToolTest):
    def test_each_line_gets_its_tag(self) -> None:
        for option, tag in {"--tag-output": "[1,{}]<std{}>:", "-l": "[{}] ", "-prepend-pattern=%%%r ": "%{} "}.items():
            lines, errors = self.finish(self.start(MPIEXEC, "-n", "2", option, *BOTH_STREAMS))
            self.assertCountEqual(lines, [f"{tag.format(rank, 'out')}out{rank}" for rank in (0, 1)])
            self.assertCountEqual(errors.splitlines(), [f"{tag.format(rank, 'err')}error{rank}" for rank in (0, 1)])

    def test_a_line_that_is_shown_in_pieces_gets_one_tag(self) -> None:
        job = self.start(MPIEXEC, "-l", "sh", "-c", r"printf 'a\n\nname? '; read name; printf 'b\nc'")
        assert job.stdout
        shown = b""
        while not shown.endswith(b"? "):
            shown += os.read(job.stdout.fileno(), 1)
        self.assertEqual(shown, b"[0] a\n[0] \n[0] name? ")
        self.assertEqual(self.finish(job, stdin="\n")[0], ["b", "[0] c"])

    def test_output_is_copied_or_sent_to_files(self) -> None:
        lines, _ = self.finish(self.start(MPIEXEC, "-n", "2", "--output-filename", "a/100%r", *BOTH_STREAMS))
        self.assertCountEqual(lines, ["out0", "out1"])
        self.assertEqual((self.folder / "a/100%r/1/rank.1/stdout").read_text(), "out1\n")
        self.assertEqual((self.folder / "a/100%r/1/rank.0/stderr").read_text(), "error0\n")
        self.assertEqual(self.output(MPIEXEC, "-n", "2", "-outfile-pattern", "out.%r", "-errfile-pattern", "errors",
                                     *BOTH_STREAMS), [])
        self.assertEqual((self.folder / "out.1").read_text(), "out1\n")
        self.assertCountEqual((self.folder / "errors").read_text().split(), ["error0", "error1"])
        self.assertEqual(self.output(MPIEXEC, "--merge-stderr-to-stdout", *BOTH_STREAMS), ["out0", "error0"])

    def test_a_file_that_cannot_be_written_is_a_failure(self) -> None:
        self.assert_fails(1, "cannot write /dev/null/1/rank.0/stdout", MPIEXEC, "--output-filename", "/dev/null", "true")
        self.assert_fails(1, "cannot write /dev/full: No space", MPIEXEC, "-outfile-pattern", "/dev/full", "echo")

    def test_input_goes_to_the_chosen_rank(self) -> None:
        for rank, expected in {"1": ["0", "1 x"], "none": ["0", "1"]}.items():
            job = self.start(MPIEXEC, "-n", "2", "--stdin", rank, "sh", "-c", "echo $PMI_RANK $(cat)")
            self.assertCountEqual(self.finish(job, stdin="x")[0], expected)
        self.assert_fails(1, "--stdin is for rank 1, but", MPIEXEC, "--stdin", "1", "true")


class Binding(ToolTest):
    """On two sockets of four cores. Core N has the CPUs 2N and 2N + 1."""

    def launch(self, options: str, *command: str, **env: str) -> subprocess.Popen[str]:
        # A description of its own keeps the claims of other tests' jobs away.
        machine = f"pack:2 numa:1(memory={os.getpid()}) l3:2 core:2 pu:2"
        return self.start(MPIEXEC, "--report-bindings", *options.split(), *command,
                          env={"HWLOC_SYNTHETIC": machine, "OMP_NUM_THREADS": ""} | env)

    def places(self, options: str, **env: str) -> str:
        _, errors = self.finish(self.launch(options, "true", **env))
        return " ".join(line.split()[-1].replace("bound", "-") for line in errors.splitlines())

    def test_by_default_ranks_share_the_cores_and_leave_room_for_threads(self) -> None:
        self.assertEqual(self.places("-n 1"), "-")
        self.assertEqual(self.places("-n 4"), "0-3 4-7 8-11 12-15")
        self.assertEqual(self.places("-n 16"), " ".join(map(str, range(16))))
        self.assertEqual(self.places("-n 17"), " ".join("-" * 17))
        self.assertEqual(self.places("-n 2", OMP_NUM_THREADS="3"), "0-5 8-13")
        self.assertEqual(self.places("-n 2", OMP_NUM_THREADS="3,3"), "- -")
        self.assertEqual(self.places("-x OMP_NUM_THREADS=6 true : -n 2"), "0-11 12-13 14-15")

    def test_flags(self) -> None:
        for options, places in {
            "-n 2 --bind-to none": "- -", "-n 2 --bind-to hwthread": "0 1", "-n 2 --bind-to core": "0-1 2-3",
            "-n 2 -bind-to core:2": "0-3 4-7", "-n 3 --bind-to socket": "0-7 8-15 0-7", "-n 2 -bind-to numa": "0-7 8-15",
            "-n 2 --bind-to L3cache": "0-3 4-7", "-n 2 --map-by socket": "0-7 8-15",
            "-n 3 --map-by socket --bind-to core": "0-1 8-9 2-3",
            "-n 3 --map-by socket --bind-to core --rank-by core": "0-1 2-3 8-9",
            "-n 2 --map-by core --bind-to socket": "0-7 0-7", "-n 2 --map-by core --bind-to hwthread": "0 2",
            "-n 2 --map-by slot:PE=3": "0-5 6-11", "-n 2 --map-by core:PE=2": "0-3 4-7",
            "-n 3 --map-by slot:PE=3": "- - -", "--map-by ppr:2:socket:PE=1": "0-1 2-3 8-9 10-11",
            "-n 2 --use-hwthread-cpus --map-by :PE=3": "0-2 3-5", "-n 2 --cpu-set 1,4-6": "2-3,8-9 10-13",
            "-n 3 --cpu-set 1,2 --bind-to core": "2-3 4-5 2-3", "--cpu-set 7": "14-15",
        }.items():
            self.assertEqual(self.places(options), places, options)

    def test_a_job_keeps_off_the_cores_of_another_until_that_ends(self) -> None:
        first = self.launch("-n 2 --bind-to core", "sh", "-c", "echo started; exec sleep 100")
        self.read_line(first)
        self.assertEqual(self.places("-n 2 --bind-to core"), "4-5 6-7")
        self.assertEqual(self.places("-n 2"), "4-9 10-15")
        self.assertEqual(self.places("-n 2", OMP_NUM_THREADS="7"), "- -")
        self.kill_processes()
        self.wait_until(lambda: self.places("-n 2") == "0-7 8-15")

    def test_ranks_keep_within_the_allowed_cpus(self) -> None:
        cpu = str(max(os.sched_getaffinity(0)))
        for level in "core", "socket":
            lines = self.output("taskset", "-c", cpu, MPIEXEC, "-n", "2", "--bind-to", level, "grep", "Cpus_allowed_list",
                                "/proc/self/status")
            self.assertEqual([line.split()[-1] for line in lines], [cpu, cpu])


if __name__ == "__main__":
    unittest.main()
