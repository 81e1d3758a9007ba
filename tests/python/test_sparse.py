"""Sparse vectors, hybrid searches and reordering."""

import array
import math
from types import MappingProxyType

import varve
from embeddings import dense, schema_with
from shop import keys
from support import Case, main

SCHEMA = schema_with(
    v=dense(2, metric="dot"),
    parts={"type": "text", "chunked": True, "reorder": True},
    each={"type": "sparse", "chunks_of": "parts"},
    terms={"type": "sparse", "method": "bmp", "reorder": True},
    half={"type": "sparse", "weights": "f16"},
)
DOCUMENTS = [
    {"id": "a", "v": [5, 0], "parts": ["den", "red fox"], "each": [{}, {1: 3}], "terms": {}},
    {"id": "b", "v": [2, 0], "parts": ["den"], "each": [{"1": 4}], "terms": {2**32 - 1: 0.5}},
    {"id": "c", "v": [1, 0], "parts": ["fox"]},
]
BAD_VECTORS = [
    ({1: 1, -1: 1}, 'dimension "-1", at index 1'),
    ({2**32: 1}, 'dimension "4294967296", at index 0'),
    ({"fox": 1}, 'dimension "fox", at index 0'),
    ({1.5: 1}, "must be str, or int"),
    ({7: 1, "7": 2}, "dimension 7 is given twice, at index 0 and at index 1"),
    ({1: 1, 9: -1}, "dimension 9, at index 1, is negative"),
    ({9: math.nan}, r'\["9"\]: NaN'),
    ({9: math.inf}, r'\["9"\]: infinity'),
]


class Sparse(Case):
    def setUp(self) -> None:
        super().setUp()
        self.writer = self.enterContext(varve.Writer(self.index))
        self.writer.create(SCHEMA)
        self.writer.apply({"upsert": document} for document in DOCUMENTS)
        self.reader = self.enterContext(varve.Reader(self.index))

    def test_dimensions_are_ints_or_strs_and_come_back_as_strs(self) -> None:
        for vector in [{1: 2}, {"1": 2.0}, MappingProxyType({1: 2, 5: 1})]:
            found = self.reader.search(near={"field": "each", "vector": vector})
            self.assertEqual([(hit.key, hit.score) for hit in found], [("b", 8), ("a", 6)])
        self.assertEqual((found.pruning, found[0].branches), ([varve.Pruning("each", 1, 0)], []))
        self.assertEqual(self.reader.get("a")["each"], [{}, {"1": 3}])
        for vector, expected in [({2**32 - 1: 1}, ["b"]), ({}, [])]:
            found = self.reader.search(near={"field": "terms", "vector": vector})
            self.assertEqual(keys(found), expected)

    def test_a_bad_vector_is_refused_with_its_place(self) -> None:
        bad = [({"terms": vector}, cause) for vector, cause in BAD_VECTORS] + [
            ({"half": {1: 70000}}, "dimension 1, at index 0, is too large for f16"),
            ({"parts": ["x"], "each": [{}, {}]}, '2 vectors, but "parts" has 1 chunk'),
        ]
        result = self.writer.upsert_documents({"id": "b"} | members for members, _ in bad)
        self.writer.commit()
        for index, (error, (_, cause)) in enumerate(zip(result.errors, bad, strict=True)):
            self.assertEqual(error.index, index)
            self.assertRegex(error.error, cause)
        self.assertEqual(self.reader.get("b")["terms"], {"4294967295": 0.5})
        dense_ones = [([1.0, 2.0], "it is sparse"), (array.array("f"), "it is sparse")]
        for vector, cause in BAD_VECTORS + dense_ones:
            with self.subTest(cause), self.assertRaisesRegex(varve.InvalidError, cause):
                self.reader.search(near={"field": "terms", "vector": vector})

    def test_a_fusion_takes_buffers_beside_dicts_and_names_its_branches(self) -> None:
        near = [
            {"field": "each", "vector": {1: 1}},
            {"field": "v", "vector": array.array("f", [1, 0]), "weight": 8},
        ]
        found = self.reader.search("fox", near=near, fusion="weighted", text_weight=0.5)
        self.assertEqual([(hit.key, hit.score) for hit in found], [("a", 8), ("b", 3), ("c", 0.5)])
        text, each, v = found[0].branches
        self.assertEqual((text.kind, text.rank, text.field), ("text", 2, None))
        self.assertEqual(each, varve.Branch("near", 2, 3, [varve.Chunk("each", 1, 3)], 0, "each"))
        self.assertEqual(v, varve.Branch("near", 1, 5, [], 1, "v"))
        self.assertEqual(
            [(chunk.field, chunk.ordinal) for chunk in found[0].chunks], [("parts", 1)]
        )
        self.assertEqual(keys(self.reader.search(near=near, candidates=1)), ["a", "b"])

    def test_reordering(self) -> None:
        order = self.writer.reorder("terms", budget_ms=60_000)["segments"][0]["order"]
        self.assertEqual((order["terms"]["converged"], order["parts"]["reordered"]), (True, False))
        self.assertTrue(self.writer.reorder()["segments"][0]["order"]["parts"]["converged"])
        self.assertRaisesRegex(varve.InvalidError, "lacks", self.writer.reorder, "each")
        self.assertRaisesRegex(varve.InvalidError, "budget_ms", self.writer.reorder, budget_ms=-1)


if __name__ == "__main__":
    main()
