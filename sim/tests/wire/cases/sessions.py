"""Recorded cases about sessions and zxids."""

import time

from probe import case, timed_case
from protocol import EPHEMERAL


@case
def session_ping_has_fixed_xid(probe):
    a = probe.session()
    a.create("~/a")
    a.ping(show="zxid")
    a.ping(xid=77)


@case
def session_xids_are_echoed_unchecked(probe):
    a = probe.session()
    for xid in (500, 7, 7, 0, 0x7FFFFFFF):
        a.exists("~/none", xid=xid)


@case
def session_close_replies_then_hangs_up(probe):
    a = probe.session()
    a.close_session()
    a.expect_close()


@case
def session_close_removes_ephemerals_in_one_transaction(probe):
    probe.given("~/p", "~/q")
    a, b = probe.session(), probe.session()
    a.create("~/p/e", flags=EPHEMERAL)
    a.create("~/q/e", flags=EPHEMERAL)
    a.create("~/q/kept")
    a.close_session()
    b.children2("~/p")
    b.children2("~/q")


@case
def session_close_notifies_own_watch(probe):
    a = probe.session()
    a.create("~/e", flags=EPHEMERAL)
    a.exists("~/e", watch=True)
    a.close_session()
    a.expect_close()


@case
def session_survives_dropped_socket(probe):
    a, b = probe.session(), probe.session()
    a.create("~/e", flags=EPHEMERAL)
    a.drop()
    probe.sleep(0.1)
    b.exists("~/e")


@case
def session_pipelined_requests_keep_order(probe):
    op = probe.op
    probe.session().pipeline(op.create("~/a", b"1"), op.get("~/a"), op.set("~/a", b"2", 0),
                             op.ping(), op.get("~/a"), op.delete("~/a", 1), op.get("~/a"))


@case
def session_long_pipeline(probe):
    a = probe.session()
    replies = a.pipeline(*[probe.op.set("~", b"x", n) for n in range(1500)], show="nothing")
    probe.note("errors", sum(reply.err != 0 for reply in replies))
    a.exists("~")


@case
def zxid_reads_carry_latest_transaction(probe):
    a, b = probe.session(), probe.session()
    b.create("~/a")
    a.exists("~", show="zxid")
    a.get("~/none", show="zxid")
    a.sync("~", show="zxid")


@case
def zxid_failed_write_consumes_one(probe):
    a = probe.session()
    first = a.create("~/a").zxid
    a.create("~/a", show="zxid")
    probe.note("distance", a.create("~/b").zxid - first)


@case
def zxid_session_open_and_close_consume_one_each(probe):
    a = probe.session()
    first = a.set("~").zxid
    probe.session().close_session()
    probe.note("distance", a.set("~").zxid - first)


@timed_case
def expiry_of_silent_connection(probe):
    b = probe.session()
    a = probe.session(timeout=4000)
    a.create("~/e", flags=EPHEMERAL)
    start = time.monotonic()
    b.exists("~/e", watch=True)
    b.await_event(7.5)
    probe.note("after timeout, within about a tick", 3.8 < time.monotonic() - start < 7)
    b.exists("~/e")  # also lets the server finish closing the session
    a.expect_close()
    probe.resume(a)


@timed_case
def expiry_postponed_by_pings(probe):
    a = probe.session(timeout=4000)
    a.create("~/e", flags=EPHEMERAL)
    for _ in range(7):
        probe.sleep(1)
        a.ping()
    a.exists("~/e")
