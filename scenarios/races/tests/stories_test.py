"""The story of each exhibit's report, beside the cause that its file gives. Usage: stories_test.py RACES"""

import os
import re
import subprocess
import sys
import tempfile
import unittest

CUT_OFF_HOLDER = [r"a .*\(its last contact with a server\)", "a hold lock", "isolate a", "a connection .* given up",
                  r"session 1 \(a\) expired", "b watch: .* deleted", "b hold lock"]

# Each must be there, in this order.
CAUSES = {
    "C01": ["refuse a", "delete /services/0", "create /services/0", "a reconnect"],
    "C02": ["delete /services/0", "/services deleted by the reaper", "a getChildren /services .*no node"],
    "C03": ["expire a", r"\(a\) expired", "setData /services/0", "a connect .* session 3"],
    "C04": [r"a exists /services .*\(\d+ times", r"a getChildren /services .*\(\d+ times"],
    "D01": ["lose-reply on a's create", "a create .*1: ok", "lose-request on a's delete", "a getData .*0 "],
    "D02": ["a multi .*: ok", "lose-reply on a's multi", r"\(a\) expired", "a multi .*: ok"],
    "D03": ["create /services/0", "lose-request on a's getChildren", "a reconnect"],
    "D04": ["restart one", "lose-request on one's multi", r"session 1 \(one\) expired"],
    "D09": ["step-clock b", "isolate a", "b setData /lease: ok", "a fenced write .*refused"],
    "D10": ["lose-request on writer's create", "follower getChildren"],
    "D11": ["restart coordinator", "pause a", "restart coordinator", "a multi .*: ok", "coordinator setData"],
    "D12": ["pause b", "restart a", "kill zk1,zk2", "a connect .* session 3", "a setData /round"],
    "E01": ["a hold lock", "c watch: .*1 deleted", "b delete .*1: ok", "c hold lock"],
    "E02": ["kill zk1,zk2", "a connection .* quorum", "a connect .* session 4", "a hold", r"1 \(a\) expired", "b hold"],
    "E03": ["stop a/0", "a hold lock", "a delete", "b watch", "b hold lock"],
    "E05": ["delay-request .* a's", "b getData .*no node", "b multi", "a getData .*no node"],
    "E07": ["a create", "lose-reply", "a hold lock", r"session 1 \(a\) expired", "b watch", "b hold lock"],
    "E08": CUT_OFF_HOLDER,
    "E09": CUT_OFF_HOLDER,
    "E10": ["a create", "hold-reply on a's create"],
    "E11": ["refuse a", r"\(a\) expired", "/queue deleted by the reaper", "a getChildren /queue: no node"],
    "E12": ["a hold lock", "deleted from outside", "b watch", "b hold lock"],
    "E13": ["a create .*1: ok", "lose-reply", "a create .*2: ok", "a getData .*1 "],
    "E18": ["pause a", r"\(a\) expired", "b hold lock", "a connect .* session 3", "a setData /store"],
    "E19": ["lag zk2", "/role changed", "a hold role 2", "b hold role 2"],
    "E20": ["a create .*_2147483647", "a hold lock", "b create .*_-2147483648", "b hold lock"],
    "L01": ["b getChildren", "a delete"],
    "L02": ["hold-request on b's getData", "a delete", "b getData .*no node"],
    "L04": ["refuse a", "a release lock", "a reconnect .* session 1"],
    "L07": ["hold-request on b's exists", "a delete", "b exists .*no node"],
    "L08": [r"b getData /queue/none_0 .*\(\d+ times"],
    "L09": ["pause a", r"\(a\) expired", "b hold lock", "resume a"],
    "L10": ["a setData", "lose-reply", "a reconnect", "a setData"],
    "S01": ["kill zk1,zk2,zk3"],
    "T01": ["kill a", r"c setData /pool.*\(\d+ times"],
    "T02": ["step-clock b", "b hold lock"],
    "T03": ["stop a/0", "a watch: /services/0 changed", "proceed"],
    "T04": ["hold-request on a's create", "b create /home: ok", "a create /home: node exists"],
    "T05": ["disconnect a", "a reconnect", "a hold lock"],
}


def stories(pattern, **settings):
    with tempfile.TemporaryDirectory() as out:
        variables = {f"ZKSIM_{name}": value for name, value in {"OUT": out, "FILTER": pattern, **settings}.items()}
        printed = subprocess.run([sys.argv[1]], env={**os.environ, **variables}, capture_output=True, text=True).stderr
    return {name: [" ".join(line.split()[1:]) for line in story.splitlines()]
            for name, story in re.findall(r"^(\w+)/.* failed at .*\n.*\n\n((?:.+\n)+)", printed, re.MULTILINE)}


class Stories(unittest.TestCase):
    def assert_tells(self, story, causes):
        self.assertLessEqual(len(story), 10)
        self.assertIn("FAILED", story[-1])
        rest = iter(story)
        for cause in causes:
            self.assertTrue(any(re.search(cause, line) for line in rest), "\n".join([f"no {cause} in:", *story]))

    def test_each_script_is_told_with_its_known_cause(self):
        told = stories("*/flawed-script", SEEDS="1")
        for name in {*told, *CAUSES}:
            with self.subTest(name):
                self.assert_tells(told[name], CAUSES.get(name, []))
        self.assertEqual(len(told["E09"]), len(CUT_OFF_HOLDER) + 1)  # and nothing of the start

    def test_the_cause_is_found_among_the_faults_of_a_search_that_is_not_shrunk(self):
        for name, story in stories("E0[89]/flawed-search", SHRINK="0").items():
            with self.subTest(name):
                holder, successor = (line[0] for line in story if line.endswith("hold lock"))
                self.assert_tells(story, [f"{holder} hold lock", f"^-- .*\\b{holder}\\b", rf"\({holder}\) expired",
                                          f"{successor} hold lock"])
        self.assertEqual(name, "E09")


unittest.main(argv=sys.argv[:1])
