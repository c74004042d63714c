"""What `tutti compare` says of profiles, and what it refuses."""
import json
import os
import unittest
from typing import Any

from support import HERE, TUTTI, ProfileTest, line_of, subject

COMPARE = (TUTTI, "compare")
FIRST_RELEASE = str(HERE / "version_1.json")


class Compare(ProfileTest):
    def made_up(self, name: str, ranks: int, computing: float, sites: dict[str, float], calls: int = 10, **fields: Any) -> str:
        """A profile as the first release wrote them. Each rank spends those seconds at the sites of MPI_Allreduce."""
        profile = json.loads((HERE / "version_1.json").read_text())
        call, row = profile["calls"][0], profile["per_rank"][0]
        call |= {"call": "MPI_Allreduce", "calls": calls * ranks, "seconds": ranks * sum(sites.values()), "waiting_seconds": 0,
                 "sites": [call["sites"][0] | {"site": site, "seconds": ranks * time} for site, time in sites.items()]}
        row |= {"seconds_by_category": [0, sum(sites.values()), 0, 0, 0, computing], "seconds_without_cpu": 0}
        profile |= {"ranks": ranks, "seconds": computing + sum(sites.values()), "per_rank": [row] * ranks} | fields
        (self.folder / name).write_text(json.dumps(profile))
        return name

    def test_it_says_what_became_slower_or_faster_and_where_though_lines_have_moved(self) -> None:
        old = self.made_up("old.json", 2, 1.0, {"a.c:9": 0.8, "a.c:20": 0.2})
        new = self.made_up("new.json", 2, 0.7, {"a.c:12": 0.8, "a.c:23": 1.0}, calls=30)
        self.assertEqual(self.output(*COMPARE, old, new), [
            "new.json is 25% slower than old.json: it takes 2.5 s, against 2.0 s",
            "  * MPI_Allreduce became slower by 800 ms, from 1.0 s to 1.8 s for each rank, mostly at a.c:23; "
            "each rank calls it 30 times, against 10",
            "  * computing became faster by 300 ms, from 1.0 s to 700 ms for each rank"])
        self.assertIn("old.json is 20% faster than new.json", self.output(*COMPARE, new, old)[0])

    def test_the_limit_decides_the_status(self) -> None:
        old, new = self.made_up("old.json", 2, 1.0, {}), self.made_up("new.json", 2, 1.1, {})
        for limit, status in ("10", 0), ("10%", 0), (" 12.5 %", 0), ("9.9", 1), ("0", 1), ("-1", 2), ("nan", 2), ("1,5", 2):
            self.finish(self.start(*COMPARE, f"--fail-above={limit}", old, new), status)
        self.output(*COMPARE, new, old, "--fail-above", "0")
        failed = self.made_up("failed.json", 2, 0.1, {}, exit_status=3)
        self.assertIn("failed, with status 3", self.output(*COMPARE, old, failed)[-1])
        self.assert_fails(2, "--fail-above cannot judge", *COMPARE, "--fail-above", "5", old, failed)

    def test_it_names_the_call_that_limits_the_scaling(self) -> None:
        runs = [self.made_up(f"{n}.json", n, 8 / n, {"a.c:1": 1 / n, "a.c:2": n / 8}) for n in (8, 1, 4, 2)]
        lines = self.output(*COMPARE, *runs)
        self.assertEqual([line.split()[0] for line in lines[1:5]], ["1", "2", "4", "8"])
        self.assertIn("the speed-up is 4.29, which is 54% of the ideal", lines[5])
        self.assertIn("limits the scaling is MPI_Allreduce, mostly at a.c:2: it takes 53% of the run on 8 ranks", lines[6])

    def test_it_reads_the_first_releases_profiles_beside_todays(self) -> None:
        self.profile(2, subject(), "imbalance")
        lines = self.output(*COMPARE, FIRST_RELEASE, "report.json")
        self.assertRegex("\n".join(lines), rf"MPI_Allreduce became slower .* mostly at {line_of('sum')}; it is new")

    def test_a_file_that_an_editor_has_saved_reads_the_same(self) -> None:
        text = (HERE / "version_1.json").read_text()
        for encoding in "utf-8-sig", "utf-16":
            (self.folder / "saved.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
            [verdict] = self.output(*COMPARE, FIRST_RELEASE, "saved.json")
            self.assertIn("about as fast", verdict)

    def test_a_damaged_foreign_or_huge_file_is_refused(self) -> None:
        text = (HERE / "version_1.json").read_text()
        for content, message in {
            "": "is empty",
            text[:300]: "is damaged: it ends too soon",
            text + "x": "is damaged: it is not JSON at byte",
            text.replace('"seconds": 0.504417695', '"seconds": -1'): 'is damaged: "seconds" is no amount',
            text.replace('"seconds": 0.504417695', '"seconds": 1e999'): "is damaged",
            text.replace('"per_rank"', '"other"'): 'is damaged: "per_rank" is missing',
            text.replace('"MPI_Barrier"', "7"): "is damaged: a field has the wrong type",
            text.replace('"version": 1', '"version": 2'): "has version 2 of the format",
            '{"name": "a package"}': "is not a profile of Tutti's",
            "\x7fELF": "is not a profile of Tutti's",
            f"<html>{text}": "is a profile's page",
            '{"tutti-profile": ' + "[" * 2_000_000: "has more than the limit",
        }.items():
            (self.folder / "bad.json").write_text(content)
            self.assert_fails(2, f"bad.json {message}", *COMPARE, FIRST_RELEASE, "bad.json")
        os.truncate(self.folder / "bad.json", 1 << 36)
        for path in "bad.json", "/dev/zero":
            self.assert_fails(2, f"the profile {path} is larger than the limit of 64 MiB", *COMPARE, path, FIRST_RELEASE)
        self.assert_fails(2, "cannot read the profile missing: No such file", *COMPARE, "missing", FIRST_RELEASE)

    def test_bad_arguments_lose_nothing(self) -> None:
        old = self.made_up("old.json", 2, 1.0, {})
        self.assert_fails(2, "compare needs two profiles", *COMPARE, old)
        self.assert_fails(2, "all 3 runs have 2 ranks", *COMPARE, old, old, old)
        self.assert_fails(2, "the page would replace the profile old.json", *COMPARE, "-o", "./old.json", old, FIRST_RELEASE)
        self.assertEqual(self.output(*COMPARE, old, old), ["old.json is about as fast as old.json: it takes 1.0 s, against 1.0 s"])


if __name__ == "__main__":
    unittest.main()
