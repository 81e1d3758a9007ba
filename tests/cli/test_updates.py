"""`update`: setting, unsetting and adding, rebuilding documents, and refusing bad changes."""

import json
import random

import columns
from columns import ColumnCase
from support import BOOKS, SCHEMA, Case, from_lines, keys_of, main, to_lines

LARGEST_F64 = 1.7976931348623157e308
EXTREMES = [
    {"id": "top", "i64": 2**63 - 1, "u64": 2**64 - 1, "f64": LARGEST_F64, "i64s": [0, 2**63 - 1]},
    {"id": "bottom", "i64": -(2**63), "u64": 0, "keyword": "red", "date": "2024-02-29T00:00:00Z"},
]

# An update, its code, and what its message must name.
BAD_UPDATES = [
    ({"id": "top", "i64": "5"}, "wrong_type", '"i64"'),
    ({"id": "top", "i64": 1.5}, "wrong_type", '"i64"'),
    ({"id": "top", "i64": [1]}, "wrong_type", '"i64"'),
    ({"id": "top", "i64": 2**63}, "wrong_type", '"i64"'),
    ({"id": "top", "u64": -1}, "wrong_type", '"u64"'),
    ({"id": "top", "u64": 2**64}, "wrong_type", '"u64"'),
    ({"id": "top", "i64s": [1, "2"]}, "wrong_type", '"i64s"'),
    ({"id": "top", "bool": 1}, "wrong_type", '"bool"'),
    ({"id": "top", "bytes": "not base64"}, "wrong_type", '"bytes"'),
    ({"id": "top", "keyword": 5}, "wrong_type", '"keyword"'),
    ({"id": "top", "body": {"a": 5}}, "wrong_type", '"body"'),
    ({"id": "bottom", "i64": 0, "date": "2023-02-29"}, "wrong_type", '"date"'),
    ({"id": "bottom", "keyword": {"$inc": 1}}, "wrong_type", '"keyword"'),
    ({"id": "bottom", "date": {"$inc": 1}}, "wrong_type", '"date"'),
    ({"id": "bottom", "bool": {"$inc": 1}}, "wrong_type", '"bool"'),
    ({"id": "bottom", "body": {"$inc": 1}}, "wrong_type", '"body"'),
    ({"id": "bottom", "i64": {"$inc": "1"}}, "wrong_type", '"i64"'),
    ({"id": "bottom", "i64": {"$inc": 0.5}}, "wrong_type", '"i64"'),
    ({"id": "bottom", "i64": {"$dec": 1}}, "wrong_type", '"i64"'),
    ({"id": "top", "i64": {"$inc": 1}}, "overflow", '"i64"'),
    ({"id": "top", "i64s": {"$inc": 1}}, "overflow", '"i64s"'),
    ({"id": "top", "u64": {"$inc": 1}}, "overflow", '"u64"'),
    ({"id": "top", "f64": {"$inc": LARGEST_F64}}, "overflow", '"f64"'),
    ({"id": "bottom", "i64": {"$inc": -1}}, "overflow", '"i64"'),
    ({"id": "bottom", "u64": {"$inc": -1}}, "overflow", '"u64"'),
    ({"id": "absent", "i64": 1}, "missing_key", '"absent"'),
    ({"i64": 1}, "missing_key", '"id"'),
    ({"id": {"$inc": 1}}, "not_updatable", '"id"'),
    ([1], "malformed", "object"),
]


class Columns(ColumnCase):
    def test_every_type_is_set_and_unset(self):
        generator = random.Random(3)
        documents = self.fill(generator)
        before = self.status()["physical_rows"]
        self.change(generator, documents)
        self.assertEqual(self.status()["physical_rows"], before)
        self.assert_holds(documents.values())
        got = from_lines(self.varve("get", "--json", *documents).stdout)
        self.assertEqual(got, list(documents.values()))
        hits = self.json("search", "--limit", "2000")["hits"]
        self.assertEqual({hit["key"]: hit["doc"] for hit in hits}, documents)
        self.assert_sound()
        self.varve("merge", "--compact")
        self.assert_holds(documents.values())
        self.assert_sound()

    def test_adding(self):
        first = {"id": "a", "i64": 2**53, "u64": 2**64 - 1, "f64": 0.5, "i64s": [1, -5, 1]}
        self.create([first, {"id": "b"}], columns.SCHEMA)
        steps = {"i64": 1, "u64": -1, "f64": 0.25, "i64s": 10}
        self.update([{"id": "a"} | {name: {"$inc": step} for name, step in steps.items()}])
        self.update([{"id": "b", "i64": {"$inc": -3}, "u64": {"$inc": 2**64 - 1}}])
        self.update([{"id": "b", "i64": {"$inc": -3}, "f64": {"$inc": 2}}] * 2)
        self.assert_holds(
            [
                {"id": "a", "i64": 2**53 + 1, "u64": 2**64 - 2, "f64": 0.75, "i64s": [11, 5, 11]},
                {"id": "b", "i64": -9, "u64": 2**64 - 1, "f64": 4},
            ]
        )
        self.assert_finds([(f"i64:{2**53 + 1}", "a"), (f"i64:{2**53}", ""), ("i64s:5", "a")])

    def test_values_come_back_in_canonical_spelling(self):
        self.create([{"id": "a"}], columns.SCHEMA)
        self.varve("update", stdin='{"id": "a", "i64": 2e3, "date": "2024-03-01T01:00:00+02:00"}')
        shown = self.varve("get", "a", "--json").stdout
        self.assertEqual(shown, '{"id":"a","i64":2000,"date":"2024-02-29T23:00:00Z"}\n')

    def test_a_nested_member_changes_and_its_neighbours_stay(self):
        fields = {"id": {"type": "keyword"}, "author.born": {"type": "i64"}}
        author = {"name": "Ann", "born": 1}
        self.create(
            [{"id": key, "author": author} for key in "ab"], {"key": "id", "fields": fields}
        )
        self.update([{"id": "a", "author.born": 2}, {"id": "b", "author": {"born": {"$inc": 2}}}])
        self.assert_holds(
            [
                {"id": "a", "author": author | {"born": 2}},
                {"id": "b", "author": author | {"born": 3}},
            ]
        )

    def test_each_bad_update_is_named_and_the_old_values_stand(self):
        self.create(EXTREMES, columns.SCHEMA)
        good = {"id": "bottom", "keyword": "blue"}
        self.file("in", to_lines([good, *(update for update, _, _ in BAD_UPDATES)]))
        done = self.fails("update", "in", "--json", saying="nothing was committed")
        self.assertRegex(done.stderr, r'^in:2: .*"i64"')
        errors = {error["index"]: error for error in json.loads(done.stdout)["errors"]}
        self.assertEqual(list(errors), list(range(1, len(BAD_UPDATES) + 1)))
        for index, (update, code, named) in enumerate(BAD_UPDATES, 1):
            with self.subTest(update):
                self.assertEqual((errors[index]["code"], errors[index]["line"]), (code, index + 1))
                self.assertIn(named, errors[index]["error"])
        self.assert_holds(EXTREMES)


