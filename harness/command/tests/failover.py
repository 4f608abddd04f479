"""Under `zksim exec`, cuts off a peer that holds a lock with a 30 s session. Usage: failover.py PEER_COMMAND..."""

import json
import subprocess
import sys
import time


def ctl(*words):
    return subprocess.check_output(["zksim", "ctl", *words], text=True).strip()


def start(name):
    peer = subprocess.Popen([*sys.argv[1:], ctl("client", name), name, "30000"], stdin=subprocess.PIPE,
                            stdout=subprocess.PIPE, text=True)
    assert peer.stdout.readline() == "ready\n"
    return peer


def ask(peer, command):
    print(command, file=peer.stdin, flush=True)
    answer = peer.stdout.readline()
    assert answer, "the peer has ended"
    return answer.strip()


def connected_clients():
    return sorted(session["client"] for session in json.loads(ctl("status", "--json"))["sessions"] if session["server"])


a, b = start("a"), start("b")

# A client that took its servers from the ensemble's membership would come back without its name.
for fault in "disconnect", "expire":
    ask(a, "children /")
    ctl(fault, "a")
    while len(clients := connected_clients()) < 2:
        time.sleep(0.5)
    assert clients == ["a", "b"], clients

for peer in a, b:
    ask(peer, "open mutex /lock")
assert ask(a, "take mutex 600000") == "yes"
assert ask(b, "take mutex 100") == "no"

# With the last request this long ago, the expiry is seconds away from both bounds, so that load cannot cross one.
ask(a, "children /")
time.sleep(4)
ctl("isolate", "a")
began = time.monotonic()
assert ask(b, "take mutex 20000") == "no", "b has the lock within 20 s by its own clock"
assert ask(b, "take mutex 13000") == "yes", "b lacks the lock after 33 s by its own clock"
seconds = time.monotonic() - began
print(f"b has the lock after {seconds:.1f} s")
assert 20 <= seconds <= 33
