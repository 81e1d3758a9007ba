"""Updated values override what a column's blocks say, whether they stand as overlays or not."""

from support import Case, keys_of, main, wait_until


class Overlays(Case):
    def create_numbers(self, **options):
        fields = {"id": {"type": "keyword"}, "n": {"type": "i64", **options}}
        self.create([{"id": str(n), "n": n} for n in range(100)], {"key": "id", "fields": fields})

    def overlays(self):
        return sum(segment["overlays"].get("n", 0) for segment in self.status()["segments"])

    def assert_seven_became_1000(self):
        beyond, old, top, low, summaries = self.answers(
            [
                {"filter": "n:>99"},
                {"filter": "n:7"},
                {"sort": ["n:desc"], "limit": 2},
                {"sort": ["n"], "offset": 6, "limit": 2},
                {"facets": ["n"], "facet_limit": 200, "stats": ["n"]},
            ]
        )
        found = [keys_of(reply) for reply in (beyond, old, top, low)]
        self.assertEqual(found, [["7"], [], ["7", "99"], ["6", "8"]])
        values = [entry["value"] for entry in summaries["facets"]["n"]]
        self.assertEqual(values, [*range(7), *range(8, 100), 1000])
        expected = {"count": 100, "min": 0, "max": 1000, "sum": sum(values)}
        self.assertEqual(summaries["stats"]["n"], expected)
        self.assert_sound()

    def test_a_value_beyond_the_columns_range_before_and_after_a_fold_and_a_merge(self):
        self.create_numbers(max_overlays=2)
        self.update([{"id": "7", "n": 1000}])
        self.assertEqual(self.overlays(), 1)
        self.assert_seven_became_1000()
        for value in (-1, -2, -3, 50):
            self.update([{"id": "50", "n": value}])
        self.assertLessEqual(self.overlays(), 2)
        self.assert_seven_became_1000()
        self.upsert([{"id": "other"}])
        self.varve("merge")
        self.assertEqual(self.overlays(), 0)
        self.assert_seven_became_1000()

    def test_with_no_overlays_allowed_each_commit_rewrites_the_column(self):
        self.start_daemon()
        self.create_numbers(max_overlays=0)
        for value in (None, 999, {"$inc": 1}):
            self.update([{"id": "7", "n": value}])
            self.assertEqual(self.overlays(), 0)
        self.assert_seven_became_1000()

    def test_a_running_daemon_folds_and_loses_no_addition(self):
        self.start_daemon()
        self.create_numbers(max_overlays=3)
        self.update([{"id": "7", "n": 960}])
        for _ in range(40):
            self.update([{"id": "7", "n": {"$inc": 1}}])
        wait_until(lambda: self.overlays() <= 3, "the overlays are folded")
        self.assert_seven_became_1000()

    def test_overlays_that_cover_the_column_become_a_dense_one(self):
        self.create_numbers(max_overlays=1)
        self.update({"id": str(n), "n": -n} for n in range(100))
        self.update({"id": str(n), "n": 1000 if n == 7 else n} for n in range(100))
        self.assertEqual(self.overlays(), 0)
        self.assert_seven_became_1000()

    def test_lowering_the_limit_folds_what_stands(self):
        self.create_numbers()
        self.update([{"id": "7", "n": 1000}])
        lowered = '{"fields": {"n": {"type": "i64", "max_overlays": 0}}}'
        self.varve("schema", "--add", "-", stdin=lowered)
        self.assertEqual(self.overlays(), 0)
        self.assert_seven_became_1000()

    def test_status_shows_them_to_people(self):
        self.create_numbers()
        self.update([{"id": "1", "n": 0}])
        self.update([{"id": "2", "n": 0}])
        self.varve("delete", "--soft", "3")
        self.assertRegex(
            self.varve("status").stdout, r" 100 +0 +3 .*\n  n +2\n  \(soft deletes\) +1\n"
        )


if __name__ == "__main__":
    main()
