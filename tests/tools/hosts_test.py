"""Which rank goes to which host. Every job here is a dry run, so no host is contacted."""
import subprocess
import unittest
from collections.abc import Iterator
from pathlib import Path

from support import ACTOR, MPIEXEC, ToolTest


def as_editors_save(text: str) -> Iterator[tuple[str, bytes]]:
    """`text` has single spaces, and each of its '=' is an option's or an attribute's."""
    variants = {
        "as it is": text,
        "CRLF": text.replace("\n", "\r\n"),
        "CR": text.replace("\n", "\r"),
        "mixed line ends": text.replace("\n", "\r\n", 1),
        "no last newline": text.rstrip("\n"),
        "blank lines": "\n" + text.replace("\n", "\n\n \t\n"),
        "spaces at both ends": "  " + text.replace("\n", " \n  "),
        "comments": "# it's café\n// too\n" + text.replace("\n", " # one's own: x=1\n"),
        "tabs": text.replace(" ", "\t"),
        "no-break spaces": text.replace(" ", "\u00a0"),
        "spaces round =": text.replace("=", " = "),
        "space before =": text.replace("=", " ="),
        "space after =": text.replace("=", "= "),
        "byte-order mark": "\ufeff" + text,
        "all at once": "\ufeff" + text.replace("=", " = ").replace(" ", "\t").replace("\n", "\r\n").rstrip(),
    }
    yield from ((name, variant.encode()) for name, variant in variants.items())
    for encoding in "utf-16-le", "utf-16-be":
        yield encoding, ("\ufeff" + text.replace("\n", "\r\n")).encode(encoding)
    yield "Latin-1 comment", f"# café\n{text}".encode("latin-1")


class DryRun(ToolTest):
    def write(self, content: str | bytes, name: str = "file") -> Path:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def hosts(self, options: str, **env: str) -> str:
        """The host of each rank in order."""
        lines = self.output(MPIEXEC, "--dry-run", *options.split(), "app", env=env)
        self.assertEqual([line.split()[0] for line in lines], [str(rank) for rank in range(len(lines))])
        return " ".join(line.split()[1] for line in lines)

    def refused(self, message: str, *options: str | Path, **env: str) -> None:
        lines, errors = self.finish(self.start(MPIEXEC, "--dry-run", *options, env=env), 1)
        self.assertRegex(errors, rf"\Atutti: {message}.*\n\Z")
        self.assertEqual(lines, [])


