"""Long sweeps, shards, and what CI systems read. Usage: nightly_test.py NIGHTLY ZKSIM"""

import html.parser
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
import urllib.parse
import xml.etree.ElementTree as ElementTree
from pathlib import Path

NIGHTLY, ZKSIM = sys.argv[1:3]
FORMATS = Path(__file__).parent / "formats"
ENDLESS = {"DURATION": "1h", "FILTER": "is_rarely_lucky"}
TEXT = {"text": True, "errors": "backslashreplace"}


class Sweeps(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def environment(self, settings, **others):
        clean = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "ZKSIM_STRICT")}
        settings = {"OUT": self.folder, **settings}
        return {**clean, "TERM": "xterm", **{f"ZKSIM_{name}": str(value) for name, value in settings.items()}, **others}

    def sweep(self, settings, command=(NIGHTLY,), **others):
        return subprocess.run(command, env=self.environment(settings, **others), capture_output=True, **TEXT)

    def start(self, settings, stderr, **others):
        return self.enterContext(subprocess.Popen([NIGHTLY], env=self.environment(settings, **others), process_group=0,
                                                  stdout=subprocess.DEVNULL, stderr=stderr, **TEXT))


class LongSweeps(Sweeps):
    def test_a_duration_sweeps_the_first_seeds_without_a_gap_and_says_how_many(self):
        timed = self.sweep({"DURATION": " 200 MS\r", "FILTER": "passes", "JOBS": 3})
        count = int(re.search(r"passed +(\d+) seeds", timed.stderr)[1])
        counted = self.sweep({"SEEDS": count, "FILTER": "passes"})
        self.assertCountEqual(re.findall("ran .*", timed.stdout), re.findall("ran .*", counted.stdout))

    def test_a_number_of_seeds_ends_a_sweep_before_its_duration(self):
        self.assertRegex(self.sweep({"DURATION": "1h", "SEEDS": 7, "FILTER": "passes"}).stderr, "passed +7 seeds")

    def test_a_log_gets_plain_lines_and_a_signal_gets_the_summary_so_far(self):
        for number in signal.SIGINT, signal.SIGTERM:
            sweep = self.start({**ENDLESS, "PROGRESS": "50ms", "SHARD": "1/1"}, subprocess.PIPE)
            line = sweep.stderr.readline()
            os.killpg(sweep.pid, number)
            rest = sweep.stderr.read()
            self.assertRegex(line, r"^zksim: \d+ seeds, [\d.]+ a second, 59m\d\ds left: is_rarely_lucky\n")
            self.assertRegex(rest, r"zksim: interrupted after +\d+ seeds .* is_rarely_lucky")
            self.assertNotIn("\033", line + rest)
            self.assertEqual(sweep.wait(), -number)
        self.assertIn("has not run to its end", self.sweep({}, [ZKSIM, "report", self.folder]).stderr)

    def on_a_terminal(self, **others):
        ours, theirs = pty.openpty()
        sweep = self.start(ENDLESS, theirs, **others)
        seen = b""
        while seen.count(b"left") < 2:
            seen += os.read(ours, 4096)
        os.killpg(sweep.pid, signal.SIGINT)
        while b"faults" not in seen:
            seen += os.read(ours, 4096)
        sweep.wait()
        os.close(ours)
        os.close(theirs)
        return seen.decode()

    def test_a_terminal_gets_one_line_that_is_redrawn_and_colour_unless_it_is_refused(self):
        self.assertRegex(self.on_a_terminal(), "^(\r\033\\[K[^\n]*left[^\n]*){2,}\r\033\\[Kzksim: \033\\[1;33minterr")
        self.assertIn("\r\033[Kzksim: interrupted", self.on_a_terminal(NO_COLOR="1"))

    def test_keeping_going_groups_failures_by_cause_whatever_the_jobs(self):
        settings = {"KEEP_GOING": "yes", "SEEDS": 300, "FILTER": "fails*"}
        alone, together = (self.sweep({**settings, "JOBS": jobs}).stderr for jobs in (1, 4))
        self.assertEqual(alone, together)
        failed = int(re.search(r"(\d+) of 300 runs failed", alone)[1])
        causes = re.findall(r"(\d+) like seed (\d+): ", alone)
        self.assertEqual((len(causes), sum(int(count) for count, _ in causes)), (2, failed))
        self.assertGreater(failed, 10)
        self.assertEqual(re.findall(r"failed at seed (\d+)", alone), [seed for _, seed in causes])
        self.assertEqual(len(list(self.folder.glob("*.replay"))), 2)

    def test_the_death_of_a_worker_fails_its_seed_and_loses_no_other(self):
        first_unlucky = re.search(r"like seed (\d+): .*unlucky", self.sweep({"KEEP_GOING": 1, "FILTER": "f*"}).stderr)
        for keeps_going in 0, 1:
            report = self.sweep({"KEEP_GOING": keeps_going, "FILTER": "kills*", "JOBS": 1}).stderr
            self.assertIn(f"at seed {first_unlucky[1]}\n  the worker that had this seed was ended by SIGKILL", report)
        self.assertIn("1 of 100 runs failed", report)

    def test_no_variable_that_is_read_is_taken_for_a_misspelling(self):
        root = Path(__file__).parents[2]
        source = (root / "harness/runs/settings.c").read_text() + (root / "sim/runtime/limits.h").read_text()
        blank = dict.fromkeys(re.findall(r'"ZKSIM_([A-Z_]+)"', source), "")
        self.assertIn("FILE_LIMIT", blank)
        stderr = self.sweep({**blank, "FILTER": "passes", "SEEDS": 1, "SEDES": 1}).stderr
        self.assertEqual(re.findall(r"ZKSIM_(\w+) is ignored", stderr), ["SEDES"])

    def test_misuse_has_a_status_of_its_own(self):
        self.assertEqual(self.sweep({"FILTER": "fails*"}).returncode, 1)
        for name, value in [("SHARD", "0/4"), ("SHARD", "5/4"), ("SHARD", "2"), ("SHARD", "1/2/3"), ("SHARD", "-1/2"),
                            ("DURATION", "90"), ("DURATION", "0"), ("KEEP_GOING", "maybe")]:
            refusal = self.sweep({name: value})
            self.assertEqual(refusal.returncode, 64)
            self.assertIn(f'ZKSIM_{name} is "{value}"; it takes', refusal.stderr)


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.links, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.links += [value for name, value in attributes if name == "href"]

    def handle_data(self, data):
        self.text += data


