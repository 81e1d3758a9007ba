"""Fusion through the command's flags and requests, and its hits for people."""

from typing import Any

from embeddings import dense, schema_with
from support import Case, from_lines, keys_of, main, to_lines

SCHEMA = schema_with(
    v=dense(2, metric="dot"),
    parts={"type": "text", "chunked": True},
    terms={"type": "sparse", "chunks_of": "parts"},
)
# The text ranks c, a; `v` ranks a, b, c; `terms` ranks b, a, but a first by sums.
DOCUMENTS = [
    {"id": "a", "year": 1, "v": [5, 0], "parts": ["den", "red fox"], "terms": [{1: 2}, {1: 3}]},
    {"id": "b", "year": 2, "v": [2, 0], "parts": ["den"], "terms": [{1: 4}]},
    {"id": "c", "year": 3, "v": [1, 0], "parts": ["fox"], "terms": [{2: 1}]},
]
DENSE = ("--near", "v=[1,0]")
SPARSE = ("--near", 'terms={"1":1}')


class Hybrid(Case):
    def setUp(self) -> None:
        super().setUp()
        self.create(DOCUMENTS, SCHEMA)

    def assert_scores(self, reply: dict[str, Any], **expected: float) -> None:
        found = {hit["key"]: hit["score"] for hit in reply["hits"]}
        self.assertEqual(found.keys(), expected.keys())
        for key, score in expected.items():
            self.assertAlmostEqual(found[key], score, places=6, msg=key)

    def test_a_flag_belongs_to_the_near_before_it_or_to_all(self) -> None:
        own = ("--near", 'v={"vector":[1,0],"weight":2}')
        for flags, v, terms in [
            ((*DENSE, *SPARSE), 1, 1),
            ((*DENSE, "--weight=2", *SPARSE), 2, 1),
            ((*DENSE, *SPARSE, "--weight=0.5"), 1, 0.5),
            (("--weight=3", *DENSE, *SPARSE), 3, 3),
            (("--weight=3", *DENSE, "--weight=0", *SPARSE), 0, 3),
            ((*own, *SPARSE), 2, 1),
        ]:
            with self.subTest(flags):
                reply = self.json("search", *flags)
                self.assert_scores(reply, a=v / 61 + terms / 62, b=v / 62 + terms / 61, c=v / 63)
        reply = self.json("search", *SPARSE, "--combine=sum", *SPARSE, "--weight=2")
        self.assert_scores(reply, a=1 / 61 + 2 / 62, b=1 / 62 + 2 / 61)

    def test_the_flags_of_the_fusion(self) -> None:
        reply = self.json("search", "fox", *DENSE, "--fusion=weighted", "--text-weight=3")
        self.assert_scores(reply, a=1, b=0.25, c=3)
        reply = self.json("search", "--query=fox", *DENSE, "--candidates=1")
        self.assert_scores(reply, a=1 / 61, c=1 / 61)
        self.assertIn("candidates", reply["notes"][0])
        refusal = self.varve("search", "fox", *DENSE, "--candidates=10001", status=2)
        self.assertIn("from 1 to 10000", refusal.stderr)
        self.fails("search", "fox", *DENSE, "--sort=year", saying='no "sort"')

    def test_deleted_and_filtered_documents_take_no_rank(self) -> None:
        self.delete(["a"])
        self.assert_scores(self.json("search", "fox", *DENSE, "--filter=year:3"), c=2 / 61)

    def test_text_that_ranks_nothing_has_no_vote(self) -> None:
        reply = self.json("search", "--query=NOT fox", *SPARSE)
        self.assert_scores(reply, b=1 / 61, a=1 / 62)
        self.assertIn("use a filter", reply["notes"][0])
        self.assert_scores(self.json("search", "--query=*", *SPARSE), b=4, a=3)

    def test_the_flags_are_the_defaults_of_requests(self) -> None:
        near = [{"field": "terms", "vector": {"1": 1}}, {"field": "v", "vector": [1, 0]}]
        requests = [{"text": "fox"}, {"near": near}, {"text": "fox", "fusion": "rrf"}]
        flags = [*DENSE, "--weight=4", "--fusion=weighted", "--requests=-"]
        replies = from_lines(self.varve("search", *flags, stdin=to_lines(requests)).stdout)
        self.assert_scores(replies[0], a=4, b=1, c=1)
        self.assert_scores(replies[1], a=4, b=2, c=0)
        self.assert_scores(replies[2], a=1 / 62 + 4 / 61, b=4 / 62, c=1 / 61 + 4 / 63)

    def test_people_see_each_branch_and_the_best_chunks(self) -> None:
        self.assertRegex(
            self.varve("search", "fox", *DENSE, *SPARSE).stdout,
            r"^1\. a  score 0\.04865\n"
            r"   #2 by text, score [\d.]+, best parts\[1\]\n"
            r"   #1 by near v, score 5\n"
            r"   #2 by near terms, score 3, best terms\[1\]\n"
            r"   matched parts\[1\] 0\.03279, parts\[0\] 0\.01613\n",
        )


class Crowded(Case):
    """A thousand documents, which every kind of search ranks in the order of their keys."""

    def setUp(self) -> None:
        super().setUp()
        methods = {name: dense(2, metric="l2", method=name) for name in ("tq", "ivf_tq", "scann")}
        methods |= {name: {"type": "sparse", "method": name} for name in ("maxscore", "bmp")}

        def document(n: int) -> dict[str, Any]:
            vectors = {
                name: [n, 1] if field["type"] == "dense" else {1: 1000 - n}
                for name, field in methods.items()
            }
            return {"id": str(n), "year": n % 199, "body": "fox" + " den" * (n // 200), **vectors}

        self.create(map(document, range(1000)), schema_with(body={"type": "text"}, **methods))
        for name in ("ivf_tq", "scann"):
            self.varve("train", name)
        nears = [
            {"field": name, "vector": [0, 1] if field["type"] == "dense" else {1: 1}}
            for name, field in methods.items()
        ]
        self.requests = [{"text": "fox"}, *({"near": [near]} for near in nears)]
        self.requests.append({"text": "fox", "near": nears})

    def found(self, **members: Any) -> list[set[int]]:
        replies = self.answers(request | members for request in self.requests)
        return [set(map(int, keys_of(reply))) for reply in replies]

    def test_deletes_of_the_best_and_selective_filters_leave_full_pages(self) -> None:
        for keys in self.found():
            self.assertLess(max(keys), 200)
        self.delete(map(str, range(200)))
        for keys in self.found():
            self.assertEqual(len(keys), 10)
            self.assertLess(keys, set(range(200, 400)))
        for keys in self.found(filter="year:198"):
            self.assertEqual(keys, {397, 596, 795, 994})
        for keys in self.found(filter="year:>=195"):
            self.assertEqual(len(keys), 10)


if __name__ == "__main__":
    main()
