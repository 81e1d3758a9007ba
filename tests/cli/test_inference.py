"""The schema that is chosen for an input, and the index that `upsert` makes with it."""

import csv
import io
import json
import os

from support import VARVE, Case, from_lines, keys_of, main, to_lines

KEYWORD = {"type": "keyword"}
LABEL = {"type": "text", "column": True}
ENGLISH = "The fox that lives in the wood is known for the den it has dug"
GERMAN = "Der Fuchs lebt im Wald und ist für seinen tiefen Bau bekannt"

# A column's name, its cells, and its field.
COLUMNS = [
    ("Book ID", ["1", "2", "3", "4"], KEYWORD),
    ("Title", ["1984", "2001", "1776", "300"], LABEL | {"boost": 2}),
    ("author", ["Ann Lee"] * 4, LABEL),
    ("place", ["Oslo", "New York", "Lima", "Cork"], LABEL),
    ("blurb", [ENGLISH] * 4, {"type": "text", "stemmer": "english"}),
    ("klappentext", [GERMAN] * 4, {"type": "text"}),
    ("binding", ["Hard cover", "Paperback"] * 2, KEYWORD),
    ("isbn", ["439023483", "439554934", "316015849", "61120081"], LABEL),
    ("shelf", ["AB-123", "AB-124", "C-9", "D-10"], LABEL),
    ("cover", [f"https://example.com/{name}" for name in "abcd"], KEYWORD),
    ("agent", ["7", "12", "300", "007"], KEYWORD),
    ("zip", ["90210", "10001", "60601", "73301"], KEYWORD),
    ("version", ["1.10", "1.1", "2.0", "2.1"], KEYWORD),
    ("caller", ["+4930123456", "+4930123457", "+4930123458", ""], KEYWORD),
    ("year", ["2008.0", "-720.0", "", "n/a"], {"type": "i64"}),
    ("copies", ["1,234", "5", "1,000,000", "0"], {"type": "i64"}),
    ("weight", ["1.234", "5", "6", "7"], {"type": "f64"}),
    ("price", ["12.00", "15.00", "", ""], {"type": "f64"}),
    ("cost", ["$5", "€5", "$6", "$7"], KEYWORD),
    ("hash", [str(2**64 - 1), "1", "2", "3"], {"type": "u64"}),
    ("huge", [str(2**64), "1", "2", "3"], KEYWORD),
    ("inexact", [str(2**53 + 1), "0.5", "2", "3"], KEYWORD),
    ("sold", ["Y", "N", "n", ""], {"type": "bool"}),
    ("sex", ["F"] * 4, KEYWORD),
    ("added", ["01/02/2024", "", "", "25/12/2024"], {"type": "date"}),
    ("due", ["1/2/24", "1/3/24", "1/4/24", "1/5/24"], KEYWORD),
    ("tags", ['["a","b"]', '["b"]', "[]", ""], KEYWORD | {"multi": True}),
    ("cast", ['["Ann Lee","Di Roy"]', '["Di Roy"]', "", ""], LABEL | {"multi": True}),
    ("status", ['["a"]', "[draft]", "", ""], KEYWORD),
    ("unused", [""] * 4, None),
]


def wide_table():
    text = io.StringIO()
    csv.writer(text).writerows(zip(*([name, *cells] for name, cells, _ in COLUMNS), strict=True))
    return text.getvalue()


class Choices(Case):
    def infer(self, *arguments, **options):
        done = self.run_program([VARVE, "infer", *arguments], **options)
        return json.loads(done.stdout), done.stderr

    def test_each_kind_of_column(self):
        schema, notes = self.infer(stdin=wide_table())
        self.assertEqual(schema["fields"], {name: field for name, _, field in COLUMNS if field})
        self.assertEqual(schema["key"], "Book ID")
        self.assertIn('stdin:3: column "cost" has "€5"', notes)
        self.assertIn("year needs four digits", notes)

    def test_nested_objects_and_arrays(self):
        records = [
            {"objectID": 1, "author": {"name": "Ann", "born": 1950.0}, "tags": "a", "either": 1},
            {"objectID": 2, "tags": ["b"], "either": {"x": 1}, "grid": [[1]], "digits": "12"},
            {"objectID": 3, "parts": [{"pages": 3}], "map": {f"k{n}": n for n in range(200)}},
        ]
        schema, _ = self.infer(stdin=json.dumps(records))
        expected = {
            "objectID": KEYWORD,
            "author.name": LABEL,
            "author.born": {"type": "i64"},
            "tags": KEYWORD | {"multi": True},
            "digits": KEYWORD,
            "parts.pages": {"type": "i64", "multi": True},
            **{name: {"type": "json"} for name in ("either", "grid", "map")},
        }
        self.assertEqual(schema, {"key": "objectID", "fields": expected})
        self.upsert(records)
        self.assertEqual(self.search("ann", "--filter", "author.born:1950 AND tags:a"), ["1"])

    def test_the_key_of_a_mongodb_export(self):
        records = [{"_id": {"$oid": key}, "title": "Dune"} for key in ("65a1", "65a2")]
        self.upsert(records)
        self.assertEqual(self.json("get", "65a2"), records[1])

    def test_the_key(self):
        for text, flags, key, note in [
            ("sku,ID\na,1\nb,2\n", [], "ID", ""),
            ("title,sku\na,1\nb,2\n", [], "sku", ""),
            ("title,sku\na,1\nb,\n", [], "_key", '"sku" is not the key'),
            ("title,author_id,book_id\na,1,1\nb,2,2\n", [], "book_id", ""),
            ("title,author_id\na,1\nb,2\n", [], "_key", "--prune"),
            ("book_id,stars\n1,5\n1,4\n", [], "_key", 'books.csv:3: column "book_id" repeats "1"'),
            ("id,Name\n1,a\n2,a\n", ["--key", "name"], "Name", "later records replace"),
        ]:
            with self.subTest(text):
                schema, notes = self.infer(self.file("books.csv", text), *flags)
                self.assertEqual(schema["key"], key)
                self.assertIn(note, notes)


