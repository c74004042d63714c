"""Jobs on hosts that have networks of their own."""
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from support import ACTOR, MPIEXEC, ODD_WORDS, PRINT_WORDS, STAGE, TUTTI, ClusterTest, Host

HOSTS = ["--host", "a:2,b:2,c:1"]
PROGRAMS = Path(os.environ["BUILD"]) / "tests"
TALKER = str(STAGE / "tests/talker")
# Connects to a port, sends bytes that are not Tutti's, and keeps a second connection silent until its input ends.
STRAY = """
import socket, sys
places = [(sys.argv[1], int(port)) for port in sys.argv[2:]]
silent = [socket.create_connection(place) for place in places]
for place in places:
    with socket.create_connection(place) as stray:
        stray.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n" + bytes(range(256)))
print("sent", flush=True)
sys.stdin.read()
"""
# Goes through the listener in a port's name, and prints the answer to one request: a verb's number, and its body in hex.
ASK_LISTENER = """
import socket, struct, sys
_, port, _, _, knock, _, place, *_ = sys.argv[1].split("-")
listener = socket.create_connection((socket.inet_ntoa(bytes.fromhex(place[4:])), int(place[:4], 16)))
listener.sendall(struct.pack("=QQI", int(knock[:16], 16), int(knock[16:], 16), int(port[:8], 16)))
listener.recv(20, socket.MSG_WAITALL)
for verb, body in (3, struct.pack("=III", 3, 1, 0)), (int(sys.argv[2]), bytes.fromhex(sys.argv[3])):
    listener.sendall(struct.pack("=BQI", verb, 1, len(body)) + body)
print(listener.recv(999))
"""


