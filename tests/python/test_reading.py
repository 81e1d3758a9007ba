"""Searching from Python: answers, snapshots, waits, threads and forks."""

import gc
import sys
import threading

import varve
from shop import PRODUCTS, Shop, keys
from support import main


class Answers(Shop):
    def test_a_search_gives_what_the_command_gives(self):
        request = {"count": True, "facets": ["tags"], "stats": ["stock"], "limit": 2}
        (expected,) = self.answers([{"text": "red kettle", **request}])
        results = self.reader.search("red kettle", **request)
        self.assertEqual(results.to_dict() | {"took_us": 0}, expected | {"took_us": 0})
        self.assertEqual((len(results), results.total), (2, 3))
        self.assertEqual(results.generation, expected["generation"])
        for hit, wanted in zip(results, expected["hits"], strict=True):
            self.assertEqual((hit.key, hit.doc), (wanted["key"], wanted["doc"]))
            self.assertAlmostEqual(hit.score, wanted["score"], places=5)
        tags = [varve.FacetValue("kitchen", 2), varve.FacetValue("red", 2)]
        self.assertEqual(results.facets, {"tags": tags})
        self.assertEqual(results.stats, {"stock": varve.Stats(count=2, min=3, max=10, sum=13)})

    def test_filters_sorts_fields_and_chunks(self):
        search = self.reader.search
        tree = {"and": [{"field": "tags", "in": {"red"}}, {"not": {"field": "stock", "lt": 5}}]}
        self.assertEqual(keys(search(filter=tree)), ["b"])
        self.assertEqual(keys(search(filter={"field": "tags", "eq": "x OR red"})), [])
        self.assertEqual(keys(search(filter="stock:*", sort=["stock:desc"])), ["b", "a"])
        self.assertEqual(search(query="title:scarf", fields=("stock",))[0].json, '{"stock":10}')
        self.assertEqual([(c.field, c.ordinal) for c in search("spout")[0].chunks], [("parts", 1)])
        self.assertIsNone(search().total)
        self.assertEqual(list(self.reader.documents("scarf")), [PRODUCTS[1]])

    def test_highlights_address_characters_and_are_escaped(self):
        title = '<b>"Café"</b> 🦊 crème & kettles'
        long = "é " * 500 + "<kettle>" + " é" * 500
        self.writer.apply([{"upsert": {"id": "d", "title": title, "parts": ["lid", long]}}])
        (hit,) = self.reader.search(
            "crme kett", match="all", prefix=True, typos=True, highlight=True
        )
        short, cut = hit.highlights
        self.assertEqual("".join(run for run, _ in short.pieces()), title)
        self.assertEqual(
            short.html(),
            "&lt;b&gt;&quot;Café&quot;&lt;/b&gt; 🦊 <mark>crème</mark> &amp; <mark>kettles</mark>",
        )
        self.assertEqual((cut.field, cut.ordinal), ("parts", 1))
        self.assertRegex(cut.html(), "^…[é ]+&lt;<mark>kettle</mark>&gt;[é ]+…$")

    def test_a_match_may_reach_past_its_snippet(self):
        highlight = varve.Highlight(
            "title", 0, [(0, 2), (3, 6), (8, 14), (20, 22)], "ab cdé", 4, 30
        )
        self.assertEqual(highlight.pieces(), [("ab", True), (" c", False), ("dé", True)])

    def test_a_misspelt_field_is_noted(self):
        self.assertRegex(self.reader.search("titel:zebra").notes[0], "titel")

    def test_hits_outlive_their_results_and_their_reader(self):
        hit = self.reader.search("scarf")[0]
        self.reader.close()
        gc.collect()
        self.assertEqual(hit.doc, PRODUCTS[1])
        self.assertIs(hit.doc, hit.doc)

    def test_calls_leave_no_object_behind(self):
        def references_after(rounds):
            for _ in range(rounds):
                [hit.doc for hit in self.reader.search("red", filter=tree, count=True)]
                self.reader.get("a")
                self.assertRaises(varve.InvalidError, self.reader.search, limit=[tree, b"", 1j])
            gc.collect()
            counted = (tree, tree["in"], varve.Hit, varve.results.Answer, varve._native.Handle)
            return [sys.getrefcount(each) for each in counted]

        tree = {"field": "stock", "in": (3, 10)}
        self.assertEqual(references_after(1), references_after(20))

    def test_mistakes_have_types_and_name_their_cause(self):
        for kind, saying, request in [
            (varve.BadQueryError, "position 1", {"query": "(red"}),
            (varve.InvalidError, "limt", {"limt": 3}),
            (varve.InvalidError, "whole number", {"limit": -1}),
            (varve.InvalidError, "whole number", {"offset": 2**32}),
            (varve.InvalidError, "must be an array", {"fields": "title"}),
            (varve.InvalidError, "not null", {"filter": {"field": "tags", "eq": None}}),
            (varve.InvalidError, "filter", {"filter": {}}),
            (varve.InvalidError, "must be a string", {"text": 7}),
        ]:
            with self.subTest(request), self.assertRaisesRegex(kind, saying):
                self.reader.search(**request)
        self.assertRaisesRegex(varve.NotFoundError, "absent", varve.Reader, self.root / "absent")
        self.writer.drop()
        self.assertRaises(varve.DroppedError, self.reader.search)