class HostFiles(DryRun):
    def test_each_form_of_a_line(self) -> None:
        for text, hosts in {
            "a": "a",
            "a:3": "a a a",
            "a slots=2 max_slots=8": "a a",
            "a max_slots=2": "a a",
            "ann@a:2\nb user=bob": "a a b",
            "10.0.0.1:2\n10.0.0.2 slots=1": "10.0.0.1 10.0.0.1 10.0.0.2",
            "fd00::1:2\n[fd00::2]:2\nann@::1 slots=2\nfe80::1%eth0": "fd00::1:2 fd00::2 fd00::2 ::1 ::1 fe80::1%eth0",
            "node[08-11]": "node08 node09 node10 node11",
            "n[9-10, 3].x:2": "n9.x n9.x n10.x n10.x n3.x n3.x",
            "r[1-2]n[1-2]": "r1n1 r1n2 r2n1 r2n2",
            "a\nb\nA\na:2": "a a a a b",
            "n.east\nn.west\nn\nn.east": "n.east n.east n.west n",
        }.items():
            with self.subTest(text):
                self.write(text)
                self.assertEqual(self.hosts("-f file"), hosts)

    def test_ranks_fill_the_slots_and_then_wrap_as_far_as_max_slots(self) -> None:
        self.write("a slots=2 max_slots=3\nb\n")
        self.assertEqual(self.hosts("-f file -n 2"), "a a")
        self.assertEqual(self.hosts("-f file -n 7"), "a a b a b b b")
        self.write("a slots=2 max_slots=3\n")
        self.refused("no slot is left for rank 3 of 4: .* max_slots", "-f", "file", "-n", "4", "app")

    def test_what_editors_do_changes_nothing(self) -> None:
        for name, content in as_editors_save("a slots=2 max_slots=4\nann@b:2\n[::1]:1\nn[01-02] slots=1\nc\n"):
            with self.subTest(name):
                path = self.write(content, "my files (葵)/HOSTS.TXT")
                lines = self.output(MPIEXEC, "--dry-run", "-f", path, "app")
                self.assertEqual(" ".join(line.split()[1] for line in lines), "a a b b ::1 n01 n02 c")

    def test_a_bad_line_gives_the_file_its_number_and_the_reason(self) -> None:
        for line, reason in {
            "a:": "slots must be", "a:x": "slots must be", "a slots=": "slots must be", "a slots=0": "slots must be",
            "a slots=-1": "slots must be", "a slots=1.5": "slots must be", "a:99999999999999999999": "limit of 1048576",
            "a:2 slots=2": "given twice", "a slots=4 max_slots=2": "more than max_slots", "a b": "unexpected 'b'",
            "a slot=2": "did you mean slots", "slots=2": "starts with a host", ":2": "not a host name",
            "n[4-1]": "backwards", "n[1-": "lacks its", "n[a-c]": "not a range", "n[]": "empty range",
            "n[1-999999999999]": "limit of 65536", "a[1-999]b[1-999]": "limit of 65536", "1.2.3.999": "IPv4",
            "a:1:2": "IPv6", "@a": "user", "bob@good": "two users", "good:1048576": "add up", "a\0": "zero byte",
            "a" * 254: "not a host name", "a" * 70000: "limit of 64 KiB",
            "-oProxyCommand": "not a host name", "-l@a": "user", "a;b": "not a host name", "$(x)": "not a host name",
            "`x`@a": "user", "::1%$x": "IPv6", "a\x1b[2J": r"a\\x1b",
        }.items():
            with self.subTest(line[:40]):
                self.write(f"# first\r\nann@good\r\n{line}\r\n")
                self.refused(f"file:3: .*{reason}", "-f", "file", "app")

    def test_a_file_that_is_absent_empty_or_past_a_limit_is_refused(self) -> None:
        for option, kind in ("-f", "host"), ("--app", "application"):
            self.refused(f"cannot read the {kind} file absent: No such file", option, "absent")
            self.refused(f"cannot read the {kind} file .: Is a directory", option, ".")
            self.refused(f"the {kind} file .* names no ", option, self.write(""))
            self.refused(f"the {kind} file /dev/zero is larger than the limit of 16 MiB", option, "/dev/zero")
        self.refused(".*file:2: .* limit of 65536 hosts", "-f", self.write("a[1-65536]\nb\n"), "app")
        self.refused("a job of 2000000 ranks passes the limit", "-f", self.write("a:1000000\nb:1000000"), "app")

    def test_a_pipe_serves_as_a_file(self) -> None:
        lines, _ = self.finish(self.start(MPIEXEC, "--dry-run", "-f", "/dev/stdin", "app"), stdin="a:2\n")
        self.assertEqual(lines, ["0 a app", "1 a app"])


