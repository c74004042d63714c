"""What `tutti profile` records, finds and writes."""
import json
import os
import re
import signal
import subprocess
import unittest
from typing import Any

from support import ABIS, ENTER_HOST, HERE, PROFILE, ProfileTest, Report, calls, findings, line_of, matrix, subject


def fields(value: Any, path: str = "") -> set[str]:
    """The path and type of every leaf."""
    if isinstance(value, dict):
        return {field for key, inner in value.items() for field in fields(inner, f"{path}.{key}")}
    if isinstance(value, list):
        return {field for inner in value for field in fields(inner, path + "[]")}
    return {f"{path}: {type(value).__name__}"}


class Findings(ProfileTest):
    def test_a_late_sender_is_named_with_both_lines_under_each_abi(self) -> None:
        for abi in ABIS:
            report = self.profile(2, subject(abi=abi), "late_sender")
            self.assertEqual(findings(report, "late_sender"), [([1], "MPI_Recv", line_of("early receive"))], abi)
            self.assertEqual(findings(report, "imbalance"), [])
            self.assertRegex(self.summary, rf"rank 1 is a late sender.* MPI_Send, {line_of('late send')}; rank 0 loses")

    def test_ranks_that_only_pass_a_delay_on_take_no_blame(self) -> None:
        report = self.profile(5, "--ratio", "0.5", subject(), "late_neighbour")
        self.assertEqual(findings(report, "late_sender"), [([1], "MPI_Waitall", line_of("halo"))])
        self.assertEqual((report["ranks"], report["analysers"]), (5, 2))

    def test_a_probe_waits_for_its_receive(self) -> None:
        report = self.profile(2, subject(), "late_for_probe")
        self.assertEqual(findings(report, "late_sender"), [([1], "MPI_Mprobe", line_of("probe"))])

    def test_an_imbalance_is_named_with_the_collective_that_pays_for_it(self) -> None:
        report = self.profile(4, subject(), "imbalance")
        self.assertEqual(findings(report, "imbalance"), [([3], "", "")])
        self.assertEqual(findings(report, "late_arrival"), [([3], "MPI_Allreduce", line_of("sum"))])
        self.assertRegex(self.summary, r"rank 3 arrives \d+ ms late at MPI_Allreduce, .*; the others lose \d+%")

    def test_a_balanced_program_blames_no_rank_even_if_they_share_cpus_unevenly(self) -> None:
        for ranks in (2, 3):
            kinds = {each["kind"] for each in self.profile(ranks, "--bind-to", "core", subject(), "balanced")["findings"]}
            self.assertLessEqual(kinds, {"shared_core", "serialisation", "knock_on", "synchronisation"})

    def test_fortran_is_shown_by_its_own_lines(self) -> None:
        for abi in ABIS:
            report = self.profile(2, subject("subject.f90", "mpifort", abi))
            self.assertEqual(findings(report, "late_arrival"), [([1], "MPI_Allreduce", line_of("sum", "subject.f90"))])

    def test_openshmem_is_recorded(self) -> None:
        source = "subject_shmem.c"
        report = self.profile(3, subject(source, "oshcc"))
        self.assertEqual(findings(report, "late_arrival"), [([1], "shmem_barrier_all", line_of("barrier", source))])
        self.assertEqual(matrix(report), {(pe, (pe + 1) % 3): (3, 80) for pe in range(3)})


