"""Bad records, schemas and queries are refused by place and change nothing; messy ones are read."""

import json

from support import BOOKS, SCHEMA, Case, from_lines, keys_of, main, to_lines

LONGEST_KEY_BYTES = 65536

# A line, its code, and what its message must name.
BAD_RECORDS = [
    (b'{"id": "x"', "malformed", "byte"),
    (b'{"id": "x"} {"id": "y"}', "malformed", "byte"),
    (b'{"id": "x"},{"id": "y"}', "malformed", "JSON"),
    (b'{"id": "x\x00"}', "malformed", "JSON"),
    (b'{"id": "\xff"}', "malformed", "UTF-8"),
    (b"[1]", "malformed", "object"),
    (b"null", "malformed", "object"),
    (b'{"title": "x"}', "missing_key", '"id"'),
    (b'{"id": null}', "missing_key", '"id"'),
    (b'{"id": ""}', "invalid_key", '"id"'),
    (b'{"id": 1.5}', "invalid_key", '"id"'),
    (b'{"id": "%s"}' % (b"k" * (LONGEST_KEY_BYTES + 1)), "too_large", '"id"'),
    (b'{"id": "x", "year": "1990"}', "wrong_type", '"year"'),
    (b'{"id": "x", "year": 1.5}', "wrong_type", '"year"'),
    (b'{"id": "x", "year": [1, 2]}', "wrong_type", '"year"'),
    (b'{"id": "x", "year": 9223372036854775808}', "wrong_type", '"year"'),
    (b'{"id": "x", "year": -9223372036854775809}', "wrong_type", '"year"'),
    (b'{"id": "x", "title": {"a": 1}}', "wrong_type", '"title"'),
]


class WithBooks(Case):
    def setUp(self):
        super().setUp()
        self.create(BOOKS)

    def assert_unchanged(self):
        self.assertEqual(self.status()["generation"], 2)
        self.assert_holds(BOOKS)


class Records(WithBooks):
    def test_each_is_named_by_file_line_and_field(self):
        for line, code, named in BAD_RECORDS:
            with self.subTest(line[:50]):
                self.file("in.jsonl", b'{"id": "a"}\n\n' + line + b'\n{"id": "new"}\n')
                done = self.fails("upsert", "in.jsonl", "--json", saying="nothing was committed")
                self.assertRegex(done.stderr, rf"^in\.jsonl:3: .*{named}")
                result = json.loads(done.stdout)
                self.assertEqual((result["committed"], result["accepted"]), (False, 2))
                (error,) = result["errors"]
                self.assertIn(named, error.pop("error"))
                self.assertEqual(error, {"index": 1, "code": code, "file": "in.jsonl", "line": 3})
        self.assert_unchanged()

    def test_places_are_right_far_into_a_later_file(self):
        good = to_lines({"id": str(n), "body": "padding " * 20} for n in range(10000))
        self.file("first", good)
        self.file("second", good + "{\n" + good + '{"id": "x", "year": true}\n')
        errors = self.json("upsert", "first", "second", status=1)["errors"]
        places = [(error["index"], error["file"], error["line"]) for error in errors]
        self.assertEqual(places, [(20000, "second", 10001), (30001, "second", 20002)])
        self.assert_unchanged()
        self.assertEqual(self.artifacts(), set())

    def test_a_flood_of_rejections_is_cut_short_only_for_people(self):
        done = self.fails("upsert", "--json", stdin="{}\n" * 1500, saying="1,500 of 1,500 records")
        self.assertIn("1,480 more; --json lists them all", done.stderr)
        result = json.loads(done.stdout)
        self.assertEqual(result["rejected"], 1500)
        self.assertEqual([error["index"] for error in result["errors"]], list(range(1500)))

    def test_bad_operations(self):
        operations = [{"delete": "a"}, {"insert": {"id": "x"}}, {}, {"delete": {}}, {"add": 1}]
        result = self.json("apply", stdin=to_lines(operations), status=1)
        self.assertEqual([error["line"] for error in result["errors"]], [2, 3, 4, 5])
        self.assertIn('"insert"', result["errors"][0]["error"])
        self.assert_unchanged()

    def test_bad_keys_to_delete(self):
        self.fails("delete", "a", "", saying="key 2: ")
        too_long = "a\n" + "k" * (LONGEST_KEY_BYTES + 1)
        self.fails("delete", "--keys", "-", stdin=too_long, saying="stdin:2: ")
        self.fails("delete", "--keys", "-", stdin="a\rb\r", saying="carriage returns")
        self.assert_unchanged()

    def test_an_unreadable_file_aborts_those_before_it(self):
        good = self.file("good", '{"id": "new"}')
        self.fails("upsert", good, "absent.jsonl", saying="absent.jsonl")
        self.fails("upsert", good, self.root, saying="Is a directory")
        self.assert_unchanged()


