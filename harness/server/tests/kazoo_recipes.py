"""kazoo's recipes work against the server. Usage: kazoo_recipes.py HOSTS"""

import queue
import sys
import threading
import time
import unittest

from kazoo.client import KazooClient

HOSTS = sys.argv.pop(1)
PATIENCE_SECONDS = 30


class Recipes(unittest.TestCase):
    def setUp(self):
        self.first, self.second = KazooClient(HOSTS), KazooClient(HOSTS)
        self.seen = queue.Queue()
        for client in self.first, self.second:
            client.start(PATIENCE_SECONDS)
            self.addCleanup(client.close)
            self.addCleanup(client.stop)

    def expect(self, value):
        self.assertEqual(self.seen.get(timeout=PATIENCE_SECONDS), value)

    def expect_contenders(self, recipe, names):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while recipe.contenders() != names and time.monotonic() < deadline:
            time.sleep(0.001)
        self.assertEqual(recipe.contenders(), names)

    def test_a_lock_has_one_holder_and_passes_on_when_released(self):
        held, wanted = self.first.Lock("/lock", "first"), self.second.Lock("/lock", "second")
        self.assertTrue(held.acquire(timeout=PATIENCE_SECONDS))
        self.assertFalse(wanted.acquire(blocking=False))
        threading.Thread(target=lambda: self.seen.put(wanted.acquire()), daemon=True).start()
        self.expect_contenders(held, ["first", "second"])
        self.assertTrue(self.seen.empty())
        held.release()
        self.expect(True)

    def test_an_election_passes_on_when_the_leaders_session_ends(self):
        def lead():
            self.seen.put("first")
            threading.Event().wait()

        leader, waiter = self.first.Election("/election", "first"), self.second.Election("/election", "second")
        threading.Thread(target=leader.run, args=(lead,), daemon=True).start()
        self.expect("first")
        threading.Thread(target=waiter.run, args=(self.seen.put, "second"), daemon=True).start()
        self.expect_contenders(leader, ["first", "second"])
        self.assertTrue(self.seen.empty())
        self.first.stop()
        self.expect("second")

    def test_a_data_watch_sees_a_node_come_change_and_go(self):
        self.first.DataWatch("/data", lambda data, stat: self.seen.put(data))
        self.expect(None)
        self.second.create("/data", b"one")
        self.expect(b"one")
        self.second.set("/data", b"two")
        self.expect(b"two")
        self.second.delete("/data")
        self.expect(None)

    def test_a_children_watch_sees_a_member_join_and_leave(self):
        self.first.create("/group")
        self.first.ChildrenWatch("/group", self.seen.put)
        self.expect([])
        self.second.create("/group/member", ephemeral=True)
        self.expect(["member"])
        self.second.stop()
        self.expect([])


unittest.main()
