"""Plays the same failures on three real servers and on three of ours, and compares what the clients saw."""

import math
import time
from concurrent.futures import ThreadPoolExecutor

import wireprobe
from clusters import SERVERS, OurCluster, RealCluster
from probe import Probe
from protocol import EPHEMERAL, ProbeError
from servers import TICK_MS, mode_of, wait_for

TICK_SECONDS = TICK_MS / 1000
SHORT_MS, LONG_MS = 2 * TICK_MS, 20 * TICK_MS


def settled(cluster, servers=SERVERS):
    """Waits until these serve, and returns the leader and then the followers."""
    def roles():
        modes = {server: mode_of(cluster.ports[server]) for server in servers}
        if sorted(map(str, modes.values())) == ["follower"] * (len(modes) - 1) + ["leader"]:
            return sorted(modes, key=lambda server: modes[server] != "leader")
    return wait_for("a leader and its followers", roles)


def owner_of(probe, path, port, timeout_ms):
    client = probe.session(port=port, timeout=timeout_ms)
    client.create(path, flags=EPHEMERAL)
    return client


def send_unanswered(client, request):
    client.write(client.frame(request)[0])
    client.expect_silence(TICK_SECONDS / 4)


def note_ticks(probe, what, since, least, most):
    ticks = (time.monotonic() - since) / TICK_SECONDS
    probe.note(what, "%g to %g ticks" % (least, most) if least <= ticks <= most else "%.2f ticks" % ticks)


def leader_dies(probe, cluster, leader, first, second):
    clients = [owner_of(probe, "~/e%d" % index, cluster.ports[server], LONG_MS)
               for index, server in enumerate((leader, first, second))]
    before = clients[0].set("~", b"before").zxid
    for client in clients:
        client.sync("~")
        client.get("~", watch=True)
    cluster.kill(leader)
    killed = time.monotonic()
    for client in clients:
        client.expect_close()
    note_ticks(probe, "every client is disconnected", killed, 0, 1)

    successor, follower = settled(cluster, (first, second))
    writer, watcher, forgetful = (probe.resume(client, port=cluster.ports[server])
                                  for client, server in zip(clients, (follower, successor, follower)))
    watcher.set_watches(before, data=["~"])
    after = writer.set("~", b"after").zxid
    probe.note("the epoch rose, and the counter is", [after >> 32 > before >> 32, after & 0xFFFFFFFF])
    for client in (watcher, forgetful):
        client.sync("~")
        client.children2("~")

    cluster.restart(leader)
    probe.note("the old leader follows", settled(cluster)[0] == successor)
    probe.resume(writer, port=cluster.ports[leader]).get("~")


def quorum_is_lost(probe, cluster, leader, first, second):
    port = cluster.ports[leader]
    writer = probe.session(port=port, timeout=LONG_MS)
    owner, abandoned = owner_of(probe, "~/kept", port, SHORT_MS), owner_of(probe, "~/abandoned", port, SHORT_MS)
    # The cut comes first, so that the write is sure to find the leader still in office.
    cluster.isolate(leader)
    send_unanswered(writer, probe.op.create("~/unanswered"))
    owner.sync("~")
    owner.children("~")
    cluster.kill(first)
    cluster.kill(second)
    cluster.heal()
    lost = time.monotonic()
    for client in (writer, owner, abandoned):
        client.expect_close()
    note_ticks(probe, "the leader steps down", lost, 0, 2)
    wait_for("the leader to stop serving", lambda: mode_of(port) is None)
    for word in ("ruok", "isro", "srvr"):
        probe.note(word, probe.word(word, port))
    probe.connect(port=port)
    probe.resume(owner, port=port)
    probe.sleep(SHORT_MS / 1000 + TICK_SECONDS)  # the claim is that this much time ends no session

    cluster.restart(first)
    probe.note("the longer log leads", settled(cluster, (leader, first))[0] == leader)
    back = time.monotonic()
    owner = probe.resume(owner, port=port, timeout=LONG_MS)
    owner.children("~")
    owner.exists("~/abandoned", watch=True)
    owner.await_event(10 * TICK_SECONDS)
    note_ticks(probe, "the abandoned session gets its whole timeout again", back, 1.5, 3.5)
    owner.children("~")
    probe.resume(abandoned, port=port)


def follower_is_cut_off(probe, cluster, leader, follower, _):
    port = cluster.ports[follower]
    majority = probe.session(port=cluster.ports[leader], timeout=LONG_MS)
    reader, writer, syncer = (probe.session(port=port, timeout=LONG_MS) for _ in range(3))
    owner = owner_of(probe, "~/lock", port, SHORT_MS)
    majority.sync("~")
    majority.exists("~/lock", watch=True)
    seen = reader.get("~", watch=True).zxid
    cluster.isolate(follower)
    cut = time.monotonic()
    majority.set("~", b"new")
    reader.get("~")
    send_unanswered(writer, probe.op.create("~/unanswered"))
    send_unanswered(writer, probe.op.ping())
    send_unanswered(syncer, probe.op.sync("~"))
    owner.ping()
    majority.await_event(10 * TICK_SECONDS)
    note_ticks(probe, "the majority expires the owner", cut, 1.5, 4)
    owner.exists("~/lock")
    for client in (reader, writer, syncer, owner):
        client.expect_close()
    note_ticks(probe, "the follower gives up", cut, 4, 6)
    probe.resume(reader, port=port)

    cluster.heal()
    probe.note("the leader stays", settled(cluster)[0] == leader)
    probe.resume(owner, port=port)
    reader = probe.resume(reader, port=port)
    reader.set_watches(seen, data=["~"])
    reader.get("~")
    reader.children("~")


PLAYS = (leader_dies, quorum_is_lost, follower_is_cut_off)


def perform(play, cluster):
    """Each play has a cluster of its own, so that no session of an earlier one expires in it."""
    probe, problem = Probe(None, math.inf), None
    try:
        with cluster:
            servers = settled(cluster)
            probe.port = cluster.ports[servers[0]]
            probe.set_up()
            play(probe, cluster, *servers)
    except (ProbeError, OSError) as error:
        problem = str(error)
    for connection in probe.connections:
        connection.drop()
    return wireprobe.Outcome(probe.transcript(), problem)


def compare_failures(library):
    """Prints a verdict for each play, and returns whether the clusters agreed in all."""
    agreed = True
    for play in PLAYS:
        with ThreadPoolExecutor() as pool:
            our_play = pool.submit(perform, play, OurCluster(library))
            real, ours = perform(play, RealCluster()), our_play.result()
        reason = "on the real servers: " + real.problem if real.problem else wireprobe.difference(real.transcript, ours)
        print("%s: %s" % (play.__name__, reason or "no difference in %d observations" % len(real.transcript)))
        agreed &= not reason
    return agreed
