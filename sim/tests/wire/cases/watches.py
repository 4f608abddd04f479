"""Recorded cases about watches."""

from probe import case
from protocol import (
    ANY_WATCHES, CHILD_WATCHES, DATA_WATCHES, EPHEMERAL, OPEN, WATCH_PERSISTENT, WATCH_RECURSIVE, WRITE, world)


@case
def watch_data_fires_once(probe):
    a, b = probe.session(), probe.session()
    a.get("~", watch=True)
    b.set("~", b"1")
    b.set("~", b"2")
    a.drain()
    b.drain()


@case
def watch_exists_on_missing_node(probe):
    a, b = probe.session(), probe.session()
    a.exists("~/a", watch=True)
    b.create("~/a")
    b.delete("~/a")
    a.drain()


@case
def watch_not_left_by_failed_read(probe):
    a = probe.session()
    a.get("~/a", watch=True)
    a.children("~/a", watch=True)
    a.create("~/a")
    a.create("~/a/b")
    a.drain()


@case
def watch_children(probe):
    a, b = probe.session(), probe.session()
    a.children("~", watch=True)
    b.create("~/a")
    a.children2("~", watch=True)
    b.set("~/a")
    b.set("~")
    b.create("~/a/deep")
    a.drain()


@case
def watch_event_precedes_own_write_reply(probe):
    a = probe.session()
    a.exists("~/a", watch=True)
    a.children("~", watch=True)
    a.create("~/a")


@case
def watch_event_precedes_read_of_new_data(probe):
    a, b = probe.session(), probe.session()
    a.get("~", watch=True)
    b.set("~", b"new")
    a.get("~")


@case
def watch_event_is_pushed_to_idle_client(probe):
    a, b = probe.session(), probe.session()
    a.get("~", watch=True)
    b.set("~")
    a.await_event(3)


@case
def watch_registered_twice_fires_once(probe):
    a = probe.session()
    a.get("~", watch=True)
    a.get("~", watch=True)
    a.exists("~", watch=True)
    a.set("~")


@case
def watch_delete_merges_data_and_child_watch(probe):
    probe.given("~/a")
    a = probe.session()
    a.children("~", watch=True)
    a.children("~/a", watch=True)
    a.get("~/a", watch=True)
    a.delete("~/a")


@case
def watch_ignores_acl_change(probe):
    a = probe.session()
    a.get("~", watch=True)
    a.set_acl("~", OPEN)
    a.drain()


@case
def watch_fires_when_owner_closes(probe):
    a, b = probe.session(), probe.session()
    b.create("~/e", flags=EPHEMERAL)
    a.exists("~/e", watch=True)
    a.children("~", watch=True)
    b.close_session()
    a.drain()


@case
def watch_is_lost_on_reconnect(probe):
    a = probe.session()
    a.get("~", watch=True)
    b = probe.resume(a)
    b.set("~")
    b.drain()


@case
def persistent_watch_sees_node_and_child_list(probe):
    a = probe.session()
    a.add_watch("~/a", WATCH_PERSISTENT)
    a.create("~/a")
    a.set("~/a")
    a.create("~/a/b")
    a.set("~/a/b")
    a.delete("~/a/b")
    a.delete("~/a")
    a.create("~/a")


@case
def recursive_watch_sees_subtree_but_no_child_events(probe):
    a = probe.session()
    a.add_watch("~/a", WATCH_RECURSIVE)
    a.create("~/a")
    a.create("~/a/b")
    a.create("~/a/b/c")
    a.set("~/a/b/c")
    a.delete("~/a/b/c")
    a.create("~/ab")


@case
def recursive_and_one_shot_watch_fire_once(probe):
    probe.given("~/a")
    a = probe.session()
    a.add_watch("~", WATCH_RECURSIVE)
    a.get("~/a", watch=True)
    a.set("~/a")
    a.check_watches("~/a", DATA_WATCHES)


@case
def recursive_watch_skips_unreadable_nodes(probe):
    a = probe.session()
    a.add_watch("~", WATCH_RECURSIVE)
    a.create("~/hidden", acl=[world(WRITE)])
    a.set("~/hidden")
    a.create("~/open")


@case
def v380_one_shot_watch_replaces_persistent(probe):
    a = probe.session()
    a.add_watch("~", WATCH_PERSISTENT)
    a.get("~", watch=True)
    a.set("~")
    a.set("~")
    a.create("~/a")


@case
def check_watches_by_type(probe):
    a = probe.session()
    a.check_watches("~", ANY_WATCHES)
    a.get("~", watch=True)
    for kind in (DATA_WATCHES, CHILD_WATCHES, ANY_WATCHES):
        a.check_watches("~", kind)
    a.set("~")
    a.check_watches("~", DATA_WATCHES)


@case
def remove_watches_by_type(probe):
    a = probe.session()
    a.get("~", watch=True)
    a.children("~", watch=True)
    a.remove_watches("~", DATA_WATCHES)
    a.remove_watches("~", DATA_WATCHES)
    a.set("~")
    a.create("~/a")


@case
def remove_watches_ends_persistent_watch(probe):
    a = probe.session()
    a.add_watch("~", WATCH_PERSISTENT)
    a.remove_watches("~", ANY_WATCHES)
    a.set("~")
    a.create("~/a")


@case
def set_watches_rearms_unchanged_nodes(probe):
    a = probe.session()
    a.exists("~")
    b = probe.resume(a)
    b.set_watches(a.last_zxid, data=["~"], exist=["~/a"], child=["~"])
    b.set("~")
    b.create("~/a")


@case
def set_watches_reports_missed_changes_before_reply(probe):
    probe.given("~/changed", "~/gone", "~/parent")
    a, other = probe.session(), probe.session()
    a.exists("~")
    a.drop()
    other.create("~/parent/child")
    other.create("~/new")
    other.delete("~/gone")
    other.set("~/changed")
    b = probe.resume(a)
    b.set_watches(a.last_zxid, data=["~/changed", "~/gone"], exist=["~/new"], child=["~/parent"])
    b.set("~/changed")


@case
def set_watches_misses_create_then_delete(probe):
    a = probe.session()
    seen = a.exists("~/a").zxid
    a.create("~/a")
    a.delete("~/a")
    probe.resume(a).set_watches(seen, exist=["~/a"])


@case
def set_watches2_does_not_replay_for_persistent_watches(probe):
    probe.given("~/p", "~/r")
    a = probe.session()
    seen = a.exists("~").zxid
    a.set("~/p")
    a.create("~/r/missed")
    b = probe.resume(a)
    b.set_watches2(seen, persistent=["~/p"], recursive=["~/r"])
    b.set("~/p")
    b.set("~/p")
    b.delete("~/r/missed")


@case
def v380_check_watches_on_odd_paths(probe):
    a = probe.session()
    a.exists("", watch=True, show="err")
    a.exists("a", watch=True)
    for path in (None, "", "a"):
        a.check_watches(path, ANY_WATCHES)
        a.remove_watches(path, ANY_WATCHES)
