"""Vectors as lists and as buffers, in documents and in searches."""

import array
import ctypes
import math

import varve
from axes import AXES, Axes
from embeddings import bits, embedded, embedding, nearest
from shop import keys
from support import main


def unaligned(values):
    return memoryview(b"-" + array.array("f", values).tobytes())[1:].cast("f")


class Vectors(Axes):
    def test_every_layout_of_numbers_is_read_as_it_is_meant(self):
        values = [0.5, -2, 300]
        for vector in [
            values,
            (0.5, -2.0, 300.0),
            array.array("f", values),
            array.array("d", values),
            unaligned(values),
            memoryview(array.array("f", [0.5, 9, -2, 9, 300]))[::2],
            memoryview(array.array("d", values[::-1]))[::-1],
            (ctypes.c_float.__ctype_be__ * 3)(*values),
            (ctypes.c_double.__ctype_be__ * 3)(*values),
        ]:
            with self.subTest(vector):
                self.assert_reads_as(vector, values)
        for letter in "bhilq":
            self.assert_reads_as(array.array(letter, [-128, 0, 127]), [-128, 0, 127])
            self.assert_reads_as(array.array(letter.upper(), [255, 0, 1]), [255, 0, 1])
        self.assert_reads_as((ctypes.c_int16.__ctype_be__ * 3)(-2, 1, 300), [-2, 1, 300])

    def test_the_field_says_whether_an_array_of_bytes_is_bits(self):
        raw = bytes([1, 0, 200])
        strided = memoryview(bytes([1, 7, 0, 7, 200]))[::2]
        for vector in [raw, bytearray(raw), array.array("B", raw), strided, bits(*raw)]:
            self.assertEqual(self.scores("hash", vector), [0, -10])
        self.assertEqual(self.scores("byte", array.array("B", [200, 3, 4]))[0], -5)
        self.assertEqual(self.reader.get("x")["hash"], bits(*raw))

    def test_two_dimensions_are_several_vectors_or_one_query(self):
        rows = memoryview(array.array("f", [1, 0, 0, 0, 0.1, 2])).cast("B")
        self.writer.apply([{"upsert": {"id": "m", "many": rows.cast("f", (2, 3))}}])
        self.assertEqual(self.reader.get("m")["many"], [[1, 0, 0], [0, 0.1, 2]])
        near = {"field": "many", "vector": rows[:12].cast("f", (1, 3)), "combine": "avg"}
        (hit,) = self.reader.search(near=[near])
        self.assertEqual((hit.score, hit.chunks[0]), (0.5, varve.Chunk("many", 0, 1)))
        self.assert_query_is_refused("many", rows.cast("f", (2, 3)), "has 2 rows")
        self.assert_query_is_refused("many", rows[:12].cast("f", (3, 1)), "has 3 rows")

    def test_a_bad_query_is_refused(self):
        for field, vector, cause in [
            ("dot", array.array("f", [1, 2]), "has 2 values"),
            ("dot", array.array("f"), "has 0 values"),
            ("dot", [1.0, math.nan, 0.0], "index 1 is not a number"),
            ("dot", [1.0, "2", 3.0], "index 1 is a string"),
            ("dot", array.array("d", [0, 0, 1e39]), "index 2 is out of range"),
            ("dot", array.array("u", "abc"), "not integers or floats"),
            ("dot", (ctypes.c_bool * 3)(), "not integers or floats"),
            ("dot", b"\1\2\3", "it is dense"),
            ("dot", None, "vector"),
            ("byte", array.array("h", [1, 256, 0]), "index 1 is not a whole number"),
            ("v", array.array("f", [0] * 32), "all zeros"),
            ("hash", array.array("b", [1, 0, 0]), "it is binary"),
            ("hash", b"", "has 0 bits"),
            ("dto", array.array("B", [1, 2, 3]), 'did you mean "dot"'),
        ]:
            self.assert_query_is_refused(field, vector, cause)
        self.assertRaises(varve.InvalidError, self.reader.search, near=[1.0, 0.0, 0.0])

    def test_a_bad_vector_is_rejected_by_position_and_the_earlier_row_survives(self):
        cases = [
            ({"dot": array.array("f", [1, math.nan, 0])}, r'document\["dot"\]\[1\]: NaN'),
            ({"many": [[1, 2, 3], array.array("d", [1, 2, math.inf])]}, r"\[1\]\[2\]: infinity"),
            ({"dot": array.array("f", [1, 2])}, "has 2 values"),
            ({"dot": array.array("u", "abc")}, r'\["dot"\]: .* not integers or floats'),
            ({"byte": array.array("h", [1, 2, -1])}, "index 2 is not a whole number"),
            ({"hash": b"\1"}, "has 8 bits"),
        ]
        documents = [{"id": "new"}, *({"id": "z", **members} for members, _ in cases)]
        errors = self.writer.upsert_documents(documents).errors
        self.writer.commit()
        self.assertEqual([error.index for error in errors], [*range(1, len(documents))])
        for error, (_, cause) in zip(errors, cases, strict=True):
            self.assertRegex(error.error, cause)
        self.assertEqual(self.reader.get("z"), AXES[2])

    def test_a_search_leaves_its_arguments_as_they_were(self):
        vector = array.array("f", embedding(1))
        near = {"field": "v", "vector": vector}
        with self.reader.snapshot() as snapshot:
            snapshot.search(near=near)
        self.assertIs(near["vector"], vector)
        # This fails while any view of the array is held.
        vector.append(1)
        self.assertEqual(list(vector), [*embedding(1), 1])

    def test_training(self):
        self.assertRaisesRegex(varve.InvalidError, "at least 32", self.writer.train, "v")
        documents, query = embedded(range(200)), embedding("query")
        self.writer.apply({"upsert": document} for document in documents)
        self.assertEqual(self.writer.train("v")["vectors"][0]["model"]["trained_on"], 200)
        near = {"field": "v", "vector": query, "probes": 1000, "rerank": 200}
        found = self.reader.search(near=near, filter="year:<150")
        self.assertEqual(keys(found), nearest(documents[:150], query))


if __name__ == "__main__":
    main()
