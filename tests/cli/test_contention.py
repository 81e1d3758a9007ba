"""Several writers at once, a writer killed at work, and too few descriptors."""

import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import BOOKS, IS_LONG, VARVED, Case, by_key, main, prose, upserts, wait_until


class Clients(Case):
    def race_eight_clients(self, rounds):
        def write(client):
            generator = random.Random(client)
            commits = []
            for _ in range(rounds):
                keys = generator.sample(range(100), 100) + generator.sample(range(100), 20)
                batch = [{"id": str(key), "year": generator.getrandbits(60)} for key in keys]
                commits.append((self.upsert(batch)["generation"], batch))
            return commits

        self.create()
        with ThreadPoolExecutor(8) as pool:
            commits = [commit for each in pool.map(write, range(8)) for commit in each]
        newest = max(generation for generation, _ in commits)
        # Commits that wait together may share a generation.
        winners = [by_key(batch) for generation, batch in commits if generation == newest]
        reply = self.json("search", "--limit", "1000", "--count")
        self.assertEqual(reply["total"], 100)
        self.assertIn(by_key(hit["doc"] for hit in reply["hits"]), winners)
        self.assert_sound()

    def test_eight_upsert_the_same_keys_through_one_daemon(self):
        self.start_daemon()
        self.race_eight_clients(rounds=5)

    def test_eight_upsert_the_same_keys_through_private_daemons(self):
        self.race_eight_clients(rounds=2)

    def test_one_row_commits_with_256_descriptors(self):
        daemon = self.start_daemon(under=["prlimit", "--nofile=256:256"])
        self.create()
        reader, client = self.start_searcher(), self.connect()
        documents = [{"id": str(n), "body": f"row {n}"} for n in range(20000 if IS_LONG else 5000)]
        # No merges are slower than paused ones: each commit past the limit must wait for its own.
        slowed = range(1000, len(documents) if IS_LONG else 2000)
        most_segments = 0
        for count, document in enumerate(documents, 1):
            if count in (slowed.start, slowed.stop):
                client.call("Pause" if count in slowed else "Resume", index="books")
            client.apply(upserts([document]))
            if count - slowed.start in range(100):
                segments = client.call("Status", index="books")["status"]["segments"]
                most_segments = max(most_segments, len(segments))
            if count % 100 == 0:
                self.assertEqual(reader.ask(text="row", count=True)["total"], count)
        self.assertEqual(most_segments, 96)
        self.assertLess(len(os.listdir(f"/proc/{reader.pid}/fd")), 32)
        self.assert_holds(documents)
        self.stop(daemon)
        self.assertEqual(daemon.messages(), "")


class SecondWriter(Case):
    def test_a_second_daemon_on_a_root_is_refused(self):
        self.start_daemon()
        self.create()
        done = self.run_program([VARVED, "--root", self.root], status=1)
        self.assertIn(str(self.root), done.stderr)
        self.connect().apply(upserts(BOOKS))
        self.assert_holds(BOOKS)

    def test_a_private_writer_waits_for_another_and_says_so(self):
        self.create()
        first = self.start_verb("upsert")
        # Far more than a pipe and a batch hold, so its transaction has begun.
        documents = prose(range(10000))
        first.send(*documents)
        second = self.start_verb("delete", "k0")
        wait_until(lambda: "waiting for another writer" in second.messages(), "it says so")
        self.assertEqual(self.status()["generation"], 1)
        self.assertEqual((first.finish(), second.wait()), (0, 0))
        self.assert_holds(documents[1:])

    def test_a_public_daemon_is_busy_while_a_private_one_holds_the_index(self):
        self.create()
        private = self.start_verb("upsert")
        private.send(*prose(range(10000)))
        self.start_daemon()
        client = self.connect()
        with self.refused("io.varve.Busy"):
            client.apply(upserts(BOOKS))
        self.assertEqual(private.finish(), 0)
        client.apply(upserts(BOOKS))
        self.assertEqual(self.status()["live_rows"], 10003)


class KillInMidMerge(Case):
    def freeze_in_merge(self, daemon):
        """Leaves the daemon stopped with unpublished output on disk, unless the merge outran us."""
        inputs, generation = self.artifacts(), self.status()["generation"]
        client = self.connect()
        client.send("Merge", {"index": "books"})
        while not self.artifacts() - inputs and not client.has_reply():
            pass
        daemon.child.send_signal(signal.SIGSTOP)
        state = Path(f"/proc/{daemon.pid}/stat")
        wait_until(lambda: ") T " in state.read_text(), "the daemon has stopped")
        if self.json("search", "--limit", "0")["generation"] == generation:
            return True
        daemon.child.send_signal(signal.SIGCONT)
        client.receive()
        return False

    def test_a_restart_leaves_no_stray_file(self):
        daemon = self.start_daemon()
        documents = prose(range(8000))
        self.create(documents)
        for start in range(8000, 48000, 4000):
            documents += prose(range(start, start + 4000))
            self.upsert(documents[start:])
            inputs = self.artifacts()
            if self.freeze_in_merge(daemon):
                break
        else:
            self.skipTest("every merge finished before it could be interrupted")
        daemon.kill()
        self.assertLess(inputs, self.artifacts())

        self.start_daemon()
        wait_until(lambda: len(self.artifacts()) <= len(inputs), "the stray file is gone")
        self.assertEqual(len(self.json("merge")["segments"]), 1)
        wait_until(lambda: len(self.artifacts()) == 1, "only the merged segment is left")
        others = {
            path.name
            for path in self.index.iterdir()
            if path.suffix not in (".artifact", ".journal")
        }
        self.assertEqual(others, {"lock", "pins", "reserve", "ring"})
        self.assert_sound()
        self.assert_holds(documents)


if __name__ == "__main__":
    main()
