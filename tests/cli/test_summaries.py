"""Sorts, facets and stats: their answers, their flags, and how they look to people."""

import random

from columns import COLUMNS, SCHEMA, ColumnCase, facet_of, passes, sorted_keys, stats_of
from support import Case, keys_of, main

SHOP = [
    {"id": "a", "body": "fox", "i64": 5, "keywords": ["red", "dark red"], "bool": True},
    {"id": "b", "body": "fox fox", "i64": 5, "keywords": ["red", "red"]},
    {"id": "c", "body": "wolf", "i64": -2, "keywords": ["blue", ""], "bool": False},
    {"id": "d", "body": "fox den"},
]


class EveryType(ColumnCase):
    def assert_sorts(self, generator, documents):
        sorts = [[field + end, "id"] for field in COLUMNS for end in ("", ":desc")]
        sorts += [["bool:desc", "keywords:asc", "f64:desc", "id"]]
        requests = [{"sort": sort, "limit": 25, "fields": []} for sort in sorts]
        requests += [each | {"offset": generator.randrange(len(documents))} for each in requests]
        for request, reply in zip(requests, self.answers(requests), strict=True):
            with self.subTest(request):
                expected = sorted_keys(documents, request["sort"])[request.get("offset", 0) :]
                self.assertEqual(keys_of(reply), expected[:25])

    def assert_summaries(self, documents):
        tree = {"field": "i64", "gte": 0}
        narrowed = [each for each in documents if "fox" in each["body"] and passes(each, tree)]
        request = {"facets": list(COLUMNS), "stats": list(COLUMNS), "limit": 1}
        requests = [request, request | {"text": "fox", "filter": tree}, request | {"text": "elk"}]
        for matches, reply in zip([documents, narrowed, []], self.answers(requests), strict=True):
            for field in COLUMNS:
                with self.subTest(field, matches=len(matches)):
                    self.assertEqual(reply["facets"][field], facet_of(matches, field))
                    self.assertEqual(reply["stats"][field], stats_of(matches, field))

    def assert_answers(self, generator, documents):
        self.assert_sorts(generator, list(documents.values()))
        self.assert_summaries(list(documents.values()))

    def test_as_written_then_updated_then_merged(self):
        generator = random.Random(2)
        documents = self.fill(generator)
        self.assert_answers(generator, documents)
        self.change(generator, documents)
        self.assert_answers(generator, documents)
        self.varve("merge")
        self.assert_answers(generator, documents)


class Flags(Case):
    def setUp(self):
        super().setUp()
        self.create(SHOP, SCHEMA)

    def test_a_list_may_be_repeated_or_have_commas(self):
        for flags in [["--sort", "i64:desc,keywords"], ["--sort", "i64:desc", "--sort=keywords"]]:
            self.assertEqual(self.search(*flags), list("abcd"))
        flags = "--facet bool --facet i64,keywords --stats i64 --stats bool"
        reply = self.json("search", *flags.split(), "--fields", "id", "--fields", "body", "wolf")
        self.assertEqual(list(reply["facets"]), ["bool", "i64", "keywords"])
        self.assertEqual(list(reply["stats"]), ["i64", "bool"])
        self.assertEqual(reply["hits"][0]["doc"], {"id": "c", "body": "wolf"})

    def test_the_score_can_break_ties(self):
        self.assertEqual(self.search("fox", "--sort", "i64,_score"), list("bad"))
        self.assertEqual(self.search("fox", "--sort", "i64,_score:asc"), list("abd"))

    def test_facets_count_documents_and_keep_the_commonest(self):
        reply = self.json("search", "--facet", "keywords", "--facet-limit", "1", "--limit", "0")
        self.assertEqual(reply["facets"], {"keywords": [{"value": "red", "count": 2}]})
        self.upsert({"id": str(n), "i64": n} for n in range(30))
        self.assertEqual(len(self.json("search", "--facet", "i64")["facets"]["i64"]), 10)

    def test_flags_are_the_defaults_of_requests(self):
        searcher = self.start_searcher("--sort", "id:desc", "--facet", "i64", "--facet-limit", "1")
        reply = searcher.ask(text="fox", sort=[], facets=[])
        self.assertEqual((keys_of(reply), "facets" in reply), (list("bad"), False))
        self.assertEqual(len(searcher.ask(facet_limit=2)["facets"]["i64"]), 2)
        reply = searcher.ask()
        self.assertEqual((keys_of(reply), len(reply["facets"]["i64"])), (list("dcba"), 1))

    def test_a_bad_field_is_named(self):
        for flag in ("--sort", "--facet", "--stats"):
            self.fails("search", flag, "i64,colour", saying='"colour"')
            self.fails("search", flag, "body", saying='"column": true')
        self.fails("search", "--sort", "i64:down", saying='"i64:down"')

    def test_a_bad_member_is_named(self):
        requests = [{"sort": "i64"}, {"facets": [1]}, {"stats": {}}, {"facet_limit": 0}]
        requests += [{"soft_deleted": "yes"}]
        for (name,), reply in zip(requests, self.answers(requests), strict=True):
            self.assertIn(f'"{name}"', reply["error"])

    def test_people_get_a_line_for_each_value(self):
        flags = "--limit 0 --facet keywords,date --stats i64,keywords,date"
        blocks = self.varve("search", *flags.split()).stdout.split("\n\n")
        self.assertEqual(
            blocks[:-1],
            [
                'facet keywords\n  2  red\n  1  ""\n  1  blue\n  1  dark red',
                "facet date\n  no values",
                "stats i64\n  count  3\n    min  -2\n    max  5\n    sum  8",
                'stats keywords\n  count  6\n    min  ""\n    max  red',
                "stats date\n  count  0",
            ],
        )

    def test_values_are_safe_for_terminals_and_stay_on_their_lines(self):
        self.upsert([{"id": "e", "keyword": "\x1b[2J\x9b\n9  forged" + "x" * 500}])
        shown = self.varve("search", "--limit=0", "--facet=keyword", "--stats=keyword").stdout
        self.assertEqual(shown.lower().count("\\x1b[2j"), 3)
        self.assertNotRegex(shown, "[\x1b\x9b]|\n9|x{200}")


if __name__ == "__main__":
    main()
