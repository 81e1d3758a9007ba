"""An index whose scores show how each of a query's values was read."""

import varve
from embeddings import dense, schema_with
from support import Case

SCHEMA = schema_with(
    v=dense(),
    dot=dense(3, metric="dot"),
    byte=dense(3, metric="l2", encoding="u8"),
    many=dense(3, metric="dot", multi=True),
    hash={"type": "binary", "dim": 24},
    terms={"type": "sparse"},
)
AXES = [
    {"id": "x", "dot": [1, 0, 0], "byte": [200, 0, 0], "hash": bytes([1, 0, 200])},
    {"id": "y", "dot": [0, 1, 0], "byte": [0, 9, 0], "hash": bytearray([255, 0, 0])},
    {"id": "z", "dot": [0, 0, 1]},
]


class Axes(Case):
    def setUp(self):
        super().setUp()
        self.writer = self.enterContext(varve.Writer(self.index))
        self.writer.create(SCHEMA)
        self.writer.apply({"upsert": axis} for axis in AXES)
        self.reader = self.enterContext(varve.Reader(self.index))

    def scores(self, field, vector):
        hits = self.reader.search(near={"field": field, "vector": vector})
        return [hit.score for hit in sorted(hits, key=lambda hit: hit.key)]

    def stored(self, **members):
        self.writer.apply([{"upsert": {"id": "new", **members}}])
        document = self.reader.get("new")
        self.writer.apply([{"delete": "new"}])
        return document

    def assert_reads_as(self, vector, values):
        self.assertEqual(self.scores("dot", vector), values)
        self.assertEqual(self.stored(dot=vector)["dot"], values)

    def assert_query_is_refused(self, field, vector, cause):
        with self.subTest(cause), self.assertRaisesRegex(varve.InvalidError, cause):
            self.scores(field, vector)
