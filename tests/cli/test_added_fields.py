"""`schema --add`: new fields on an index that has documents, and what it says about those."""

import json

from support import BOOKS, SCHEMA, VARVE, Case, keys_of, main

NEW = {"fields": {"price": {"type": "i64"}, "note": {"type": "text"}}}
OLD_DOCUMENT = {"id": "old", "rev": "1", "price": 5, "note": "signed"}


class AddedFields(Case):
    def add(self, schema, *flags):
        return self.varve("schema", "--add", "-", *flags, stdin=json.dumps(schema))

    def test_it_prints_the_new_schema_and_an_empty_index_needs_no_warning(self):
        self.create()
        done = self.add(NEW)
        self.assertEqual((done.stdout, done.stderr), (self.varve("schema").stdout, ""))
        self.assertEqual(
            list(json.loads(done.stdout)["fields"]), [*SCHEMA["fields"], *NEW["fields"]]
        )

    def test_old_documents_are_indexed_once_its_advice_is_followed(self):
        self.create([OLD_DOCUMENT])
        done = self.add(NEW, "--json")
        self.assertEqual(json.loads(done.stdout), self.json("schema"))
        self.assertIn('not indexed for "price", "note"\n', done.stderr)
        self.assertIn(f"varve export {self.index} | varve upsert {self.index}\n", done.stderr)
        self.upsert([OLD_DOCUMENT | {"id": "new"}])
        self.assertEqual(self.search("signed"), ["new"])
        self.assertEqual(self.search("--filter", "price:5"), ["new"])
        self.assertEqual(self.json("get", "old"), OLD_DOCUMENT)
        self.run_program(["sh", "-c", '"$0" export "$1" | "$0" upsert "$1"', VARVE, self.index])
        self.assertCountEqual(self.search("signed", "--filter", "price:5"), ["old", "new"])

    def test_the_advice_still_works_after_a_merge(self):
        self.create([OLD_DOCUMENT])
        self.add(NEW)
        self.upsert(BOOKS)
        self.varve("merge")
        self.assert_sound()
        self.assert_holds([OLD_DOCUMENT, *BOOKS])
        self.upsert([OLD_DOCUMENT])
        self.assertEqual(self.search("signed", "--filter", "price:5"), ["old"])

    def test_with_unstored_fields_it_does_not_advise_an_export(self):
        fields = SCHEMA["fields"] | {"body": {"type": "text", "stored": False}}
        self.create(BOOKS, SCHEMA | {"fields": fields})
        advice = self.add(NEW).stderr
        self.assertIn("from their source", advice)
        self.assertNotIn("varve export", advice)

    def test_no_segment_is_rewritten_and_old_rows_can_be_updated(self):
        self.create([*BOOKS, OLD_DOCUMENT])
        searcher = self.start_searcher()
        self.assertIn('"price"', searcher.ask(filter="price:*")["error"])
        segments = self.status()["segments"]
        self.add(NEW)
        self.assertEqual(self.status()["segments"], segments)
        self.update([{"id": "b", "price": {"$inc": 3}}, {"id": "old", "price": 2}])
        for _ in ("overlays", "merged"):
            reply = searcher.ask(filter="price:*", sort=["price"], stats=["price"])
            self.assertEqual((keys_of(reply), reply["stats"]["price"]["sum"]), (["old", "b"], 5))
            self.assertEqual(self.json("get", "old"), OLD_DOCUMENT | {"price": 2})
            self.assert_sound()
            self.upsert([{"id": "d"}])
            self.varve("merge")

    def test_settings_change_with_no_warning(self):
        self.create(BOOKS)
        schema = self.json("schema") | {"soft_delete_retention_seconds": 60}
        schema["fields"]["year"]["max_overlays"] = 4
        done = self.add(schema)
        self.assertEqual((json.loads(done.stdout), done.stderr), (schema, ""))

    def test_a_bad_addition_is_named_and_changes_nothing(self):
        self.create(BOOKS)
        before = self.json("schema")
        for text, named in [
            (json.dumps({"fields": NEW["fields"] | {"year": {"type": "f64"}}}), '"year"'),
            (json.dumps({"fields": {"price": {"type": "money"}}}), '"money"'),
            (json.dumps(NEW | {"key": "rev"}), '"key"'),
            (json.dumps(NEW["fields"]), '"price"'),
            ('{"soft_delete_retention_seconds": -1}', "retention"),
            ("", "JSON"),
        ]:
            with self.subTest(named):
                self.file("more.json", text)
                done = self.varve("schema", "--add", "more.json", status=1)
                self.assertRegex(done.stderr, rf"more\.json: .*{named}")
        self.fails("schema", "--add", "absent.json", saying="absent.json")
        self.assertEqual(self.json("schema"), before)


if __name__ == "__main__":
    main()