class Documents(Case):
    def test_files_are_one_transaction(self):
        self.create(BOOKS)
        first = self.file("first", '{"id": "a", "year": 1}')
        done = self.varve("update", first, "-", stdin='{"id": "a", "year": {"$inc": 1}}')
        self.assertEqual(done.stdout, "committed 2 operations, generation 3\n")
        self.assertEqual(self.json("get", "a"), BOOKS[0] | {"year": 2})

    def test_other_fields_rebuild_the_document_with_its_earlier_updates(self):
        self.create(BOOKS)
        self.update([{"id": "a", "year": 7}])
        self.update([{"id": "a", "title": "Badgers", "body": None}, {"id": "c", "shelf": "top"}])
        self.assert_holds(
            [{"id": "a", "title": "Badgers", "year": 7}, BOOKS[1], BOOKS[2] | {"shelf": "top"}]
        )
        self.assertEqual(self.search("badger", "--filter", "year:7"), ["a"])
        self.assertEqual((self.search("quick"), self.search("wolves")), ([], ["c"]))

    def test_a_rebuild_does_not_lose_an_unstored_field(self):
        hidden = {
            "body": {"type": "text", "stored": False},
            "rank": {"type": "i64", "stored": False},
        }
        documents = [{"id": "a", "body": "secret"}, {"id": "b", "rank": 4}]
        self.create(documents, SCHEMA | {"fields": SCHEMA["fields"] | hidden})
        self.assertEqual(self.rejections("update", [{"id": "a", "title": "x"}]), ["not_updatable"])
        self.update([{"id": "a", "year": 1, "rank": 2}, {"id": "b", "title": "x"}])
        self.assertEqual(self.search("secret", "--filter", "year:1 AND rank:2"), ["a"])
        self.assertEqual(self.json("get", "a"), {"id": "a", "year": 1})
        self.assertEqual(self.search("x", "--filter", "rank:4"), ["b"])
        self.update([{"id": "a", "title": "x", "body": "told"}])
        self.assertEqual(self.search("told", "--filter", "rank:2"), ["a"])

    def test_the_content_hash_is_not_updated_and_stops_matching(self):
        first = {"id": "a", "rev": "1", "year": 1}
        self.create([first])
        self.assertEqual(self.rejections("update", [{"id": "a", "rev": "2"}]), ["not_updatable"])
        for change in [{"year": 2}, {"title": "rebuilt"}]:
            with self.subTest(change):
                self.update([{"id": "a"} | change])
                self.varve("merge", "--compact")
                self.assertEqual(self.upsert([first])["unchanged"], 0)
                self.assert_holds([first])
                self.assertEqual(self.upsert([first])["unchanged"], 1)

    def test_apply_mixes_them_with_other_operations_in_order(self):
        self.create(BOOKS)
        operations = [
            {"upsert": {"id": "d", "year": 1}},
            {"update": {"id": "d", "year": {"$inc": 1}}},
            {"update": {"id": "d", "title": "new"}},
            {"update": {"id": "d", "year": {"$inc": 1}}},
            {"update": {"id": "a", "year": 5}},
            {"upsert": {"id": "a"}},
            {"update": {"id": "b", "year": 5}},
            {"delete": "b"},
            {"update": {"id": "c", "year": 5}},
            {"update": {"id": "c", "year": None}},
        ]
        late = {"update": {"id": "b", "year": 6}}
        self.assertEqual(self.rejections("apply", [*operations, late]), ["missing_key"])
        self.assertEqual(self.json("apply", stdin=to_lines(operations))["accepted"], 10)
        self.assert_holds([{"id": "a"}, BOOKS[2], {"id": "d", "year": 3, "title": "new"}])

    def test_an_old_snapshot_keeps_the_old_value(self):
        self.create(BOOKS)
        old, new = self.start_searcher("--same-snapshot"), self.start_searcher()
        for searcher in (old, new):
            self.assertEqual(keys_of(searcher.ask(filter="year:1990")), ["a"])
        self.update([{"id": "a", "year": 1}, {"id": "c", "year": 1990}])
        self.assertEqual(keys_of(new.ask(filter="year:1990")), ["c"])
        self.varve("merge", "--compact")
        self.assertEqual(old.ask(filter="year:1990")["hits"][0]["doc"], BOOKS[0])


if __name__ == "__main__":
    main()
