"""Filters, in the language and as trees: on searches, exports and deletes."""

import json
import random

from columns import COLUMNS, SIGNS, VALUES, ColumnCase, passes, rank, type_of
from support import BOOKS, SCHEMA, Case, by_key, from_lines, keys_of, main, to_lines

EMPTY_FILTERS = ["", " \t", "{}", '{"and": []}', '{"or": []}', '{"not": {}}', '{"field": "year"}']

# A filter, and what its message must name.
BAD_FILTERS = [
    ("colour:red", '"colour"'),
    ("year:ten", '"year"'),
    ("year:1.5", '"year"'),
    ("year:>9223372036854775808", '"year"'),
    ("year:[1 TO", "position"),
    ('{"field": "colour", "eq": "red"}', '"colour"'),
    ('{"field": "year", "eq": "1990"}', '"year"'),
    ('{"field": "year", "eq": null}', '"year"'),
    ('{"field": "year", "equals": 1}', '"equals"'),
    ('{"field": "title", "eq": "fox"}', '"title"'),
]


def spell(value):
    return json.dumps(value, ensure_ascii=False)


def leaves(generator, field):
    """Each kind of test on the field, as a tree and in the language."""
    values = generator.sample(VALUES[type_of(field)], 2)
    low, high = sorted(values, key=lambda value: rank(field, value))
    for name, sign in SIGNS.items():
        value = generator.choice(VALUES[type_of(field)])
        yield {"field": field, name: value}, f"{field}:{sign}{spell(value)}"
    ends = f"{spell(low)} TO {spell(high)}"
    yield {"field": field, "gte": low, "lte": high}, f"{field}:[{ends}]"
    yield {"field": field, "gt": low, "lt": high}, f"{field}:{{{ends}}}"
    yield {"field": field, "in": values}, f"{field}:({spell(low)} OR {spell(high)})"
    yield {"field": field, "exists": True}, f"{field}:*"
    yield {"field": field, "exists": False}, f"NOT {field}:*"


def combination(generator, pairs):
    (a, first), (b, second), (c, third) = generator.sample(pairs, 3)
    return {"or": [{"and": [a, {"not": b}]}, c]}, f"({first}) AND NOT ({second}) OR ({third})"


class EveryType(ColumnCase):
    def assert_filters(self, generator, documents, as_trees):
        pairs = [pair for field in COLUMNS for pair in leaves(generator, field)]
        pairs += [combination(generator, pairs) for _ in range(20)]
        cases = []
        for tree, text in pairs:
            keys = [key for key, document in documents.items() if passes(document, tree)]
            cases.append((tree if as_trees else text, keys))
        self.assert_finds(cases)

    def test_as_written_then_updated_then_merged(self):
        generator = random.Random(1)
        documents = self.fill(generator)
        self.assert_filters(generator, documents, as_trees=False)
        self.change(generator, documents)
        self.assert_filters(generator, documents, as_trees=True)
        self.varve("merge", "--compact")
        self.assert_filters(generator, documents, as_trees=True)


class Searching(ColumnCase):
    def test_a_filter_narrows_hits_without_scoring(self):
        self.create(BOOKS)
        (plain,) = (hit for hit in self.json("search", "fox")["hits"] if hit["key"] == "b")
        for given in ["year:>2000", "winter", ' {"field": "year", "gt": 2000}']:
            with self.subTest(given):
                self.assertEqual(self.json("search", "fox", "--filter", given)["hits"], [plain])

    def test_a_selective_filter_still_fills_the_page(self):
        self.create(
            {"id": str(n), "body": "fox fox" if n % 100 else "fox den", "year": n % 100}
            for n in range(1500)
        )
        keys = self.search("fox", "--filter", "year:0")
        self.assertEqual([int(key) % 100 for key in keys], [0] * 10)

    def test_keys_prefixes_open_ranges_and_empty_sets(self):
        self.create([*BOOKS, {"id": "ab", "year": None}])
        self.assert_finds(
            [
                ("id:a", ["a"]),
                ("id:a*", ["a", "ab"]),
                ("year:[2000 TO *]", ["b"]),
                ("NOT year:*", ["c", "ab"]),
                ({"field": "id", "eq": "a*"}, []),
                ({"field": "id", "in": []}, []),
                ({"not": {"field": "id", "in": []}}, ["a", "ab", "b", "c"]),
            ]
        )

    def test_dates_compare_as_instants(self):
        fields = {"id": {"type": "keyword"}, "at": {"type": "date"}}
        documents = [
            {"id": "a", "at": "2024-03-01T01:00:00+02:00"},
            {"id": "b", "at": "2024-03-01"},
        ]
        self.create(documents, {"key": "id", "fields": fields})
        self.assert_finds([("at:<2024-03-01", ["a"]), ('at:"2024-02-29T19:00:00-05:00"', ["b"])])
        self.fails("search", "--filter", "at:2023-02-29", saying='"at"')

    def test_a_request_cannot_replace_the_flag(self):
        self.create(BOOKS)
        for flag in ["year:1990", '{"field": "year", "eq": 1990}']:
            searcher = self.start_searcher("--filter", flag)
            for given in ["*", {"field": "id", "exists": True}]:
                self.assertIn("--filter", searcher.ask(filter=given)["error"])
            self.assertEqual(keys_of(searcher.ask(filter=None)), ["a"])

    def test_one_requests_filter_does_not_reach_the_next(self):
        self.create(BOOKS)
        requests = [{"filter": {"field": "id", "eq": "a"}}, {}, {"filter": "id:b"}, {}]
        self.assertEqual([len(reply["hits"]) for reply in self.answers(requests)], [1, 3, 1, 3])