class Shards(Sweeps):
    def in_four_shards(self, settings, **others):
        job = f"ZKSIM_SHARD=' {{}} / 4 ' ZKSIM_OUT='{self.folder}/job #'{{}} {NIGHTLY}"
        return self.sweep(settings, ["parallel", job, ":::", "1", "2", "3", "4"], HOME=str(self.folder), **others)

    def report(self, *arguments):
        return self.sweep({}, [ZKSIM, "report", *(arguments or [self.folder])])

    def test_each_seed_runs_exactly_once(self):
        settings = {"SEEDS": 203, "FIRST_SEED": 7, "FILTER": "passes"}
        whole = self.sweep({**settings, "SHARD": "1/1", "OUT": self.folder / "whole"})
        digest = re.search(r"digest \w+", self.report().stdout)[0]
        shutil.rmtree(self.folder / "whole")
        for others in {}, {"REUSE": "1"}:
            runs = re.findall("ran .*", self.in_four_shards(settings, **others).stdout)
            self.assertEqual(len(set(runs)), 203)
            self.assertCountEqual(runs, re.findall("ran .*", whole.stdout))
            self.assertIn(f"passed      203 seeds in 4 shards, {digest}  harness_nightly: passes", self.report().stdout)
            self.assertEqual(self.report().returncode, 0)

    def test_the_merged_verdict_and_lowest_seed_are_those_of_one_sweep(self):
        for first_seed in 1, 102, 203:
            settings = {"SEEDS": 400, "FIRST_SEED": first_seed, "FILTER": "fails*"}
            lowest = re.search(r"failed at seed (\d+)", self.sweep(settings).stderr)[1]
            self.in_four_shards(settings)
            merged = self.report()
            self.assertEqual(merged.returncode, 1)
            self.assertEqual(re.search(r"FAILED .*\n  seed (\d+)", merged.stdout)[1], lowest)

    def test_the_page_links_to_each_failure_and_keeps_text_as_text(self):
        self.in_four_shards({"SEEDS": 400, "FILTER": "[fs]*", "KEEP_GOING": 1})
        path = self.folder / "job #1" / "all.html"
        self.assertIn("1 of 2 scenarios failed", self.report("--output", path, self.folder).stdout)
        page = Page(path)
        for link, words in zip(page.links, ["zksim timeline", "zksim replay 2"] * 2, strict=True):
            self.assertIn(words, (path.parent / urllib.parse.unquote(link.split("#")[0])).read_text())
        for words in "fails_in_two_ways/<a href='x'> & co", '<b>&"]]>', "ZKSIM_REPLAY=", "skipped":
            self.assertIn(words, page.text)

    def test_a_failure_replays_from_where_its_files_have_been_moved_and_only_in_a_chosen_scenario(self):
        self.in_four_shards({"FILTER": "fails*"})
        for number in 1, 2, 3, 4:
            (self.folder / f"job #{number}").rename(self.folder / f"it's {number}")
        command = ["bash", "-c", re.search("here:  (.*)", self.report().stdout)[1] + " " + NIGHTLY]
        self.assertEqual([self.sweep({"FILTER": name}, command).returncode for name in ("", "f*", "passes")], [1, 1, 0])

    def test_a_label_must_be_reached_by_some_shard_and_not_by_each(self):
        verdicts = set()
        for seeds in 4, 400:
            settings = {"SEEDS": seeds, "FILTER": "is_rarely_lucky"}
            self.assertEqual(self.in_four_shards(settings).returncode, 0)
            self.assertEqual(self.report().returncode, self.sweep(settings).returncode)
            verdicts.add("no run reached: lucky" in self.report().stdout)
        self.assertEqual(verdicts, {True, False})

    def assert_refused(self, words, *arguments):
        refusal = self.report(*arguments)
        self.assertEqual(refusal.returncode, 2)
        self.assertIn(words, refusal.stderr)

    def test_a_shard_that_is_missing_doubled_or_foreign_is_an_error(self):
        self.assert_refused("holds no *.summary.json")
        self.in_four_shards({"FILTER": "passes"})
        self.assert_refused("shard 2/4 of passes is there twice", self.folder, self.folder / "job #2")
        self.assert_refused("nowhere: cannot open it", self.folder, self.folder / "nowhere")
        shutil.rmtree(self.folder / "job #3")
        self.assert_refused("shard 3/4 of passes (harness_nightly) is missing")
        self.sweep({"FILTER": "passes", "SHARD": "3/4", "SEEDS": 8})
        self.assert_refused("it is of another sweep of passes")

    def test_a_guided_search_is_told_as_one_and_not_merged_with_plain_seeds(self):
        junit = self.folder / "results.xml"
        settings = {"FILTER": "fails*", "SEARCH": "guided", "KEEP_GOING": 1, "SEEDS": 400}
        alone = self.sweep({**settings, "SHARD": "1/1", "JUNIT": junit})
        (seed, *_) = re.findall(r"failed at seed (\d+), on a branch", alone.stderr)
        merged = self.report().stdout
        for text in alone.stderr, junit.read_text(), merged, Page(self.folder / "sweep.html").text:
            self.assertRegex(text, rf"a branch of seed {seed}\b")
        self.assertRegex(merged, r"behaviours: up to \d+ in a shard, the last new one in run \d+ of a shard")
        for path in self.folder.glob("*.summary.json"):
            path.unlink()
        for shard, search in ("1/2", "guided"), ("2/2", "plain"):
            self.sweep({"FILTER": "passes", "SHARD": shard, "SEARCH": search})
        self.assert_refused("some summaries of passes are of a guided search and some of plain seeds")

    def test_a_shard_that_is_killed_leaves_no_older_verdict(self):
        self.sweep({**ENDLESS, "SHARD": "1/1", "DURATION": "1ms"})
        sweep = self.start({**ENDLESS, "SHARD": "1/1", "PROGRESS": "1ms"}, subprocess.PIPE)
        sweep.stderr.readline()
        sweep.kill()
        self.assert_refused("shard 1/1 of is_rarely_lucky has not run to its end")

    def test_version_1_opens_however_it_was_saved_and_nothing_else_does(self):
        text = (FORMATS / "version-1.summary.json").read_text()
        path = self.folder / "sample.summary.json"
        for saved in text, "\ufeff" + text.replace("\n", "\r\n\r\n"):
            path.write_bytes(saved.encode())
            self.assertRegex(self.report(path).stdout, r"FAILED +100 seeds in 1 shards.*\n  seed \d+ and \d+ more: ")
        for saved, words in [(text[:200], "this is no zksim summary"), ("[]", "this is no zksim summary"),
                             (text.replace('"version": 1', '"version": 99'), "use a newer one"),
                             (text.replace('"shard": 1', '"shard": 9'), "there is no shard 9/1"),
                             (text.replace('"digest"', '"other"'), "digest")]:
            path.write_text(saved)
            self.assert_refused(words)


