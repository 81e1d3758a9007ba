"""purge returns only once no file holds a deleted or replaced document."""

from support import BOOKS, Case, keys_of, main, prose, wait_until

# They share no run of letters with anything else, so compression leaves them as they are.
DELETED, REPLACED = "qzjxkvbpgm", "zyhfucdqlw"


class Purge(Case):
    def setUp(self):
        super().setUp()
        self.create([*BOOKS, *prose(range(20)), {"id": DELETED}, {"id": "x", "body": REPLACED}])

    def erase(self):
        self.delete([DELETED])
        self.upsert([{"id": "x"}])

    def traces(self):
        data = b"".join(path.read_bytes() for path in self.index.iterdir())
        return [text for text in (DELETED, REPLACED) if text.encode() in data]

    def pin(self):
        reader = self.start_searcher("--same-snapshot")
        reader.ask()
        return reader

    def test_no_trace_is_left(self):
        self.erase()
        self.assertEqual(self.traces(), [DELETED, REPLACED])
        self.assertIn("purged: 24 live rows and 0 deleted", self.varve("purge").stdout)
        self.assertEqual(self.traces(), [])
        self.assert_holds([*BOOKS, *prose(range(20)), {"id": "x"}])
        self.assert_sound()

    def test_a_timeout_names_the_pin_and_leaves_its_snapshot_whole(self):
        reader = self.pin()
        self.erase()
        for seconds in ("0", "0.05"):
            saying = f'"varve search" (pid {reader.pid}, generation 2)'
            self.assertEqual(self.fails("purge", "--timeout", seconds, saying=saying).stdout, "")
        self.assertEqual(keys_of(reader.ask(text=REPLACED)), ["x"])
        reader.finish()
        self.assertEqual(self.json("purge", "--timeout", "0")["deleted_rows"], 0)
        self.assertEqual(self.traces(), [])

    def test_without_one_it_waits_while_writes_go_on(self):
        self.start_daemon()
        reader = self.pin()
        self.erase()
        purge = self.start_verb("purge")
        wait_until(lambda: self.status()["deleted_rows"] == 0, "the rewrite is done")
        self.upsert([{"id": "meanwhile"}])
        self.assertTrue(purge.is_running())
        reader.kill()
        self.assertEqual(purge.wait(), 0)
        self.assertEqual(self.traces(), [])

    def test_an_idle_reader_that_follows_is_not_in_the_way(self):
        self.start_searcher().ask()
        self.erase()
        self.varve("purge")
        self.assertEqual(self.traces(), [])

    def test_a_soft_delete_can_still_be_undone(self):
        self.varve("delete", DELETED, "--soft")
        self.varve("purge")
        self.varve("undelete", DELETED)
        self.varve("get", DELETED)


if __name__ == "__main__":
    main()
