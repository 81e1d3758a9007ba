"""NumPy's arrays, which the package knows only as buffers."""

import contextlib
import unittest

import varve
from axes import Axes
from support import main

np = None
with contextlib.suppress(ImportError):
    import numpy as np


@unittest.skipUnless(np, "NumPy is not installed")
class NumPy(Axes):
    def test_its_numbers_make_a_sparse_vector(self) -> None:
        pairs = zip(np.uint32([2**32 - 1, 7]), np.float32([0.1, 2]), strict=True)
        self.assertEqual(self.stored(terms=dict(pairs))["terms"], {"7": 2, "4294967295": 0.1})

    def test_every_type_and_layout(self):
        values = [0.5, -2, 2**-20]
        for dtype in ("f2", "f4", "f8", ">f2", ">f4"):
            with self.subTest(dtype):
                self.assertEqual(self.scores("dot", np.array([values], dtype)), values)
                column = np.array([values, [7, 7, 7]], dtype).T.copy()[:, 0]
                self.assertEqual(self.scores("dot", column), values)
                self.assertEqual(np.float32(self.stored(dot=column)["dot"]).tolist(), values)
        self.assert_reads_as(np.broadcast_to(np.float32(2), 3), [2, 2, 2])
        self.assert_reads_as(list(np.float32([1, 2, 3])), [1, 2, 3])
        columns_first = np.asfortranarray([[1, 2, 3], [4, 5, 6]])
        self.assertEqual(self.stored(many=columns_first)["many"], [[1, 2, 3], [4, 5, 6]])

    def test_packed_bits(self):
        packed = np.packbits(np.arange(24) % 3 == 0)
        self.writer.apply([{"upsert": {"id": "a", "hash": packed}}])
        self.assertEqual(self.scores("hash", packed)[0], 0)

    def test_what_is_not_plain_numbers_is_refused(self):
        for vector, cause in [
            (np.float16([1, np.nan, 0]), r"index 1 is not a number|\[1\]: NaN"),
            (np.float16([1, 0, -np.inf]), r"index 2 is out of range|\[2\]: infinity"),
            (np.ma.array([1.0, 2.0, 3.0], mask=[0, 1, 0]), "masked"),
            (np.array([1, 2, 3], object), "not integers or floats"),
            (np.ones(3, np.complex64), "not integers or floats"),
            (np.ones(3, np.longdouble), "not integers or floats"),
            (np.ones(3, "datetime64[s]"), "in a buffer"),
            (np.datetime64("2024-01-01"), "no exact form"),
        ]:
            self.assert_query_is_refused("dot", vector, cause)
            self.assertRaisesRegex(varve.RejectedError, cause, self.stored, other=vector)


if __name__ == "__main__":
    main()
