import json
import os
import random
import socket
import struct
import subprocess
import unittest
from contextlib import suppress

from support import ACTOR, MPIEXEC, PATIENCE, STAGE, TUTTI, ToolTest

USER = STAGE / "tests/registry_user"


class Programs(ToolTest):
    def test_the_promises_hold_under_the_launcher_and_alone(self) -> None:
        self.assertEqual(self.output(MPIEXEC, "-n", "2", USER), ["passed"] * 2)
        self.assertEqual(self.output(USER), ["passed"])
        self.wait_until(lambda: not self.processes())

    def test_a_killed_rank_is_cleaned_up(self) -> None:
        self.assertEqual(self.assert_fails(137, "rank 1", MPIEXEC, "-n", "2", USER, "kill"), ["passed"])

    def test_the_modex_knows_versions(self) -> None:
        lines = self.output(MPIEXEC, "-n", "3", ACTOR, "modex", "barrier", "finish")
        self.assertCountEqual(lines, [f"{rank} found {(rank + 1) % 3}, other version absent" for rank in range(3)])


class RunningJob(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        self.job: subprocess.Popen[str] = self.start(MPIEXEC, "-n", "2", ACTOR, "put=k", "barrier", "0:id", "0:input",
                                                     "0:put=k2", "barrier", "finish")
        self.id_text = self.read_line(self.job)
        self.address = f"\0tutti/{os.geteuid()}/job/{self.id_text}"

    def test_ps_lists_the_ranks(self) -> None:
        jobs = json.loads(self.finish(self.start(TUTTI, "ps", "--json"))[0][0])
        ranks = next(job["ranks"] for job in jobs if job["job"] == self.id_text)
        self.assertEqual([(rank["rank"], rank["state"], self.processes()[rank["pid"]]) for rank in ranks],
                         [(0, "initialized", "actor"), (1, "initialized", "actor")])
        self.assertEqual(sum(line.startswith(self.id_text) for line in self.finish(self.start(TUTTI, "ps"))[0]), 2)

    def test_get_and_dump_read_values(self) -> None:
        job = self.id_text
        self.assertEqual(self.output(TUTTI, "registry", "get", f"{job}:1", "k"), ['a "b"'])
        self.wait_until(lambda: self.output(TUTTI, "registry", "get", job, "barrier") == ["3"])
        self.assertEqual(json.loads(self.output(TUTTI, "registry", "get", "--json", job, "barrier")[0]),
                         {"job": job, "rank": None, "key": "barrier", "type": "integer", "value": 3})
        self.assertEqual(self.output(TUTTI, "registry", "dump", job, "k"),
                         [rf'{job}:{rank} k text "a \"b\""' for rank in (0, 1)])
        self.assertEqual(len(json.loads(self.output(TUTTI, "registry", "dump", job, "--json")[0])), 3)
        for message, owner in {"job .* has no value 'absent'": job, "'x:y' is neither": "x:y"}.items():
            self.assertRegex(self.finish(self.start(TUTTI, "registry", "get", owner, "absent"), 1)[1], message)

    def test_watch_follows_changes_until_the_end(self) -> None:
        watch = self.start(TUTTI, "registry", "watch", "--json", f"{self.id_text}:0")
        lines = [self.read_line(watch)]
        self.finish(self.job)
        events = [json.loads(line) for line in lines + self.finish(watch)[0]]
        self.assertEqual([(event["key"], event["type"]) for event in events],
                         [("k", "text"), ("k2", "text"), ("k", "none"), ("k2", "none")])

    def test_garbled_requests_do_not_harm_the_job(self) -> None:
        draw = random.Random(1)
        hello = struct.pack("<BQIIIi", 3, 0, 12, 1, 0, 0)
        for _ in range(300):
            body = bytes(draw.choice([0, 0, 1, 255]) for _ in range(draw.randrange(40)))
            request = struct.pack("<BQI", draw.randrange(16), 1, len(body)) + body
            with socket.socket(socket.AF_UNIX) as client, suppress(BrokenPipeError):
                client.connect(self.address)
                client.sendall(draw.choice([hello + request, request, body]))
        self.assertEqual(self.finish(self.job), ([], ""))

    @unittest.skipIf(os.geteuid() != 0, "only root can act as another user")
    def test_another_user_is_turned_away(self) -> None:
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(PATIENCE)
            os.seteuid(65534)
            try:
                client.connect(self.address)
            finally:
                os.seteuid(0)
            self.assertEqual(client.recv(1), b"")


if __name__ == "__main__":
    unittest.main()