class Mapping(DryRun):
    def test_each_flag_takes_one_dash_or_two_and_an_equals_sign(self) -> None:
        self.write("a:2\nb:2\n")
        for names, value, others, hosts in [("H host hosts", "a,b:2", "", "a b b"),
                                            ("f hostfile machinefile", "file", "", "a a b b"),
                                            ("n np c", "3", "-H a,b", "a b a"),
                                            ("N ppn npernode", "3", "-H a,b", "a a a b b b"),
                                            ("map-by", "ppr:1:node", "-f file", "a b")]:
            for name in names.split():
                for form in f"-{name} {value}", f"--{name} {value}", f"-{name}={value}", f"--{name}={value}":
                    self.assertEqual(self.hosts(f"{form} {others}"), hosts, form)

    def test_policies(self) -> None:
        self.write("a:3\nb\na\nc:2\n")
        for options, hosts in {
            "--map-by node": "a b c a c a a", "--map-by node --rank-by slot -n 4": "a a b c", "-bynode -n 3": "a b c",
            "--map-by seq": "a b a c", "-ppn 2 -n 8": "a a b b c c a a", "-pernode": "a b c",
            "--map-by ppr:2:node --rank-by node": "a b c a b c", "-host c,a:1": "c c a",
            "--map-by slot:PE=2 -n 5": "a a a a b",
        }.items():
            self.assertEqual(self.hosts(f"-f file {options}"), hosts, options)
        self.assertEqual(self.hosts("-H a,b -npersocket 1", HWLOC_SYNTHETIC="pack:2 pu:2"), "a a b b")
        self.refused("no slot is left for rank 7", "-f", "file", "-nooversubscribe", "-n", "8", "app")
        self.refused("-host names 'd', which is not in", "-f", "file", "-host", "d", "app")

    def test_programs_have_their_own_hosts_or_go_on_along_the_jobs(self) -> None:
        self.assertEqual(self.hosts("-H a -n 1 app : -H b,c -n 2"), "a b c")
        self.assertEqual(self.hosts("-hosts a:2,b:2 -n 1 app : -n 2 app : -n 2"), "a a b b a")
        self.assertEqual(self.hosts("-H a:2,b:2 -n 1 app :"), "a a b b")

    def test_a_batch_systems_allocation_is_the_default(self) -> None:
        slurm = {"SLURM_JOB_NODELIST": "n[1-3],big", "SLURM_TASKS_PER_NODE": "2(x3),1"}
        self.assertEqual(self.hosts("", **slurm), "n1 n1 n2 n2 n3 n3 big")
        self.assertEqual(self.hosts("-n 3", **slurm), "n1 n1 n2")
        self.assertEqual(self.hosts("-H n2", **slurm), "n2")
        self.assertEqual(self.hosts("", PBS_NODEFILE=str(self.write("a\na\nb\n"))), "a a b")
        self.assertEqual(self.hosts("", HYDRA_HOST_FILE="file"), "a a b")
        for counts in "2(x3)", "2(x99999999999)", "2(x3),x":
            self.refused("SLURM_TASKS_PER_NODE is .* each of 4 hosts", "app",
                         **slurm | {"SLURM_TASKS_PER_NODE": counts})

    def test_a_step_on_some_of_a_jobs_nodes_has_the_whole_job(self) -> None:
        slurm = {"SLURM_JOB_NODELIST": "n[1-2]", "SLURM_JOB_CPUS_PER_NODE": "2(x2)", "SLURM_STEP_NODELIST": "n1",
                 "SLURM_TASKS_PER_NODE": "1"}
        self.assertEqual(self.hosts("", **slurm), "n1 n1 n2 n2")

    def test_the_allocations_of_lsf_and_grid_engine_are_read(self) -> None:
        self.assertEqual(self.hosts("", LSB_MCPU_HOSTS="a 2 b 1 a 1 "), "a a a b")
        self.assertEqual(self.hosts("", PE_HOSTFILE=str(self.write("a 2 all.q@a UNDEFINED\r\n\nb 1 q@b <NULL>"))), "a a b")
        self.refused("LSB_MCPU_HOSTS gives '' slots to 'b'", "app", LSB_MCPU_HOSTS="a 2 b")
        self.refused(".*PE_HOSTFILE gives 'x' slots to 'a'", "app", PE_HOSTFILE=str(self.write("a x\n")))

    def test_a_dry_run_starts_nothing_opens_no_socket_and_keeps_each_rank_on_a_line(self) -> None:
        trace = self.folder / "trace"
        lines = self.output("strace", "-fqqo", trace, "-e", "trace=%network,%process", MPIEXEC, "--dry-run", "-H",
                            "a.invalid", "--output-filename", "out", "./app", "-n", "a b", "", "c\nd",
                            env={"LSAN_OPTIONS": "detect_leaks=0"})  # That check cannot work under strace.
        self.assertEqual(lines, [r"0 a.invalid ./app -n 'a b' '' 'c'$'\x0a''d'"])
        self.assertEqual([line.split()[1].split("(")[0] for line in trace.read_text().splitlines()],
                         ["execve", "exit_group"])
        self.assertEqual(list(self.folder.iterdir()), [trace])
        words = subprocess.check_output(["bash", "-c", f"printf '%s|' {lines[0]}"], text=True)
        self.assertEqual(words, "0|a.invalid|./app|-n|a b||c\nd|")


