"""Usage: with_zookeeper.py CLASS_PATH PROGRAM. Runs the program with the port of a new ZooKeeper as its argument."""

import subprocess
import sys

import servers

if __name__ == "__main__":
    with servers.zookeeper(sys.argv[1]) as server:
        sys.exit(subprocess.call([sys.argv[2], str(server.port)], timeout=servers.LIFETIME_SECONDS))
