"""One small table, saved in the ways that people save it; and files that cannot be read."""

import csv
import ctypes
import gzip
import io
import json
import random
import zlib

from support import Case, from_lines, main, to_lines

SCHEMA = {
    "key": "id",
    "fields": {
        "id": {"type": "keyword"},
        "title": {"type": "text"},
        "unit_price": {"type": "f64"},
        "sold": {"type": "bool"},
        "tags": {"type": "keyword", "multi": True},
    },
}
HEADER = ["id", "title", "unit_price", "sold"]


def documents(prefix=""):
    return [
        {"id": f"{prefix}a", "title": 'Foxes, "red"; and\ngrey', "unit_price": 12.5, "sold": True},
        {"id": f"{prefix}b", "title": "Café ]} \\", "sold": False},
        {"id": f"{prefix}c", "unit_price": 7},
    ]


def table(records, header=HEADER, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n", **dialect})
    writer.writerow(header)
    writer.writerows([record.get(name, "") for name in HEADER] for record in records)
    return text.getvalue()


def zstd(data):
    library = ctypes.CDLL("libzstd.so.1")
    room = ctypes.create_string_buffer(len(data) + 1024)
    size = ctypes.c_size_t
    used = library.ZSTD_compress(room, size(len(room)), data, size(len(data)), 1)
    return room.raw[:used]


def in_two_parts(compress, text):
    return compress(text.encode()[:40]) + compress(text.encode()[40:])


# The end of a file's name, and how it is written.
SAVED = [
    (".csv", table),
    (".CSV", lambda d: "\ufeff" + table(d, lineterminator="\r\n")),
    (".csv", lambda d: table(d, lineterminator="\r\n").replace("\r\n", "\r")),
    (".csv", lambda d: table(d).rstrip()),
    (".csv", lambda d: table(d, delimiter=";").replace("12.5", "12,5")),
    (".csv", lambda d: "sep=;\n" + table(d, delimiter=";")),
    (".csv", lambda d: table(d, delimiter="|")),
    (".csv", lambda d: table(d, quoting=csv.QUOTE_ALL)),
    (".csv", lambda d: table(d).replace(",False", " ,\tFalse ").replace(",Caf", ", Caf")),
    (".csv", lambda d: table(d, lineterminator=",,\n")),
    (".csv", lambda d: table(d, lineterminator="\r\n\r\n  \r\n,,,\r\n")),
    (".csv", lambda d: table(d, [" ID ", "Title\u00a0", "Unit  Price", "SOLD"])),
    (".csv", lambda d: "Stock list\n" + table(d)),
    (".csv", lambda d: "Stock list,,,\n,,,\n" + table(d)),
    (".csv", lambda d: "Stock, by title, 2024\n\n" + table(d)),
    (".csv", lambda d: "Exported;2024-01-31\nBy;Ann\n" + table(d, delimiter=";")),
    (".csv", lambda d: "Report:,Stock\nBy:,Ann\n\n" + table(d)),
    (".csv", lambda d: "Report,Stock\n\n" + table(d)),
    (".csv", lambda d: "Book,,Sale,\n" + table(d)),
    (".csv", lambda d: "# A note\n" * 6 + table(d)),
    (".csv", lambda d: table(d).replace("\n", "\n\n", 1)),
    (".tsv", lambda d: table(d, delimiter="\t")),
    (".tsv", lambda d: table(d, delimiter=";")),
    (".txt", lambda d: "Stock list\n" + table(d, delimiter="\t")),
    (".csv.gz", lambda d: in_two_parts(gzip.compress, table(d))),
    (".csv.zst", lambda d: in_two_parts(zstd, table(d))),
    (".jsonl.gz", lambda d: gzip.compress(to_lines(d).encode())),
    (".jsonl", lambda d: to_lines(d).replace("\n", "\r")),
    (".json", to_lines),
    (".json", json.dumps),
    (".json", lambda d: "\ufeff" + json.dumps(d, indent=2).replace("\n", "\r\n")),
    (".json", lambda d: "\n".join(json.dumps(each, indent=1) for each in d)),
    ("", lambda d: zstd(json.dumps(d).encode())),
]

STRAY_QUOTES = 'id\ttitle\n1\t"Weird Al\n2\tdef\n3\t12"\n4\tx\n'

# A file, and the two lines that could be its header.
TWO_HEADERS = [
    ("name,city\nAnn,Paris,France,EU\nBob,Rome,Italy,EU\n", 1, 2),
    ("name,city,,\nAnn,Paris,France,EU\nBob,Rome,Italy,EU\n", 1, 2),
    ("name,city\n\nAnn,Paris,France,EU\nBob,Rome,Italy,EU\n", 1, 3),
    ("name,note,,,\nBob,ho,,,\nAnn,hi,x,y,z\nEd,hu,,,\n", 1, 3),
    ("name,age\nAnn,3\nBob,4\n\nid,title,unit_price\na,x,1\nb,y,2\n", 1, 5),
    ("name\nLee, Ann\nRoy, Di\n", 1, 2),
    ("Export of 3 books, by Ann\n\ntitle,author\nDune,Herbert\nEmma,Austen\n", 1, 3),
    ("Export of 3 books, by Ann\nwork,writer\nDune,Herbert\nEmma,Austen\n", 1, 2),
    ("Books\nExported by Ann, May\n\ntitle,author\nDune,Herbert\nEmma,Austen\n", 1, 4),
    ("Report,Sales,,\n\nregion,2022,2023,2024\nNorth,1,2,3\n", 1, 3),
    ("My books\n\nwork\nDune\nEmma\n", 1, 3),
    ("My books\ntitle\nDune\nEmma\n", 1, 2),
    ("My books\nby Ann\n\ntitle\nDune\nEmma\n", 1, 4),
]

# A file, and what its one message must say.
UNREADABLE = [
    ("in.csv", b"id,title\na,b\nc,Caf\xe9\n", r'in\.csv:3: column "title": .*0xE9.*--encoding'),
    ("in.csv", table(documents()).encode("utf-16"), r"in\.csv:1: .*--encoding UTF-16"),
    ("in.csv", "id,title,Title \na,b,c\n", r'in\.csv:1: column 3: .*"Title" repeats.*rename'),
    ("in.csv", 'id,title\na,"b\nc,d\n', r'in\.csv:2: column "title": .*never closed'),
    ("in.csv", 'id,title\na,"b" c\nd,"e"\n', r'in\.csv:2: column "title": text follows'),
    ("in.csv", "a,12.5\nb,7\n", r"in\.csv:1: column 2: .*not a name.*--header-line"),
    ("in.csv", "code,title\na,b\n", r"in\.csv:1: no column is the index's key, \"id\""),
    ("in", "Sorry, not found\n", r"in:1: no column is the index's key"),
    ("in.csv.gz", gzip.compress(b"id,title\na,b\n")[:-4], r"in\.csv\.gz:3: .*cut off"),
    ("in.csv.gz", gzip.compress(b"id,title\na,b\n")[:-8] + bytes(8), r"gz:3: .*damaged"),
    ("in.jsonl.zst", zstd(to_lines(documents()).encode())[:-3], r"in\.jsonl\.zst:\d: .*cut off"),
    ("in.json", '[{"id": "a"},\n{"id": "b"}', r"in\.json:2: .*never closed"),
    ("in.json", '[{"id": "a"},\n{"id": "b', r"in\.json:2: .*never ends"),
    ("in.json", '[{"id": "a"}\n{"id": "b"}]', r"in\.json:2: .*comma"),
    ("in.tsv", STRAY_QUOTES, r'in\.tsv:2: column "title": .*--format plain-tsv.*--format tsv'),
    ("in.xlsx", b"PK\x03\x04rest", r"spreadsheet.*CSV"),
]


class WithDaemon(Case):
    def setUp(self):
        super().setUp()
        self.start_daemon()
        self.create(schema=SCHEMA)


class Saved(WithDaemon):
    def test_every_way_gives_the_same_documents(self):
        files, expected = [], []
        for number, (ending, write) in enumerate(SAVED):
            expected += documents(f"k{number}")
            files.append(self.file(f"in{number}{ending}", write(documents(f"k{number}"))))
        done = self.varve("upsert", *files)
        self.assert_holds(expected)
        self.assertIn("in13.csv:3: this is taken as the header, and 1 line ", done.stderr)
        self.assertIn("in15.csv:3: this is taken as the header, and 2 lines ", done.stderr)
        self.assertNotIn("in0.csv", done.stderr)

    def test_standard_input_and_encodings(self):
        expected = []
        for encoding in ("UTF-8", "UTF-16", "windows-1252"):
            expected += documents(encoding)
            stdin = gzip.compress(table(documents(encoding)).encode(encoding))
            self.varve("add", "--encoding", encoding, stdin=stdin)
        self.assert_holds(expected)
        self.fails("add", "--encoding", "ascii", stdin="id\né", saying="stdin:2: at character 1")
        self.fails("add", "--encoding", "klingon", saying='unknown --encoding "klingon"')

    def test_flags_settle_the_layout(self):
        self.varve("add", "--delimiter", ":", "--header-line", "2", stdin="x:y\nid:title\na:b,c\n")
        self.varve("add", "--format", "plain-tsv", stdin='id\ttitle\nb\t"Heroes" live\n')
        self.varve("add", "--format", "csv", stdin="id\nc\n")
        self.assert_holds(
            [{"id": "a", "title": "b,c"}, {"id": "b", "title": '"Heroes" live'}, {"id": "c"}]
        )

    def test_quotes_lists_and_columns_with_no_field(self):
        stdin = 'id,title,tags,note\na,5" nail,"[""x"",""y""]",007\nb,"",x;y," z "\n'
        self.assertIn('no field for "note"', self.varve("add", stdin=stdin).stderr)
        self.assert_holds(
            [
                {"id": "a", "title": '5" nail', "tags": ["x", "y"], "note": "007"},
                {"id": "b", "title": "", "tags": "x;y", "note": " z "},
            ]
        )

    def test_every_writing_verb_reads_tables_and_arrays(self):
        a, b, _ = documents()
        self.upsert(documents())
        self.varve("update", stdin='id,title,unit_price,sold\na,"",3,\n')
        self.varve("apply", stdin="_op,id,sold\nDelete,c,\nupdate,b,yes\nadd,d,no\nadd,e,\n")
        self.varve("delete", "--soft", "--keys", self.file("keys.csv", "title,ID\nx,a\ny,d\n"))
        self.varve("undelete", "--keys", self.file("keys.json", '["a"]'))
        self.varve("delete", "--keys", "-", "--format", "jsonl", stdin='{"id": "e"}')
        self.assert_holds([a | {"unit_price": 3}, b | {"sold": True}])

    def test_records_that_straddle_reads_keep_their_text_and_lines(self):
        generator = random.Random(1)
        pieces = ['"', "\\", "\r\n", "]", "},{", "é", "x" * 300]
        records = [
            {"id": str(n), "title": "".join(["a", *generator.choices(pieces, k=n % 23), "z"])}
            for n in range(2000)
        ]
        spoilt = [*records[:1900], {"id": "bad", "sold": "perhaps"}, *records[1900:]]
        array = (
            "["
            + ",".join(
                json.dumps(r) + "\n" * (len(r) + int(n % 7 == 0)) for n, r in enumerate(spoilt)
            )
            + "]"
        )
        for text in (table(spoilt, lineterminator="\r\n"), array):
            path = self.file("in", gzip.compress(text.encode("utf-16"), 1))
            result = self.json("upsert", path, "--skip-bad", "--encoding", "utf-16")
            line = text[: text.index("bad")].count("\n") + 1
            self.assertEqual([(e["index"], e["line"]) for e in result["errors"]], [(1900, line)])
            self.assert_holds(records)


class Bad(WithDaemon):
    def test_an_unreadable_file_commits_nothing_even_with_skip_bad(self):
        for name, content, message in UNREADABLE:
            with self.subTest(message):
                self.file(name, content)
                self.assertRegex(self.varve("upsert", name, "--skip-bad", status=1).stderr, message)
        self.assertEqual(self.status()["generation"], 1)

    def test_bad_rows_are_rejected_one_by_one(self):
        self.file("in.csv", "id,title,sold\na,x,no\nb,x\nc,x,y,\nID,Title,Sold\nd,x,7\ne,x,no\n")
        self.file("in.jsonl", b'{"id": "\xc3\xa9\xff"}')
        errors = self.json("upsert", "in.csv", "in.jsonl", status=1)["errors"]
        self.assert_holds([])
        expected = [
            (3, "malformed", 'column "sold": the row ends before it'),
            (4, "malformed", "column 4: the row has 4 cells, but the header has 3"),
            (5, "malformed", "repeats the header"),
            (6, "wrong_type", 'column "sold": "7" is not a boolean'),
            (1, "malformed", "at character 10, the byte 0xFF is not UTF-8; name the encoding"),
        ]
        for error, (line, code, message) in zip(errors, expected, strict=True):
            self.assertEqual((error["line"], error["code"]), (line, code))
            self.assertIn(message, error["error"])
        self.assertIn("in.csv:3: column", self.varve("upsert", "in.csv", "--skip-bad").stderr)
        self.assertCountEqual(self.search(), ["a", "e"])

    def test_a_header_is_not_mistaken_for_a_title_when_every_row_is_ragged(self):
        stdin = "id,title\na,Lee,Ann\nb,Roy,Di\n"
        self.fails("upsert", stdin=stdin, saying="stdin:2: column 3")

    def test_a_header_in_doubt_stops_the_load(self):
        for text, upper, lower in TWO_HEADERS:
            with self.subTest(text):
                saying = f"could be line {upper} or line {lower}; say which with --header-line"
                self.fails("upsert", self.file("in.csv", text), "--skip-bad", saying=saying)
        self.varve("upsert", "--header-line", "3", stdin="My books, by Ann\n\nid,title\na,Dune\n")
        self.assert_holds([{"id": "a", "title": "Dune"}])

    def test_a_fuller_row_is_not_taken_for_the_header(self):
        self.file("padded.csv", "id,title,\na,p,\nb,q,\n,,\nc,r,\nd,s,lent\ne,u,\n")
        self.file("ragged.csv", "Stock\nid,title\nf,p\ng,q\n\nh,r\nx,Eat, Pray\ni,s\n")
        self.file("wide.csv", "id,title,,,\nj,p,,,\nk,q,,,\nl,r,x,y,z\nm,s,,,\n")
        self.file("narrow.csv", "id\nn\no\np\nLee, Ann\n")
        files = ["padded.csv", "ragged.csv", "wide.csv", "narrow.csv"]
        errors = self.json("upsert", *files, "--skip-bad")["errors"]
        places = [(error["file"], error["line"]) for error in errors]
        self.assertEqual(places, [("ragged.csv", 7), ("narrow.csv", 5)])
        found = from_lines(self.varve("export").stdout)
        self.assertCountEqual([document["id"] for document in found], "abcdefghijklmnop")
        self.assertIn({"id": "d", "title": "s", "column_3": "lent"}, found)

    def test_the_format_settles_quotes_that_span_rows(self):
        self.fails("upsert", stdin=STRAY_QUOTES, saying="--format plain-tsv")
        self.varve("upsert", "--format", "tsv", stdin=STRAY_QUOTES)
        self.assert_holds(
            [{"id": "1", "title": "Weird Al\n2\tdef\n3\t12"}, {"id": "4", "title": "x"}]
        )
        self.varve("upsert", "--format", "plain-tsv", stdin=STRAY_QUOTES)
        titles = enumerate(['"Weird Al', "def", '12"', "x"], 1)
        self.assert_holds([{"id": str(n), "title": title} for n, title in titles])

    def test_a_number_that_would_change_is_rejected(self):
        stdin = "id,unit_price\na,007\nb,1e-400\nc,0.0e-400\nd,1e-300\ne,0.5\n"
        zero, tiny = self.json("upsert", "--skip-bad", stdin=stdin)["errors"]
        self.assertIn('"007" has a leading zero', zero["error"])
        self.assertIn('"1e-400"', tiny["error"])
        prices = {"c": 0, "d": 1e-300, "e": 0.5}
        self.assert_holds([{"id": key, "unit_price": price} for key, price in prices.items()])

    def test_a_mark_that_contradicts_the_encoding(self):
        text = "\ufeffid,title\na,Café\n"
        for actual in ("UTF-8", "UTF-16LE"):
            saying = f"byte-order mark says {actual[:6]}"
            self.fails("upsert", "--encoding", "latin1", stdin=text.encode(actual), saying=saying)
        self.varve("upsert", "--encoding", "utf8", stdin=text)
        self.assert_holds([{"id": "a", "title": "Café"}])

    def test_a_row_of_totals_is_pointed_out(self):
        done = self.varve("upsert", stdin="id,unit_price\na,1\nb,2\nTotal,3\n")
        self.assertIn("stdin:4: the last row looks like totals", done.stderr)


class Feeds(WithDaemon):
    def start_feed(self):
        return self.start_verb("upsert", "--commit-interval", "0.01")

    def test_a_table_that_never_ends(self):
        feed = self.start_feed()
        feed.write('id,title,unit_price\na,x,0.5\nb,"two\n')
        self.assertEqual(feed.receive()["accepted"], 1)
        feed.write('lines","1,234"\n')
        feed.receive()
        self.assertEqual(
            self.json("get", "b"), {"id": "b", "title": "two\nlines", "unit_price": 1234}
        )
        self.assertEqual(feed.finish(), 0)

    def test_a_compressed_array_that_never_ends(self):
        feed = self.start_feed()
        packer = zlib.compressobj(wbits=31)
        for piece in (b'[{"id": "a"}, {"id": "b\\', b'""}'):
            feed.child.stdin.write(packer.compress(piece) + packer.flush(zlib.Z_SYNC_FLUSH))
            self.assertEqual(feed.receive()["accepted"], 1)
        self.assertEqual(feed.finish(), 1)
        self.assertIn("cut off", feed.messages())
        self.assertEqual(from_lines(self.varve("export").stdout), [{"id": "a"}, {"id": 'b"'}])


if __name__ == "__main__":
    main()
