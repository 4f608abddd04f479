"""Recorded cases about listing children and ephemerals."""

from probe import case
from protocol import EPHEMERAL


@case
def children_are_direct_names(probe):
    probe.given("~/b", "~/a", "~/a/deep")
    a = probe.session()
    a.children("~")
    a.children2("~")
    a.children("~/b")


@case
def children_number_counts_all_descendants(probe):
    probe.given("~/a", "~/a/x", "~/a/x/y", "~/ab")
    a = probe.session()
    for path in ("~", "~/a", "~/ab"):
        a.count(path)


@case
def ephemerals_are_per_session(probe):
    a, b = probe.session(), probe.session()
    a.create("~/a", flags=EPHEMERAL)
    b.create("~/b", flags=EPHEMERAL)
    a.ephemerals("/")
    b.ephemerals("~")


@case
def ephemerals_prefix_is_textual(probe):
    a = probe.session()
    for name in ("ab", "abc", "b"):
        a.create("~/" + name, flags=EPHEMERAL)
    a.ephemerals("~/a")
    a.ephemerals("~/none")


@case
def sync_echoes_any_path(probe):
    a = probe.session()
    for path in ("~", "~/none", "not a path"):
        a.sync(path)


@case
def order_of_children_follows_their_hashes(probe):
    probe.arrange = list
    a = probe.session()
    for name in ("BB", "Aa", "lock-2", "lock-10", "é", "z", "a", "q", "名"):
        a.create("~/" + name, show="nothing")
        a.children("~")


@case
def order_of_ephemerals_follows_their_hashes(probe):
    """The whole path is hashed, so these lie outside the scratch node."""
    probe.arrange = list
    a, op = probe.session(), probe.op
    paths = ["/order-%d" % (number * 37) for number in range(14)]
    for path in paths[:6]:
        a.create(path, flags=EPHEMERAL, show="nothing")
    a.multi(op.delete(paths[0]), *(op.create(path, flags=EPHEMERAL) for path in paths[5:][::-1]), show="err")
    a.ephemerals("/")
    for path in paths[6:]:
        a.create(path, flags=EPHEMERAL, show="nothing")
    a.ephemerals("/")
    for path in paths[1::2]:
        a.delete(path, show="nothing")
    for path in paths[::2]:
        a.exists(path, watch=True, show="nothing")
    a.close_session()
