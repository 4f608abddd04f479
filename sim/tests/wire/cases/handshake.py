"""Recorded cases about opening and resuming a session."""

from probe import case
from protocol import EPHEMERAL, buf, connect_record


@case
def handshake_new_sessions_are_distinct(probe):
    probe.connect(timeout=10000).ping()
    probe.connect(timeout=10000).ping()


@case
def handshake_timeout_raised_to_minimum(probe):
    for timeout in (1, 3999, 4000):
        probe.connect(timeout=timeout)


@case
def handshake_timeout_lowered_to_maximum(probe):
    for timeout in (40000, 40001, 600000):
        probe.connect(timeout=timeout)


@case
def handshake_timeout_not_rounded(probe):
    probe.connect(timeout=12345)


@case
def handshake_without_read_only_byte(probe):
    probe.connect(read_only=None).exists("~")


@case
def handshake_read_only_client_gets_writable_session(probe):
    probe.connect(read_only=True).create("~/a")


@case
def handshake_empty_password_for_new_session(probe):
    probe.connect(password=b"").ping()


@case
def handshake_unknown_session(probe):
    probe.connect(session_id=0x7A7A7A7A7A7A, password=b"x" * 16).expect_close()


@case
def handshake_wrong_password_keeps_session(probe):
    a = probe.session()
    a.create("~/e", flags=EPHEMERAL)
    a.drop()
    probe.resume(a, password=b"x" * 16).expect_close()
    probe.resume(a).exists("~/e")


@case
def handshake_wrong_password_drops_owner_connection(probe):
    a = probe.session()
    probe.resume(a, password=b"x" * 16)
    a.expect_close()


@case
def handshake_last_zxid_ahead_of_server(probe):
    a = probe.session()
    a.create("~/a")
    probe.connect(last_zxid=a.last_zxid + 1000)


@case
def handshake_last_zxid_equal_to_server(probe):
    a = probe.session()
    a.create("~/a")
    probe.connect(last_zxid=a.last_zxid).exists("~/a")


@case
def handshake_takeover_closes_old_connection(probe):
    a = probe.session()
    a.create("~/e", flags=EPHEMERAL)
    b = probe.resume(a)
    a.expect_close()
    b.exists("~/e")


@case
def handshake_resume_renegotiates_timeout(probe):
    a = probe.session(timeout=10000)
    a.drop()
    probe.resume(a, timeout=20000).ping()


@case
def handshake_resume_after_close_session(probe):
    a = probe.session()
    a.close_session()
    probe.resume(a).expect_close()


@case
def handshake_sent_in_pieces(probe):
    a = probe.socket()
    data = buf(connect_record())
    for piece in (data[:2], data[2:9], data[9:]):
        a.write(piece)
        probe.sleep(0.02)
    a.greeting()
    a.ping()
