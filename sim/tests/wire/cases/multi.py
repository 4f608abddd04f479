"""Recorded cases about multi and multiRead."""

from probe import case
from protocol import CONTAINER, EPHEMERAL, EPHEMERAL_SEQUENTIAL, READ, SEQUENTIAL, world


@case
def multi_empty(probe):
    probe.session().multi()


@case
def multi_shares_one_zxid(probe):
    a, op = probe.session(), probe.op
    a.multi(op.create("~/a", b"1"), op.create("~/a/b"), op.set("~/a", b"22", 0),
            op.check("~/a", 1), op.delete("~/a/b", 0))
    a.get("~/a")


@case
def multi_failure_codes(probe):
    a, op = probe.session(), probe.op
    a.multi(op.create("~/a"), op.delete("~/none"), op.create("~/b"), op.delete("~/none"))
    a.children2("~")


@case
def multi_rollback_restores_data_and_counter(probe):
    a, op = probe.session(), probe.op
    a.multi(op.set("~", b"new"), op.create("~/n", flags=SEQUENTIAL), op.check("~", 0))
    a.get("~")
    a.create("~/n", flags=SEQUENTIAL)


@case
def multi_check(probe):
    a, op = probe.session(), probe.op
    for path, version in (("~", 0), ("~", -1), ("~", 1), ("~/none", -1)):
        a.multi(op.check(path, version))


@case
def multi_sequential_names(probe):
    op = probe.op
    probe.session().multi(op.create("~/n", flags=SEQUENTIAL), op.delete("~/n0000000000"),
                          op.create("~/n", flags=EPHEMERAL_SEQUENTIAL))


@case
def multi_delete_and_recreate(probe):
    a, op = probe.session(), probe.op
    a.create("~/a", b"old")
    a.set("~/a", b"older")
    a.multi(op.delete("~/a", 1), op.create("~/a", b"new", flags=EPHEMERAL))
    a.get("~/a")


@case
def multi_denied_by_acl(probe):
    a, op = probe.session(), probe.op
    a.multi(op.create("~/a", acl=[world(READ)]), op.set("~/a"))
    a.exists("~/a")


@case
def multi_container_answers_as_create2(probe):
    probe.session().multi(probe.op.create_container("~/c"), probe.op.create("~/d", flags=CONTAINER))


@case
def v380_multi_create2_answers_as_create(probe):
    probe.session().multi(probe.op.create2("~/a"))


@case
def multi_fires_watches_in_operation_order(probe):
    a, b, op = probe.session(), probe.session(), probe.op
    a.exists("~/a", watch=True)
    a.get("~", watch=True)
    a.children("~", watch=True)
    b.multi(op.set("~"), op.create("~/a"), op.delete("~/a"))
    a.drain()


@case
def multi_failure_fires_no_watch(probe):
    a, op = probe.session(), probe.op
    a.get("~", watch=True)
    a.multi(op.set("~"), op.check("~/none", 0))
    a.set("~")


@case
def multi_read_results_are_independent(probe):
    a, op = probe.session(), probe.op
    a.create("~/a", b"x")
    a.multi_read(op.get("~/a"), op.get("~/none"), op.children("~"))


@case
def multi_read_rejects_writes(probe):
    a, op = probe.session(), probe.op
    a.multi_read(op.get("~"), op.create("~/a"))
    a.exists("~/a")


@case
def multi_read_of_writes_fails_with_an_empty_list(probe):
    a, op = probe.session(), probe.op
    a.multi_read(op.set("~"))
    a.multi_read(op.get("~"), op.set("~"))
