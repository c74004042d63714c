"""The profiler's page, as Chromium shows it, and the server of the live one."""
import http.client
import json
import os
import re
import socket
import unittest
from html.parser import HTMLParser
from urllib.parse import urlsplit

from support import PROFILE, TUTTI, ProfileTest, line_of, subject

SECTIONS = ["findings", "efficiency", "paths", "calls", "imbalance", "matrix", "sizes", "timeline"]


class Page(HTMLParser):
    """The elements of a drawn page, and the text of each section."""

    def __init__(self, markup: str) -> None:
        super().__init__()
        self.elements: list[tuple[str, dict[str, str | None]]] = []
        self.texts = {"head": ""}
        self.place = "head"
        self.feed(markup)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.elements.append((tag, dict(attrs)))
        if tag in ("section", "header", "script", "style", "title"):
            self.place = dict(attrs).get("id") or tag

    def handle_data(self, data: str) -> None:
        self.texts[self.place] = self.texts.get(self.place, "") + data + " "

    def named(self, name: str) -> list[dict[str, str | None]]:
        return [attributes for tag, attributes in self.elements if tag == name]


class PageTest(ProfileTest):
    def browse(self, address: str = "") -> Page:
        """No name resolves, so the browser reaches nothing but the page."""
        process = self.start("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run",
                             "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
                             "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--enable-logging=stderr",
                             f"--user-data-dir={self.folder}/browser", "--dump-dom",
                             address or (self.folder / "report.html").as_uri())
        lines, log = self.finish(process)
        self.assertNotIn(":CONSOLE", log)
        return Page("\n".join(lines))

    def assert_draws(self, page: Page, sections: list[str], charts: int) -> None:
        self.assertEqual([section["id"] for section in page.named("section")], sections)
        # A canvas is given its size when it is painted.
        self.assertEqual([bool(canvas.get("width")) for canvas in page.named("canvas")], [True] * charts)
        self.assertEqual([tag for tag, attributes in page.elements if {"src", "href"} & attributes.keys()], [])
        self.assertNotRegex(" ".join(page.texts[name] for name in sections), "NaN|undefined|Infinity")

    def compare(self, *files: str) -> Page:
        self.output(TUTTI, "compare", "-o", "both.html", *files)
        return self.browse((self.folder / "both.html").as_uri())

    def test_both_pages_draw_a_small_job_and_a_large_one(self) -> None:
        # A thousand sanitizers would take too much memory.
        many, cell, row = (130, 2, 3) if "-fsanitize" in os.environ["LINK_FLAGS"] else (1000, 8, 16)
        for ranks in 4, many:
            report = self.profile(ranks, subject(), "late_neighbour")
            (self.folder / "report.json").rename(self.folder / f"{ranks}.json")
            page = self.browse()
            self.assert_draws(page, SECTIONS, 3)
            self.assertEqual(sum(cell["messages"] for cell in report["matrix"]["cells"]), ranks * 16)
            self.assertIn("Remedy: ", page.texts["findings"])
            self.assertIn("load balance", page.texts["efficiency"])
            self.assertRegex(page.texts["paths"], rf"main .* late_neighbour .* exchange {line_of('halo')} .* MPI_Waitall")
            self.assertIn({"open": ""}, page.named("details"))
            self.assertIn(line_of("halo"), page.texts["calls"])
            self.assert_draws(self.compare(f"{ranks}.json", f"{ranks}.json"), ["findings", "changes"], 0)
        self.assertIn(f"in blocks of {cell} ranks", page.texts["matrix"])
        self.assertIn(f"each row the mean of {row} ranks", page.texts["timeline"])
        page = self.compare("4.json", f"{many}.json")
        self.assert_draws(page, ["findings", "speed-up", "cost", "changes"], 2)
        self.assertIn("the call that limits the scaling is MPI_", page.texts["findings"])

    def test_names_from_the_program_stay_text(self) -> None:
        argument = "</script><script>document.title=7*7</script><!--{{REPORT}}"
        self.profile(2, subject(), "hostile", argument)
        self.assertNotIn("\033", self.summary)
        page = self.browse()
        self.assertIn(argument, page.texts["header"])
        self.assertRegex(page.texts["findings"], r"arrives .* MPI_Barrier, <img src=x onerror=document.title=7\*7>")
        self.assertIn("<img src=x", page.texts["calls"])
        self.assertIn("<img src=x", page.texts["paths"])
        self.assertTrue(page.texts["title"].startswith("Tutti profile"))
        self.assertEqual((len(page.named("script")), page.named("img")), (2, []))

        name = "<img src=x>\033.json"
        (self.folder / "report.json").rename(self.folder / name)
        self.profile(1, subject(), "balanced")
        self.assertNotIn("\033", "".join(self.output(TUTTI, "compare", "report.json", name)))
        page = self.compare("report.json", name)
        self.assertIn(argument, page.texts["header"])
        for section in "findings", "changes":
            self.assertIn("<img src=x onerror", page.texts[section])
        self.assertTrue(page.texts["title"].startswith("Tutti comparison"))
        self.assertEqual((len(page.named("script")), page.named("img")), (2, []))

    def test_the_live_page_is_on_loopback_and_needs_its_token(self) -> None:
        process = self.start(*PROFILE, "--live", "-n", "2", subject(), "await_input")
        assert process.stderr
        address = process.stderr.readline().split()[-1]
        parts = urlsplit(address)
        self.assertRegex(address, r"^http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}$")
        assert parts.port
        with open("/proc/net/tcp") as table:
            self.assertEqual(re.findall(rf"(\w+):{parts.port:04X} \S+ 0A", table.read()), ["0100007F"])

        def get(path: str) -> tuple[int, bytes]:
            connection = http.client.HTTPConnection("127.0.0.1", parts.port, timeout=60)
            self.addCleanup(connection.close)
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read()

        # A visitor that says nothing holds nobody up.
        with socket.create_connection(("127.0.0.1", parts.port)):
            for path in ("/", "/report.json", "/?token=", f"/?{parts.query[:-1]}", f"/report.json?{parts.query}0"):
                self.assertEqual(get(path)[0], 403, path)
        self.assertEqual(get(f"/other?{parts.query}")[0], 404)
        self.wait_until(lambda: json.loads(get(f"/report.json?{parts.query}")[1])["events"] == 6)
        self.assertIn("running", self.browse(address).texts["header"])
        second = self.start(*PROFILE, f"--live={parts.port}", "-n", "1", "true")
        self.assertIn("--live cannot listen on port", self.finish(second, 1)[1])
        self.finish(process, stdin="\n")
        self.assertEqual(self.report()["exit_status"], 0)


if __name__ == "__main__":
    unittest.main()
