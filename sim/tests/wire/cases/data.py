"""Recorded cases about deleting nodes and changing their data."""

from probe import case
from protocol import EPHEMERAL, OPEN


@case
def delete_checks_version(probe):
    a = probe.session()
    a.create("~/a")
    a.set("~/a")
    a.delete("~/a", 0)
    a.delete("~/a", 1)
    a.exists("~/a")


@case
def delete_missing(probe):
    a = probe.session()
    a.delete("~/none")
    a.delete("~/none/deeper", 3)


@case
def delete_reports_version_before_children(probe):
    probe.given("~/a", "~/a/b")
    a = probe.session()
    a.delete("~/a", 5)
    a.delete("~/a", 0)


@case
def delete_ephemeral_of_other_session(probe):
    a, b = probe.session(), probe.session()
    a.create("~/e", flags=EPHEMERAL)
    b.delete("~/e")
    a.ephemerals("~")


@case
def data_null_differs_from_empty(probe):
    a = probe.session()
    a.create("~/null", None)
    a.create("~/empty", b"")
    a.get("~/null")
    a.get("~/empty")


@case
def data_is_binary(probe):
    a = probe.session()
    a.create("~/a", bytes(range(256)))
    a.get("~/a")


@case
def set_checks_version(probe):
    a = probe.session()
    a.create("~/a", b"0")
    a.set("~/a", b"1", 0)
    a.set("~/a", b"2", 0)
    a.set("~/a", b"3", -2)
    a.get("~/a")


@case
def set_same_data_is_a_change(probe):
    a = probe.session()
    a.create("~/a", b"same")
    a.get("~/a", watch=True)
    a.set("~/a", b"same")


@case
def operations_on_missing_node(probe):
    a = probe.session()
    for operation in (a.exists, a.get, a.set, a.children, a.children2, a.count, a.get_acl):
        operation("~/none")
    a.set_acl("~/none", OPEN)
