"""Vector fields through the command and the socket: searches, changes and bad input."""

import json

from embeddings import bits, dense, embedded, embedding, nearest, schema_with
from support import VARVE, Case, from_lines, keys_of, main, to_lines

SCHEMA = schema_with(
    v=dense(2),
    half=dense(2, encoding="f16", metric="dot", method="tq"),
    byte=dense(2, encoding="u8", metric="l2", method="flat"),
    hash={"type": "binary", "dim": 16},
    parts={"type": "text", "chunked": True},
    each=dense(2, metric="dot", chunks_of="parts"),
)
EAST = {"id": "east", "year": 1, "v": [1, 0], "half": [0.5, 0], "byte": [9, 0], "hash": bits(0, 1)}
NORTH = {"id": "north", "year": 2, "v": [0, 1], "byte": [0, 255], "hash": bits(255, 254)}
BETWEEN = {"id": "between", "year": 3, "v": [3, 4], "hash": bits(0, 7)}
SPIKE = {"id": "spike", "parts": ["a", "b"], "each": [[0, 1], [5, 0]]}
LEVEL = {"id": "level", "parts": ["c", "d", "e"], "each": [[4, 0], [3, 0], [2, 0]]}
DOCUMENTS = [EAST, NORTH, BETWEEN, SPIKE, LEVEL]

# A field, a value that it cannot take, and the cause.
BAD_VECTORS = [
    ("v", [1, 2, 3], 'has 3 values, but "dim" is 2'),
    ("v", [0, 0], "all zeros"),
    ("v", [1, 1e39], "index 1 is out of range for the encoding f32"),
    ("v", [1, None], "index 1 is null"),
    ("v", bits(1, 2), "array of numbers"),
    ("half", [70000, 1], "index 0 is out of range for the encoding f16"),
    ("byte", [1, 256], "index 1 is not a whole number from 0 to 255"),
    ("byte", [0.5, 1], "index 0 is not a whole number from 0 to 255"),
    ("hash", bits(1), 'has 8 bits, but "dim" is 16'),
    ("hash", "no!", "not base64"),
]


def scores_of(reply):
    return [(hit["key"], round(hit["score"], 4)) for hit in reply["hits"]]


