"""A writer whose daemon goes away, or whose call is cut short, says what that means."""

import os
import signal
import socket

import varve
from shop import SCHEMA, Shop
from support import Case, main


class Served(Shop):
    def before_opening(self):
        self.daemon = self.start_daemon()

    def freeze_daemon(self):
        os.kill(self.daemon.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, self.daemon.pid, os.WSTOPPED)

    def assert_is_lost(self, kind):
        """No later call may begin a transaction that lacks the first part."""
        self.assertRaisesRegex(kind, "must be aborted", self.writer.delete_document, "b")
        self.assertRaises(kind, self.writer.commit)
        self.writer.delete_document("c")
        self.writer.commit()
        self.assertEqual(self.live(), ["a", "b"])

    def test_a_daemon_that_dies_before_the_commit_has_committed_nothing(self):
        self.writer.delete_document("a")
        self.daemon.kill()
        with self.assertRaises(varve.UnavailableError) as caught:
            self.writer.upsert_document({"id": "d"})
        self.assertFalse(caught.exception.outcome_unknown)
        self.start_daemon()
        self.assert_is_lost(varve.UnavailableError)

    def test_a_daemon_that_dies_in_a_commit_leaves_it_unknown_and_not_repeated(self):
        def apply():
            self.writer.apply([{"delete": "a"}])

        for prepare, commit in [(self.writer.status, apply), (self.stage, self.writer.commit)]:
            prepare()
            self.freeze_daemon()
            outcome = self.beside(commit, until_in="_read_message")
            self.daemon.kill()
            with self.assertRaises(varve.UnknownOutcomeError) as caught:
                outcome()
            self.assertTrue(caught.exception.outcome_unknown)
            self.daemon = self.start_daemon()
            self.writer.commit()
            self.assertEqual(self.live(), ["a", "b", "c"])

    def stage(self):
        self.writer.delete_document("a")

    def test_a_restart_between_transactions_goes_unnoticed(self):
        self.stop(self.daemon)
        self.start_daemon()
        self.writer.apply([{"delete": "a"}])
        self.assertEqual(self.live(), ["b", "c"])

    def test_a_stream_that_raises_loses_its_transaction(self):
        self.stage()
        with self.assertRaises(ZeroDivisionError):
            self.writer.upsert_documents({"id": 9 // n, "pad": "x" * 99999} for n in (3, 2, 1, 0))
        self.assert_is_lost(varve.CancelledError)

    def test_a_stream_cannot_use_its_own_writer(self):
        with self.assertRaisesRegex(varve.InvalidError, "within"):
            self.writer.delete_documents(self.writer.commit() for _ in "a")
        self.assert_is_lost(varve.InvalidError)

    def test_ctrl_c_ends_a_wait_for_another_writer(self):
        with self.open_writer().transaction(), self.interrupted_in("_read_message"):
            self.stage()
        self.writer.delete_document("c")
        self.writer.commit()
        self.assertEqual(self.live(), ["a", "b"])

    def test_ctrl_c_in_a_commit_says_that_the_outcome_is_unknown(self):
        self.stage()
        self.freeze_daemon()
        with self.interrupted_in("_read_message") as caught:
            self.writer.commit()
        os.kill(self.daemon.pid, signal.SIGCONT)
        self.assertIn("unknown", caught.exception.__notes__[0])
        self.assertEqual(self.writer.commit().accepted_count, 0)

    def test_a_close_ends_another_threads_call(self):
        with self.open_writer().transaction():
            outcome = self.beside(self.stage, until_in="_read_message")
            self.writer.close()
            self.assertRaises(varve.ClosedError, outcome)

    def test_a_child_neither_commits_nor_ends_its_parents_transaction(self):
        def child():
            self.assertRaises(varve.ForkedError, self.writer.commit)
            self.assertEqual(self.writer.status()["live_rows"], 3)
            self.writer.close()

        self.stage()
        self.in_child(child)
        self.writer.commit()
        self.in_child(lambda: self.writer.apply([{"delete": "b"}]))
        self.assertEqual(self.live(), ["c"])


class FindingADaemon(Case):
    def create_with(self, **options):
        with varve.Writer(self.index, **options) as writer:
            writer.create(SCHEMA)

    def test_no_private_daemon_is_started_where_it_should_not_be(self):
        with varve.Writer(self.index) as writer:
            self.assertRaisesRegex(varve.NotFoundError, "no such index", writer.commit)
        with self.assertRaisesRegex(varve.UnavailableError, "no daemon answers"):
            self.create_with(private_daemon=False)
        with self.assertRaisesRegex(varve.UnavailableError, "absent cannot be started"):
            self.create_with(daemon_path=self.scratch / "absent")
        self.root.mkdir()
        (self.root / "managed").touch()
        self.assertRaisesRegex(varve.UnavailableError, "service", self.create_with)
        self.assertFalse(self.index.exists())

    def test_a_second_private_daemon_waits_for_the_first(self):
        self.create_with()
        first = self.enterContext(varve.Writer(self.index))
        second = self.enterContext(varve.Writer(self.index, lock_timeout_ms=20))
        first.commit()
        self.assertRaises(varve.BusyError, second.upsert_document, {"id": "a"})
        first.close()
        second.upsert_document({"id": "b"})
        self.assertEqual(second.commit().accepted_count, 1)

    def test_a_long_path_a_link_and_a_default_timeout(self):
        self.root = self.scratch / ("long" * 40)
        self.start_daemon()
        self.addCleanup(socket.setdefaulttimeout, None)
        socket.setdefaulttimeout(0)
        self.create_with(private_daemon=False)
        (self.scratch / "link").symlink_to(self.index)
        with varve.Writer(self.scratch / "link", private_daemon=False) as writer:
            self.assertEqual(writer.apply([{"upsert": {"id": "a"}}]).accepted_count, 1)


if __name__ == "__main__":
    main()
