"""Vectors in the cells of tables, and the dense fields that inference makes."""

import csv
import io
import json

from embeddings import DIM, bits, dense, embedded, embedding, nearest, schema_with
from support import VARVE, Case, main, to_lines

SCHEMA = schema_with(
    v=dense(3),
    many=dense(2, multi=True),
    hash={"type": "binary", "dim": 16},
    hashes={"type": "binary", "dim": 24, "multi": True},
)

# Each is [0.5, -2, 0.00025].
SPELLINGS = [
    "[0.5,-2,0.00025]",
    " [0.5, -2.0, 2.5E-4] ",
    "[ 5.0e-01 -2.0e+00\n  2.5e-04]",
    "[ 0.5     -2.       0.00025]",
    "[np.float32(0.5), np.float32(-2.0), np.float64(0.00025)]",
    "array([ 5.e-01, -2.e+00,\r\n        25.e-05], shape=(3,), dtype=float32)",
    "tensor([ 0.5000, -2.0000,  2.5000e-04], device='cuda:0')",
    "{0.5,-2,0.00025}",
    "(+.5, \N{MINUS SIGN}2, .00025)",
    "0.5,-2,0.00025",
    "0.5 -2 0.00025",
    "[0,5; -2; 0,00025]",
]

FAULTS = [
    ("[0.5 0.25 ... 0.125]", '"..." stands for some'),
    ("[0.5, 0.25, 0.1...", '"..." stands for some'),
    ("[0.5, \N{HORIZONTAL ELLIPSIS}, 0.25]", '"..." stands for some'),
    ("[0.5,0.25,0.12", "cut off"),
    ("[0.5,0.25,-", "cut off"),
    ("[0.5 nan 1.]", 'index 1 is "nan"'),
    ("[0.5,,1]", "index 1 is missing"),
    ("[1,2,3,]", "index 3 is missing"),
    ("[1.2.3, 4]", 'index 0 is "1.2.3"'),
    ("[1 007 3]", 'index 1 is "007"'),
    ("[0,5 1]", "not all parted alike"),
    ("[1,2,3] [4]", '" \\[4\\]" follows'),
    ("c(1, 2, 3)", 'index 0 is "c"'),
    ("[[[1,2,3]]]", "nested deeper"),
    ("[1,2]", 'has 2 values, but "dim" is 3'),
    ("[0. 0. 0.]", "all zeros"),
]


