"""A missing, truncated or altered file is named, and no rewrite copies the damage."""

import contextlib
import os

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


if __name__ == "__main__":
    main()
