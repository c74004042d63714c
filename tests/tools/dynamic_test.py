import os
import re
import subprocess
import unittest
from pathlib import Path

from support import ACTOR, MPIEXEC, TUTTI, ToolTest

ROUNDS = int(os.environ.get("SPAWN_ROUNDS", "100"))
STARTS = [[MPIEXEC, ACTOR], [ACTOR]]


class Spawning(ToolTest):
    def test_children_get_data_and_share_memory_with_their_parent(self) -> None:
        for start in STARTS:
            lines = self.output(*start, "spawn-two=self,2,who+0:data+send=1+finish,self", "receive=3", "finish")
            self.assertCountEqual(lines, ["spawned 3 +++ ", "from the parent", "0/3 app 0", "1/3 app 0", "2/3 app 1"])
            self.wait_until(lambda: not self.processes())

    def test_keys_say_where_and_how_many(self) -> None:
        (self.folder / "sub").mkdir()
        keys = f"wdir,sub,env,A=1,path,{Path(ACTOR).parent},soft,1,host,localhost"
        lines = self.output(MPIEXEC, ACTOR, f"spawn=actor,3,shell=echo $A $(pwd)+finish,{keys}", "finish")
        self.assertCountEqual(lines, ["spawned 1 +-- ", f"1 {self.folder}/sub", "shell 0"])

    def test_a_failed_spawn_leaves_the_parent_alive(self) -> None:
        for start in STARTS:
            lines = self.output(*start, "spawn-two=self,2,hang,absent", "spawn-two=self,2,hang,true",
                                "spawn=self,1,hang,arch,vax", "shell=sleep 0.3", "finish")
            self.assertRegex(lines[0], "spawned 0 --- cannot run 'absent'")
            self.assertRegex(lines[1], "spawned 0 --- rank 2 .* without calling MPI_Init")
            self.assertRegex(lines[2], "spawned 0 - .* of kind 'vax'")
            self.assertEqual(lines[3], "shell 0")

    def test_connected_jobs_fail_together(self) -> None:
        self.assert_fails(6, "rank 0 of spawned job", MPIEXEC, ACTOR, "spawn=self,1,receive=1+abort=6", "send=1", "hang")
        self.assert_fails(6, "rank 0 on", MPIEXEC, ACTOR, "spawn=self,2,hang", "abort=6")
        self.finish(self.start(ACTOR, "spawn=self,2,hang", "raise=9"), -9)
        self.wait_until(lambda: not self.processes())

    def test_detached_jobs_fail_alone(self) -> None:
        lines = self.assert_fails(0, "rank 0 of spawned job", MPIEXEC, ACTOR, "spawn=self,1,receive=1+detach+abort=6",
                                  "send=1", "await-death", "shell=sleep 0.3", "finish")
        self.assertEqual(lines[-1], "shell 0")
        lines = self.assert_fails(6, "rank 0 on", MPIEXEC, ACTOR, "spawn=self,1,await-death+shell=sleep 0.3+finish",
                                  "detach", "abort=6")
        self.assertEqual(lines[-1], "shell 0")

    def footprint(self, parent: subprocess.Popen[str]) -> tuple[list[int], list[int]]:
        """The descriptors and the KiB of each process, once the children have gone."""
        self.proceed(parent)
        job = self.read_line(parent)
        self.wait_until(lambda: len(self.processes()) == 3)
        self.assertEqual(self.output(TUTTI, "registry", "dump", job), [])
        folders = [Path(f"/proc/{pid}") for pid in sorted(self.processes())]
        memory = [sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", (each / "status").read_text())))
                  for each in folders]
        return [len(list((each / "fd").iterdir())) for each in folders], memory

    def test_many_spawns_leave_nothing(self) -> None:
        parent = self.start(MPIEXEC, ACTOR, "input", "spawn-loop=20", "id", "input", f"spawn-loop={ROUNDS}", "id",
                            "input", "finish")
        descriptors, memory = self.footprint(parent)
        later_descriptors, later_memory = self.footprint(parent)
        self.assertLessEqual(sum(later_descriptors), sum(descriptors) + 1)  # The tool's connection may linger.
        if "asan" not in Path(f"/proc/{parent.pid}/maps").read_text().replace("tsan", "asan"):
            self.assertLess(sum(later_memory), sum(memory) + 256)
        self.finish(parent)


class Meeting(ToolTest):
    def test_separate_jobs_meet_and_share_memory(self) -> None:
        for start in STARTS:
            server = self.start(*start, "open", "accept", "send=1", "receive=1", "finish")
            caller = [f"0:connect={self.read_line(server)}", "0:receive=1", "0:send=1", "barrier", "finish"]
            self.assertEqual(self.output(MPIEXEC, "-n", "2", ACTOR, *caller), ["met 1"])
            self.assertEqual(self.finish(server), (["met 2"], ""))

    def test_bad_names_and_timeouts_give_errors_and_the_port_goes_on(self) -> None:
        server = self.start(ACTOR, "open", "accept=10", "input", "accept", "send=1", "close", "say=closed", "input",
                            "finish")
        port = self.read_line(server)
        self.assertRegex(self.read_line(server), "error: nobody connected")
        garbled = port[:30] + ("1" if port[30] == "0" else "0") + port[31:]
        lines = self.output(ACTOR, f"connect={garbled}", "connect=junk", f"connect={port},10")
        self.assertRegex("\n".join(lines), "not the name of a port\n.*not the name of a port\n.*nobody accepted")
        self.proceed(server)
        self.assertEqual(self.output(ACTOR, f"connect={port}", "receive=1", "finish"), ["met 1"])
        self.assertEqual([self.read_line(server), self.read_line(server)], ["met 1", "closed"])
        self.assertRegex(self.output(ACTOR, f"connect={port}")[0], "is closed")
        self.finish(server)

    def test_a_death_is_seen_by_the_connected_job_and_ends_it(self) -> None:
        server = self.start(MPIEXEC, ACTOR, "ignore-term", "open", "accept", "send=1", "await-death", "say=seen")
        self.finish(self.start(ACTOR, f"connect={self.read_line(server)}", "receive=1", "raise=9"), -9)
        self.assertEqual(self.finish(server, 1)[0], ["met 1", "seen"])
        server = self.start(MPIEXEC, ACTOR, "open", "accept", "send=1", "hang")
        self.finish(self.start(ACTOR, f"connect={self.read_line(server)}", "receive=1", "raise=9"), -9)
        self.assertRegex(self.finish(server, 1)[1], "ended while connected")

    def test_a_name_has_one_publisher_and_goes_with_it(self) -> None:
        name = self.folder.name
        publisher = self.start(MPIEXEC, "-n", "2", ACTOR, f"0:publish={name}", "0:say=ready", "0:input", "0:finish",
                               "0:exit=0", "hang")
        self.read_line(publisher)
        lines = self.output(ACTOR, f"look-up={name}", f"publish={name}", f"unpublish={name}", f"look-up={name[:-1]}")
        self.assertRegex("\n".join(lines), f"port of {name}\n.*published already\n.*has not published.*\n.*nobody has")
        self.proceed(publisher)
        self.wait_until(lambda: "nobody has" in self.output(ACTOR, f"look-up={name}")[0])
        lines = self.output(ACTOR, f"publish={name}", f"unpublish={name}", f"publish={name}", f"look-up={name}")
        self.assertEqual(lines, [f"port of {name}"])


if __name__ == "__main__":
    unittest.main()
