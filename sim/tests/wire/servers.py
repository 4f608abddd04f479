"""Starts standalone servers on loopback, ours and the real one, and ends them again."""

import collections
import contextlib
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from connection import HOST
from protocol import MAX_BUFFER, ProbeError

TICK_MS = 2000
NEVER_MS = 2_000_000_000
START_SECONDS = 90

# What both servers are started with. The real one's release is that of $CLASSPATH.
Setup = collections.namedtuple("Setup", "stock max_buffer", defaults=(False, MAX_BUFFER))


def wait_for(what, condition, seconds=START_SECONDS):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise ProbeError("waited %d s in vain for %s" % (seconds, what))
        time.sleep(0.05)
    return result


def require_release(release):
    """A jar's manifest can bring in another release, which would then be recorded under this one's name."""
    found = subprocess.check_output(["timeout", str(START_SECONDS), "java", "-cp", os.environ["CLASSPATH"],
                                     "org.apache.zookeeper.version.VersionInfoMain"], text=True)
    if "version " + release not in found:
        raise ProbeError("$CLASSPATH has not ZooKeeper %s, but %s" % (release, found.strip()))


def mode_of(port):
    """What `srvr` gives as the mode, or None while the server does not serve."""
    try:
        with socket.create_connection((HOST, port), 2) as connection:
            connection.sendall(b"srvr")
            with connection.makefile() as lines:
                return next((line.split()[1] for line in lines if line.startswith("Mode: ")), None)
    except OSError:
        return None


def reserve_port(stack):
    """A port that stays ours: a bound socket keeps others off it, yet lets a server with SO_REUSEADDR listen."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((HOST, 0))
    return holder.getsockname()[1]


class JavaServer:
    """One real server, with the class path of $CLASSPATH. It keeps its port and its data while it is down."""

    def __init__(self, stack, main_class, settings=(), number=None, setup=Setup()):
        self.setup = setup
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="zksim-conformance-")))
        self.port, self.main_class, self.process = reserve_port(stack), main_class, None
        (self.folder / "zoo.cfg").write_text("\n".join([
            f"tickTime={TICK_MS}", "initLimit=10", "syncLimit=5", f"dataDir={self.folder}",
            f"clientPortAddress={HOST}", f"clientPort={self.port}", *settings, ""]))
        if number:
            (self.folder / "myid").write_text(str(number))
        stack.callback(self.kill)

    def start(self):
        properties = ["zookeeper.admin.enableServer=false", "zookeeper.forceSync=no", "zookeeper.preAllocSize=1024",
                      f"znode.container.checkIntervalMs={NEVER_MS}", "java.net.preferIPv4Stack=true",
                      "file.encoding=UTF-8"]
        if not self.setup.stock:
            properties += ["zookeeper.extendedTypesEnabled=true", "zookeeper.4lw.commands.whitelist=*"]
        if self.setup.max_buffer != MAX_BUFFER:
            properties.append(f"jute.maxbuffer={self.setup.max_buffer}")
        self.process = subprocess.Popen([
            "setpriv", "--pdeathsig", "KILL",  # so it ends with this process, even if that is killed
            "java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
            "-cp", os.environ["CLASSPATH"], *("-D" + setting for setting in properties),
            "org.apache.zookeeper.server." + self.main_class, self.folder / "zoo.cfg"])

    def require_alive(self):
        if self.process and self.process.poll() is not None:
            raise ProbeError("the real server ended with status %d" % self.process.returncode)

    def mode(self):
        self.require_alive()
        return mode_of(self.port)

    def signal(self, number):
        self.require_alive()
        self.process.send_signal(number)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None


@contextlib.contextmanager
def real_server(setup=Setup()):
    with contextlib.ExitStack() as stack:
        server = JavaServer(stack, "ZooKeeperServerMain", setup=setup)
        server.start()
        wait_for("the real server", server.mode)
        yield server.port


@contextlib.contextmanager
def our_server(command, release, setup=Setup()):
    """Like the real one it never reaps, since two servers would not sweep between the same two requests."""
    arguments = [command, "serve", "--tick", str(TICK_MS), "--reap-interval", str(NEVER_MS), "--zookeeper", release]
    if setup.stock:
        arguments.append("--stock")
    if setup.max_buffer != MAX_BUFFER:
        arguments.append(f"--max-buffer={setup.max_buffer}")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            hosts = process.stdout.readline()
            if not hosts:
                raise ProbeError("zksim serve did not start")
            yield int(hosts.rsplit(":", 1)[1])
        finally:
            process.terminate()
    if process.returncode != 0:
        raise ProbeError("zksim serve ended with status %d" % process.returncode)