class ExportsAndDeletes(Case):
    def setUp(self):
        super().setUp()
        self.create(BOOKS)

    def test_export(self):
        for given, documents in [
            ("year:*", BOOKS[:2]),
            ("moon", BOOKS[2:]),
            ('{"field": "year", "lt": 2000}', BOOKS[:1]),
            ("year:0", []),
        ]:
            with self.subTest(given):
                exported = from_lines(self.varve("export", "--filter", given).stdout)
                self.assertEqual(by_key(exported), by_key(documents))

    def test_delete_counts_what_it_matched(self):
        result = self.json("delete", "--where", "year:*")
        self.assertEqual((result["accepted"], result["matched"]), (1, 2))
        self.assert_holds(BOOKS[2:])
        self.assertIn("(0 documents matched)", self.varve("delete", "--where", "year:*").stdout)

    def test_delete_by_a_tree_and_by_keys_at_once(self):
        result = self.json("delete", "c", "--where", '{\n"field": "year", "lt": 2000}\n')
        self.assertEqual((result["accepted"], result["matched"]), (2, 1))
        self.assert_holds([BOOKS[1]])

    def test_delete_sees_updated_values(self):
        self.update([{"id": "a", "year": 2005}, {"id": "b", "year": None}])
        self.assertEqual(self.json("delete", "--where", "year:2005")["matched"], 1)
        self.assertCountEqual(self.search(), "bc")

    def test_in_apply_a_filter_comes_before_other_writes(self):
        operations = [{"delete_where": "year:*"}, {"add": BOOKS[0]}]
        refusal = self.json("apply", stdin=to_lines([{"add": {"id": "d"}}, *operations]), status=1)
        self.assertEqual(refusal["errors"][0]["index"], 1)
        self.assertEqual(self.json("apply", stdin=to_lines(operations))["matched"], 2)
        self.assert_holds(BOOKS[::2])

    def test_an_empty_or_bad_filter_is_an_error_and_deletes_nothing(self):
        for given, named in [*((empty, "filter") for empty in EMPTY_FILTERS), *BAD_FILTERS]:
            with self.subTest(given):
                for verb in ("search", "export"):
                    self.assertEqual(self.fails(verb, "--filter", given, saying=named).stdout, "")
                done = self.fails("delete", "a", "--where", given, "--json", saying=named)
                self.assertRegex(done.stderr, "^--where: ")
                (error,) = json.loads(done.stdout)["errors"]
                self.assertEqual((error["index"], error["code"]), (1, "bad_filter"))
        self.assert_holds(BOOKS)

    def test_a_clause_with_no_word_does_not_widen_a_filter(self):
        """It may be refused, or match nothing."""
        filters = ['year:* AND title:""', 'year:* AND title:"?"', '* AND ""']
        replies = self.answers({"filter": given} for given in filters)
        self.assertEqual([len(reply.get("hits", [])) for reply in replies], [0, 0, 0])

    def test_a_tree_that_is_not_json(self):
        self.fails("search", "--filter", "{year: 1}", saying="--filter: ")
        self.fails("delete", "a", "--where", '{"not": {}}, "delete": "b"', saying="--where: ")
        self.assert_holds(BOOKS)

    def test_an_empty_or_mistyped_filter_in_a_request(self):
        filters = ["", {}, {"and": []}, [], 0, False, "year:*\0 AND id:b"]
        for reply in self.answers({"filter": given} for given in filters):
            self.assertIn("filter", reply["error"])


class TextAsAColumn(ColumnCase):
    def setUp(self):
        super().setUp()
        fields = SCHEMA["fields"] | {"title": {"type": "text", "column": True}}
        self.create([*BOOKS, {"id": "d", "title": "The red fox"}], SCHEMA | {"fields": fields})

    def test_a_tree_sees_the_exact_string_and_the_language_its_words(self):
        exact = {"field": "title", "eq": "The red fox"}
        self.assert_finds([(exact, "ad"), (exact | {"eq": "fox"}, ""), ("title:WOLVES", "c")])

    def test_it_is_sorted_and_faceted(self):
        reply = self.json("search", "--sort", "title,id", "--facet", "title", "--facet-limit", "1")
        self.assertEqual(keys_of(reply), list("bcad"))
        self.assertEqual(reply["facets"], {"title": [{"value": "The red fox", "count": 2}]})

    def test_an_update_changes_both_its_words_and_its_string(self):
        self.update([{"id": "a", "title": "A badger"}])
        exact = {"field": "title", "eq": "A badger"}
        self.assert_finds([(exact, "a"), ("title:badger", "a"), ("title:red", "d")])


if __name__ == "__main__":
    main()
