"""What searches find and how they rank it, and values that engines tend to mangle."""

import math
import unicodedata

from support import BOOKS, Case, from_lines, keys_of, main, to_lines


class Searching(Case):
    def assert_finds(self, member, expected, **common):
        replies = self.answers({member: text, "count": True, **common} for text in expected)
        for (text, keys), reply in zip(expected.items(), replies, strict=True):
            with self.subTest(text):
                self.assertNotIn("error", reply)
                self.assertCountEqual(keys_of(reply), keys)
                self.assertEqual(reply["total"], len(keys))

    def test_search_box_operators(self):
        self.create(BOOKS)
        expected = {"": "abc", "FOX": "abc", "winter moon": "bc", "fox -arctic": "ac"}
        expected |= {"+moon fox": "c", '"red fox"': "a", '"fox red"': "", "zebra": ""}
        self.assert_finds("text", expected)

    def test_query_language(self):
        self.create(BOOKS)
        self.assert_finds(
            "query",
            {
                "*": "abc",
                "title:fox": "ab",
                "body:foxes": "",
                "red AND moon": "c",
                "winter OR red AND moon": "bc",
                "(winter OR red) AND moon": "c",
                "NOT red": "b",
                "+fox -moon": "ab",
                'body:"quick fox"': "",
                'body:"quick fox"~1': "a",
                "win*": "b",
                "`body`:sly": "c",
            },
        )

    def test_boosts_reorder(self):
        self.create(BOOKS)
        self.assertEqual(self.search("--query", "winter^9 moon"), ["b", "c"])
        self.assertEqual(self.search("--query", "winter moon^9"), ["c", "b"])

    def test_flags(self):
        self.create(BOOKS)
        ranking = self.search("fox")
        self.assertEqual(self.search("fox", "--offset", "1", "--limit=1"), ranking[1:2])
        self.assertEqual(self.search("fox", "--exhaustive"), ranking)
        self.assertEqual(self.search("red", "moon", "--match", "all"), ["c"])
        self.assertCountEqual(self.search("fox", "-arctic"), "ac")
        self.assertCountEqual(self.search("fox", "-arctic", "--plain"), "abc")
        self.assertCountEqual(self.search("fox", "--search-fields", "body"), "ac")
        counted = self.json("search", "fox", "--limit", "0", "--count")
        self.assertEqual((counted["total"], counted["hits"]), (3, []))
        for fields, document in [("year,id", {"id": "b", "year": 2005}), ("", {})]:
            (hit,) = self.json("search", "arctic", "--fields", fields)["hits"]
            self.assertEqual(hit["doc"], document)

    def test_a_list_of_fields_may_have_spaces_around_its_commas(self):
        self.create(BOOKS)
        (hit,) = self.json("search", "arctic", "--fields", "id , year ")["hits"]
        self.assertEqual(hit["doc"], {"id": "b", "year": 2005})

    def test_flags_are_the_defaults_of_requests(self):
        self.create(BOOKS)
        searcher = self.start_searcher("--limit", "1")
        self.assertEqual(len(searcher.ask(text="fox", limit=2)["hits"]), 2)
        self.assertEqual(len(searcher.ask(text="fox")["hits"]), 1)

    def test_scores_are_bm25_over_all_segments(self):
        bodies = {"a": "fox fox den", "b": "fox wolf wolf wolf den den", "c": "wolf"}
        self.create()
        for key, body in bodies.items():
            self.upsert([{"id": key, "body": body}])
        idf = math.log(1 + (3 - 2 + 0.5) / (2 + 0.5))
        hits = self.json("search", "fox")["hits"]
        self.assertEqual([hit["key"] for hit in hits], ["a", "b"])
        for hit in hits:
            words = bodies[hit["key"]].split()
            count, norm = words.count("fox"), 1.2 * (0.25 + 0.75 * len(words) / (10 / 3))
            self.assertAlmostEqual(hit["score"], idf * count * 2.2 / (count + norm), places=4)

    def test_deleting_the_best_rows_leaves_a_full_page(self):
        self.create(
            {"id": str(n), "body": "fox fox" if n < 200 else "fox den"} for n in range(1000)
        )
        self.delete(map(str, range(200)))
        reply = self.json("search", "fox", "--count")
        self.assertEqual((reply["total"], len(reply["hits"])), (800, 10))
        self.assertGreaterEqual(min(map(int, keys_of(reply))), 200)

    def test_whatever_is_typed_finds_its_row(self):
        typed = ["don't", "ABC-123", "std::map", "note:", '5" nail', "(x", "a@b.org", "C:\\temp"]
        self.create([{"id": text, "body": f"before {text} after"} for text in typed])
        self.assert_finds("text", {text: [text] for text in typed})

    def test_the_search_box_never_fails(self):
        self.create(BOOKS)
        typed = ['"', "+", "-", '+"', "((", "AND", "*", "~^", ":", "\\", "\0", "fox " * 2000]
        replies = self.answers({"text": text} for text in typed)
        self.assertEqual([reply.get("error") for reply in replies], [None] * len(typed))
        self.assertEqual(self.search(b"\xff arctic"), ["b"])

    def test_chinese_without_spaces(self):
        self.create([{"id": "a", "body": "用户身份api验证"}, {"id": "b", "body": "天气很好"}])
        expected = dict.fromkeys(["户", "用户", "身份", "api", "验证"], "a")
        self.assert_finds("text", expected | {"天气": "b", '"户用"': ""})

    def test_equivalent_spellings_match_each_other(self):
        spellings = [
            [unicodedata.normalize(form, word) for form in ("NFC", "NFD")]
            for word in ("café", "한국", "がっこう", "Việt")
        ]
        spellings += [["\u212bngström", "Ångström"], ["ﬁsh", "fish", "ＦＩＳＨ"]]
        spellings += [["Straße", "STRASSE"], ["ΟΔΟΣ", "οδος"], ["q\u0307\u0323", "q\u0323\u0307"]]
        documents = [{"id": word, "body": word} for group in spellings for word in group]
        self.create(documents)
        self.assert_finds("text", {word: group for group in spellings for word in group})
        self.assert_holds(documents)


