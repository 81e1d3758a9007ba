"""Prepare, Commit and Abort on the bare socket, and what a failed call does to a transaction."""

import random

from served import Served
from support import BOOKS, VarlinkError, main, prose, upserts, wait_until

NEW = {"id": "new"}


class WithBooks(Served):
    def setUp(self):
        super().setUp()
        self.client.apply(upserts(BOOKS))


class Prepared(WithBooks):
    """The transaction has a file of its own, a delete and a checkpoint."""

    def setUp(self):
        super().setUp()
        self.documents = prose(range(1000))
        self.begin(self.documents, checkpoint={"name": "feed", "value": 1})
        self.client.call("Stage", operations=[{"delete": "a"}])
        self.reply = self.client.call("Prepare")

    def assert_left_no_trace(self, waiter):
        waiter.receive()
        self.assert_holds([*BOOKS, NEW])
        self.assertEqual(self.status()["checkpoints"], {})
        wait_until(lambda: not self.artifacts(), "its file has gone")

    def test_nothing_shows_and_others_wait_until_the_commit(self):
        result = self.reply["result"]
        self.assertEqual((self.reply["prepared"], result["committed"]), (True, False))
        self.assertEqual(result["accepted"], 1001)
        waiter = self.queue(upserts([NEW]))
        self.assertFalse(waiter.has_reply())
        self.assert_holds(BOOKS)
        self.assertTrue(self.client.call("Commit")["result"]["committed"])
        waiter.receive()
        self.assert_holds([*BOOKS[1:], *self.documents, NEW])
        self.assertEqual(self.status()["checkpoints"], {"feed": 1})

    def test_a_compaction_may_come_before_the_commit(self):
        self.varve("merge", "--compact")
        self.client.call("Commit")
        self.assert_holds([*BOOKS[1:], *self.documents])
        self.assert_sound()

    def test_abort(self):
        waiter = self.queue(upserts([NEW]))
        self.client.call("Abort")
        self.assert_left_no_trace(waiter)

    def test_a_disconnect_aborts(self):
        waiter = self.queue(upserts([NEW]))
        self.client.close()
        self.assert_left_no_trace(waiter)

    def test_so_does_the_death_of_the_daemon(self):
        self.daemon.kill()
        self.upsert([NEW])
        self.assert_holds([*BOOKS, NEW])
        self.assertEqual(self.artifacts(), set())

    def test_it_takes_no_more_operations(self):
        with self.refused("io.varve.Invalid"):
            self.client.call("Stage", operations=upserts([NEW]))
        with self.refused("io.varve.Invalid"):
            self.client.call("Commit")
        self.assert_holds(BOOKS)


class Failed(WithBooks):
    def test_a_rejection_fails_the_prepare_and_ends_the_transaction(self):
        self.begin([NEW, {}])
        reply = self.client.call("Prepare")
        self.assertFalse(reply["prepared"])
        self.assertEqual([error["index"] for error in reply["result"]["errors"]], [1])
        self.client.apply([{"delete": "a"}])
        self.assert_holds(BOOKS[1:])

    def test_a_failed_call_poisons_the_transaction_until_abort(self):
        self.begin([NEW], skip_bad=True)
        with self.refused("io.varve.Invalid"):
            self.client.call("Stage", operations="none")
        for method, parameters in [
            ("Stage", {"operations": []}),
            ("Prepare", {}),
            ("Commit", {}),
            ("Commit", {}),
            ("Begin", {"index": "books"}),
            ("Apply", {"index": "books", "operations": []}),
        ]:
            with self.subTest(method):
                with self.refused("io.varve.Invalid") as caught:
                    self.client.call(method, **parameters)
                self.assertIn("must be aborted", caught.exception.parameters["message"])
        self.connect().apply([{"delete": "a"}])
        self.client.call("Abort")
        self.client.apply([{"delete": "b"}])
        self.assert_holds(BOOKS[2:])

    def test_a_replacement_that_cannot_be_written_deletes_nothing(self):
        self.stop(self.daemon)
        self.start_daemon(under=["prlimit", "--fsize=4000000"])
        self.client = self.connect()
        with self.assertRaises(VarlinkError) as first:
            self.begin([{"id": "a", "padding": random.Random(1).randbytes(6_000_000).hex()}])
            self.client.call("Prepare")
        with self.refused(first.exception.name):
            self.client.call("Commit")
        self.client.call("Abort")
        self.client.apply(upserts([NEW]))
        self.assert_holds([*BOOKS, NEW])


if __name__ == "__main__":
    main()
