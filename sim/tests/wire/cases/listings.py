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