class Storage(Case):
    def test_integers_never_pass_through_a_double(self):
        numbers = [2**53 + 1, -(2**53) - 1, 2**63 - 1, -(2**63)]
        documents = [{"id": str(n), "year": n, "unnamed": n} for n in numbers]
        self.create([*documents, {"id": "dead"}])
        self.assert_holds([*documents, {"id": "dead"}])
        self.delete(["dead"])
        self.upsert([{"id": 2**53 + 3}])
        self.varve("merge", "--compact")
        self.assertEqual(
            from_lines(self.varve("get", "--json", "--", *map(str, numbers)).stdout), documents
        )
        self.assertEqual(self.json("get", str(2**53 + 3)), {"id": 2**53 + 3})
        filters = [f"year:{n}" for n in [*numbers, 2**53]]
        *found, ordered = self.answers(
            [*({"filter": each} for each in filters), {"filter": "year:*", "sort": ["year"]}]
        )
        self.assertEqual([keys_of(reply) for reply in found], [*([str(n)] for n in numbers), []])
        self.assertEqual(keys_of(ordered), [str(n) for n in sorted(numbers)])
        beyond = [{"id": "x", "year": n} for n in (2**63, -(2**63) - 1)]
        self.assertEqual(self.rejections("upsert", beyond), ["wrong_type"] * 2)

    def test_every_type_is_checked_and_returned(self):
        # A good value and a bad one.
        values = {
            "keyword": ("Dark Red", {}),
            "u64": (2**64 - 1, -1),
            "f64": (0.1, "0.1"),
            "bool": (False, 0),
            "date": ("2024-02-29T12:30:00Z", "2023-02-29"),
            "bytes": ("AAEC/w==", "not base64"),
        }
        fields = {name: {"type": name} for name in values} | {"id": {"type": "keyword"}}
        good = {"id": "a"} | {name: value for name, (value, _) in values.items()}
        self.create([good], {"key": "id", "fields": fields})
        for name, (_, bad) in values.items():
            with self.subTest(name):
                stdin = to_lines([good | {name: bad}])
                self.fails("upsert", stdin=stdin, saying=f'stdin:1: field "{name}"')
        self.assert_holds([good])


if __name__ == "__main__":
    main()
