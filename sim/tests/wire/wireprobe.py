"""Runs the cases of cases/, and records their transcripts in expected.json or checks them against it.

With a command as its argument, `wireprobe.py ZKSIM [PATTERN...]` checks `ZKSIM serve`. The patterns are shell
wildcards that select cases by name. The expectations assume a standalone server without other clients, with
tickTime=2000, the default jute.maxbuffer, extendedTypesEnabled=true and all four-letter words allowed.
"""

import fnmatch
import importlib
import json
import sys
import threading
import time
from collections import namedtuple
from pathlib import Path

from probe import Probe
from servers import our_server

FOLDER = Path(__file__).parent
EXPECTED = FOLDER / "expected.json"
SERIAL_BUDGET = 200.0  # seconds for all ordinary cases together
TIMED_BUDGET = 60.0  # seconds for the timed cases, which run side by side

Outcome = namedtuple("Outcome", "transcript problem")


def run_case(function, port, deadline):
    probe, problem = Probe(port, deadline), None
    try:
        probe.set_up()
        function(probe)
    except Exception as error:
        problem = "%s: %s" % (type(error).__name__, error)
    outcome = Outcome(probe.transcript(), problem)
    probe.tear_down()
    return outcome


def run_cases(cases, port):
    outcomes = {name: Outcome([], "did not finish") for name in cases}

    def run(name, deadline):
        outcomes[name] = run_case(cases[name], port, deadline)

    deadline = time.monotonic() + SERIAL_BUDGET
    for name in cases:
        if cases[name].schedule == "serial":
            run(name, deadline)
    deadline = time.monotonic() + TIMED_BUDGET
    threads = [threading.Thread(target=run, args=(name, deadline), daemon=True)
               for name in cases if cases[name].schedule == "timed"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(deadline + 0.5 - time.monotonic(), 0))
    return dict(outcomes)


def load_cases():
    modules = [importlib.import_module("cases." + file.stem) for file in sorted(FOLDER.glob("cases/*.py"))]
    return {name: item for module in modules for name, item in vars(module).items() if hasattr(item, "schedule")}


def record(outcomes, kept):
    broken = {name: o.problem for name, o in outcomes.items() if o.problem}
    for name, problem in broken.items():
        print("FAIL %s: %s" % (name, problem))
    if broken or not outcomes:
        print("nothing recorded")
        return 1
    transcripts = {**kept, **{name: outcome.transcript for name, outcome in outcomes.items()}}
    blocks = ("%s: [\n%s\n]" % (json.dumps(name), ",\n".join("  " + json.dumps(step) for step in transcript))
              for name, transcript in transcripts.items())
    EXPECTED.write_text("{\n" + ",\n".join(blocks) + "\n}\n")
    print("%d recorded" % len(outcomes))
    return 0


def difference(expected, outcome):
    """Why the outcome is not the expected one, or None if it is."""
    if outcome is None:
        return "expected, but there is no such case"
    if expected is None:
        return "no expectation is recorded"
    if outcome.problem:
        return "after step %d: %s" % (len(outcome.transcript), outcome.problem)
    for index in range(max(len(expected), len(outcome.transcript))):
        want, got = (json.dumps(steps[index], sort_keys=True) if index < len(steps)
                     else "(end of transcript)" for steps in (expected, outcome.transcript))
        if want != got:
            return "step %d\n  expected %s\n  got      %s" % (index + 1, want, got)
    return None


def check(outcomes, expected):
    names = list(dict.fromkeys([*outcomes, *expected]))
    failed = 0
    for name in names:
        reason = difference(expected.get(name), outcomes.get(name))
        if reason:
            failed += 1
            print("MISMATCH %s: %s" % (name, reason))
    print("%d passed, %d failed" % (len(names) - failed, failed))
    return 1 if failed or not names else 0


def selected(items, patterns):
    return {name: item for name, item in items.items()
            if any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns or ["*"])}


def check_server(port, patterns=()):
    expected = selected(json.loads(EXPECTED.read_text()), patterns)
    return check(run_cases(selected(load_cases(), patterns), port), expected)


def record_server(port, patterns):
    return record(run_cases(selected(load_cases(), patterns), port), json.loads(EXPECTED.read_text()))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with our_server(sys.argv[1]) as served_port:
        sys.exit(check_server(served_port, sys.argv[2:]))
