"""Sparse fields through the command: searches, changes, tables, inference and bad input."""

import csv
import io
import json
import re
from typing import Any

from embeddings import schema_with
from support import VARVE, Case, keys_of, main, to_lines

LAST = 2**32 - 1
SCHEMA = schema_with(
    terms={"type": "sparse"},
    half={"type": "sparse", "weights": "f16"},
    blocks={"type": "sparse", "method": "bmp"},
    parts={"type": "text", "chunked": True},
    each={"type": "sparse", "chunks_of": "parts"},
)
FOX = {"id": "fox", "year": 1, "terms": {"17": 0.5, "902": 1.25}, "blocks": {"17": 1}}
DEN = {"id": "den", "year": 2, "terms": {"17": 2, str(LAST): 4}, "blocks": {str(LAST): 1}}
VOID = {"id": "void", "terms": {}, "blocks": {}, "parts": ["a", "b"], "each": [{}, {"5": 3}]}
DOCUMENTS = [FOX, DEN, VOID]

# Spelt by hand, since no dict has a name twice.
BAD_VECTORS = [
    ('{"1": 1, "fox": 1}', 'dimension "fox", at index 1, is not a whole number'),
    ('{"-1": 1}', 'dimension "-1", at index 0'),
    ('{"1.5": 1}', 'dimension "1.5", at index 0'),
    ('{"": 1}', 'dimension "", at index 0'),
    ('{"1": 1, "4294967296": 1}', 'dimension "4294967296", at index 1'),
    ('{"7": 1, "8": 1, "7": 2}', "dimension 7 is given twice, at index 0 and at index 2"),
    ('{"7": 1, "07": 2}', "dimension 7 is given twice, at index 0 and at index 1"),
    ('{"1": 1, "9": -0.5}', "dimension 9, at index 1, is negative"),
    ('{"1": 1, "9": 1e39}', "dimension 9, at index 1, is above the limit"),
    ('{"9": "NaN"}', "dimension 9, at index 0, is a string"),
    ('{"9": null}', "dimension 9, at index 0, is null"),
]