def table(header, rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([header, *rows])
    return text.getvalue()


def as_numpy_prints(vector):
    lines = [" ".join(f"{value:7}" for value in vector[at : at + 8]) for at in range(0, DIM, 8)]
    return "[" + "\n ".join(lines) + "]"


class Cells(Case):
    def setUp(self):
        super().setUp()
        self.create(schema=SCHEMA)

    def test_each_spelling_gives_the_same_vector(self):
        rows = list(enumerate(SPELLINGS))
        for name, delimiter in [("a.csv", ","), ("b.csv", ";"), ("c.tsv", "\t")]:
            with self.subTest(name):
                path = self.file(name, table(["id", "v"], rows, delimiter))
                self.varve("upsert", path)
                self.assert_holds([{"id": str(n), "v": [0.5, -2, 0.00025]} for n, _ in rows])

    def test_lists_bits_and_missing_vectors(self):
        rows = [
            ["a", "", "[[1. 2.]\n [3. 4.]]", bits(1, 2), json.dumps([bits(1, 2, 3), "AAAA"])],
            ["b", "NaN", "[array([1., 2.], dtype=float32), array([3., 4.])]", "null", "null"],
            ["c", "\\N", "[1 2]", "[  1 255]", "[[0 0 0] [1 2 3]]"],
        ]
        done = self.varve("upsert", stdin=table(["id", "v", "many", "hash", "hashes"], rows))
        self.assertIn('column "v": "NaN" is taken as no vector', done.stderr)
        pair = [[1, 2], [3, 4]]
        self.assert_holds(
            [
                {"id": "a", "many": pair, "hash": "AQI=", "hashes": ["AQID", "AAAA"]},
                {"id": "b", "v": None, "many": pair, "hash": None, "hashes": "null"},
                {"id": "c", "v": None, "many": [1, 2], "hash": "Af8=", "hashes": ["AAAA", "AQID"]},
            ]
        )

    def test_an_update_leaves_the_vector_of_an_empty_cell(self):
        self.upsert([{"id": key, "v": [1, 2, 3]} for key in "abc"])
        self.varve("update", stdin='id,v,year\na,"",1\nb,[3 2 1],2\nc,null,3\n')
        vectors = [self.json("get", key).get("v") for key in "abc"]
        self.assertEqual(vectors, [[1, 2, 3], [3, 2, 1], None])

    def test_a_bad_cell_is_rejected_with_its_line_and_cause(self):
        self.upsert([{"id": "a", "v": [1, 2, 3]}])
        rows = [("a", cell) for cell, _ in FAULTS]
        errors = self.json("upsert", "--skip-bad", stdin=table(["id", "v"], rows))["errors"]
        self.assertEqual([error["line"] for error in errors], [*range(2, len(FAULTS) + 2)])
        for error, (_, cause) in zip(errors, FAULTS, strict=True):
            self.assertRegex(error["error"], f'"v": .*{cause}')
        self.assert_holds([{"id": "a", "v": [1, 2, 3]}])


class Inference(Case):
    def infer(self, stdin):
        done = self.run_program([VARVE, "infer", "--json"], stdin)
        return json.loads(done.stdout)["fields"], done.stderr

    def test_a_first_load_can_be_searched(self):
        documents, query = embedded(range(20)), embedding("query")
        rows = [(each["id"], as_numpy_prints(each["v"]), each["year"]) for each in documents]
        for stdin in to_lines(documents), table(["id", "v", "year"], [*rows, ("none", "", 1)]):
            self.assertIn(
                "  vectors      v (32, cosine)\n", self.varve("upsert", stdin=stdin).stderr
            )
            self.assertEqual(self.search("--near", f"v={query}"), nearest(documents, query))
            self.varve("drop")

    def test_only_long_lists_of_one_length_with_fractions_are_vectors(self):
        one, wide, whole = embedding(1), embedding(2, 100), [1.0] * DIM
        cosine, stored = dense(metric="cosine"), {"type": "json"}
        numbers = {"type": "f64", "multi": True}
        # A member's values in two records, and its field.
        members = {
            "plain": (whole, one, cosine),
            "wide": (wide, None, dense(100, metric="cosine")),
            "zeros": (one, [0] * DIM, dense(metric="l2")),
            "several": ([one, one], [], cosine | {"multi": True}),
            "either": (one, [one], cosine | {"multi": True}),
            "short": (one[1:], one[1:], numbers),
            "whole": (whole, whole, {"type": "i64", "multi": True}),
            "ragged": (one, [*one, 0.5], numbers),
            "emptied": (one, [], numbers),
            "worded": (wide, "none", stored),
            "huge": (wide, [1e39, *wide[1:]], stored),
            "grid": ([one, one[1:]], None, stored),
        }
        records = [
            {"id": n, "parts": [{"v": one}], **{name: row[n] for name, row in members.items()}}
            for n in range(2)
        ]
        fields, notes = self.infer(to_lines(records))
        expected = {name: field for name, (_, _, field) in members.items()}
        expected |= {"id": {"type": "keyword"}, "parts.v": cosine | {"multi": True}}
        self.assertEqual(fields, expected)
        self.assertIn('stdin:2: column "zeros" has a vector of zeros', notes)
        self.assertIn('stdin:2: column "ragged" has no vector of 32 numbers here', notes)
        self.assertNotRegex(notes, "short|whole")
        self.upsert(records)
        self.assert_holds(records)

    def test_vectors_that_were_cut_short_are_never_loaded_as_text(self):
        cut = "[ 0.5   0.25 -0.75 ...  0.5   1.    0.25]"
        self.fails("upsert", stdin=f"id,v\na,{cut}\n", saying='stdin:2: column "v": "..." stands')
        self.assertFalse(self.index.exists())
        stdin = table(["id", "v"], [("a", embedding(1)), ("b", cut), ("c", "NaN")])
        self.assertEqual(self.infer(stdin)[0]["v"], dense(metric="cosine"))
        self.fails("upsert", stdin=stdin, saying='stdin:3: column "v": "..." stands')
        self.assertEqual(self.infer("id,v\na,[1 2 ... 9]\n")[0]["v"]["type"], "text")


if __name__ == "__main__":
    main()