class Snapshots(Shop):
    def pinned(self):
        return [pin["generation"] for pin in self.writer.status()["pins"]]

    def test_a_snapshot_stays_as_it_was_and_lets_go_at_the_end_of_its_block(self):
        with self.reader.snapshot() as snapshot:
            after = self.writer.apply([{"delete": "a"}]).generation
            self.assertIsNone(self.reader.get("a"))
            self.assertEqual((snapshot.get("a"), snapshot.live_rows), (PRODUCTS[0], 3))
            self.assertEqual(sorted(keys(snapshot.search("kettle"))), ["a", "c"])
            self.assertEqual(snapshot.status()["live_rows"], 3)
            self.assertIn(snapshot.generation, self.pinned())
            snapshot.backup(self.root / "copy")
        self.assertGreaterEqual(min(self.pinned()), after)
        self.reader.trim()
        self.assertEqual(self.pinned(), [])
        self.assertRaisesRegex(varve.ClosedError, "snapshot", snapshot.get, "a")
        self.assertEqual(varve.Reader(self.root / "copy").get("a"), PRODUCTS[0])

    def test_iterating_sees_one_generation(self):
        self.writer.apply({"upsert": {"id": n}} for n in range(200))
        documents = self.reader.documents()
        next(documents)
        self.writer.apply([{"delete_where": "*"}])
        self.assertEqual((len(list(documents)), self.live()), (202, []))


class Waiting(Shop):
    def test_a_wait_ends_with_the_commit_or_the_time(self):
        wanted = self.reader.generation + 1
        self.assertRaises(varve.TimedOutError, self.reader.wait, wanted, timeout_ms=10)
        self.assertRaises(varve.InvalidError, self.reader.wait, -1)
        outcome = self.beside(lambda: self.reader.wait(wanted), until_in="wait")
        self.writer.apply([{"delete": "a"}])
        self.assertGreaterEqual(outcome(), wanted)

    def test_ctrl_c_ends_a_wait(self):
        with self.interrupted_in("wait"):
            self.reader.wait(1000)

    def test_a_close_ends_a_wait(self):
        outcome = self.beside(lambda: self.reader.wait(1000), until_in="wait")
        self.reader.close()
        self.assertRaises(varve.ClosedError, outcome)


class Threads(Shop):
    def test_a_search_lets_other_threads_run(self):
        # With no forced switches, this thread runs again only if the other lets go by itself.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        stop, searches = [], []

        def search():
            while not stop and len(searches) < 200_000:
                searches.append(len(self.reader.search("red")))

        thread = threading.Thread(target=search)
        thread.start()
        stop.append(True)
        thread.join()
        self.assertLess(len(searches), 200_000)

    def test_a_close_under_searching_threads_frees_nothing_in_use(self):
        def search(source, started):
            with self.assertRaises(varve.ClosedError):
                while True:
                    self.assertEqual(keys(source.search("scarf " * 200)), ["b"])
                    started.release()

        for round_number in range(20):
            source = varve.Reader(self.index, follow=True)
            source = source.snapshot() if round_number % 2 else source
            started = threading.Semaphore(0)
            outcomes = [self.beside(lambda s=source, g=started: search(s, g)) for _ in range(3)]
            self.assertTrue(all(started.acquire(timeout=60) for _ in range(6)))
            source.close()
            for outcome in outcomes:
                outcome()


class Forks(Shop):
    def test_a_child_reads_for_itself_and_leaves_its_parent_alone(self):
        snapshot = self.reader.snapshot()
        results = snapshot.search("scarf")
        self.writer.apply([{"delete": "b"}])
        outcome = self.beside(lambda: self.reader.wait(1000), until_in="wait")

        def child():
            self.assertEqual(keys(self.reader.search("red")), ["a"])
            self.assertEqual(results[0].doc, PRODUCTS[1])
            self.assertRaises(varve.ForkedError, snapshot.search)
            for inherited in (snapshot, self.reader, self.writer):
                inherited.close()

        self.in_child(child)
        pinned = [pin["generation"] for pin in self.writer.merge(compact=True)["pins"]]
        self.assertIn(snapshot.generation, pinned)
        self.assertEqual(snapshot.get("b"), PRODUCTS[1])
        self.reader.close()
        self.assertRaises(varve.ClosedError, outcome)


if __name__ == "__main__":
    main()