def table(*rows: list[str], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


class Sparse(Case):
    def setUp(self) -> None:
        super().setUp()
        self.create(DOCUMENTS, SCHEMA)

    def scores(self, near: str, *flags: str, stdin: str = "") -> list[tuple[str, float]]:
        reply = self.json("search", "--near", near, *flags, stdin=stdin)
        return [(hit["key"], round(hit["score"], 4)) for hit in reply["hits"]]

    def test_a_refused_compaction_names_a_budget_that_will_do(self) -> None:
        self.upsert({"id": n, "terms": {n << 16 | d: 1 for d in range(50_000)}} for n in range(4))
        self.delete(["0"])
        refusal = self.varve("compact", "--memory-budget-mb=1", status=1).stderr
        needed = re.search(r"at least (\d+) MiB", refusal)[1]
        self.assertEqual(self.json("compact", "--memory-budget-mb", needed)["deleted_rows"], 0)

    def test_each_spelling_of_a_query(self) -> None:
        for value in [
            '{"902": 2, "17": 1}',
            "{17: 1., 902: 2}",
            "{'17': 1, '902': 2}",
            '{"vector": {"17": 1, "902": 2}, "exact": true}',
            "@-",
        ]:
            with self.subTest(value):
                found = self.scores(f"terms={value}", stdin='{\n "17": 1,\n "902": 2\n}\n')
                self.assertEqual(found, [("fox", 3), ("den", 2)])

    def test_a_reply_counts_only_what_shares_a_dimension_and_reports_its_blocks(self) -> None:
        reply = self.json("search", "--near", "terms={17: 1}", "--filter", "year:>1", "--count")
        self.assertEqual((keys_of(reply), reply["total"]), (["den"], 1))
        self.assertEqual(reply["hits"][0]["doc"], {"id": "den", "year": 2})
        self.assertEqual(reply["pruning"], [{"field": "terms", "blocks": 1, "skipped": 0}])

    def test_an_empty_vector_is_valid_and_matches_nothing(self) -> None:
        for field in ("terms", "blocks"):
            self.assertEqual(self.scores(f"{field}={{}}"), [])
            self.assertNotIn("void", self.search("--near", f"{field}={{0: 1, 17: 1, {LAST}: 1}}"))
        (hit,) = self.json("search", "--near", "each={5: 1}")["hits"]
        self.assertEqual(hit["chunks"], [{"field": "each", "ordinal": 1, "score": 3}])
        counts = {each["field"]: each["vectors"] for each in self.status()["vectors"]}
        self.assertEqual(counts, {"terms": 3, "half": 0, "blocks": 3, "each": 2})

    def test_the_last_dimensions_cost_no_more_than_the_first(self) -> None:
        sizes = []
        for first in (0, LAST - 99):
            vector = {first + n: 1 for n in range(100)}
            self.upsert([{"id": "wide", "terms": vector, "blocks": vector}])
            sizes.append(self.status()["segments"][-1]["bytes"])
            for field in ("terms", "blocks"):
                self.assertEqual(self.scores(f"{field}={vector}")[0], ("wide", 100))
        self.assertLess(sizes[1], sizes[0] + 128)

    def test_a_bad_vector_is_rejected_by_position_and_the_earlier_row_survives(self) -> None:
        cases = [(field, *case) for field in ("terms", "blocks") for case in BAD_VECTORS] + [
            ("half", '{"1": 1, "2": 65520}', "dimension 2, at index 1, is too large for f16"),
            ("terms", "[0.5, 1]", "expected an object"),
            ("each", '[{}, {"1": -1}]', "vector 1: the weight of dimension 1, at index 0"),
            ("terms", json.dumps(dict.fromkeys(range(65537), 1)), "65537 dimensions"),
        ]
        lines = "".join(f'{{"id": "fox", "{field}": {value}}}\n' for field, value, _ in cases)
        for verb in ("upsert", "update"):
            errors = self.json(verb, "--skip-bad", stdin=lines)["errors"]
            self.assertEqual([error["line"] for error in errors], [*range(1, len(cases) + 1)])
            for error, (field, _, cause) in zip(errors, cases, strict=True):
                self.assertRegex(error["error"], f'"{field}".*{cause}')
        self.assert_holds(DOCUMENTS)

    def test_a_count_of_vectors_that_is_not_that_of_the_chunks_gives_both(self) -> None:
        record = VOID | {"parts": ["a", "b", "c"]}
        self.fails("upsert", stdin=to_lines([record]), saying='2 vectors, but "parts" has 3 chunks')

    def test_a_bad_query_is_refused(self) -> None:
        for value, cause in [
            *BAD_VECTORS,
            ("[1, 2]", "it is sparse"),
            ("{1: inf}", 'index 0 is "inf"'),
            (json.dumps(dict.fromkeys(range(4097), 1)), "4097 dimensions"),
        ]:
            with self.subTest(cause):
                done = self.fails("search", "--near", f"terms={value}", saying=cause)
                self.assertIn('"terms"', done.stderr)
        self.fails("search", "--near", "terms={1: 1}", "--probes=2", saying='no "probes"')
        self.fails("search", "--near", "blocks={1: 1}", "--rerank=2", saying='no "rerank"')

    def test_an_update_replaces_one_vector_and_keeps_the_others(self) -> None:
        self.update([{"id": "fox", "terms": {"5": 1}}, {"id": "den", "blocks": None}])
        self.fails("update", stdin=to_lines([{"id": "fox", "terms.5": 3}]), saying="given whole")
        self.assertEqual(self.json("get", "fox"), FOX | {"terms": {"5": 1}})
        self.assertEqual(self.scores("terms={5: 1, 902: 1}"), [("fox", 1)])
        self.assertEqual(self.scores(f"blocks={{17: 1, {LAST}: 1}}"), [("fox", 1)])

    def test_an_export_loads_again_exactly(self) -> None:
        self.upsert([{"id": "odd", "terms": {"9": 1 / 3, "3": 0}, "half": {"1": 0.1}}])
        exported, copy = self.varve("export").stdout, self.root / "copy"
        self.run_program([VARVE, "create", copy, "--schema", "-"], self.varve("schema").stdout)
        self.run_program([VARVE, "upsert", copy], exported)
        again = self.run_program([VARVE, "export", copy]).stdout
        self.assertCountEqual(again.splitlines(), exported.splitlines())
        self.assertIn('"terms":{"3":0,"9":0.33333334}', exported)

    def test_cells_as_programs_print_them(self) -> None:
        cells = [
            '{"3": 0.5, "4": 2}',
            " {4: 2., 3: .5} ",
            "{'3': 5e-1, '4': 2}",
            "{np.int64(3): np.float32(0.5), np.uint32(4): np.float64(2.0)}",
        ]
        rows = [[f"k{n}", cell, '["a","b"]', f"[{cell}, {{}}]"] for n, cell in enumerate(cells)]
        vector = {"3": 0.5, "4": 2}
        for name, delimiter in [("cells.csv", ","), ("cells.tsv", "\t")]:
            text = table(["id", "terms", "parts", "each"], *rows, delimiter=delimiter)
            self.varve("upsert", self.file(name, text))
            for key, *_ in rows:
                found = self.json("get", key)
                self.assertEqual((found["terms"], found["each"]), (vector, [vector, {}]))
            self.delete(key for key, *_ in rows)

    def test_a_bad_cell_is_rejected_with_its_line(self) -> None:
        cases = [
            ("{1: 1, 2: nan}", 'index 1 is "nan"'),
            ("{1: 1, 2: 0.", "never closed"),
            ("{1: 1, ...}", '"..." at index 1'),
            ("{1: 0,5}", '"5" at index 1'),
            ("{1: 1 2: 1}", "comma must come before index 1"),
            ("{1:1,3:2}/5", '"/5" follows'),
            ("{1: 1, 1: 2}", "given twice"),
            ("{'fox': 1}", 'dimension "fox"'),
            ("[0.5, 1]", "a sparse vector is like"),
        ]
        text = table(["id", "terms"], *(["fox", cell] for cell, _ in cases))
        errors = self.json("upsert", self.file("bad.csv", text), status=1)["errors"]
        for line, (error, (_, cause)) in enumerate(zip(errors, cases, strict=True), 2):
            self.assertEqual(error["line"], line)
            self.assertIn(cause, error["error"])

    def test_people_see_long_vectors_abridged_and_no_talk_of_models(self) -> None:
        long = dict.fromkeys(range(9), 0.5)
        self.upsert([VOID | {"terms": long, "half": {"1": 2}, "each": [{"1": 2}, long]}])
        shown = self.varve("get", "void").stdout
        self.assertIn('terms   9 dimensions: {"0": 0.5, "1": 0.5, "2": 0.5, ...}\n', shown)
        self.assertIn('each    2 vectors, the first of 1 dimension: [{"1": 2}, ...]\n', shown)
        self.assertIn('half    {"1":2}\n', shown)
        self.assertNotIn("model", self.varve("status").stdout)


def spread(number: int) -> dict[int, float]:
    return {1000 * number + n: 0.5 for n in range(20)}


class Inference(Case):
    def infer(self, name: str, values: list[Any], *, as_table: bool) -> tuple[Any, str]:
        """The fields other than the key, and the messages."""
        if as_table:
            text = table(["id", name], *([f"k{n}", str(value)] for n, value in enumerate(values)))
        else:
            text = to_lines({"id": f"k{n}", name: value} for n, value in enumerate(values))
        done = self.run_program([VARVE, "infer"], text)
        fields = json.loads(done.stdout)["fields"]
        del fields["id"]
        return fields, done.stderr

    def test_many_dimensions_or_a_telling_name_make_a_sparse_field(self) -> None:
        many = [spread(n) for n in range(6)]
        for name, values, field in [
            ("terms", [{}, *many, None], {"type": "sparse"}),
            ("terms", [[], many], {"type": "sparse", "multi": True}),
            ("SpladeTerms", [{17: 3}], {"type": "sparse"}),
        ]:
            for as_table in (False, True):
                with self.subTest(name=name, as_table=as_table):
                    self.assertEqual(
                        self.infer(name, values, as_table=as_table), ({name: field}, "")
                    )

    def test_a_few_numbered_members_stay_columns_and_it_says_so(self) -> None:
        fields, notes = self.infer("sales", [{2023: 1.5}, {2024: 2.5}], as_table=False)
        self.assertEqual(fields, {"sales.2023": {"type": "f64"}, "sales.2024": {"type": "f64"}})
        self.assertRegex(notes, '"sales" has too few numbered members.*"type":"sparse"')

    def test_nothing_is_said_of_the_members_of_a_map(self) -> None:
        votes = [{f"user{n}": {5: 1} for n in range(101)}]
        self.assertEqual(
            self.infer("votes", votes, as_table=False), ({"votes": {"type": "json"}}, "")
        )

    def test_a_value_that_would_not_come_back_keeps_the_column_stored(self) -> None:
        for odd in [{"01234": 1}, {1: 1700000001}, {1: -1}, {LAST + 1: 1}, {"fox": 1}]:
            with self.subTest(odd):
                values = [*map(spread, range(6)), odd]
                fields, notes = self.infer("terms", values, as_table=False)
                self.assertEqual(fields, {"terms": {"type": "json"}})
                self.assertIn('stdin:7: column "terms" has no sparse vector here', notes)

    def test_a_first_upsert_can_be_searched(self) -> None:
        records = to_lines({"id": n, "terms": spread(n)} for n in range(6))
        self.assertRegex(self.varve("upsert", stdin=records).stderr, r"vectors +terms \(sparse\)")
        self.assertEqual(self.search("--near", "terms={3001: 1}"), ["3"])


if __name__ == "__main__":
    main()