class MessyInput(Case):
    def test_line_endings_marks_and_blank_lines(self):
        self.create()
        clean = to_lines(BOOKS)
        for text in [
            "\ufeff" + clean,
            clean.replace("\n", "\r\n"),
            "\n \t\n" + clean.replace("\n", "\n\r\n"),
            clean.rstrip(),
            "".join(f"\ufeff  {line} \r\n" for line in clean.splitlines()),
        ]:
            with self.subTest(text):
                self.delete("abc")
                self.assertEqual(self.json("upsert", stdin=text)["accepted"], 3)
                self.assert_holds(BOOKS)

    def test_a_schema_and_requests_saved_on_windows(self):
        schema = "\ufeff" + json.dumps(SCHEMA, indent=2).replace("\n", "\r\n")
        self.varve("create", "--schema", "-", stdin=schema)
        self.upsert(BOOKS)
        requests = '\ufeff{"text": "arctic"}\r\n\r\n{"text": "wolves"}'
        replies = from_lines(self.varve("search", "--requests", "-", stdin=requests).stdout)
        self.assertEqual([keys_of(reply) for reply in replies], [["b"], ["c"]])

    def test_unusual_keys(self):
        keys = ["k" * LONGEST_KEY_BYTES, "a", "A", " ", 'q"\\', "é", "e\u0301", "two\nlines"]
        self.create([{"id": key} for key in keys])
        found = from_lines(self.varve("get", "--json", *keys).stdout)
        self.assertEqual([document["id"] for document in found], keys)
        self.varve("delete", *keys)
        self.assert_holds([])

    def test_an_integer_key_means_its_spelling(self):
        self.create([{"id": 7, "year": 1}, {"id": "7", "year": 2}])
        self.assert_holds([{"id": "7", "year": 2}])


class Schemas(Case):
    def test_each_is_named_by_file_and_member(self):
        def with_field(**options):
            return json.dumps(SCHEMA | {"fields": SCHEMA["fields"] | {"extra": options}})

        for text, named in [
            (json.dumps(SCHEMA | {"colour": 1}), '"colour"'),
            (json.dumps(SCHEMA | {"key": "isbn"}), '"isbn"'),
            (json.dumps({"fields": SCHEMA["fields"]}), '"key"'),
            (with_field(type="text", stord=True), '"extra".*"stord"'),
            (with_field(type="txt"), '"extra".*"txt"'),
            (with_field(type="text", stemmer="klingon"), '"extra".*"klingon"'),
            (with_field(type="i64", stemmer="english"), '"extra".*"stemmer"'),
            ('{"key": "id",, }', "byte 14"),
            ("", "JSON"),
        ]:
            with self.subTest(named):
                self.file("schema.json", text)
                done = self.varve("create", "--schema", "schema.json", status=1)
                self.assertRegex(done.stderr, rf"schema\.json: .*{named}")
                self.assertFalse(self.index.exists())


class Queries(WithBooks):
    def test_each_is_refused_with_its_position(self):
        for query, position in [
            ("title:(fox", 7),
            ('red "fox', 5),
            ("fox AND", 8),
            ("fox)", 4),
            ("fox^", 5),
            ("red colour:red", 5),
            ("", 1),
        ]:
            with self.subTest(query):
                done = self.fails("search", "--query", query, saying=f"position {position}:")
                self.assertEqual(done.stdout, "")

    def test_deep_nesting_is_an_error(self):
        self.fails("search", "--query", "(" * 20000 + "fox" + ")" * 20000, saying="position")

    def test_a_bad_request_gets_an_error_and_the_next_an_answer(self):
        searcher = self.start_searcher()
        for request, named in [
            ({"txet": "fox"}, '"txet"'),
            ({"limit": -1}, '"limit"'),
            ({"limit": "ten"}, '"limit"'),
            ({"match": "most"}, '"most"'),
            ({"query": "(fox"}, "position 1"),
            ({"text": "fox", "query": "fox"}, "query"),
            ({"text": "fox", "search_fields": ["year"]}, '"year"'),
        ]:
            with self.subTest(request):
                self.assertIn(named, searcher.ask(**request)["error"])
        searcher.child.stdin.write(b"fox\n")
        self.assertIn("malformed", searcher.receive()["error"])
        self.assertEqual(keys_of(searcher.ask(text="arctic")), ["b"])
        self.assertEqual(searcher.finish(), 0)

    def test_a_stored_field_cannot_lie_inside_an_unstored_one(self):
        fields = {"a.id": {"type": "keyword"}, "a": {"type": "json", "stored": False}}
        schema = to_lines([{"key": "a.id", "fields": fields}])
        self.fails("create", "--schema", "-", stdin=schema, saying="lies inside")


if __name__ == "__main__":
    main()