class Counts(ProfileTest):
    def test_each_transfer_counts_once_and_a_failed_one_not_at_all(self) -> None:
        for abi in ABIS:
            report = self.profile(3, subject(abi=abi), "assorted")
            self.assertEqual(matrix(report), {(rank, (rank + 1) % 3): (6, 1317) for rank in range(3)})
            self.assertEqual({size["from_bytes"]: size["messages"] for size in report["sizes"]},
                             {1: 3, 4: 3, 16: 6, 256: 3, 1024: 3})
            self.assertEqual(calls(report)["MPI_Startall"], 6)

    def test_threads_lose_no_event(self) -> None:
        report = self.profile(1, "--otf2", subject(), "threads")
        self.output("otf2-print", "--silent", "--warnings-as-errors", "report.otf2/traces.otf2")
        self.assertEqual(calls(report)["MPI_Sendrecv_replace"], 40000)
        self.assertEqual(matrix(report), {(0, 0): (40000, 40000)})

    def test_the_parts_of_a_ranks_time_add_up(self) -> None:
        report = self.profile(2, subject(), "imbalance")
        for rank, row in zip(report["per_rank"], report["timeline"]["rows"], strict=True):
            self.assertAlmostEqual(sum(rank["seconds_by_category"]) + rank["seconds_without_cpu"], rank["seconds"])
            self.assertAlmostEqual(sum(map(sum, row)) / 100 * report["timeline"]["bin_seconds"] / rank["seconds"], 1, 1)
        self.assertGreater(report["per_rank"][1]["seconds_by_category"][-1], 0.25)

    def test_the_json_keeps_every_field_of_version_1(self) -> None:
        sample = json.loads((HERE / "version_1.json").read_text())
        reports = [self.profile(2, subject(), "late_sender"), self.profile(2, subject(), "abort", status=42)]
        reports.append(self.profile(1, "true"))
        self.assertEqual((reports[0]["format"], reports[0]["version"]), (sample["format"], sample["version"]))
        self.assertEqual(fields(sample).difference(*map(fields, reports)), set())

    def test_otf2_print_reads_the_trace(self) -> None:
        self.profile(3, "--otf2", subject(), "late_neighbour")
        text = self.trace()
        events = "MPI_ISEND MPI_ISEND_COMPLETE MPI_IRECV_REQUEST MPI_IRECV MPI_COLLECTIVE_END".split()
        self.assertEqual([text.count(f"\n{event} ") for event in events], [48, 48, 48, 48, 3])
        self.assertEqual(text.count("\nENTER "), self.report()["events"])
        # The job's rank 0 is the communicator's last, and has the job's rank 2 on its right.
        self.assertRegex(text, r'MPI_ISEND +0 +\d+ +Receiver: 0 \("thread 0" <2>\).* Tag: 0, Length: 100')
        self.assert_fails(1, "report.otf2 already holds a trace", *PROFILE, "--otf2", "-n", "1", "true")

    def test_the_trace_has_requests_and_one_sided_records(self) -> None:
        expected = """MPI_SEND MPI_RECV 2*(MPI_ISEND MPI_IRECV_REQUEST MPI_ISEND_COMPLETE MPI_IRECV) RMA_WIN_CREATE RMA_PUT RMA_GET
            RMA_ATOMIC 3*(RMA_OP_COMPLETE_BLOCKING) RMA_REQUEST_LOCK RMA_RELEASE_LOCK RMA_WIN_DESTROY 4*(RMA_COLLECTIVE_BEGIN
            RMA_COLLECTIVE_END) MPI_IRECV_REQUEST MPI_REQUEST_CANCELLED NON_BLOCKING_COLLECTIVE_REQUEST
            NON_BLOCKING_COLLECTIVE_COMPLETE 2*(MPI_COLLECTIVE_BEGIN MPI_COLLECTIVE_END)"""
        expected = re.sub(r"(\d)\*\(([^)]*)\)", lambda match: int(match[1]) * f"{match[2]} ", expected)
        for abi in ABIS:
            self.profile(3, f"--otf2={abi}", subject(abi=abi), "assorted")
            text = self.trace(abi)
            self.assertCountEqual(re.findall(r"(?m)^((?:MPI|RMA|NON)_\w+) +0 ", text), expected.split())
            self.assertRegex(text, r'RMA_PUT +0 .*Remote: 1 \("thread 0" <1>\), Bytes: 256')
            self.assertRegex(text, r"NON_BLOCKING_COLLECTIVE_COMPLETE +1 .*BCAST.* Root: 1 .*Sent: 15, Received: 5")
            started = re.findall(r"(?:ISEND|_REQUEST) +0 .*Request: (\d+)", text)
            self.assertCountEqual(re.findall(r"(?:COMPLETE|IRECV|CANCELLED) +0 .*Request: (\d+)", text), started)

    def test_the_trace_has_openshmems_transfers(self) -> None:
        self.profile(3, "--otf2", subject("subject_shmem.c", "oshcc"))
        self.assertEqual(re.findall(r"(?m)^RMA_(\w+) +0 ", self.trace())[::2], ["PUT", "ATOMIC", "GET"])

    def test_the_trace_has_the_communicator_root_and_bytes_of_each_collective(self) -> None:
        world, none = "MPI_COMM_WORLD", ["NONE"] * 3
        expected = [  # the operation and the communicator; then each rank's root, bytes sent and bytes received
            ("BCAST", world, "111", [0, 60, 0], [20, 20, 20]),
            ("REDUCE", world, "111", [20, 0, 20], [0, 40, 0]),
            ("GATHER", world, "111", [8, 8, 8], [0, 24, 0]),
            ("GATHERV", world, "111", [4, 8, 12], [0, 24, 0]),
            ("SCATTER", world, "111", [0, 16, 0], [8, 0, 8]),
            ("SCATTERV", world, "111", [0, 24, 0], [4, 8, 12]),
            ("BARRIER", world, none, [0, 0, 0], [0, 0, 0]),
            ("ALLREDUCE", world, none, [60, 60, 60], [60, 60, 60]),
            ("ALLGATHER", world, none, [16, 16, 16], [16, 16, 16]),
            ("ALLGATHERV", world, none, [8, 16, 24], [20, 16, 12]),
            ("ALLTOALL", world, none, [24, 24, 24], [24, 24, 24]),
            ("ALLTOALLV", world, none, [24, 24, 24], [12, 24, 36]),
            ("ALLTOALLW", world, none, [13, 13, 13], [3, 12, 24]),
            ("REDUCE_SCATTER", world, none, [24, 24, 24], [12, 24, 36]),
            ("REDUCE_SCATTER_BLOCK", world, none, [16, 16, 16], [16, 16, 16]),
            ("SCAN", world, none, [12, 8, 4], [4, 8, 12]),
            ("EXSCAN", world, none, [8, 4, 0], [0, 4, 8]),
            ("BCAST", "MPI_COMM_SELF", "000", [4, 4, 4], [4, 4, 4]),
            ("ALLTOALLV", "line", none, [8, 16, 8], [8, 16, 8]),
            ("BCAST", "half", "000", [0, 4, 8], [4, 4, 4]),
            ("BCAST", "both", ["SELF", "1", "THIS_GROUP"], [20, 0, 0], [0, 20, 0]),
            ("ALLGATHER", "both", none, [4, 8, 4], [4, 8, 4]),
        ]
        record = r'COLLECTIVE_END +{} .*Operation: (\w+), Communicator: "(\w*)".* Root: (\w+).* Sent: (\d+), Received: (\d+)'
        for abi in ABIS:
            report = self.profile(3, f"--otf2={abi}", subject("collectives.c", abi=abi))
            text = self.trace(abi)
            for rank in range(3):
                self.assertEqual(re.findall(record.format(rank), text),
                                 [(operation, comm, roots[rank], str(sent[rank]), str(received[rank]))
                                  for operation, comm, roots, sent, received in expected])
            self.assertRegex(text, r'MPI_SEND +0 +\d+ +Receiver: 0 \("thread 0" <1>\), Communicator: "both"')
            self.assertRegex(text, r'MPI_RECV +1 +\d+ +Sender: 1 \("thread 0" <0>\), .*"both".* Tag: 7, Length: 12')
            # The JSON counts each rank's own buffer, with a trace as without.
            self.assertEqual([call["bytes"] for call in report["calls"] if call["call"] == "MPI_Allreduce"], [60])