class Xml(Sweeps):
    def assert_replays(self, failure):
        command = re.search("ZKSIM_REPLAY=.*", failure.text)[0]
        self.assertIn(re.search(r"seed \d+", failure.text)[0], self.sweep({}, ["bash", "-c", command]).stderr)

    def test_one_file_has_every_scenario_and_a_failure_has_its_command(self):
        self.sweep({"JUNIT": self.folder / "new" / "all.xml", "FILTER": "[pfs]*"})
        suite = ElementTree.parse(self.folder / "new" / "all.xml").find("testsuite")
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "skipped")], ["3", "1", "1"])
        self.assertEqual([(case.get("name"), [child.tag for child in case]) for case in suite],
                         [("passes", []), ("fails_in_two_ways/<a href='x'> & co", ["failure"]), ("skips", ["skipped"])])
        self.assert_replays(suite.find("testcase/failure"))

    def test_a_folder_gets_a_file_for_each_scenario_and_shard(self):
        for shard in "1/2", "2/2":
            self.sweep({"JUNIT": f"{self.folder}/junit/", "FILTER": "[pf]*", "SHARD": shard, "KEEP_GOING": 1})
        suites = [ElementTree.parse(path) for path in self.folder.glob("junit/*.xml")]
        self.assertEqual(len(suites), 4)
        self.assertIn('<b>&"]]>', "".join(failure.text for suite in suites for failure in suite.iter("failure")))

    def test_a_file_that_cannot_be_written_is_misuse(self):
        refusal = self.sweep({"JUNIT": "/dev/null/all.xml"})
        self.assertEqual((refusal.returncode, "cannot write /dev/null/all.xml" in refusal.stderr), (64, True))

    def test_the_xml_of_cmocka_has_the_command_too(self):
        seed = re.search(r"like seed (\d+): .*unlucky", self.sweep({"KEEP_GOING": 1, "FILTER": "f*"}).stderr)[1]
        path = self.folder / "cmocka.xml"
        self.sweep({"FILTER": "fails*", "SEED": seed}, CMOCKA_MESSAGE_OUTPUT="xml", CMOCKA_XML_FILE=str(path))
        failure = ElementTree.parse(path).find("testsuite/testcase/failure")
        self.assertIn('<b>&"]]', failure.text)
        self.assert_replays(failure)


unittest.main(argv=sys.argv[:1])
