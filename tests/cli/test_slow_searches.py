"""A search that would run for long gives up when it should, and holds up nothing else."""

import os
import signal
from pathlib import Path

from support import BOOKS, SCHEMA, Case, keys_of, main, upserts, wait_until

# Every prefix walks all the distinct words, which takes a thousand times longer than a commit.
SLOW_QUERY = "body:w* " * 1000
SLOW = {"query": SLOW_QUERY, "count": True}
SEARCH_THREADS = max(8, 2 * len(os.sched_getaffinity(0)))
SEARCH_NICENESS = 5


def many_words():
    for n in range(200):
        yield {"id": f"k{n}", "body": " ".join(f"w{n}x{m}" for m in range(1000))}


class SlowSearches(Case):
    def serve(self, *flags):
        self.daemon = self.start_daemon(*flags)
        self.client = self.connect()
        self.client.call("Create", index="books", schema=SCHEMA)
        self.client.apply(upserts(many_words()))

    def busy_searchers(self):
        """Those threads are known by their niceness."""
        paths = Path(f"/proc/{self.daemon.pid}/task").glob("*/stat")
        threads = [path.read_text().rpartition(")")[2].split() for path in paths]
        niceness = min(os.nice(0) + SEARCH_NICENESS, 19)
        return sum((fields[0], int(fields[16])) == ("R", niceness) for fields in threads)

    def start_slow_searches(self, count):
        searchers = [self.connect(name="search.sock") for _ in range(count)]
        for searcher in searchers:
            searcher.send("Search", {"index": "books", "request": SLOW})
        wait_until(lambda: self.busy_searchers() >= count, "the searches have begun")
        return searchers

    def times_out(self, method, request, after):
        with self.refused("io.varve.Timeout") as caught:
            self.client.send(method, {"index": "books", "request": request}, more=True)
            self.client.receive()
        self.assertIn(f"within {after}", caught.exception.parameters["message"])

    def test_the_shorter_of_the_two_timeouts_holds(self):
        self.serve("--search-timeout", "0.05")
        self.times_out("Search", SLOW, "50 ms")
        self.times_out("Search", SLOW | {"timeout_ms": 60000}, "50 ms")
        self.times_out("Search", SLOW | {"timeout_ms": 5}, "5 ms")
        self.times_out("Export", {"query": SLOW_QUERY}, "50 ms")

    def test_phrases_give_up_in_the_middle_of_a_block_of_rows(self):
        """Left to finish one block, these would outlast the test."""
        self.serve()
        self.client.apply(upserts({"id": f"p{n}", "body": "a b " * 20000} for n in range(32)))
        for query in (f'body:"{"a b " * 8000}"~1000', f'body:"{"a b " * 40}"~9 ' * 200):
            self.times_out("Search", {"query": query, "timeout_ms": 200}, "200 ms")

    def test_a_stop_ends_an_export_that_is_still_selecting(self):
        self.serve("--search-timeout", "86400")
        self.client.send("Export", {"index": "books", "request": {"query": SLOW_QUERY}}, more=True)
        wait_until(self.busy_searchers, "the export has begun")
        self.daemon.child.send_signal(signal.SIGTERM)
        with self.refused("io.varve.Cancelled"):
            self.client.receive()
        self.assertEqual(self.daemon.wait(), 0)

    def test_the_command_has_a_timeout_too(self):
        self.create(many_words())
        words = ["--query", SLOW_QUERY, "--count", "--timeout-ms", "5"]
        self.assertEqual(self.fails("search", *words, saying="within 5 ms").stdout, "")
        late, next_reply = self.answers([SLOW | {"timeout_ms": 5}, {"text": "w7x7"}])
        self.assertIn("within 5 ms", late["error"])
        self.assertEqual(keys_of(next_reply), ["k7"])

    def test_it_holds_up_no_commit_rewrite_drop_or_stop(self):
        self.serve("--search-timeout", "86400")
        (searcher,) = self.start_slow_searches(1)
        self.client.apply([{"delete_where": "*"}, *upserts(BOOKS)])
        self.client.call("Merge", index="books", compact=True)
        self.assertEqual(self.client.call("Get", index="books", keys=["a"])["documents"], BOOKS[:1])
        self.client.call("Drop", index="books")
        self.assertFalse(searcher.has_reply())
        self.daemon.child.send_signal(signal.SIGTERM)
        with self.refused("io.varve.Cancelled"):
            searcher.receive()
        self.assertEqual(self.daemon.wait(), 0)

    def test_a_search_times_out_in_line_while_every_thread_is_taken(self):
        self.serve("--search-timeout", "86400")
        searchers = self.start_slow_searches(SEARCH_THREADS)
        self.times_out("Search", {"timeout_ms": 5}, "5 ms")
        self.client.apply(upserts(BOOKS))
        self.assertFalse(any(searcher.has_reply() for searcher in searchers))

    def test_a_search_ends_when_its_client_hangs_up(self):
        self.serve("--search-timeout", "86400")
        (searcher,) = self.start_slow_searches(1)
        searcher.close()
        wait_until(lambda: self.searches()["count"] == 1, "the search has ended")
        self.assertEqual(self.searches()["amount"], 0, "it went on to find its hits")

    def searches(self):
        return self.client.call("Status", index="books")["status"]["activity"]["events"]["search"]


if __name__ == "__main__":
    main()
