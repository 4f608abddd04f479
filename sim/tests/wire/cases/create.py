"""Recorded cases about creating nodes."""

import time

from probe import case
from protocol import EPHEMERAL, EPHEMERAL_SEQUENTIAL, SEQUENTIAL, TTL, TTL_SEQUENTIAL


@case
def create_then_get(probe):
    a = probe.session()
    a.create("~/a", b"hello")
    a.get("~/a")
    a.exists("~")


@case
def create2_returns_stat(probe):
    a = probe.session()
    a.create2("~/a", b"abc")
    a.create2("~/e", b"abcd", flags=EPHEMERAL)


@case
def create_time_is_wall_clock_milliseconds(probe):
    stat = probe.session().create2("~/a").value["stat"]
    probe.note("within a minute of now", abs(stat.ctime / 1000 - time.time()) < 60)


@case
def create_existing(probe):
    a = probe.session()
    a.create("~/a", b"first")
    a.create("~/a", b"second")
    a.get("~/a")
    a.exists("~")


@case
def create_without_parent(probe):
    probe.session().create("~/none/a")


@case
def create_under_ephemeral(probe):
    a = probe.session()
    a.create("~/e", flags=EPHEMERAL)
    a.create("~/e/child")


@case
def create_with_unknown_flags(probe):
    a = probe.session()
    a.create("~/a", flags=7)
    a.create("~/a", flags=-1)


@case
def container_looks_persistent(probe):
    a, b = probe.session(), probe.session()
    a.create_container("~/c", b"data")
    a.create("~/c/child")
    a.close_session()
    b.children2("~/c")


@case
def container_is_not_an_ephemeral(probe):
    a = probe.session()
    a.create_container("~/c")
    a.ephemerals("~")
    a.delete("~/c")


@case
def ttl_node_looks_persistent(probe):
    a = probe.session()
    a.create_ttl("~/t", 600000, b"data")
    a.create("~/t/child")
    a.get("~/t")


@case
def ttl_sequential(probe):
    a = probe.session()
    a.create("~/first")
    a.create_ttl("~/t-", 600000, flags=TTL_SEQUENTIAL)


@case
def ttl_out_of_range(probe):
    a = probe.session()
    for ttl in (0, -1, 1 << 40):
        a.create_ttl("~/t", ttl)


@case
def ttl_flags_need_ttl_opcode(probe):
    probe.session().create("~/t", flags=TTL)


@case
def sequential_counter_is_shared_by_prefixes(probe):
    a = probe.session()
    a.create("~/a-", flags=SEQUENTIAL)
    a.create("~/b-", flags=EPHEMERAL_SEQUENTIAL)
    a.create("~/plain")
    a.create2("~/a-", flags=SEQUENTIAL)


@case
def sequential_counter_ignores_deletes_but_cversion_counts_them(probe):
    a = probe.session()
    a.create("~/a")
    a.delete("~/a")
    a.exists("~")
    a.create("~/n", flags=SEQUENTIAL)
    a.exists("~")


@case
def sequential_with_empty_prefix(probe):
    a = probe.session()
    a.create("~/", flags=SEQUENTIAL)
    a.children("~")


@case
def sequential_name_already_taken(probe):
    a = probe.session()
    a.create("~/n0000000001")
    a.create("~/n", flags=SEQUENTIAL)
    a.create("~/n", flags=SEQUENTIAL)
    a.create("~/m", flags=SEQUENTIAL)


@case
def pzxid_follows_child_list_only(probe):
    a = probe.session()
    a.create("~/a")
    a.set("~/a", b"x")
    a.create("~/a/grandchild")
    a.exists("~")
    a.delete("~/a/grandchild")
    a.exists("~/a")
