"""A missing, truncated or altered file is named, and no rewrite copies the damage."""

import contextlib
import os
import random

import layout
from support import Case, main, prose, to_lines, wait_until


@contextlib.contextmanager
def altered(path, alter):
    """Applies `alter` to the file's bytes, or removes the file if it gives None."""
    original = path.read_bytes()
    damaged = alter(original)
    if damaged is None:
        path.unlink()
    else:
        path.write_bytes(damaged)
    try:
        yield
    finally:
        path.write_bytes(original)


def flip(offset):
    def alter(data):
        flipped = bytearray(data)
        flipped[offset] ^= 1 << offset % 8
        return flipped

    return alter


UNOPENABLE = {
    "missing": lambda data: None,
    "empty": lambda data: b"",
    "cut to 100 bytes": lambda data: data[:100],
    "zeroed": lambda data: bytes(len(data)),
}


class Damage(Case):
    """One segment in a file of its own, with a dead row, and one in the journal."""

    def setUp(self):
        super().setUp()
        documents = [*prose(range(1500)), {"id": "in the journal", "body": "every"}]
        self.create(documents[:-1])
        self.upsert(documents[-1:])
        self.delete(["k0"])
        self.documents = documents[1:]
        (self.segment,) = self.index.glob("*.artifact")
        (self.journal,) = self.index.glob("*.journal")

    def assert_verify_names(self, path):
        report = self.json("verify", status=1)
        self.assertIs(report["ok"], False)
        self.assertIn(path.name, " ".join(report["problems"]))

    def assert_nothing_opens(self, path):
        before = set(os.listdir(self.index))
        self.assert_verify_names(path)
        # A writer looks for the newest journal, so with none it knows no more than the suffix.
        name = path.suffix if path == self.journal and not path.exists() else path.name
        for words in (["search", "every"], ["get", "k1"], ["export"], ["merge"], ["compact"]):
            self.assertEqual(self.fails(*words, saying=name).stdout, "")
        self.assertEqual(set(os.listdir(self.index)), before)

    def assert_nothing_was_lost(self):
        self.assert_sound()
        self.assertEqual(self.json("merge", "--compact")["physical_rows"], len(self.documents))
        self.assert_holds(self.documents)

    def test_a_segment_that_cannot_be_opened(self):
        for name, alter in (UNOPENABLE | {"a byte short": lambda data: data[:-1]}).items():
            with self.subTest(name), altered(self.segment, alter):
                self.assert_nothing_opens(self.segment)
        self.assert_nothing_was_lost()

    def test_a_journal_that_cannot_be_opened(self):
        for name, alter in UNOPENABLE.items():
            with self.subTest(name), altered(self.journal, alter):
                self.assert_nothing_opens(self.journal)
        self.assert_nothing_was_lost()

    def test_a_flipped_bit_anywhere_in_a_segment(self):
        size = self.segment.stat().st_size
        for offset in [*range(0, size, size // 12), 9, size - 40, size - 1]:
            with self.subTest(offset=offset), altered(self.segment, flip(offset)):
                self.assert_verify_names(self.segment)
                self.fails("merge", saying=self.segment.name)
                self.fails("compact", saying=self.segment.name)
                self.assertEqual(self.artifacts(), {self.segment.name})
        self.assert_nothing_was_lost()

    def test_a_flipped_bit_in_the_journal(self):
        with altered(self.journal, flip(self.journal.read_bytes().index(b"in the journal"))):
            self.assert_verify_names(self.journal)
            self.fails("merge", saying=self.journal.name)
        self.assert_nothing_was_lost()

    def section(self, representation):
        """The last of that kind in the large segment."""
        data = self.segment.read_bytes()
        whole = layout.Extent(self.segment.name, 0, len(data))
        return dict(layout.sections({whole.file: data}, whole))[representation]

    def test_a_damaged_column_deletes_nothing(self):
        # A high byte of the least year in the first block, from which the others are counted.
        with altered(self.segment, flip(self.section("column").start + 4)):
            self.fails("delete", "--where", "year:>2000", saying=self.segment.name)
        self.assert_nothing_was_lost()

    def test_damaged_keys_leave_no_key_live_twice(self):
        key = self.segment.read_bytes().index(b"k1234", self.section("keys").start)
        with altered(self.segment, flip(key + 1)):
            self.fails("upsert", stdin=to_lines([{"id": "k1234"}]), saying=self.segment.name)
            self.fails("delete", "k1234", saying=self.segment.name)
        self.assert_nothing_was_lost()

    def test_a_segment_of_another_index(self):
        foreign = self.segment.read_bytes()
        self.varve("drop")
        self.create(prose(range(1500)))
        with altered(self.segment, lambda data: foreign):
            self.assert_nothing_opens(self.segment)

    def test_a_daemon_outlives_a_failed_rewrite(self):
        with altered(self.segment, flip(self.segment.stat().st_size // 2)):
            daemon = self.start_daemon()
            self.fails("merge", saying=self.segment.name)
            self.assertIsNotNone(self.status()["io_backend"])
            self.stop(daemon)
        self.assert_nothing_was_lost()

    def test_status_shows_damage_that_background_work_met(self):
        with altered(self.segment, flip(self.segment.stat().st_size // 2)):
            self.start_daemon("--compaction-threshold", "0.001", "--compaction-cooldown", "0")
            self.delete(["k1", "k2"])
            failure = wait_until(lambda: self.status().get("maintenance_error"), "it has failed")
            self.assertIn(self.segment.name, failure)
            (entry,) = self.status()["maintenance"]["quarantined"]
            shown = f"quarantined   segment {entry['segment']}: {failure}"
            self.assertIn(shown, self.varve("status").stdout)


class Conclusions(Case):
    """A write must not conclude from a damaged bit that a row is other than it is."""

    def setUp(self):
        super().setUp()
        self.fields = {
            "id": {"type": "keyword"},
            "rev": {"type": "keyword"},
            "title": {"type": "text"},
            "price": {"type": "i64", "max_overlays": 0},
        }
        self.first = {"id": "k0", "rev": "1", "title": "old", "price": 10}

    def load(self):
        """Wide prices give the folded column a file of its own, with several pages."""
        prices = random.Random(1)
        others = [{"id": f"k{n}", "price": prices.getrandbits(62)} for n in range(1, 35000)]
        schema = {"key": "id", "content_hash": "rev", "fields": self.fields}
        self.create([self.first, *others], schema)

    def flipped_first_bit(self, representation, bit=1):
        path = self.index / max(self.artifacts())
        data = path.read_bytes()
        sections = layout.sections({path.name: data}, layout.Extent(path.name, 0, len(data)))
        at = dict(sections)[representation].start
        return path, altered(path, lambda _: data[:at] + bytes([data[at] ^ bit]) + data[at + 1 :])

    def assert_title_stays(self, path):
        self.fails("update", stdin=to_lines([{"id": "k0", "title": "new"}]), saying=path.name)

    def test_that_it_was_never_updated(self):
        self.load()
        self.varve("update", stdin=to_lines([{"id": "k0", "price": 999}]))
        path, damage = self.flipped_first_bit("updated")
        with damage:
            self.assert_title_stays(path)
            self.fails("upsert", stdin=to_lines([self.first]), saying=path.name)
        self.assertEqual(self.json("get", "k0"), self.first | {"price": 999})

    def test_that_it_has_no_unstored_text(self):
        self.fields["secret"] = {"type": "text", "stored": False}
        self.first["secret"] = "word"
        self.load()
        path, damage = self.flipped_first_bit("text", bit=2)
        with damage:
            self.assert_title_stays(path)


class LostJournal(Case):
    """The older journal stays, since the paused index keeps a segment in it."""

    def lose_the_newest(self):
        (*_, self.newest) = sorted(self.index.glob("*.journal"))
        self.newest.unlink()
        ring = self.index / "ring"
        ring.write_bytes(bytes(ring.stat().st_size))

    def test_the_loss_shows_after_a_kill_and_only_removing_the_ring_accepts_it(self):
        daemon = self.start_daemon()
        documents = prose(range(2000))
        self.create(documents[:3])
        self.varve("pause")
        self.upsert(documents[3:5])
        self.upsert(documents[5:6])
        daemon.kill()
        self.upsert(documents[6:])
        self.lose_the_newest()
        before = set(os.listdir(self.index))
        self.assertIn(self.newest.name, " ".join(self.json("verify", status=1)["problems"]))
        self.fails("search", "every", saying=self.newest.name)
        self.fails("delete", "k1", saying=self.newest.name)
        self.assertEqual(set(os.listdir(self.index)), before)

        (self.index / "ring").unlink()
        self.delete(["k1"])
        self.assert_sound()
        self.assert_holds(documents[:1] + documents[2:6])


if __name__ == "__main__":
    main()
