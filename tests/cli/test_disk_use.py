"""status splits an index's space by cause. test_steering.py sees a running job's share."""

import os
import shutil

from support import Case, main, prose, wait_until


def space_of(path):
    return path.stat().st_blocks * 512


class DiskUse(Case):
    def setUp(self):
        super().setUp()
        self.create(prose(range(1000)))
        self.varve("pause")
        (self.segment,) = self.index.glob("*.artifact")
        self.size = space_of(self.segment)

    def disk(self):
        """The causes that have any bytes. They must add up to what du finds within the index."""
        status = self.status()
        found = self.run_program(["du", "--summarize", "--block-size=1", self.index]).stdout
        self.assertEqual(status["disk_bytes"], int(found.split()[0]) - space_of(self.index))
        self.assertEqual(sum(status["disk"].values()), status["disk_bytes"])
        return {name.removesuffix("_bytes"): size for name, size in status["disk"].items() if size}

    def pin(self):
        reader = self.start_searcher("--same-snapshot")
        reader.ask()
        return reader

    def test_deletes_turn_live_bytes_dead_until_a_compaction(self):
        before = self.disk()
        self.assertEqual(set(before), {"live", "journal", "other"})
        self.assertAlmostEqual(before["live"], self.size, delta=4096)
        self.delete([f"k{n}" for n in range(250)])
        after = self.disk()
        self.assertAlmostEqual(after["dead"], self.size / 4, delta=4096)
        self.assertAlmostEqual(after["live"], self.size * 3 / 4, delta=8192)
        self.varve("compact")
        self.assertEqual(set(self.disk()), set(before))

    def test_a_small_commit_is_live_within_its_journal(self):
        before = self.disk()
        self.upsert(prose(range(1000, 1050)))
        after = self.disk()
        size = self.status()["segments"][1]["bytes"]
        self.assertEqual(after["live"] - before["live"], size)
        self.assertEqual(before["journal"] - after["journal"], size)

    def test_a_reader_pins_old_files_with_or_without_a_daemon(self):
        reader = self.pin()
        self.rewrite_everything(seed=1)
        (pin,) = (pin for pin in self.status()["pins"] if pin["pid"] == reader.pid)
        alone = self.disk()
        self.assertEqual((alone["pinned"], pin["held_bytes"]), (self.size, self.size))
        self.start_daemon()
        self.assertEqual(self.disk(), alone)
        reader.finish()
        wait_until(lambda: not self.segment.exists(), "it is retired")
        self.assertNotIn("pinned", self.disk())

    def test_a_file_that_nothing_names_yet_and_a_stranger(self):
        before = self.disk()
        shutil.copy(self.segment, self.index / f"{255:016x}.artifact")
        shutil.copy(self.segment, self.index / "notes")
        changes = {"in_progress": self.size, "other": before["other"] + self.size}
        self.assertEqual(self.disk(), before | changes)

    def test_a_file_that_is_set_aside_counts_once_while_it_has_both_names(self):
        self.pin()
        with self.segment.open("r+b") as file:
            os.pwrite(file.fileno(), b"damage", self.size // 2)
        self.varve("verify", "--repair")
        self.assertTrue(self.segment.exists())
        aside = sum(map(space_of, self.index.glob("*.damaged")))
        self.assertEqual(self.disk()["set_aside"], aside)


if __name__ == "__main__":
    main()
