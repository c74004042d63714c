"""With ULFM, the ranks that are left get errors and go on."""
import unittest

from support import LOSS, MPIEXEC, STAGE, ToolTest

SURVIVAL = str(STAGE / "tests/survival")
ULFM = [MPIEXEC, "--with-ft", "ulfm", "-n", "4"]


class Survival(ToolTest):
    def assert_survives(self, *command: str, losses: int = 1, **env: str) -> list[str]:
        with self.subTest(command=command, env=env):
            lines, errors = self.finish(self.start(*ULFM, *command, env=env))
            self.assertRegex(errors, rf"\A({LOSS}){{{losses}}}\Z")
            self.wait_until(lambda: not self.processes())
            return lines
        return []

    def test_each_kind_of_call_reports_a_loss(self) -> None:
        for scenario in "messages", "any_source", "collectives", "agreements", "two_groups", "windows", "files":
            for transport in "shm", "tcp":
                self.assert_survives(SURVIVAL, scenario, TUTTI_TRANSPORTS=transport)

    def test_a_loss_cancels_the_puts_and_gets_that_are_pending(self) -> None:
        for scenario in "messages", "windows", "collectives":
            for features in "get,put", "put":
                _, errors = self.finish(self.start(
                    *ULFM, f"{SURVIVAL}_on_mock", scenario, env={"TUTTI_TRANSPORTS": "tcp", "MOCK_TRANSPORT": features}))
                self.assertRegex(errors, LOSS)
                self.assertNotIn("CHECK", errors)

    def test_a_rank_that_retries_a_failing_collective_hears_of_a_revocation(self) -> None:
        self.assert_survives(SURVIVAL, "retries")

    def test_a_sender_may_die_with_a_packet_half_written(self) -> None:
        for scenario in "death_in_a_packet", "death_in_an_eager_message", "death_in_a_long_message":
            self.assert_survives(SURVIVAL, scenario, TUTTI_SHM_RINGS="0")

    def test_a_death_in_a_collective_write_spoils_no_byte_of_the_file(self) -> None:
        self.assert_survives(SURVIVAL, "death_in_a_collective_write")

    def test_a_wrapper_does_not_hide_a_loss(self) -> None:
        _, errors = self.finish(self.start(*ULFM, "sh", "-c", '"$0" messages 2>&1; true', SURVIVAL))
        self.assertRegex(errors, r"tutti: rank 2 on .* the job goes on without it\n")

    def test_survivors_that_wait_for_each_other_are_a_deadlock(self) -> None:
        _, errors = self.finish(self.start(*ULFM, SURVIVAL, "deadlock", env={"TUTTI_TRANSPORTS": "tcp"}), 1)
        self.assertRegex(errors, rf"\A{LOSS}tutti: deadlock")

    def test_a_job_that_loses_every_rank_fails(self) -> None:
        self.finish(self.start(*ULFM, "sh", "-c", "kill -9 $$"), 137)

    def test_the_solver_replaces_a_rank_and_then_its_replacement(self) -> None:
        for transport in "shm", "tcp":
            lines = self.assert_survives(str(STAGE / "tests/resilient"), "30", "70", losses=2,
                                         TUTTI_TRANSPORTS=transport)
            self.assertEqual(lines[-1:], ["4 ranks finished, and agree with a serial run"])


if __name__ == "__main__":
    unittest.main()
