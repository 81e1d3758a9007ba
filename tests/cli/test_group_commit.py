"""Small commits that wait together share a generation, yet each succeeds or fails alone."""

import random
from concurrent.futures import ThreadPoolExecutor

from served import Served
from support import BOOKS, main, upserts


def result_of(waiter):
    return waiter.receive()["parameters"]["result"]


class Groups(Served):
    def test_a_refused_member_harms_no_other(self):
        mark = {"name": "feed", "value": 1}
        self.begin(BOOKS)
        waiters = [
            self.queue([{"add": {"id": "1"}}]),
            self.queue([{"delete": "a"}, {"add": {"id": "2"}}, {"add": {"id": "1"}}]),
            self.queue([{"upsert": {}}, {"add": {"id": "2", "year": 2}}], skip_bad=True),
            self.queue([{"delete": "b"}], checkpoint=mark),
            self.queue([{"delete": "c"}], checkpoint=mark),
            self.queue([{"update": {"id": "2", "year": {"$inc": 1}}}]),
        ]
        mistaken = self.queue(upserts([{"id": "3"}]), keep=["title"])
        self.client.call("Commit")
        results = [result_of(waiter) for waiter in waiters]
        with self.refused("io.varve.Invalid"):
            mistaken.receive()
        self.assertEqual([r["committed"] for r in results], [True, False, True, True, True, True])
        self.assertEqual([r["skipped"] for r in results], [False] * 4 + [True, False])
        positions = [[error["index"] for error in result["errors"]] for result in results]
        self.assertEqual(positions, [[], [2], [0], [], [], []])
        self.assertEqual({r["generation"] for r in results if r["committed"]}, {3})
        self.assert_holds([BOOKS[0], BOOKS[2], {"id": "1"}, {"id": "2", "year": 3}])

    def test_a_member_that_hangs_up_harms_no_other(self):
        self.begin([])
        waiters = [self.queue(upserts([book])) for book in BOOKS]
        waiters.pop(1).close()
        self.client.call("Abort")
        self.assertTrue(all(result_of(waiter)["committed"] for waiter in waiters))
        self.varve("get", "a", "c")

    def test_many_clients_of_which_some_are_rejected(self):
        def write(number):
            generator, client, added = random.Random(number), self.connect(), []
            for turn in range(20):
                document, is_bad = {"id": f"{number} {turn}"}, generator.random() < 0.25
                operations = [{"add": document}, {"update": {"id": "sum", "year": {"$inc": 1}}}]
                operations += [{"add": {"id": "sum"}}] * is_bad
                result = client.call("Apply", index="books", operations=operations)["result"]
                self.assertEqual((result["committed"], result["accepted"]), (not is_bad, 2))
                added += [] if is_bad else [document]
            return added

        self.client.apply(upserts([{"id": "sum"}]))
        with ThreadPoolExecutor(32) as pool:
            added = [document for each in pool.map(write, range(32)) for document in each]
        self.assert_holds([*added, {"id": "sum", "year": len(added)}])
        self.assert_sound()

    def test_eight_clients_upsert_the_same_hundred_keys(self):
        def write(number):
            generator, client, versions = random.Random(number), self.connect(), []
            for key in generator.sample(range(100), 100):
                document = {"id": str(key), "year": number}
                versions.append((client.apply(upserts([document]))["generation"], document))
            return versions

        with ThreadPoolExecutor(8) as pool:
            versions = [version for each in pool.map(write, range(8)) for version in each]
        hits = self.json("search", "--limit", "1000")["hits"]
        self.assertCountEqual([hit["key"] for hit in hits], map(str, range(100)))
        for hit in hits:
            newest = max(generation for generation, doc in versions if doc["id"] == hit["key"])
            self.assertIn((newest, hit["doc"]), versions)
        self.assert_sound()


if __name__ == "__main__":
    main()