class Hosts(ProfileTest):
    def test_a_late_sender_on_another_host_is_named(self) -> None:
        report = self.profile_on_hosts(subject(), "late_sender")
        self.assertEqual(findings(report, "late_sender"), [([1], "MPI_Recv", line_of("early receive"))])
        self.assertEqual(calls(report)["MPI_Finalize"], 2)

    def test_the_hosts_clocks_are_corrected_along_the_tree(self) -> None:
        agent = self.folder / "agent"
        agent.write_text(f'#!/bin/sh\nexec unshare --time --monotonic 1000 {ENTER_HOST} "$@"\n')
        agent.chmod(0o755)
        if subprocess.run(["unshare", "--time", "true"], check=False).returncode != 0:
            self.skipTest("this machine has no time namespaces")
        report = self.profile_on_hosts(subject(), "imbalance", ranks=3, hosts="a,b,c", agent=str(agent))
        self.assertEqual(findings(report, "late_arrival"), [([2], "MPI_Allreduce", line_of("sum"))])
        self.assertEqual(([row["node"] for row in report["per_rank"]], report["analysers"]), ([0, 1, 2], 3))
        self.assertLess(report["seconds"], 100)

    def test_other_hosts_are_in_the_trace(self) -> None:
        report = self.profile_on_hosts(subject(), "late_neighbour", ranks=3, hosts="a,b,c", options=("--otf2",))
        self.assertEqual(findings(report, "late_sender"), [([1], "MPI_Waitall", line_of("halo"))])
        self.assertEqual(self.trace().count("\nENTER "), report["events"])

    def test_threads_on_another_host_lose_no_event(self) -> None:
        self.assertEqual(calls(self.profile_on_hosts(subject(), "threads"))["MPI_Sendrecv_replace"], 80000)

    def test_a_deadlock_on_another_host_is_placed(self) -> None:
        self.profile_on_hosts(subject(), "deadlock", status=1)
        self.assertIn(f"rank 1 ended in MPI_Barrier, {line_of('stuck')}", self.summary)


