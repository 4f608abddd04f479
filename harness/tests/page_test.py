"""The timeline in headless Chromium, and `zksim report`. Usage: page_test.py FAILURES_PROGRAM ZKSIM SCREENSHOTS"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from browser import ENTER, Browser

FAILURES, ZKSIM, SCREENSHOTS = sys.argv[1:4]
SAMPLE = Path(__file__).parent / "formats" / "version-1.jsonl"
MARKUP = "<img src=x onerror=\"document.title='run'\">"
HOME = "\ue011"


def report(*arguments):
    return subprocess.run([ZKSIM, "report", *map(str, arguments)], capture_output=True, text=True)


class PageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.out = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run([FAILURES], env={**os.environ, "ZKSIM_OUT": str(cls.out)}, check=True, capture_output=True)
        cls.browser = Browser(cls.out / "profile")
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.assertEqual(self.browser.errors(), [])

    def visit(self, name):
        self.browser.visit(self.out / f"{name}-1.html")

    def text(self, selector):
        return "\n".join(self.browser.texts(selector))

    def pixel_colours(self):
        return self.browser.run("""const canvas = document.getElementById("lanes");
            const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
            return [...new Set(new Uint32Array(pixels.buffer))]""")

    def test_it_opens_at_the_failure_with_lanes_and_bands(self):
        self.visit("cut_off_leader_is_replaced")
        self.assertIn('"leader" has 2 holders', self.text(".row.failure.selected"))
        self.assertEqual(self.browser.texts("#node option")[1:], ["a", "b", "c", "zk1", "zk2", "zk3"])
        self.assertRegex(self.text("#event"), r"holdersa: leader; b: leader.*faultsa: isolate")
        hold, session = 0xff5b9a1d, 0xffe8b48f
        self.assertLessEqual({hold, session}, set(self.pixel_colours()))
        self.browser.screenshot(Path(SCREENSHOTS) / "short.png")

    def test_a_click_shows_the_znodes_of_that_moment(self):
        self.visit("cut_off_leader_is_replaced")
        self.assertNotIn("(a)", self.text("#tree"))
        self.browser.click("//div[contains(@class, 'row fault')]")
        self.assertIn("isolate a", self.text("#event"))
        self.assertIn("-0000000000 (a)", self.text("#tree"))

    def test_filters_choose_the_rows(self):
        self.visit("cut_off_leader_is_replaced")
        self.assertEqual(self.browser.texts(".row.ping"), [])
        self.browser.click("//input[@id='pings']")
        self.assertNotEqual(self.browser.texts(".row.ping"), [])
        self.browser.click("//option[@value='c']")
        self.assertEqual(set(self.browser.texts(".row:not(.failure) b")), {"c "})

    def test_a_run_of_100000_events_draws_only_what_is_in_view(self):
        self.assertGreater(len((self.out / "long_run-1.jsonl").read_text().splitlines()), 100000)
        self.visit("long_run")
        self.assertLess(len(self.browser.texts(".row")), 100)
        self.browser.type("//input[@id='search']", "round 77" + ENTER)
        self.assertIn("round 77", self.text(".row.selected.match"))
        self.assertEqual(self.text("#matches"), "1 of 1")
        self.browser.screenshot(Path(SCREENSHOTS) / "long.png")
        self.browser.type("//input[@id='zoom']", HOME)
        self.assertLess(len(self.browser.texts(".row")), 100)
        self.assertIn("the end", self.text(".row.failure"))
        self.assertIn("isolate b", self.text(".row.fault"))
        self.browser.screenshot(Path(SCREENSHOTS) / "long-zoomed-out.png")

    def test_names_data_and_log_lines_stay_text(self):
        self.visit("markup")
        self.assertEqual(self.browser.texts("img"), [])
        self.assertEqual(self.browser.run("return document.title"), "markup, seed 1")
        self.assertIn(f"/{MARKUP} = </script>{MARKUP}\\xff", self.text("#tree"))
        self.assertIn("</script><!--" + MARKUP, self.text(".row.log"))

    def test_report_draws_the_same_page_again(self):
        again = self.out / "again.html"
        self.assertEqual(report("--output", again, self.out / "markup-1.jsonl").stdout, f"{again}\n")
        self.assertEqual(again.read_text(), (self.out / "markup-1.html").read_text())

    def test_the_sample_of_version_1_opens_whole_however_it_was_saved(self):
        lines = SAMPLE.read_text().splitlines()
        (self.out / "sample-1.jsonl").write_bytes(("\ufeff" + "\r\n\r\n".join(lines)).encode())
        self.assertEqual(report(self.out / "sample-1.jsonl").returncode, 0)
        self.visit("sample")
        self.assertEqual(self.browser.run("return events.length"), len(lines) - 1)
        self.assertIn('"leader" has 2 holders', self.text(".row.failure"))

    def test_report_refuses_a_bad_trace_with_the_line_and_the_cause(self):
        header = '{"format":"zksim-trace","version":%d}\n'
        for text, words in (("hello\n", "bad.jsonl:1: this is no zksim trace"), ("", "it is empty"),
                            (header % 2, "bad.jsonl:1: this is version 2"), (header % 1 + "{", "bad.jsonl:2: "),
                            (header % 1 + '{"step":1,"kind":"log"}', "bad.jsonl:2: Object item not found: time_us")):
            (self.out / "bad.jsonl").write_text(text)
            refusal = report(self.out / "bad.jsonl")
            self.assertEqual(refusal.returncode, 2)
            self.assertIn(words, refusal.stderr)
            self.assertFalse((self.out / "bad.html").exists())
        self.assertIn("would overwrite", report(self.out / "markup-1.html").stderr)


unittest.main(argv=sys.argv[:1])
