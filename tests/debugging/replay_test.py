"""`mpiexec --record` and `--replay`."""
import signal
import unittest

from marks import HERE, SITES, squeezed
from support import MPIEXEC, STAGE, ToolTest

RACES = str(STAGE / "tests/races_standard")
TWO_HOSTS = "--launch-agent", str(HERE.parent / "cluster/this-host"), "--host", "a:2,b:2"
LOOPBACK = {"TUTTI_INTERFACES": "lo"}


class Replay(ToolTest):
    def run_job(self, *words: str, **env: str) -> list[str]:
        return sorted(self.output(MPIEXEC, "-n", "4", *words, env=LOOPBACK | env))

    def test_ten_thousand_wildcards_match_as_recorded_every_time(self) -> None:
        recorded = self.run_job("--record", "r", RACES, "many_wildcards")
        self.assertNotEqual(self.run_job("--shuffle", "1", RACES, "many_wildcards"), recorded)
        for _ in range(100):
            self.assertEqual(self.run_job("--replay", "r", RACES, "many_wildcards"), recorded)

    def test_every_kind_of_choice_is_replayed_on_any_abi_and_transport(self) -> None:
        for options in (), ("--shuffle", "2"), ("--shuffle", "3", *TWO_HOSTS):
            with self.subTest(options):
                recorded = self.run_job("--record", "r", *options, RACES, "every_choice")
                for program in (STAGE / "tests").glob("races_*"):
                    self.assertEqual(self.run_job("--replay", "r", str(program), "every_choice"), recorded)
                self.assertEqual(self.run_job("--replay", "r", RACES, "every_choice", TUTTI_TRANSPORTS="tcp"), recorded)
                self.assertEqual(self.run_job("--replay", "r", *TWO_HOSTS, RACES, "every_choice"), recorded)

    def test_a_record_survives_the_death_of_a_rank(self) -> None:
        for seed in "1", "2":
            command = "-n", "4", RACES, "killed"
            recorded = self.finish(self.start(MPIEXEC, "--record", "r", "--shuffle", seed, *command), 137)[0]
            self.assertEqual(self.finish(self.start(MPIEXEC, "--replay", "r", *command), 137)[0], recorded)

    def test_a_record_survives_the_death_of_mpiexec(self) -> None:
        job = self.start(MPIEXEC, "--record", "r", "--shuffle", "1", "-n", "8", RACES, "endless")
        recorded = self.read_line(job)
        job.send_signal(signal.SIGKILL)
        self.wait_until(lambda: not self.processes())
        self.assertEqual(self.output(MPIEXEC, "--replay", "r", "-n", "8", RACES, "gather_and_print"), [recorded])

    def test_fruitless_polls_take_no_space(self) -> None:
        self.output(MPIEXEC, "--record", "r", RACES, "many_polls")
        self.assertLess((self.folder / "r").stat().st_size, 100)
        self.output(MPIEXEC, "--replay", "r", RACES, "many_polls")

    def test_a_program_that_strays_is_stopped_and_told_where(self) -> None:
        self.output(MPIEXEC, "--record", "r", RACES, "gather_and_print")
        lines = squeezed(self.finish(self.start(MPIEXEC, "--replay", "r", RACES, "many_polls"), 1)[1])
        self.assertRegex(lines[0], "tutti: rank 0 on .*: replay: the program strays from the record")
        self.assertEqual(lines[1:3], [f"  rank 0 MPI_Iprobe {SITES['poll']} (now: is called)",
                                      "  rank 0 MPI_Finalize (recorded: came next)"])
        self.run_job("--record", "r", RACES, "gather_and_print")
        for scenario in "many_wildcards", "every_choice":
            errors = self.finish(self.start(MPIEXEC, "--replay", "r", "-n", "4", RACES, scenario), 1)[1]
            self.assertIn("strays from the record", errors)

    def test_a_file_that_is_no_sound_record_is_refused(self) -> None:
        self.run_job("--record", "r", RACES, "gather_and_print")
        sound = (self.folder / "r").read_bytes()
        for content, message in [(b"", "'bad' is not a record"), (b"#!/bin/sh\necho hello\n", "'bad' is not a record"),
                                 (sound[:8] + b"\2" + sound[9:], "the record 'bad' has format 2"),
                                 (sound[:-1] + b"?", "the record 'bad' is damaged: a checksum fails")]:
            (self.folder / "bad").write_bytes(content)
            self.assert_fails(1, message, MPIEXEC, "--replay", "bad", "-n", "4", RACES, "gather_and_print")
        self.assert_fails(1, "'/dev/zero' is not a record", MPIEXEC, "--replay", "/dev/zero", "true")
        self.assert_fails(1, "cannot open the record 'none'", MPIEXEC, "--replay", "none", "true")
        self.assert_fails(1, "the record 'r' is of 4 ranks, but this job has 1", MPIEXEC, "--replay", "r", "true")
        self.assert_fails(1, "a replay cannot be shuffled", MPIEXEC, "--replay", "r", "--shuffle", "1", "true")
        self.assert_fails(1, "--shuffle needs a seed", MPIEXEC, "--shuffle", "./solver")

    def test_a_record_replaces_nothing_but_a_record(self) -> None:
        (self.folder / "solver.c").write_text("precious")
        self.assert_fails(1, "'solver.c' exists and is not a record", MPIEXEC, "--record", "solver.c", "true")
        self.assertEqual((self.folder / "solver.c").read_text(), "precious")
        self.assert_fails(1, "cannot write the record '/dev/full'", MPIEXEC, "--record", "/dev/full", "true")


if __name__ == "__main__":
    unittest.main()
