"""Numbers, dates and booleans as people write them, and the ones that could mean two things."""

from support import Case, from_lines, main, to_lines

TYPES = {"id": "keyword", "number": "f64", "whole": "i64", "date": "date", "bool": "bool"}
SCHEMA = {"key": "id", "fields": {name: {"type": kind} for name, kind in TYPES.items()}}
REFUSED = object()

SPELLINGS = {
    "number": {
        **dict.fromkeys(["1234.5", "1,234.5", "1.234,5", "1234,5", "1'234.50", "+1234.5"], 1234.5),
        **dict.fromkeys(["1\u00a0234,5", "1 234.5", "1.2345E+03", "$1,234.50"], 1234.5),
        **dict.fromkeys(["-8.25", "\u22128.25", "(8.25)", "8.25-", "-$8.25", "$-8.25"], -8.25),
        **dict.fromkeys(["0.125", ".125", "0,125", "1.250e-1"], 0.125),
        **dict.fromkeys(["n/a", "NULL", "NaN", "-", "#N/A"], None),
        **dict.fromkeys(["12%", "1,23,4", "1.2.3", "1e999", "0x10", "12 kg", "--1", "$"], REFUSED),
        **dict.fromkeys(["192.168.100.200", "5 €", "inf", "1e", "(1"], REFUSED),
    },
    "whole": {
        "2008.0": 2008,
        "1,234,567": 1234567,
        "1.234.567": 1234567,
        "9007199254740993": 2**53 + 1,
        "-9,223,372,036,854,775,808": -(2**63),
        "9223372036854775808": REFUSED,
        "1.5": REFUSED,
    },
    "date": {
        **dict.fromkeys(
            [
                *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.1.2024"),
                *("31 Jan 2024", "31-JAN-2024", "Jan 31 2024", "Wednesday, January 31st, 2024"),
                *("1/31/2024 12:00 AM", "2024-01-31 01:00:00+01", "2024-01-30T19:00-0500"),
            ],
            "2024-01-31T00:00:00Z",
        ),
        **dict.fromkeys(
            ["2024-02-29 13:05", "2/29/2024 1:05:00\u202fPM", "Thu, 29 Feb 2024 13:05:00 GMT"],
            "2024-02-29T13:05:00Z",
        ),
        "2024-02-29 13:05:00.25": "2024-02-29T13:05:00.25Z",
        "05/05/2024": "2024-05-05T00:00:00Z",
        **dict.fromkeys(["2023-02-29", "31/01/24", "45322", "13/13/2024", "Jan 2024"], REFUSED),
        **dict.fromkeys(["2024-01-31 24:00", "2024-01-31 10:00 CST", "2024-01/31"], REFUSED),
    },
    "bool": {
        **dict.fromkeys(["true", "TRUE", "Yes", "y", "T", "1"], True),
        **dict.fromkeys(["false", "False", "NO", "n", "f", "0"], False),
        **dict.fromkeys(["2", "maybe"], REFUSED),
    },
}


def column(name, *cells, delimiter=",", prefix=""):
    rows = [f'{prefix}{number}{delimiter}"{cell}"\n' for number, cell in enumerate(cells)]
    return "".join([f"id{delimiter}{name}\n", *rows])


class Spellings(Case):
    def setUp(self):
        super().setUp()
        self.start_daemon()
        self.create(schema=SCHEMA)

    def first(self, name):
        return self.json("get", "0")[name]

    def test_each_has_one_meaning_or_is_refused(self):
        files = [
            self.file(f"{name}.csv", column(name, *cells, prefix=name))
            for name, cells in SPELLINGS.items()
        ]
        done = self.varve("upsert", *files, "--skip-bad")
        found = {document["id"]: document for document in from_lines(self.varve("export").stdout)}
        for name, cells in SPELLINGS.items():
            for number, (cell, value) in enumerate(cells.items()):
                with self.subTest(cell):
                    self.assertEqual(found.get(f"{name}{number}", {name: REFUSED})[name], value)
        for remark in ('"n/a" is taken as no value', "taken as UTC", "without the currency sign"):
            self.assertEqual(done.stderr.count(remark), 1)

    def test_a_later_value_settles_its_column(self):
        for name, cells, value in [
            ("date", ["01/02/2024", "13/02/2024"], "2024-02-01T00:00:00Z"),
            ("date", ["01/02/2024", "02/13/2024"], "2024-01-02T00:00:00Z"),
            ("number", ["1,234", "0.5"], 1234),
            ("number", ["1,234", "0,5"], 1.234),
            ("number", ["1.234", "1.000.000"], 1234),
        ]:
            with self.subTest(cells):
                self.varve("upsert", stdin=column(name, *cells))
                self.assertEqual(self.first(name), value)

    def test_with_nothing_to_settle_it_a_flag_must(self):
        for name, cell, delimiter, flag, value in [
            ("date", "01/02/2024", ",", "--date-order mdy", "2024-01-02T00:00:00Z"),
            ("number", "1,234", ",", "--decimal comma", 1.234),
            ("number", "1.234", ";", "--decimal comma", 1234),
        ]:
            with self.subTest(cell):
                self.file("in.csv", column(name, cell, delimiter=delimiter))
                done = self.fails("upsert", "in.csv", "--skip-bad", saying=flag)
                self.assertIn(f'in.csv:2: column "{name}": "{cell}" is ambiguous', done.stderr)
                self.varve("upsert", "in.csv", *flag.split())
                self.assertEqual(self.first(name), value)

    def test_evidence_that_disagrees_or_lies_elsewhere_settles_nothing(self):
        stdin = column("date", "13/02/2024", "01/02/2024", "02/13/2024")
        self.fails("upsert", stdin=stdin, saying="the column has both kinds")
        self.fails("upsert", "--date-order", "dmy", stdin=stdin, saying="stdin:4: ")
        other = self.file("other.csv", column("date", "13/02/2024"))
        self.fails("upsert", other, "-", stdin=column("date", "01/02/2024"), saying="ambiguous")
        self.fails("upsert", stdin='id,number,whole\na,"0,5",1.234\n', saying="ambiguous")
        self.assert_holds([])

    def test_a_decimal_point_is_assumed_aloud(self):
        self.assertIn("--decimal comma", self.varve("add", stdin=column("number", "1.234")).stderr)
        self.assertEqual(self.first("number"), 1.234)

    def test_dates_in_json(self):
        records = [{"id": "0", "date": "01/02/2024"}, {"id": "1", "date": "13/02/2024"}]
        self.fails("upsert", stdin=to_lines(records), saying="no earlier value")
        self.varve("apply", self.file("in", to_lines({"upsert": record} for record in records)))
        self.assertEqual(self.first("date"), "2024-02-01T00:00:00Z")


if __name__ == "__main__":
    main()