class FirstLoads(Case):
    def test_the_index_has_the_schema_that_infer_prints_and_is_summed_up_briefly(self):
        path = self.file("in.csv", wide_table())
        summary = self.varve("upsert", path).stderr
        self.assertRegex(summary, r"key +Book ID\n +searched +Title \(boosted\)")
        self.assertLess(summary.count("\n"), 17)
        printed = self.run_program([VARVE, "infer", path]).stdout
        self.run_program([VARVE, "create", "other", "--schema", "-"], stdin=printed)
        other = self.run_program([VARVE, "schema", "other", "--json"]).stdout
        self.assertEqual(self.json("schema"), json.loads(other))
        book = self.json("get", "1")
        self.assertEqual((book["copies"], book["added"]), (1234, "2024-02-01T00:00:00Z"))
        self.assertEqual((book["tags"], book["cast"]), (["a", "b"], ["Ann Lee", "Di Roy"]))
        replies = self.answers({"text": text} for text in ("316015849", "example.com", "1776"))
        self.assertEqual([keys_of(reply) for reply in replies], [["3"], [], ["3"]])

    def test_the_last_row_of_a_pipe_changes_the_types(self):
        rows = "".join(f"{n},{n},{n},\n" for n in range(20000))
        spool = self.scratch / "spool"
        spool.mkdir()
        stdin = f"id,amount,seat,late\n{rows}x,0.5,12b,true\n"
        done = self.varve("upsert", stdin=stdin, env=os.environ | {"TMPDIR": str(spool)})
        self.assertIn('stdin:20002: column "seat" has "12b"', done.stderr)
        self.assertEqual(
            from_lines(self.varve("get", "--json", "7", "x").stdout),
            [
                {"id": "7", "amount": 7, "seat": "7"},
                {"id": "x", "amount": 0.5, "seat": "12b", "late": True},
            ],
        )
        self.assertEqual(list(spool.iterdir()), [])

    def test_numbers_among_strings_keep_their_type_for_every_client(self):
        self.start_daemon()
        films = [{"id": "a", "title": "Up", "genre": "x"}, {"id": "b", "title": 1776, "genre": 7}]
        self.upsert(films)
        films.append({"id": "c", "title": 1.50, "genre": True})
        self.connect().apply([{"upsert": films[2]}])
        self.assert_holds(films)
        self.assertEqual(self.search("1776", "--filter", "genre:7"), ["b"])
        self.assertEqual(self.search("--filter", "genre:true"), ["c"])

    def test_generated_keys_and_a_second_load(self):
        def titles():
            return sorted(record["title"] for record in from_lines(self.varve("export").stdout))

        self.start_daemon()
        for _ in range(2):
            self.varve("upsert", stdin="title,year\na,1\na,1\nb,2\n")
        self.assertEqual(titles(), ["a", "a", "b"])
        self.upsert([{"title": "c"}])
        self.varve("upsert", stdin=self.varve("export").stdout)
        self.assertEqual(titles(), ["a", "a", "b", "c"])
        self.varve("upsert", "--prune", stdin="title,year\na,1\nd,2\n")
        self.assertEqual(titles(), ["a", "d"])
        self.fails("upsert", "--key", "title", stdin="title,year\n", saying='its key is "_key"')

    def test_a_failure_leaves_no_index(self):
        for stdin, flags, saying in [
            ("id,day\na,01/02/2024\n", [], 'stdin:2: column "day": "01/02/2024" is ambiguous'),
            ("id,n\na,1\nb,2,3\n", [], "stdin:3: column 3"),
            (to_lines([{"id": "a"}, {"id": "b"}, {"n": 1}]), [], "stdin:3: "),
            ("id,n\n", [], "no records"),
            ("id,n\na,1\n", ["--key", "isbn"], '"isbn", which the input lacks'),
            ("id,n\na,1\n", ["--commit-interval", "1"], "varve infer SAMPLE"),
        ]:
            with self.subTest(saying):
                self.fails("upsert", *flags, stdin=stdin, saying=saying)
                self.assertFalse(self.index.exists())

    def test_commits_that_were_made_outlast_a_failure(self):
        stdin = "id,n\na,1\nb,2,3\n"
        self.fails("upsert", "--commit-every", "1", stdin=stdin, saying="as far as stdin:2")
        self.assert_holds([{"id": "a", "n": 1}])


if __name__ == "__main__":
    main()