class Near(Case):
    def setUp(self):
        super().setUp()
        self.create(DOCUMENTS, SCHEMA)

    def test_each_spelling_of_a_query(self):
        path = self.file("query", '{\r\n "vector": [2, 0],\r\n "exact": true\r\n}\r\n')
        expected = [("east", 1), ("between", 0.6), ("north", 0)]
        for value in ["[2,0]", " [2. 0.]", "2,0", "{2,0}", '{"vector":[2,0]}', f"@{path}", "@-"]:
            with self.subTest(value):
                reply = self.json("search", "--near", f"v={value}", stdin="2e+00\n0e+00\n")
                self.assertEqual(scores_of(reply), expected)
        expected = [("east", 0), ("between", -2), ("north", -16)]
        for value in [bits(0, 1), json.dumps(bits(0, 1)), json.dumps({"vector": bits(0, 1)})]:
            with self.subTest(value):
                self.assertEqual(scores_of(self.json("search", f"--near=hash={value}")), expected)

    def test_a_filter_narrows_hits_and_counts_and_vectors_come_only_if_named(self):
        reply = self.json("search", "--near", "v=[1,0]", "--filter", "year:>1", "--count")
        self.assertEqual((keys_of(reply), reply["total"]), (["between", "north"], 2))
        self.assertEqual(reply["hits"][0]["doc"], {"id": "between", "year": 3})
        reply = self.json("search", "--near", "byte=[0,250]", "--fields", "byte", "--limit", "1")
        self.assertEqual(reply["hits"], [{"key": "north", "score": -5, "doc": {"byte": [0, 255]}}])

    def test_chunks_are_named_and_combined(self):
        for flags, expected in [
            ((), [("spike", 5), ("level", 4)]),
            (("--combine", "sum"), [("level", 9), ("spike", 5)]),
            (("--combine", "avg"), [("level", 3), ("spike", 2.5)]),
        ]:
            reply = self.json("search", "--near", "each=[1,0]", *flags)
            self.assertEqual(scores_of(reply), expected)
        own = 'each={"vector":[1,0],"combine":"sum"}'
        self.assertEqual(self.search("--near", own), ["level", "spike"])
        self.assertEqual(self.search("--near", own, "--combine", "max"), ["spike", "level"])
        shown = self.varve("search", "--near", "each=[1,0]", "--highlight").stdout
        self.assertRegex(
            shown, r"^1\. spike  score 5\n   matched \w+\[1\] 5, \w+\[0\] 0\n   parts "
        )

    def test_the_flags_are_the_defaults_of_requests(self):
        near = {"field": "each", "vector": [1, 0]}
        requests = [{}, {"near": [near]}, {"near": [near | {"combine": "max"}]}, {"limit": 1}]
        flags = ["--near", "each=[0,2]", "--combine", "sum", "--requests", "-"]
        replies = from_lines(self.varve("search", *flags, stdin=to_lines(requests)).stdout)
        best = [scores_of(reply)[0] for reply in replies]
        self.assertEqual(best, [("spike", 2), ("level", 9), ("spike", 5), ("spike", 2)])

    def test_a_bad_vector_is_rejected_by_position_and_the_earlier_row_survives(self):
        bad = [{"id": "east", field: value} for field, value, _ in BAD_VECTORS]
        for verb in ("upsert", "update"):
            result = self.json(verb, "--skip-bad", stdin=to_lines([{"id": "new"}, *bad]))
            self.assertEqual([error["line"] for error in result["errors"]], [*range(2, 12)])
            for error, (field, _, cause) in zip(result["errors"], BAD_VECTORS, strict=True):
                self.assertRegex(error["error"], f'"{field}".*{cause}')
            self.assertEqual(self.json("get", "east"), EAST)
        self.assertEqual(self.search("--near", "v=[1,0]")[0], "east")
        self.fails("upsert", stdin=to_lines([SPIKE | {"parts": ["a"]}]), saying="has 1 chunk")

    def test_a_bad_query_is_refused(self):
        for field, value, cause in BAD_VECTORS:
            with self.subTest(cause):
                near = f"{field}={json.dumps({'vector': value})}"
                self.fails("search", "--near", near, saying=cause)
        self.file("query.json", "[1,0]")
        for near, cause in [
            ("v=[0.5 ... 0.25]", '"..." stands for'),
            ("v=[1,nan]", 'index 1 is "nan"'),
            ("v=query.json", "write @ before"),
            ("v=@absent", "absent"),
            ("v=@-", "no vector"),
            ('v={"vector":[1,0],"probe":1}', '"probe"'),
            ("hash=[1,0]", "it is binary"),
            ("year=[1,0]", "not dense, binary or sparse"),
            ("hsah=AAA=", 'did you mean "hash"'),
        ]:
            with self.subTest(near):
                self.fails("search", "--near", near, saying=cause)

    def test_an_update_changes_one_vector_and_keeps_the_others(self):
        self.update([{"id": "east", "v": [-1, 0], "half": None}, {"id": "north", "note": "n"}])
        changed = {name: value for name, value in EAST.items() if name != "half"} | {"v": [-1, 0]}
        self.assert_holds([changed, NORTH | {"note": "n"}, BETWEEN, SPIKE, LEVEL])
        self.assertEqual(self.search("--near", "v=[1,0]"), ["between", "north", "east"])
        self.assertEqual(self.search("--near", "half=[1,0]"), [])

    def test_an_export_loads_again_exactly(self):
        self.upsert([{"id": "odd", "v": [1 / 3, 1e-42], "half": [0.1, 65504], "each": []}])
        exported, copy = self.varve("export").stdout, self.root / "copy"
        self.run_program([VARVE, "create", copy, "--schema", "-"], self.varve("schema").stdout)
        self.run_program([VARVE, "upsert", copy], exported)
        again = self.run_program([VARVE, "export", copy]).stdout
        self.assertCountEqual(again.splitlines(), exported.splitlines())
        self.assertIn('"v":[0.33333334,', exported)

    def test_both_sockets_search(self):
        self.start_daemon()
        for name in ("varve.sock", "search.sock"):
            searcher = self.connect(name=name)
            request = {"near": [{"field": "hash", "vector": bits(0, 7)}], "filter": "year:<3"}
            reply = searcher.call("Search", index="books", request=request)["reply"]
            self.assertEqual(scores_of(reply), [("east", -2), ("north", -14)])
            request = {"near": [{"field": "v", "vector": [0, 0]}]}
            with self.refused("io.varve.Invalid"):
                searcher.call("Search", index="books", request=request)


class AddedField(Case):
    def test_old_documents_are_found_once_they_are_loaded_again(self):
        documents = embedded(range(20))
        self.create(documents, schema_with())
        added = json.dumps({"fields": {"v": dense()}})
        self.assertIn('not indexed for "v"', self.varve("schema", "--add", "-", stdin=added).stderr)
        near = f"v={embedding('query')}"
        self.upsert(embedded([20]))
        self.varve("merge")
        self.assertEqual(self.search("--near", near), ["k20"])
        self.assert_holds(embedded(range(21)))
        self.varve("upsert", stdin=self.varve("export").stdout)
        self.assertEqual(
            self.search("--near", near), nearest(embedded(range(21)), embedding("query"))
        )
        self.assert_sound()


class ForPeople(Case):
    def test_long_vectors_are_abridged_and_nothing_else_is(self):
        long = [n + 0.5 for n in range(9)]
        document = {"id": "a", "v": long, "many": [long, long], "short": [1, 2], "other": long}
        self.create([document], schema_with(v=dense(9), many=dense(9, multi=True), short=dense(2)))
        self.assertEqual(
            self.varve("get", "a").stdout.splitlines()[1:],
            [
                "  v      9 numbers: [0.5, 1.5, 2.5, ...]",
                "  many   2 vectors of 9 numbers: [[0.5, 1.5, 2.5, ...], ...]",
                "  short  [1,2]",
                "  other  [0.5,1.5,2.5,3.5,4.5,5.5,6.5,7.5,8.5]",
            ],
        )
        self.assertEqual(self.json("get", "a"), document)


if __name__ == "__main__":
    main()