class Hosts(ClusterTest):
    def assert_all_talk(self, first: Host) -> None:
        lines = self.output(*self.mpiexec_on(first), *HOSTS, TALKER)
        self.assertCountEqual(lines, ["0 on a with 2", "1 on a with 2", "2 on b with 2", "3 on b with 2", "4 on c with 1"])

    def test_the_same_bridge_address_everywhere_misleads_nobody(self) -> None:
        hosts = self.make_hosts("a", "b", "c")
        for host in hosts:
            host.ip("link add docker0 type veth peer name container", "address add 172.17.0.1/16 dev docker0",
                    "link set container up", "link set docker0 up")
        self.assert_all_talk(hosts[0])

    def test_ipv6_alone_will_do(self) -> None:
        self.assert_all_talk(self.make_hosts("a", "b", "c", ipv6=True)[0])

    def test_programs_of_the_suite_pass_across_hosts(self) -> None:
        start = self.mpiexec_on(self.make_hosts("a", "b", "c")[0])
        for name in "point_to_point", "window", "file", "spawn":
            with self.subTest(name):
                self.finish(self.start(*start, "--host", "a:2,b:1,c:1", PROGRAMS / f"mpi/{name}_test"))
        self.finish(self.start(*start, "--host", "a:2,b:1,c:1", PROGRAMS / "shmem/communication_test"))

    def test_an_unreachable_peer_is_named_with_its_addresses(self) -> None:
        a, b = self.make_hosts("a", "b")
        for host, other in (a, b), (b, a):
            host.ip(f"route add unreachable {other.address}")
        _, errors = self.finish(self.start(*self.mpiexec_on(a), "--host", "a,b", TALKER), 1)
        self.assertRegex(errors, r"from (a to rank 1 on b\n  10.77.0.2|b to rank 0 on a\n  10.77.0.1) port \d+: ")
        self.assertEqual(self.processes(), {})

    def test_a_link_cut_under_traffic_ends_the_job(self) -> None:
        """The daemons are reached by another way here, so only the ranks can notice."""
        a, b = self.make_hosts("a", "b")
        job = self.start(*self.mpiexec_on(a), "--host", "a,b", TALKER, "churn", env={"TUTTI_LINK_TIMEOUT": "4"})
        self.assertEqual(self.read_line(job), "churning")
        self.cut(b)
        self.assertRegex(self.finish(job, 1)[1], "lost the connection from (a to rank 1 on b|b to rank 0 on a)")
        self.assertEqual(self.processes(), {})

    def test_stray_bytes_do_no_harm(self) -> None:
        a, b = self.make_hosts("a", "b")
        job = self.start(*self.mpiexec_on(a), "--host", "a,b", TALKER, "pause")
        self.assertEqual(self.read_line(job), "paused")
        ports = re.findall(r":(\d+) ", "\n".join(self.output(*b.enter, "ss", "-Hltn")))
        self.assertTrue(ports)
        self.assertEqual(self.read_line(self.start(*a.enter, sys.executable, "-c", STRAY, b.address, *ports)), "sent")
        self.assertCountEqual(self.finish(job)[0], ["0 on a with 1", "1 on b with 1"])

    def test_separate_jobs_meet_through_a_host_in_common(self) -> None:
        a, b, _ = self.make_hosts("a", "b", "c")
        server = self.start(*self.mpiexec_on(a), "--host", "c,b", TALKER, "serve")
        self.read_line(server)
        # MPI_Init waits for no other node, so rank 0 may have opened its port before b's daemon has the job.
        self.wait_until(lambda: self.output(*b.enter, TUTTI, "ps")[1:])
        self.assertEqual([line.split()[3] for line in self.output(*b.enter, TUTTI, "ps")[1:]], ["c", "b"])
        self.assertEqual(self.output(*self.mpiexec_on(a), "--host", "a", TALKER, "call"), ["2 on a with 1"])
        self.assertCountEqual(self.finish(server)[0], ["0 on c with 1", "1 on b with 1"])

    def test_jobs_with_no_host_in_common_meet_and_spawn_together(self) -> None:
        a, _, c, _ = self.make_hosts("a", "b", "c", "d")
        server = self.start(*self.mpiexec_on(a), "--host", "b,a", TALKER, "serve", "grow")
        lines = self.output(*self.mpiexec_on(c), "--host", "c,d", TALKER, "call", self.read_line(server), "grow")
        self.assertCountEqual(lines, ["2 on c with 1", "3 on d with 1"])
        self.assertCountEqual(self.finish(server)[0], ["0 on b with 2", "1 on a with 1", "4 on b with 2"])

    def test_waiting_for_a_slow_job_on_another_host_is_no_deadlock(self) -> None:
        a, b = self.make_hosts("a", "b", ipv6=True)
        server = self.start(*a.enter, MPIEXEC, "-n", "1", TALKER, "serve")
        self.finish(self.start(*b.enter, TALKER, "call", self.read_line(server), "dawdle"))
        self.assertEqual(self.finish(server)[0], ["0 on a with 1"])

    def test_a_connected_job_on_another_host_takes_this_one_with_it(self) -> None:
        a, b = self.make_hosts("a", "b")
        server = self.start(*a.enter, MPIEXEC, "-n", "1", TALKER, "serve")
        client = self.start(*b.enter, MPIEXEC, "-n", "1", TALKER, "call", self.read_line(server), "dawdle")
        self.assertEqual(self.read_line(client), "dawdling")
        client.kill()
        self.assertIn("connected", self.finish(server, 1)[1])

    def test_a_ports_name_gives_no_more_than_a_meeting(self) -> None:
        a, b = self.make_hosts("a", "b")
        server = self.start(*a.enter, MPIEXEC, "-n", "1", TALKER, "serve")
        port = self.read_line(server)
        spawn, tunnel = "11", "15"
        for request in (spawn, ""), (tunnel, (bytes([0, 0, 0, 0, 5, 0, 0, 0]) + b"job/0").hex()):
            self.assertIn("only a process on a host of job", self.output(*b.enter, sys.executable, "-c", ASK_LISTENER, port, *request)[0])
        self.assertEqual(self.output(*b.enter, TALKER, "call", port), ["1 on b with 1"])
        self.finish(server)

    def test_a_port_out_of_reach_is_named_with_its_addresses(self) -> None:
        a, b = self.make_hosts("a", "b")
        server = self.start(*a.enter, MPIEXEC, "-n", "1", TALKER, "serve")
        b.ip(f"route add unreachable {a.address}")
        errors = subprocess.run([*b.enter, TALKER, "call", self.read_line(server)], capture_output=True, text=True).stderr
        self.assertRegex(errors, r"b cannot reach the port's host: tried 10.77.0.1 port \d+")
        server.terminate()


