"""A checkpoint is stored with its commit, and makes sending the commit again safe."""

from support import BOOKS, Case, main, prose, to_lines

INCREMENT = '{"id": "a", "year": {"$inc": 1}}'


class Checkpoints(Case):
    def setUp(self):
        super().setUp()
        self.create(BOOKS)

    def increment(self, checkpoint):
        return self.json("update", "--checkpoint", checkpoint, stdin=INCREMENT)

    def test_only_a_higher_number_commits(self):
        results = [self.increment(each) for each in ("a=0", "a=0", "a=7", "a=6", "b=1", "a=7")]
        self.assertEqual([result["skipped"] for result in results], [False, True] * 3)
        self.assertEqual([result["generation"] for result in results], [3, 3, 4, 4, 5, 5])
        self.assertTrue(all(result["committed"] for result in results))
        self.assertEqual(self.json("get", "a")["year"], 1993)
        self.assertEqual(self.json("merge", "--compact")["checkpoints"], {"a": 7, "b": 1})

    def test_a_rejected_transaction_stores_none(self):
        self.varve("upsert", "--checkpoint", "a=1", stdin="{}", status=1)
        self.assertFalse(self.increment("a=1")["skipped"])

    def test_an_empty_transaction_stores_one(self):
        self.varve("upsert", "--checkpoint", "a=1")
        self.assertTrue(self.increment("a=1")["skipped"])

    def test_a_skipped_transaction_neither_loads_nor_prunes(self):
        self.varve("delete", "absent", "--checkpoint", "night=1")
        stdin = to_lines(prose(range(1000)))
        done = self.varve("upsert", "--prune", "--checkpoint", "night=1", stdin=stdin)
        self.assertEqual(
            done.stdout, "skipped: checkpoint night=1 has been reached already, generation 3\n"
        )
        self.assert_holds(BOOKS)

    def test_any_name_and_the_largest_number(self):
        checkpoint = f"a=\x1b[1m={2**64 - 1}"
        self.increment(checkpoint)
        self.assertEqual(self.status()["checkpoints"], {"a=\x1b[1m": 2**64 - 1})
        for words in (["status"], ["upsert", "--checkpoint", checkpoint]):
            self.assertIn(f"a=\\x1b[1m={2**64 - 1}", self.varve(*words).stdout.lower())


if __name__ == "__main__":
    main()
