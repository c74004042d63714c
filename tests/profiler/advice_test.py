"""Each finding is planted and found with its line, and a well-tuned twin does not get it."""
import math
import os
import unittest

from support import ABIS, HERE, ProfileTest, Report, calls, findings, line_of, matrix, subject

HAS_SANITIZER = "-fsanitize" in os.environ["LINK_FLAGS"]


def line(mark: str) -> str:
    return line_of(mark, "advice.c")


def advice(abi: str = "standard") -> str:
    return subject("advice.c", abi=abi)


def path_to(report: Report, place: str) -> list[str]:
    """The functions down to the frame at that place."""
    node = next(node for node in report["paths"] if node["place"] == place)
    functions = [node["function"]]
    while node["parent"] >= 0:
        node = report["paths"][node["parent"]]
        functions.insert(0, node["function"])
    return functions


class Advice(ProfileTest):
    def assert_finds(self, program: str, kind: str, ranks: list[int], call: str, mark: str, *options: str) -> Report:
        self.assertEqual(findings(self.profile(2, *options, advice(), program, "tuned"), kind), [], self.summary)
        report = self.profile(2, *options, advice(), program)
        self.assertEqual(findings(report, kind), [(ranks, call, line(mark))], self.summary)
        [finding] = [each for each in report["findings"] if each["kind"] == kind]
        self.assertTrue(0.1 <= finding["share"] <= 1)
        self.assertIn(f"* {finding['text']}\n    remedy: {finding['remedy']}\n", self.summary)
        return report

    def test_latency_is_traced_through_a_wrapper_to_the_solver(self) -> None:
        report = self.assert_finds("latency", "latency", [], "MPI_Allreduce", "wrapper")
        self.assertIn(f"called mostly from solve ({line('dot product')}), from latency ({line('solve')})", self.summary)
        self.assertEqual(path_to(report, line("wrapper")), ["main", "latency", "solve", "global_sum"])
        in_calls = sum(call["seconds"] for call in report["calls"])
        self.assertAlmostEqual(sum(node["seconds"] for node in report["paths"] if node["parent"] < 0) / in_calls, 1, 2)

    @unittest.skipIf(HAS_SANITIZER, "a sanitizer cannot be loaded into Python")
    def test_python_is_shown_by_its_own_frames(self) -> None:
        report = self.profile(2, "/usr/bin/python3", str(HERE / "subject.py"))
        inner, outer = line_of("inner", "subject.py"), line_of("outer", "subject.py")
        self.assertRegex(self.summary, rf"bound by latency.*MPI_Barrier.* from solve \({inner}\), from <module> \({outer}\)")
        self.assertEqual(path_to(report, inner), ["<module>", "solve"])

    def test_small_messages(self) -> None:
        self.assert_finds("small_messages", "small_messages", [], "MPI_Send", "element")

    def test_a_late_receiver(self) -> None:
        self.assert_finds("late_receiver", "late_receiver", [1], "MPI_Ssend", "early send")
        self.assertRegex(self.summary, rf"rank 1 is a late receiver, coming \d+ ms late at MPI_Recv, {line('late receive')}")

    def test_a_receive_that_is_posted_late(self) -> None:
        self.assert_finds("late_post", "late_receiver", [1], "MPI_Wait", "wait for the post")
        self.assertIn(f"late at MPI_Irecv, {line('late post')}", self.summary)

    def test_nonblocking_calls_that_overlap_nothing(self) -> None:
        self.assert_finds("no_overlap", "no_overlap", [], "MPI_Waitall", "wait at once")

    def test_small_file_access(self) -> None:
        report = self.assert_finds("small_writes", "small_file_access", [], "MPI_File_write", "small write")
        self.assertEqual(findings(report, "uncoordinated_file_access"), [])

    def test_uncoordinated_file_access(self) -> None:
        self.assert_finds("scattered_writes", "uncoordinated_file_access", [], "MPI_File_write_at", "scattered write")

    def test_heavy_pairs_on_different_nodes(self) -> None:
        report = self.profile_on_hosts(advice(), "opposite_ranks", ranks=4, hosts="a:2,b:2")
        [(pair, call, site)] = findings(report, "split_pairs")
        self.assertEqual((pair[1] - pair[0], call, site), (2, "MPI_Sendrecv", line("heavy")))

    def test_heavy_pairs_on_one_node_are_in_place(self) -> None:
        report = self.profile_on_hosts("--map-by", "node", advice(), "opposite_ranks", ranks=4, hosts="a:2,b:2")
        self.assertEqual(findings(report, "split_pairs"), [])

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "the twins need two CPUs")
    def test_ranks_or_threads_that_share_a_core(self) -> None:
        for who in "ranks", "threads":
            self.assert_finds(f"{who}_on_one_core", "shared_core", [0, 1], "MPI_Allreduce", "wrapper", "--bind-to", "none")
            self.assertIn(f"{who} share a core", self.summary)

    def test_lateness_in_nonblocking_and_persistent_collectives(self) -> None:
        self.assert_finds("late_nonblocking", "late_arrival", [1], "MPI_Wait", "wait for the sum")
        self.assert_finds("late_persistent", "late_arrival", [1], "MPI_Waitall", "wait for both")

    def test_lateness_in_a_loop_of_tests(self) -> None:
        self.assert_finds("late_for_tests", "late_sender", [1], "MPI_Test", "test")

    def test_lateness_that_must_be_sampled(self) -> None:
        report = self.profile(2, advice(), "late_often")
        self.assertEqual(findings(report, "late_arrival"), [([1], "MPI_Barrier", line("frequent"))], self.summary)

    def test_a_run_that_is_mostly_calls_is_always_told_why(self) -> None:
        self.assertEqual(findings(self.profile(2, advice(), "by_turns"), "serialisation"), [([], "MPI_Barrier", line("turn"))])
        self.assertTrue(self.profile(2, advice(), "opposite_ranks")["findings"])
        self.assertTrue(self.profile(2, subject(), "assorted")["findings"])

    def test_the_factors_multiply_to_the_efficiency_and_tell_its_cause(self) -> None:
        for program, cause in ("late_nonblocking", "load_balance"), ("by_turns", "serialisation"), ("opposite_ranks", "transfer"):
            report = self.profile(2, advice(), program)
            factors = report["efficiency"]
            parallel = factors.pop("parallel")
            rows = report["per_rank"]
            useful = sum(row["seconds_by_category"][-1] + row["seconds_without_cpu"] for row in rows) / len(rows)
            self.assertAlmostEqual(math.prod(factors.values()), parallel)
            self.assertAlmostEqual(useful / max(row["seconds"] for row in rows), parallel)
            self.assertEqual(min(factors, key=factors.get), cause)