class Ssh(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        self.hosts = self.make_hosts("a", "b", "c")
        sshd = shutil.which("sshd", path="/usr/sbin:/usr/bin")
        assert sshd, "the tests need openssh-server"
        for key in "host", "user", "stranger":
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / key], check=True)
        for host in self.hosts[1:]:
            options = [f"ListenAddress={host.address}", f"HostKey={self.folder}/host", "PidFile=none", "StrictModes=no",
                       f"AuthorizedKeysFile={self.folder}/user.pub", f"SetEnv=TEST_MARK={self.folder}", "UsePAM=yes",
                       "PasswordAuthentication=no", "KbdInteractiveAuthentication=no",
                       "KexAlgorithms=curve25519-sha256"]
            # It insists on a folder in /run, which it gets in a mount namespace of its own.
            server = self.start(*host.enter, "unshare", "--mount", "sh", "-c",
                                'mount -t tmpfs none /run && mkdir /run/sshd && exec "$@" 2>&1', "sh",
                                sshd, "-D", "-e", "-f", "/dev/null", *(f"-o{option}" for option in options))
            self.assertIn("listening", self.read_line(server))

    def mpiexec(self, key: str = "user") -> list[str]:
        """With no agent named, so that the ssh in PATH is used, which knows these hosts alone."""
        known = (self.folder / "host.pub").read_text()
        (self.folder / "known").write_text(f"* {known}")
        (self.folder / "config").write_text(
            "".join(f"Host {host.name}\nHostName {host.address}\n" for host in self.hosts) +
            f"Host *\nIdentityFile {self.folder}/{key}\nIdentitiesOnly yes\nIdentityAgent none\n"
            f"UserKnownHostsFile {self.folder}/known\n")
        ssh = self.folder / "ssh"
        ssh.write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F "{self.folder}/config" "$@"\n')
        ssh.chmod(0o755)
        return [*self.hosts[0].enter, "env", f"PATH={self.folder}:{os.environ['PATH']}", MPIEXEC]

    def test_words_arrive_as_they_were(self) -> None:
        lines = self.output(*self.mpiexec(), "--host", "b,c", *PRINT_WORDS, *ODD_WORDS, env={"ODD": "".join(ODD_WORDS)})
        self.assertEqual(lines, 2 * [os.fsencode("|".join(["".join(ODD_WORDS), *ODD_WORDS])).hex()])

    def test_a_refused_login_says_why(self) -> None:
        _, errors = self.finish(self.start(*self.mpiexec("stranger"), "--host", "a,b", ACTOR, "hang"), 1)
        self.assertRegex(errors, r"\Atutti: cannot start a daemon on b: .*ssh exited with status 255\n.*Permission denied")

    def test_a_launcher_that_is_stopped_with_its_ssh_is_waited_for(self) -> None:
        job = self.start(*self.mpiexec(), "--host", "b", ACTOR, "say=up", "input", "barrier", "say=done", "finish",
                         env={"TUTTI_LINK_TIMEOUT": "4"})
        self.assertEqual(self.read_line(job), "up")
        ssh = next(pid for pid, name in self.processes().items() if name == "ssh")
        for number, pause in (signal.SIGSTOP, 7), (signal.SIGCONT, 0):
            os.kill(ssh, number)
            os.killpg(job.pid, number)
            time.sleep(pause)
        self.assertEqual(self.finish(job, stdin="\n"), (["done"], ""))

    def test_a_link_that_falls_silent_ends_the_job_on_both_sides(self) -> None:
        job = self.start(*self.mpiexec(), *HOSTS, ACTOR, "barrier", "0:say=up", "hang", env={"TUTTI_LINK_TIMEOUT": "4"})
        self.assertEqual(self.read_line(job), "up")
        self.cut(self.hosts[2])
        self.assertRegex(self.finish(job, 1)[1], r"\Atutti: lost the node c: a has heard nothing from it for 4 s")
        self.wait_until(lambda: set(self.processes().values()) <= {"sshd"})


if __name__ == "__main__":
    unittest.main()
