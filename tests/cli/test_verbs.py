"""Every verb, with its output and exit status, through a private daemon and a public one."""

import json

from support import BOOKS, SCHEMA, VARVE, Case, by_key, from_lines, main, to_lines


def result(generation, accepted, unchanged=0):
    return {
        "committed": True,
        "generation": generation,
        "accepted": accepted,
        "unchanged": unchanged,
        "rejected": 0,
        "matched": 0,
        "pruned": 0,
        "skipped": False,
        "errors": [],
    }


def rows(status):
    return sorted((each["physical_rows"], each["deleted_rows"]) for each in status["segments"])


class PrivateDaemon(Case):
    backends = (None,)

    def create_two_segments_with_dead_rows(self):
        """Too few are dead for a daemon to compact them unasked. Returns the live documents."""
        documents = [{"id": str(n), "title": "fox"} for n in range(30)]
        self.create(documents[:10])
        self.upsert(documents[10:])
        self.delete(["0", "29"])
        return documents[1:-1]

    def test_create(self):
        schema = self.file("schema.json", json.dumps(SCHEMA, indent=2))
        self.assertEqual(self.json("create", "--schema", schema), {"generation": 1})
        self.assertEqual(self.search(), [])
        self.upsert(BOOKS)
        self.fails("create", "--schema", schema, saying="exists already")
        self.assert_holds(BOOKS)

    def test_schema_spells_out_defaults_and_is_read_back(self):
        self.create()
        schema, shown = self.json("schema"), self.varve("schema").stdout
        self.assertEqual(json.loads(shown), schema)
        self.assertEqual(list(schema["fields"]), list(SCHEMA["fields"]))
        self.assertEqual(schema["fields"]["title"]["stemmer"], "english")
        self.assertIs(schema["fields"]["title"]["positions"], True)
        self.varve("drop")
        self.varve("create", "--schema", "-", stdin=shown)
        self.assertEqual(self.json("schema"), schema)

    def test_upsert_replaces_wholly(self):
        self.create()
        self.assertEqual(self.upsert(BOOKS), result(2, 3))
        replacement = {"id": "b", "title": "Badgers"}
        done = self.varve("upsert", stdin=to_lines([replacement]))
        self.assertEqual((done.stdout, done.stderr), ("committed 1 operation, generation 3\n", ""))
        self.assert_holds([*BOOKS, replacement])
        self.assertEqual((self.search("badger"), self.search("arctic")), (["b"], []))

    def test_several_files_are_one_transaction(self):
        self.create()
        first, last = self.file("1", to_lines(BOOKS[:1])), self.file("2", to_lines(BOOKS[2:]))
        done = self.json("upsert", first, "-", last, stdin=to_lines(BOOKS[1:2]))
        self.assertEqual(done, result(2, 3))
        self.assert_holds(BOOKS)

    def test_an_equal_content_hash_changes_nothing(self):
        first = {"id": "a", "rev": "1", "title": "first"}
        self.create([first])
        self.assertEqual(self.upsert([first | {"title": "second"}]), result(2, 1, unchanged=1))
        self.assert_holds([first])
        self.assertEqual(self.upsert([first | {"rev": "2"}]), result(3, 1))

    def test_empty_input_makes_no_generation(self):
        self.create()
        self.assertEqual(self.upsert([]), result(1, 0))

    def test_add_rejects_a_live_key_but_not_a_deleted_one(self):
        self.create()
        self.assertEqual(self.json("add", stdin=to_lines(BOOKS)), result(2, 3))
        again = to_lines([{"id": "new"}, {"id": "a"}])
        refusal = self.json("add", stdin=again, status=1)
        self.assertFalse(refusal["committed"])
        errors = [(error["index"], error["code"]) for error in refusal["errors"]]
        self.assertEqual(errors, [(1, "duplicate_key")])
        self.assert_holds(BOOKS)
        self.varve("delete", "a")
        self.varve("add", stdin=again)
        self.assert_holds([*BOOKS, {"id": "new"}, {"id": "a"}])

    def test_delete(self):
        self.create([*BOOKS, {"id": "two words"}, {"id": "-1"}])
        keys = self.file("keys", "\ufeffb\r\n\r\ntwo words")
        self.assertEqual(self.json("delete", "a", "absent", "--keys", keys), result(3, 4))
        self.varve("delete", "--", "-1")
        self.assert_holds(BOOKS[2:])

    def test_apply_runs_in_order(self):
        self.create(BOOKS)
        operations = [
            {"delete": "a"},
            {"add": {"id": "a", "year": 1}},
            {"upsert": {"id": 7}},
            {"delete": 7},
            {"upsert": {"id": "b", "year": 2}},
            {"upsert": {"id": "b", "year": 3}},
        ]
        self.assertEqual(self.json("apply", stdin=to_lines(operations)), result(3, 6))
        self.assert_holds([{"id": "a", "year": 1}, {"id": "b", "year": 3}, BOOKS[2]])

    def test_get(self):
        self.create(BOOKS)
        self.assertEqual(from_lines(self.varve("get", "c", "a", "--json").stdout), BOOKS[::-2])
        self.assertRegex(self.varve("get", "a").stdout, r"^a\n +title +The red fox\n")
        done = self.fails("get", "A", "b", "zz", "--json", saying='"A"')
        self.assertIn('"zz"', done.stderr)
        self.assertEqual(from_lines(done.stdout), [BOOKS[1]])

    def test_export_is_read_back_by_upsert(self):
        self.create(BOOKS)
        exported = self.varve("export", "--json").stdout
        self.varve("drop")
        self.create()
        self.varve("upsert", stdin=exported)
        self.assert_holds(BOOKS)

    def test_export_refuses_to_lose_unstored_fields(self):
        fields = {"id": {"type": "keyword"}, "body": {"type": "text", "stored": False}}
        self.create([{"id": "a", "body": "hidden"}], {"key": "id", "fields": fields})
        self.assertEqual(self.fails("export", saying='"body"').stdout, "")
        self.assertEqual(self.json("export", "--lossy"), {"id": "a"})
        self.assertEqual(self.search("hidden"), ["a"])

    def test_search(self):
        self.create(BOOKS)
        reply = self.json("search", "arctic", "--count")
        self.assertEqual(set(reply), {"generation", "took_us", "total", "hits"})
        self.assertEqual((reply["generation"], reply["total"]), (2, 1))
        (hit,) = reply["hits"]
        self.assertGreater(hit.pop("score"), 0)
        self.assertEqual(hit, {"key": "b", "doc": BOOKS[1]})
        self.assertRegex(self.varve("search", "arctic").stdout, r"^1\. b  score .*\n.*Arctic foxes")
        self.assertRegex(self.varve("search", "zebra").stdout, "^no hits")
        self.assertIn("\n3 hits,", self.varve("search", "fox").stdout)
        self.assertIn("\n2 hits shown,", self.varve("search", "fox", "--limit", "2").stdout)

    def test_status(self):
        self.create_two_segments_with_dead_rows()
        status = self.status()
        expected = {"generation": 4, "live_rows": 28, "physical_rows": 30, "deleted_rows": 2}
        expected |= {"checkpoints": {}, "pins": [], "retirement_suspended": False}
        self.assertEqual({name: status[name] for name in expected}, expected)
        self.assertAlmostEqual(status["deleted_ratio"], 2 / 30, places=3)
        self.assertEqual(rows(status), [(10, 1), (20, 1)])
        self.assertEqual(status["segments"][0]["overlays"], {})
        self.assertGreater(status["disk_bytes"], 0)
        self.assertIn(status["io_backend"], self.backends)
        self.assertRegex(self.varve("status").stdout, r"live rows +28\n")

    def test_watch(self):
        self.create()
        watcher = self.start_verb("watch")
        self.assertEqual(watcher.receive(), {"generation": 1, "live_rows": 0})
        self.upsert(BOOKS)
        self.upsert([{"id": "d"}])
        self.assertEqual(watcher.receive(), {"generation": 2, "live_rows": 3})
        self.assertEqual(watcher.receive(), {"generation": 3, "live_rows": 4})
        self.assertEqual(self.status()["pins"], [])
        self.varve("drop")
        self.assertEqual(watcher.wait(), 0)
        self.assertIn("dropped", watcher.messages())

    def test_merge_keeps_dead_rows_unless_told(self):
        documents = self.create_two_segments_with_dead_rows()
        self.assertEqual(rows(self.json("merge")), [(30, 2)])
        self.assert_holds(documents)
        self.assertEqual(rows(self.json("merge", "--compact")), [(28, 0)])
        self.assert_holds(documents)
        self.assertIn("28 live rows and 0 deleted in 1 segment", self.varve("merge").stdout)

    def test_compact_keeps_segments_apart(self):
        documents = self.create_two_segments_with_dead_rows()
        small = min(self.status()["segments"], key=lambda segment: segment["physical_rows"])
        self.assertEqual(rows(self.json("compact", "--segment", small["id"])), [(9, 0), (20, 1)])
        self.assertEqual(rows(self.json("compact", "--memory-budget-mb", "16")), [(9, 0), (19, 0)])
        self.fails("compact", "--segment", "999", saying="no segment 999")
        self.assert_holds(documents)

    def test_verify(self):
        self.create(BOOKS)
        self.assert_sound()
        self.assertEqual(self.varve("verify").stdout, f"{self.index}: ok\n")

    def test_list_and_drop(self):
        self.create(BOOKS)
        other = self.root / "atlas"
        self.run_program([VARVE, "create", other, "--schema", "-"], stdin=json.dumps(SCHEMA))
        (self.root / "notes").mkdir()
        self.assertEqual(self.run_program([VARVE, "list", self.root]).stdout, "atlas\nbooks\n")
        self.assertEqual(self.json("drop"), {"dropped": True})
        self.assertFalse(self.index.exists())
        listed = self.run_program([VARVE, "list", self.root, "--json"]).stdout
        self.assertEqual(from_lines(listed), [{"name": "atlas"}])

    def test_drop_spares_a_directory_that_is_no_index(self):
        self.index.mkdir(parents=True)
        (self.index / "thesis").write_text("precious")
        self.fails("drop", saying="not an index")
        self.assertEqual((self.index / "thesis").read_text(), "precious")

    def test_a_missing_index_is_named_and_not_made(self):
        verbs = "schema add update apply export search status watch merge compact verify drop"
        others = ["get a", "delete a", "delete --where *", "undelete a", "schema --add -"]
        for words in map(str.split, [*verbs.split(), *others]):
            with self.subTest(words):
                refusal = self.json(*words, stdin='{"id": "a"}', status=1)
                self.assertIn("books: no such index", refusal["error"])
        self.assertFalse(self.index.exists())

    def test_any_spelling_of_the_path_reaches_the_index(self):
        self.create()
        (self.scratch / "link").symlink_to(self.index)
        paths = ["root/books", "root/books/", "./root/../root/books/.", "link"]
        for path in paths:
            self.run_program([VARVE, "upsert", path], stdin=to_lines([{"id": path}]))
        exported = from_lines(self.run_program([VARVE, "export", "link"]).stdout)
        self.assertCountEqual(by_key(exported), paths)


class PublicDaemon(PrivateDaemon):
    backends = ("uring", "posix")

    def setUp(self):
        super().setUp()
        self.start_daemon()
        # With this, no private daemon can stand in unnoticed.
        (self.root / "managed").touch()


if __name__ == "__main__":
    main()