class Failures(ProfileTest):
    def assert_endings(self, report: Report, ending: str) -> None:
        self.assertCountEqual([group["text"] for group in report["endings"]],
                              [f"rank 0 ended in MPI_Ssend, {line_of('stranded')}", f"rank 1 ended {ending}"])
        self.assertIn(ending, self.summary)
        self.assertTrue((self.folder / "report.html").exists())

    def test_a_crash_keeps_its_status_and_its_last_calls(self) -> None:
        report = self.profile(2, subject(), "crash", status=128 + signal.SIGKILL)
        self.assert_endings(report, f"some time after MPI_Probe, {line_of('last call')}")
        self.assertEqual([call["call"] for call in report["endings"][0]["last_calls"]],
                         ["MPI_Init_thread", "MPI_Barrier", "MPI_Probe"])

    def test_an_abort_keeps_its_status(self) -> None:
        self.assertEqual(self.profile(2, subject(), "abort", status=42)["exit_status"], 42)
        self.assertIn("rank 1 ended in MPI_Abort", self.summary)

    def test_a_deadlock_is_still_found_and_placed(self) -> None:
        self.assert_endings(self.profile(2, subject(), "deadlock", status=1), f"in MPI_Barrier, {line_of('stuck')}")
        self.assertRegex(self.summary, rf"deadlock: [\s\S]*MPI_Barrier\(.* {line_of('stuck')}")

    def test_a_deadlock_of_openshmem_is_placed_too(self) -> None:
        self.profile(2, subject("subject_shmem.c", "oshcc"), "hang", status=1)
        self.assertRegex(self.summary, rf"  rank 0 +shmem_long_wait_until.* {line_of('stuck', 'subject_shmem.c')}")

    def test_an_interrupted_run_is_reported(self) -> None:
        process = self.start(*PROFILE, "-n", "2", subject(), "await_input")
        self.assertEqual(self.read_line(process), "2 ranks")
        os.killpg(process.pid, signal.SIGINT)
        process.wait(60)
        self.finish(process, 128 + signal.SIGINT)
        self.assertEqual(calls(self.report())["MPI_Barrier"], 4)

    def test_the_job_does_not_outlive_the_profiler(self) -> None:
        process = self.start(*PROFILE, "-n", "2", subject(), "await_input")
        self.read_line(process)
        process.kill()
        self.wait_until(lambda: not self.processes())

    def test_a_program_without_mpi_gets_an_empty_report(self) -> None:
        self.assertEqual(self.profile(2, "true")["notes"], ["no rank made a call of MPI or OpenSHMEM"])

    def test_bad_options_are_refused_before_the_run_and_lose_nothing(self) -> None:
        (self.folder / "report.html").write_text("earlier")
        for message, options in {
            "no number of ranks": "",
            "-n needs a number of ranks": "-n 0",
            "--ratio needs a number from 0 to 1, not 'nan'": "--ratio nan -n 1",
            "--ratio needs a number from 0 to 1, not '-1'": "--ratio -1 -n 1",
            "--live needs a port": "--live=70000 -n 1",
            "unknown option '--fast'; tutti profile": "--fast -n 1",
            "unknown option '--quickly'": "--otf2 -n 1 --quickly",
            "cannot write missing/a.html: No such file": "-o missing/a.html -n 1",
            "cannot write .: it is a folder": "--json . -n 1",
            "cannot write the trace in report.html/x": "--otf2 report.html/x -n 1",
            "the page, the JSON and the trace each need": "-o a --json a -n 1",
        }.items():
            self.assert_fails(1, message, *PROFILE, *options.split(), "touch", "ran")
        self.assertEqual({path.name: path.read_text() for path in self.folder.iterdir()}, {"report.html": "earlier"})

    def test_a_full_disk_is_an_error_and_spares_the_other_files(self) -> None:
        process = self.start(*PROFILE, "-o", "/dev/full", "--json", "report.json", "-n", "1", "true")
        self.assertIn("cannot write /dev/full: No space left", self.finish(process, 1)[1])
        self.assertEqual(self.report()["exit_status"], 0)


if __name__ == "__main__":
    unittest.main()