class Scope(ProfileTest):
    def test_pcontrol_leaves_calls_and_time_out(self) -> None:
        for abi in [abi for abi in ABIS if abi != "openmpi"]:  # Open MPI 4 has no persistent collectives to build with.
            report = self.profile(2, f"--otf2={abi}", advice(abi), "paused", "tuned")
            self.assertEqual((calls(report)["MPI_Sendrecv_replace"], "MPI_Bcast" in calls(report)), (5, False))
            self.assertEqual(matrix(report), {(1, 0): (13, 69)})
            self.assertNotIn("BCAST", self.trace(abi))
            self.assertIn("turned recording off", self.summary)

    def test_lateness_is_found_after_a_pause_that_ranks_make_unevenly(self) -> None:
        report = self.profile(2, advice(), "paused")
        self.assertEqual(findings(report, "late_sender"), [([1], "MPI_Test", line("test"))])
        self.assertGreater(report["findings"][0]["share"], 0.4)

    def test_a_spawned_job_follows_the_first_in_rank(self) -> None:
        report = self.profile(1, "--otf2", advice(), "spawn")
        self.assertEqual([(each["ranks"], each["spawned"]) for each in report["programs"]], [([0], False), ([1, 2], True)])
        self.assertEqual(findings(report, "late_sender"), [([2], "MPI_Recv", line("from the child"))])
        self.assertEqual(matrix(report), {(2, 0): (8, 64)})
        self.assertEqual(self.trace().count("\nMPI_SEND "), 8)

    def test_programs_are_not_compared_with_each_other(self) -> None:
        report = self.profile(2, "--partition-worlds", advice(), "steady", ":", "-n", "2", advice(), "steady", "tuned")
        self.assertEqual([each["ranks"] for each in report["programs"]], [[0, 1], [2, 3]])
        self.assertEqual(findings(report, "imbalance"), [])

    def test_partitions_have_their_names_and_their_streams(self) -> None:
        program = subject("../../examples/in_situ.c")
        report = self.profile(2, "--partition-worlds", program, ":", "-n", "1", program, "analysis")
        self.assertEqual([each["name"] for each in report["programs"]], ["simulation", "analysis"])
        self.assertEqual({pair: flow[0] for pair, flow in matrix(report).items()}, {(0, 2): 50, (1, 2): 50})


if __name__ == "__main__":
    unittest.main()
