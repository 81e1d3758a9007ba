"""An index of a later format is refused by name, and left as it is."""

import census
import fixtures
import forgery

import harms
import layout
from specimen import read_files
from support import BOOKS, Case, main, to_lines

READING = [
    ["search", "fox"],
    ["get", "a"],
    ["export"],
    ["schema"],
    ["status"],
    ["verify"],
    ["watch"],
]
WRITING = [
    *[["upsert"], ["add"], ["update"], ["delete", "a"], ["undelete", "a"]],
    *[["merge"], ["compact"], ["purge"], ["reorder"], ["pause"], ["verify", "--repair"]],
]
CALLS = {
    "Search": {},
    "Get": {"keys": ["a"]},
    "Schema": {},
    "Status": {},
    "Verify": {},
    "Begin": {},
    "Apply": {"operations": [{"delete": "a"}]},
    "AddFields": {"schema": {"fields": {"rating": {"type": "f64"}}}},
    "Compact": {},
    "Repair": {},
}


class Upgraded(Case):
    """As a later release leaves an index that it has written to."""

    marks = (forgery.mark_ring, forgery.mark_journal, forgery.mark_manifest)

    def setUp(self):
        super().setUp()
        self.create(BOOKS)
        files = read_files(self)
        own = census.version_of(files, layout.journals(files)[-1])
        is_faithful = forgery.forged(files, self.marks, own) == files
        self.assertTrue(is_faithful, "the forged checksums are not those of the product")
        self.files = forgery.forged(files, self.marks, own + 1)
        fixtures.write_files(self.files, self.index)
        self.message = f"format {own + 1}, but this build reads up to {own}"

    def assert_unchanged(self):
        """Any reader may write its name in `pins`."""
        now = read_files(self)
        changed = {name for name in now | self.files if now.get(name) != self.files.get(name)}
        self.assertEqual(changed - {"pins"}, set())

    def assert_refuses(self, commands):
        for words in commands:
            with self.subTest(words):
                done = self.fails(*words, stdin=to_lines(BOOKS), saying=self.message)
                self.assertIn(self.index.name, done.stderr)
                self.assert_unchanged()

    def test_reading_verbs(self):
        self.assert_refuses([*READING, ["backup", self.scratch / "copy"]])

    def test_writing_verbs(self):
        self.assert_refuses(WRITING)

    def test_the_daemon(self):
        daemon = self.start_daemon()
        for method, parameters in CALLS.items():
            with self.subTest(method):
                with self.refused("io.varve.TooNew") as caught:
                    self.connect().call(method, index="books", **parameters)
                self.assertIn(self.message, caught.exception.parameters["message"])
        self.stop(daemon)
        self.assert_unchanged()


class NewerJournal(Upgraded):
    marks = (forgery.mark_ring, forgery.mark_journal)


class NewerLastRecord(Upgraded):
    marks = (forgery.mark_ring, forgery.mark_last_record)


class NewerManifest(Upgraded):
    marks = (forgery.mark_ring, forgery.mark_manifest)


class UpgradedUnderReaders(Case):
    def test_a_held_snapshot_stays_and_a_new_one_is_refused(self):
        self.create(BOOKS)
        holder, follower = self.start_searcher("--same-snapshot"), self.start_searcher()
        hits = holder.ask(text="fox")["hits"]
        self.assertEqual(follower.ask(text="fox")["hits"], hits)
        files = read_files(self)
        own = census.version_of(files, layout.journals(files)[-1])
        files = forgery.forged(files, NewerLastRecord.marks, own + 1)
        forgery.tick_ring(files)
        for name in [layout.journals(files)[-1], "ring"]:
            harms.write_at(self.index / name, 0, files[name])
        self.assertEqual(holder.ask(text="fox")["hits"], hits)
        self.assertEqual(follower.ask(text="fox").get("code"), "TooNew")


if __name__ == "__main__":
    main()