class ApplicationFiles(DryRun):
    def test_what_editors_do_changes_nothing(self) -> None:
        text = "-genv C c\n--np=2 -x A=1 --map-by=slot:PE=1 printenv A C\n-n 1 -env B=2 printenv B\n"
        for name, content in as_editors_save(text):
            with self.subTest(name):
                lines = self.output(MPIEXEC, "--app", self.write(content))
                self.assertCountEqual(lines, ["1", "c", "1", "c", "2"])

    def test_arguments_stay_as_they_are_written(self) -> None:
        self.write("""-H a x k = v a#b "# c" ':' $HOME\\n : -x E= -H b y\n-x E= z\n""")
        self.assertEqual(self.output(MPIEXEC, "-dry-run", "-H", "c", "-configfile", "file"),
                         [r"0 a x k = v 'a#b' '# c' : '$HOME\n'", "1 b y", "2 c z"])

    def test_a_bad_line_gives_the_file_its_number_and_the_reason(self) -> None:
        for line, reason in {
            "-np 2": "no program", "-np x a": "-np needs a number", "-npp 2 a": "did you mean -np", "a 'b": "not closed",
            "--app file": "cannot name another", "-H n[1-9999999] a": "limit of 65536", "-np 9999999 a": "1048576",
            "a \\": "continued", "--help": "belongs on the command line",
        }.items():
            with self.subTest(line):
                self.write(f"good\n\n{line}\n")
                self.refused(f"file:3: .*{reason}", "--app", "file")

    def test_long_files_take_linear_time(self) -> None:
        """Each would take minutes, and so outlast the test's patience, if a line cost more for those before it."""
        lines = 40000
        for first, line in [("", "-genv V{0} {0} -genvlist W{0} -x TUTTI_CHEC{0}=1 -n 1 app"),
                            ("-hosts n[1-40000] app", "app"), ("-hosts a app", "-host a -n 9 app"),
                            ("", "--valgrind {0} -n 1 app")]:
            with self.subTest(line):
                self.write("\n".join([first, *map(line.format, range(lines))]))
                self.assertGreaterEqual(len(self.output(MPIEXEC, "-q", "--dry-run", "--app", "file")), lines)

    def test_too_many_variables_for_too_many_programs_are_refused(self) -> None:
        self.write("".join(f"-genv V{number} {number:0200} true\n" for number in range(2000)))
        self.assert_fails(1, "the variables of the 2000 programs .* limit of 256 MiB", MPIEXEC, "--app", "file")


class SpawnFiles(DryRun):
    def spawn(self, path: str | Path) -> list[str]:
        return self.output(MPIEXEC, ACTOR, f'spawn=self,3,shell=echo "$A/$B/$(pwd)"+finish,file,{path}', "finish")

    def test_what_editors_do_changes_nothing(self) -> None:
        (self.folder / "sub").mkdir()
        for name, content in as_editors_save("wdir=sub\nenv=A=a#1\nenv=B='b'\nsoft=1\n"):
            with self.subTest(name):
                self.assertCountEqual(self.spawn(self.write(content)),
                                      ["spawned 1 +-- ", f"a#1/b/{self.folder}/sub", "shell 0"])

    def test_an_endless_file_or_a_bad_line_fails_the_spawn(self) -> None:
        self.assertEqual(self.spawn("/dev/zero"),
                         ["spawned 0 --- the spawn file /dev/zero is larger than the limit of 16 MiB"])
        self.assertRegex(self.spawn(self.write("soft=1\nwdir sub\n"))[0], "spawned 0 --- .*file:2: .* KEY=VALUE")


if __name__ == "__main__":
    unittest.main()
