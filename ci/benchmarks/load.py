"""Loads a ZooKeeper server with pipelined requests. They are encoded once, so that the server sets the pace."""

import socket
import struct
import time
from contextlib import ExitStack
from dataclasses import dataclass

CONNECTIONS, BATCHES_IN_FLIGHT, BATCH = 32, 2, 250  # ZooKeeper is faster with many connections than with few
CREATE, GET_DATA, SET_DATA = 1, 4, 5
HEADER_SIZE, STAT_SIZE = 20, 68
VALUE = b"v" * 100


@dataclass
class Rate:
    per_second: float
    busy: float  # the share of the time that this process spent computing


def sized(data: bytes) -> bytes:
    return struct.pack(">i", len(data)) + data


def request(operation: int, path: bytes, rest: bytes) -> bytes:
    return sized(struct.pack(">ii", 1, operation) + sized(path) + rest)


def receive(connection: socket.socket, into: bytearray) -> bytearray:
    if connection.recv_into(into, 0, socket.MSG_WAITALL) != len(into):
        raise ConnectionError("the server hung up, or fell silent")
    return into


def receive_frame(connection: socket.socket) -> bytearray:
    return receive(connection, bytearray(int.from_bytes(receive(connection, bytearray(4)), "big")))


def ask_for_session(port: int) -> socket.socket:
    with ExitStack() as on_failure:
        connection = on_failure.enter_context(socket.socket())
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for option in socket.SO_RCVTIMEO, socket.SO_SNDTIMEO:  # settimeout would defeat MSG_WAITALL
            connection.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", 10, 0))
        connection.connect(("127.0.0.1", port))
        connection.sendall(sized(struct.pack(">iqiq", 0, 0, 30000, 0) + sized(bytes(16))))
        on_failure.pop_all()
    return connection


def check(replies: bytearray, size: int) -> None:
    """Each reply must have the expected length and no error. Slices look at one byte of them all at once."""
    expected = dict(enumerate(struct.pack(">i", size - 4))) | dict.fromkeys(range(16, HEADER_SIZE), 0)
    if any(replies[offset::size].count(byte) != BATCH for offset, byte in expected.items()):
        raise SystemExit("the server refused a request")


def run(port: int, writes: bool, seconds: float) -> Rate:
    """Each connection sets or gets a node of its own."""
    size = HEADER_SIZE + STAT_SIZE + (0 if writes else len(sized(VALUE)))
    replies = bytearray(size * BATCH)
    open_acl = struct.pack(">ii", 1, 31) + sized(b"world") + sized(b"anyone")
    with ExitStack() as stack:
        batches = {}
        for index in range(CONNECTIONS):
            connection, path = stack.enter_context(ask_for_session(port)), b"/load%d" % index
            receive_frame(connection)
            connection.sendall(request(CREATE, path, sized(VALUE) + open_acl + bytes(4)))
            receive_frame(connection)
            batches[connection] = BATCH * (request(SET_DATA, path, sized(VALUE) + struct.pack(">i", -1)) if writes
                                           else request(GET_DATA, path, b"\0"))
        began, computed = time.perf_counter(), time.process_time()
        for connection, batch in batches.items():
            connection.sendall(batch * BATCHES_IN_FLIGHT)
        answered, in_flight = 0, BATCHES_IN_FLIGHT
        while in_flight > 0:
            goes_on = time.perf_counter() - began < seconds
            in_flight -= not goes_on
            for connection, batch in batches.items():
                check(receive(connection, replies), size)
                answered += BATCH
                if goes_on:
                    connection.sendall(batch)
        elapsed = time.perf_counter() - began
    return Rate(answered / elapsed, (time.process_time() - computed) / elapsed)
