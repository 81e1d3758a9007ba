"""search.sock only reads, and whatever its clients do, writers go on and the daemon can stop."""

import contextlib
import json
import re
import resource
import signal
import time

from served import Served, wait_until_settled
from support import BOOKS, SCHEMA, VarlinkError, main, prose, upserts, wait_until

READING = {"List", "Status", "Metrics", "Schema", "Search", "Get", "Export", "Watch"}
MOST_CONNECTIONS = 512
MOST_MESSAGE_BYTES = 2**20
MOST_LARGE_CALLS = 8


class SearchSocket(Served):
    def searcher(self):
        return self.connect(name="search.sock")

    def test_it_refuses_every_method_that_does_not_only_read(self):
        searcher = self.searcher()
        text = searcher.call("org.varlink.service.GetInterfaceDescription", interface="io.varve")
        methods = set(re.findall(r"^method (\w+)", text["description"], re.M))
        self.assertLess(READING, methods)
        for method in methods:
            error = "io.varve.Invalid" if method in READING else "io.varve.Denied"
            with self.subTest(method), self.refused(error):
                searcher.call(method, nonsense=1)
        searcher.send("Drop", {"index": "books"}, oneway=True)
        searcher.send("Create", {"index": "maps", "schema": SCHEMA}, oneway=True)
        self.assertEqual(searcher.call("List")["indexes"], ["books"])

    def test_its_connections_are_counted_apart(self):
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        searchers = [self.searcher() for _ in range(MOST_CONNECTIONS)]
        with self.refused("io.varve.Limit"):
            self.searcher().receive()
        self.upsert(BOOKS)
        self.assertEqual(searchers[-1].call("Watch", index="books")["live_rows"], 3)
        searchers[0].close()

        def has_room():
            with contextlib.suppress(VarlinkError, ConnectionError):
                return self.searcher().call("List")

        wait_until(has_room, "another is let in")

    def test_its_messages_have_a_lower_limit(self):
        parameters = {"index": "books", "keys": ["k" * 1024] * (MOST_MESSAGE_BYTES // 1024)}
        searcher = self.searcher()
        searcher.call("Get", index="books", keys=parameters["keys"][:1000])
        with contextlib.suppress(BrokenPipeError):
            searcher.send("Get", parameters)
        with self.refused("io.varve.Limit"):
            searcher.receive()
        with self.assertRaises(ConnectionError):
            searcher.receive()
        self.assertEqual(len(self.client.call("Get", **parameters)["documents"]), 1024)

    def test_only_so_many_large_calls_are_served_at_once(self):
        def watch_for(generation, client):
            call = {"method": "io.varve.Watch"}
            call["parameters"] = {"index": "books", "generation": generation}
            client.socket.sendall(json.dumps(call).encode().ljust(MOST_MESSAGE_BYTES) + b"\0")
            wait_until_settled(self.daemon, client)
            return client

        waiting = [watch_for(2, self.searcher()) for _ in range(MOST_LARGE_CALLS)]
        late = self.searcher()
        with self.refused("io.varve.Limit"):
            watch_for(1, late).receive()
        late.call("Search", index="books")
        watch_for(1, self.client).receive()
        self.client.apply(upserts(BOOKS))
        for client in waiting:
            self.assertEqual(client.receive()["parameters"]["generation"], 2)
        self.assertEqual(watch_for(2, late).receive()["parameters"]["generation"], 2)

    def test_a_stop_ends_watches_and_exports(self):
        self.client.apply(upserts(prose(range(3000))))
        readers = []
        for name in ("varve.sock", "search.sock"):
            for method in ("Watch", "Export"):
                readers.append(self.connect(name=name))
                readers[-1].send(method, {"index": "books"}, more=True)
                wait_until(readers[-1].has_reply, "the call has begun")
        self.daemon.child.send_signal(signal.SIGTERM)
        wait_until(lambda: not (self.root / "search.sock").exists(), "the daemon is stopping")
        for reader in readers:
            # An answer that is cut short never looks whole.
            with self.assertRaises((VarlinkError, ConnectionError)) as caught:
                while reader.receive().get("continues"):
                    continue
            if isinstance(caught.exception, VarlinkError):
                self.assertEqual(caught.exception.name, "io.varve.Cancelled")
        self.assertEqual(self.daemon.wait(), 0)

    def test_a_searcher_that_reads_slowly_cannot_put_off_a_stop(self):
        self.client.apply(upserts([{"id": "a", "blob": "x" * 2**20}]))
        searcher = self.searcher()
        searcher.send("Get", {"index": "books", "keys": ["a"] * 16})
        wait_until_settled(self.daemon, searcher)
        self.daemon.child.send_signal(signal.SIGTERM)
        while piece := searcher.socket.recv(1 << 16):
            self.assertFalse(piece.endswith(b"\0"), "the daemon waited for the whole reply")
            time.sleep(0.05)
        self.assertEqual(self.daemon.wait(), 0)


if __name__ == "__main__":
    main()
