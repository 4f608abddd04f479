"""A client's connection, which notes all that the server says in its probe's transcript."""

import select
import socket
import time

from protocol import (
    ERRORS, EVENTS, FIXED_XIDS, MAX_BUFFER, ProbeError, Reader, Reply, WRITES, buf, connect_record, i32)

HOST = "127.0.0.1"
WAIT = 15.0  # seconds allowed for any one answer


class Zxid(int):
    """Marks a transcript value that is to be replaced by its rank."""


class Connection:
    """One TCP connection.  Each Requests builder is also a method here that
    sends the request, waits for its reply and returns it (None if the server
    hung up instead).  Such methods take the keyword options of call()."""

    def __init__(self, probe, name, port):
        self.probe, self.name = probe, name
        self.session_id, self.password, self.timeout = 0, bytes(16), 0
        self.last_zxid, self.last_xid = 0, 0
        self.sock = socket.create_connection((HOST, port), probe.patience())
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def __getattr__(self, name):
        build = getattr(self.probe.op, name)

        def method(*args, xid=None, show=None, **kwargs):
            return self.call(build(*args, **kwargs), xid, show)
        return method

    def _log(self, what, **fields):
        if self.name:
            self.probe.log.append({"on": self.name, "what": what, **fields})

    def write(self, data):
        """Send raw bytes.  A refusal shows up as 'closed' at the next read."""
        self.sock.settimeout(self.probe.patience())
        try:
            self.sock.sendall(data)
        except ConnectionError:
            pass
        except socket.timeout:
            raise ProbeError("the server stopped reading") from None

    def read(self, size, deadline):
        """Up to `size` bytes; fewer only if the server closes the connection."""
        data = bytearray()
        while len(data) < size:
            try:
                if time.monotonic() >= deadline:
                    raise socket.timeout
                self.sock.settimeout(max(deadline - time.monotonic(), 0.001))
                chunk = self.sock.recv(min(size - len(data), 1 << 18))
            except ConnectionError:
                break
            except socket.timeout:
                raise ProbeError("no answer in time") from None
            if not chunk:
                break
            data += chunk
        return bytes(data)

    def _frame(self, deadline):
        prefix = self.read(4, deadline)
        if not prefix:
            return None
        size = Reader(prefix).i32()
        if not 0 <= size <= 16 * MAX_BUFFER:
            raise ProbeError("frame of %d bytes" % size)
        payload = self.read(size, deadline)
        if len(payload) < size:
            raise ProbeError("connection closed inside a frame")
        return Reader(payload, self.probe.arrange)

    def handshake(self, **fields):
        self.write(buf(connect_record(**fields)))
        return self.greeting()

    def greeting(self):
        """Read a ConnectResponse; true if it grants a session."""
        reader = self._frame(self.probe.wait_until())
        if reader is None:
            self._log("connect", closed=True)
            return False
        version, self.timeout, self.session_id = reader.unpack(">iiq")
        self.password = reader.buf() or b""
        secret = (self.probe.alias("p", self.password) if any(self.password) else "zeros")
        self._log("connect", version=version, timeout=self.timeout,
                  session=self.session_id and self.probe.alias("s", self.session_id),
                  password=secret, password_length=len(self.password),
                  read_only_byte=list(reader.take(reader.left())))
        if self.session_id:
            self.probe.live[self.session_id] = self
        return self.session_id != 0

    def frame(self, request, xid=None):
        """The request's bytes on the wire, and the xid they carry."""
        if xid is None:
            xid = FIXED_XIDS.get(request.name)
        if xid is None:
            xid = self.last_xid = self.last_xid + 1
        return buf(i32(xid) + i32(request.opcode) + request.body), xid

    def call(self, request, xid=None, show=None):
        """show="zxid" adds the header's zxid to the transcript, show="err"
        keeps the body out of it, show="nothing" records no reply at all."""
        data, xid = self.frame(request, xid)
        self.write(data)
        return self.reply(request, xid, show)

    def pipeline(self, *requests, show=None):
        """Send all requests in one write, then read replies until closed."""
        frames = [self.frame(request) for request in requests]
        self.write(b"".join(data for data, _ in frames))
        replies = []
        for request, (_, xid) in zip(requests, frames):
            replies.append(self.reply(request, xid, show))
            if replies[-1] is None:
                break
        return replies

    def _event(self, reader, zxid, err):
        kind, state = reader.unpack(">ii")
        self._log("event", type=EVENTS.get(kind, kind), path=reader.text(), state=state,
                  zxid=Zxid(zxid), **({"err": err} if err else {}),
                  **({"extra_bytes": reader.left()} if reader.left() else {}))

    def _next_reply(self, deadline):
        """Record notifications up to the next other frame, and return that."""
        while True:
            reader = self._frame(deadline)
            if reader is None:
                return None
            xid, zxid, err = reader.unpack(">iqi")
            if xid != -1:
                return reader, xid, zxid, err
            self._event(reader, zxid, err)

    def reply(self, request, xid, show=None, wait=WAIT):
        try:
            answer = self._next_reply(self.probe.wait_until(wait))
            if answer is None:
                self._log(request.label, closed=True)
                return None
            reader, got_xid, zxid, err = answer
            value = reader.body(request.name) if err == 0 and got_xid == xid else {}
        except ProbeError as problem:
            raise ProbeError("%s: %s" % (request.label, problem)) from None
        oddities = {}
        if got_xid != xid:
            oddities["other_xid"] = got_xid
        if reader.left():
            oddities["extra_bytes"] = reader.left()
        if 0 < zxid < self.last_zxid:
            oddities["zxid_went_backwards"] = True
        self.last_zxid = max(self.last_zxid, zxid)
        fields = {"err": ERRORS.get(err, err)}
        failed = err or any(r.get("type") == "error" for r in value.get("results", ()))
        wrote = request.name in WRITES and not failed
        if show == "zxid" or (show is None and (wrote or zxid <= 0)):
            fields["zxid"] = Zxid(zxid)
        if show in (None, "zxid"):
            fields.update(value)
        if show != "nothing" or oddities:
            self._log(request.label, **fields, **oddities)
        if request.name == "closeSession":
            self.probe.live.pop(self.session_id, None)
        return Reply(got_xid, zxid, err, value)

    def drain(self, sort=False):
        """Record the notifications queued so far, using a ping as the fence."""
        start = len(self.probe.log)
        self.ping(show="nothing")
        if sort:
            self.probe.log[start:] = sorted(self.probe.log[start:], key=str)
        self._log("no more events")

    def await_event(self, wait):
        reader = self._frame(self.probe.wait_until(wait))
        if reader is None:
            return self._log("await event", closed=True)
        xid, zxid, err = reader.unpack(">iqi")
        if xid != -1:
            raise ProbeError("expected a notification, got xid %d" % xid)
        return self._event(reader, zxid, err)

    def expect_close(self, wait=WAIT):
        """Record everything up to the moment the server hangs up."""
        deadline = self.probe.wait_until(wait)
        while (answer := self._next_reply(deadline)) is not None:
            self._log("unrequested reply", xid=answer[1], err=ERRORS.get(answer[3], answer[3]))
        self._log("closed by server")

    def expect_silence(self, seconds=0.15):
        readable = select.select([self.sock], [], [], self.probe.patience(seconds))[0]
        self._log("stays open and silent", holds=not readable)

    def drop(self):
        """Close the socket without closing the session."""
        self.sock.close()
