"""Recorded cases about odd paths and the system nodes."""

from probe import case
from protocol import ALL, OPEN, buf


@case
def path_malformed_on_create(probe):
    a = probe.session()
    for path in ("", "relative", "~/", "~/.", "~/..", "~/a\0b"):
        a.create(path)


@case
def path_parent_is_looked_up_before_validation(probe):
    a = probe.session()
    for path in ("~//a", "~/./a", "~/none/"):
        a.create(path)


@case
def path_forbidden_characters(probe):
    a = probe.session()
    for character in "\x01\x1f\x7f\x9f\ue000\ufff0\U0001f600":
        a.create("~/a" + character)


@case
def path_unusual_but_legal(probe):
    a = probe.session()
    for name in ("...", ".a", "a b", "\u00e9\u4e16", "a:b*?\\"):
        a.create("~/" + name)
    a.children("~")


@case
def path_validation_differs_by_operation(probe):
    a = probe.session()
    for path in ("~/", "relative"):
        for operation in (a.exists, a.get, a.children, a.set, a.delete):
            operation(path)


@case
def path_empty_reads_the_root(probe):
    a = probe.session()
    probe.note("same children", a.children("", show="err").value == a.children("/", show="err").value)
    a.set("")


@case
def system_root_node(probe):
    a = probe.session()
    probe.note("lists zookeeper", "zookeeper" in a.children("/", show="err").value["children"])
    a.create("/")
    a.delete("/")


@case
def system_nodes_exist(probe):
    a = probe.session()
    a.children2("/zookeeper")
    a.get("/zookeeper/quota")
    a.get("/zookeeper/config")


@case
def system_nodes_cannot_be_deleted(probe):
    a = probe.session()
    for path in ("/zookeeper", "/zookeeper/quota", "/zookeeper/config"):
        a.delete(path)


@case
def system_reconfig_is_disabled(probe):
    probe.session().custom(16, buf(None) + buf("3") + buf(None) + b"\xff" * 8)


@case
def text_is_echoed_as_java_holds_it(probe):
    a = probe.session()
    for text in ("/é名😀".encode(), b"/\xff", b"/\xe2\x82a", b"/\xed\xa0\x80", b"/\xf0\x9f\x98", b"/\xc0\x80"):
        a.sync(text)
    a.set_watches(0, data=["~/😀"])
    a.create("~/a", acl=[(ALL, "digest", "😀:x"), *OPEN])
    a.get_acl("~/a")
