"""Recorded cases about ACLs and authentication."""

from probe import case
from protocol import ADMIN, ALL, CREATE, DELETE, EPHEMERAL, OPEN, READ, WRITE, digest, world


@case
def acl_set_uses_own_version(probe):
    a = probe.session()
    a.set("~")
    a.get_acl("~")
    a.set_acl("~", [world(ALL & ~WRITE)], 1)
    a.set_acl("~", [world(ALL & ~WRITE)], 0)
    a.get_acl("~")


@case
def acl_read_only_node(probe):
    a = probe.session()
    a.create("~/a", b"x", [world(READ)])
    a.get("~/a")
    a.set("~/a")
    a.create("~/a/child")
    a.set_acl("~/a", OPEN)
    a.delete("~/a")


@case
def acl_unreadable_node(probe):
    a = probe.session()
    a.create("~/a", b"x", [world(WRITE)])
    for operation in (a.get, a.children, a.children2, a.count, a.get_acl, a.set):
        operation("~/a")


@case
def v380_exists_ignores_acl(probe):
    a = probe.session()
    a.create("~/a", b"x", [world(WRITE)])
    a.exists("~/a")


@case
def acl_delete_is_decided_by_parent(probe):
    a = probe.session()
    a.create("~/p", acl=[world(ALL & ~DELETE)])
    a.create("~/p/c")
    a.delete("~/p/c")
    a.delete("~/p/none")
    a.set_acl("~/p", OPEN)
    a.delete("~/p/c")


@case
def acl_is_not_inherited(probe):
    a = probe.session()
    a.create("~/p", acl=[world(CREATE | ADMIN)])
    a.create("~/p/c", b"visible")
    a.get("~/p/c")
    a.set_acl("~/p", OPEN)


@case
def acl_digest(probe):
    a, wrong = probe.session(), probe.session("ann:guess")
    a.create("~/a", b"secret", [digest(ALL, "ann:pw")])
    a.get("~/a")
    wrong.get("~/a")
    a.auth("digest", "ann:pw")
    a.get("~/a")


@case
def acl_digest_hidden_without_admin(probe):
    a, b = probe.session("ann:pw"), probe.session()
    a.create("~/a", acl=[digest(ALL, "ann:pw"), world(READ)])
    a.get_acl("~/a")
    b.get_acl("~/a")


@case
def acl_auth_scheme_expands_to_identity(probe):
    a = probe.session()
    a.create("~/a", acl=[(ALL, "auth", "")])
    a.auth("digest", "ann:pw")
    a.create("~/a", acl=[(ALL, "auth", "")])
    a.get_acl("~/a")


@case
def acl_ip(probe):
    a = probe.session()
    for name, address in (("a", "127.0.0.1"), ("b", "127.0.0.0/8"), ("c", "192.0.2.1")):
        a.create("~/" + name, acl=[(ALL, "ip", address)])
        a.get("~/" + name)


@case
def acl_empty_or_null(probe):
    a = probe.session()
    a.create("~/a", acl=[])
    a.create("~/a", acl=None)
    a.set_acl("~", [])


@case
def acl_invalid_entries(probe):
    a = probe.session()
    for scheme, ident in (("world", "someone"), ("nosuch", "x"), ("digest", "nocolon"),
                          ("ip", "1.2.3"), ("ip", "127.0.0.1/33")):
        a.create("~/a", acl=[world(ALL), (ALL, scheme, ident)])


@case
def acl_duplicates_are_dropped(probe):
    a = probe.session()
    a.create("~/a", acl=[world(READ), world(ALL), world(READ)])
    a.get_acl("~/a")


@case
def acl_error_precedence_on_create(probe):
    a = probe.session()
    a.create("~/none/a", acl=[])
    a.create("~/a")
    a.set_acl("~", [world(ALL & ~CREATE)])
    a.create("~/a")


@case
def auth_unknown_scheme_closes_connection_only(probe):
    a = probe.session()
    a.create("~/e", flags=EPHEMERAL)
    a.auth("nosuch", "x")
    a.expect_close()
    probe.resume(a).exists("~/e")


@case
def auth_is_lost_on_reconnect(probe):
    a = probe.session("ann:pw")
    a.create("~/a", acl=[digest(ALL, "ann:pw")])
    b = probe.resume(a)
    b.get("~/a")
    b.who_am_i()


@case
def who_am_i(probe):
    a = probe.session()
    a.who_am_i()
    a.auth("digest", "ann:pw")
    a.auth("digest", "ann:pw")
    a.who_am_i()


@case
def order_of_identities_follows_their_hashes(probe):
    probe.arrange = list
    a = probe.session()
    for user in ("ann", "bob", "eve", "joe", "kim", "lee", "max"):
        a.auth("digest", user + ":secret", show="nothing")
    a.who_am_i()
    a.create("~/a", acl=[(ALL, "auth", "")])
    a.get_acl("~/a")


@case
def acl_null_field_fails_only_when_compared(probe):
    a = probe.session("ann:secret")
    a.create("~/a", acl=[(ALL, "auth", None), (READ, "auth", None)])
    a.create("~/b", acl=[(ALL, "auth", None), (ALL, "auth", None)])
    a.create("~/c", acl=[(ALL, "nonesuch", "x"), (READ, None, "x")])
    a.create("~/d", acl=[(ALL, "nonesuch", "x"), (ALL, None, "x")])
