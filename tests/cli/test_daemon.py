"""Starting and stopping daemons, and which one a writing verb uses."""

import os
import shutil
import signal
import stat

from support import BOOKS, SCHEMA, VARVE, VARVED, Case, main, prose, to_lines, upserts, wait_until


class PublicDaemon(Case):
    def test_the_socket_is_closed_to_other_users(self):
        self.start_daemon()
        self.assertEqual(stat.S_IMODE((self.root / "varve.sock").stat().st_mode), 0o660)

    def test_a_signal_stops_it_cleanly_and_aborts_open_transactions(self):
        self.create(BOOKS)
        for number in (signal.SIGTERM, signal.SIGINT):
            with self.subTest(number.name):
                daemon = self.start_daemon()
                idle, client = self.connect(), self.connect()
                idle.call("List")
                client.call("Begin", index="books")
                client.call("Stage", operations=[{"delete": "a"}])
                daemon.child.send_signal(number)
                self.assertEqual(daemon.wait(), 0, daemon.messages())
                self.assertFalse((self.root / "varve.sock").exists())
                self.assert_holds(BOOKS)
                self.assert_sound()

    def test_a_stale_socket_stops_neither_kind_of_daemon(self):
        self.create()
        self.start_daemon().kill()
        self.assertTrue((self.root / "varve.sock").exists())
        self.assertIsNone(self.status()["io_backend"])
        self.upsert(BOOKS[:1])
        self.start_daemon()
        self.connect().apply(upserts(BOOKS[1:]))
        self.assert_holds(BOOKS)

    def test_a_managed_root_reports_that_the_service_is_down(self):
        self.create(BOOKS)
        (self.root / "managed").touch()
        for words in (["delete", "a"], ["upsert"], ["merge"], ["compact"], ["drop"]):
            self.fails(*words, stdin='{"id": "a"}', saying="service for this root is down")
        self.assertEqual(self.status()["live_rows"], 3)
        self.assert_holds(BOOKS)
        self.start_daemon()
        self.varve("delete", "a")
        self.assert_holds(BOOKS[1:])

    def test_a_path_too_long_for_a_socket_address(self):
        self.root = self.scratch / ("long " * 30) / ("path " * 30)
        self.start_daemon()
        (self.root / "managed").touch()
        self.create(BOOKS)
        self.assertIsNotNone(self.status()["io_backend"])
        self.assert_holds(BOOKS)

    def test_dead_rows_past_the_threshold_go_unasked(self):
        self.start_daemon("--compaction-threshold", "0.1", "--compaction-cooldown", "0")
        documents = prose(range(100))
        self.create(documents)
        self.delete(document["id"] for document in documents[:15])
        wait_until(lambda: self.status()["physical_rows"] == 85, "the segment is compacted")
        self.assert_holds(documents[15:])

    def test_a_killed_command_loses_its_transaction_and_nothing_else(self):
        self.start_daemon()
        self.create(BOOKS)
        writer = self.start_verb("upsert")
        # Far more than a pipe and a batch hold, so the daemon has staged some of it.
        writer.send(*prose(range(10000)))
        writer.kill()
        self.delete(["a"])
        self.assert_holds(BOOKS[1:])
        self.assertEqual(self.artifacts(), set())

    def test_a_command_whose_daemon_dies_says_that_nothing_was_committed(self):
        daemon = self.start_daemon()
        self.create(BOOKS)
        writer = self.start_verb("upsert")
        writer.send(*prose(range(10000)))
        daemon.kill()
        self.assertEqual(writer.finish(), 1)
        self.assertIn("nothing was committed", writer.messages())
        self.assert_holds(BOOKS)


class PrivateDaemon(Case):
    def test_it_leaves_nothing_in_the_root_but_the_index(self):
        self.create(BOOKS)
        self.assertEqual(os.listdir(self.root), ["books"])

    def test_it_is_found_on_the_path_if_not_beside_the_command(self):
        words = [shutil.copy(VARVE, self.scratch), "create", self.index, "--schema", "-"]
        environment = os.environ | {"PATH": os.path.dirname(VARVED)}
        self.run_program(words, stdin=to_lines([SCHEMA]), env=environment)
        self.assertEqual(self.status()["generation"], 1)

    def test_it_goes_with_a_killed_command(self):
        self.create(BOOKS)
        writer = self.start_verb("upsert")
        writer.send(*prose(range(10000)))
        writer.kill()
        self.delete(["a"])
        self.assert_holds(BOOKS[1:])
        self.assertEqual(self.artifacts(), set())

    def test_it_finishes_due_merges_before_it_exits(self):
        self.create()
        documents = [{"id": str(n)} for n in range(20)]
        for document in documents:
            self.upsert([document])
        self.assertLess(len(self.status()["segments"]), 10)
        self.assert_holds(documents)


if __name__ == "__main__":
    main()
