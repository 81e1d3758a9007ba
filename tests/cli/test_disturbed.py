"""Someone changes an index's files while a daemon has it open."""

import os
import shutil

from support import BOOKS, SCHEMA, Case, main, prose, to_lines, upserts, wait_until


class Disturbed(Case):
    def setUp(self):
        super().setUp()
        self.daemon = self.start_daemon()

    def test_a_renamed_index_is_served_under_its_new_name(self):
        self.create(BOOKS[:1])
        old = self.index
        old.rename(self.root / "moved")
        old.symlink_to("moved")
        self.upsert(BOOKS[1:])
        self.assert_holds(BOOKS)

    def restore(self, removes_first):
        self.create(BOOKS[:1])
        copy = shutil.copytree(self.index, self.scratch / "copy")
        self.upsert(BOOKS[1:2])
        for path in self.index.iterdir() if removes_first else ():
            path.unlink()
        shutil.copytree(copy, self.index, dirs_exist_ok=True)
        self.upsert(BOOKS[2:])
        self.stop(self.daemon)
        self.assert_holds([BOOKS[0], BOOKS[2]])
        self.assert_sound()

    def test_a_commit_after_a_restore_is_kept(self):
        self.restore(removes_first=True)

    def test_a_commit_after_a_restore_over_the_files_is_kept(self):
        self.restore(removes_first=False)

    def test_a_truncated_segment_is_named_and_the_daemon_lives(self):
        self.create(prose(range(2000)))
        (name,) = self.artifacts()
        os.truncate(self.index / name, 1000)
        with self.refused("io.varve.Corrupt"):
            self.connect(name="search.sock").call("Search", index="books", request={"text": "w1"})
        self.fails("upsert", stdin=to_lines(BOOKS), saying=name)
        self.fails("merge", saying=name)
        self.assertTrue(self.daemon.is_running())

    def test_a_restore_during_a_transaction_is_read_and_fails_the_commit(self):
        self.create(BOOKS[:1])
        self.varve("backup", self.scratch / "copy")
        self.upsert(BOOKS[1:2])
        client = self.connect()
        client.call("Begin", index="books")
        client.call("Stage", operations=upserts(BOOKS[2:]))
        shutil.rmtree(self.index)
        (self.scratch / "copy").rename(self.index)
        self.assertEqual(
            client.call("Get", index="books", keys=["a", "b"])["documents"], [BOOKS[0], None]
        )
        with self.refused("io.varve.Cancelled"):
            client.call("Commit")
        client.apply(upserts(BOOKS[2:]))
        self.assert_holds([BOOKS[0], BOOKS[2]])

    def test_a_watch_outlives_the_ring(self):
        self.create(BOOKS[:1])
        watcher = self.connect()
        watcher.send("Watch", {"index": "books"}, more=True)
        watcher.receive()
        (self.index / "ring").unlink()
        self.upsert(BOOKS[1:])
        while watcher.receive()["parameters"]["live_rows"] < len(BOOKS):
            continue

    def test_maintenance_goes_on_after_a_refused_drop(self):
        self.create(BOOKS, {**SCHEMA, "soft_delete_retention_seconds": 1})
        self.varve("delete", "a", "--soft")
        (self.index / "notes").touch()
        self.fails("drop", saying="notes")
        wait_until(lambda: self.status()["live_rows"] == 2, "the soft delete has expired")


if __name__ == "__main__":
    main()
