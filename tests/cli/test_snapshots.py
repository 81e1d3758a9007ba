"""Readers in other processes: what they see under writes and kills, and what their pins keep."""

import contextlib
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from support import BOOKS, Case, by_key, keys_of, main, prose, upserts, wait_until

WINDOW = 40
READERS = 3


def entry(step):
    return {"id": f"entry {step}", "body": "ledger " + "line " * (step % 7), "year": step}


def clock(step):
    return {"id": "clock", "body": "ledger", "year": step}


def operations_of(step):
    return [{"add": entry(step)}, {"delete": f"entry {step - WINDOW}"}, {"upsert": clock(step)}]


def state_after(step):
    """Every document follows from the clock, so a mixture of two generations cannot pass."""
    return by_key([clock(step), *map(entry, range(max(0, step - WINDOW + 1), step + 1))])


class UnderFire(Case):
    def setUp(self):
        super().setUp()
        self.create([clock(0), entry(0)])
        self.acknowledged = 0
        self.readers = [self.start_searcher() for _ in range(READERS)]
        self.answered = [0] * READERS
        self.is_over = threading.Event()

    def check(self, reply, least_step):
        self.assertNotIn("error", reply)
        documents = by_key(hit["doc"] for hit in reply["hits"])
        step = documents["clock"]["year"]
        self.assertEqual(documents, state_after(step))
        self.assertEqual((reply["total"], len(reply["hits"])), (len(documents),) * 2)
        self.assertGreaterEqual(step, least_step)
        return step

    def read(self, number):
        seen = 0
        while not self.is_over.is_set():
            reader, least_step = self.readers[number], max(seen, self.acknowledged)
            try:
                seen = self.check(reader.ask(text="ledger", limit=999, count=True), least_step)
                self.answered[number] += 1
            except ConnectionError:
                self.assertEqual(reader.wait(), -signal.SIGKILL, reader.messages())
                self.readers[number] = self.start_searcher()

    def write(self, client, step):
        with contextlib.suppress(ConnectionError):
            while not self.is_over.is_set():
                step += 1
                client.apply(operations_of(step))
                self.acknowledged = step
                if step % 25 == 0:
                    client.call("Merge", index="books", compact=step % 2 == 0)

    def let_run(self, workers, commits):
        steps, answers = self.acknowledged + commits, [count + 3 for count in self.answered]

        def has_advanced():
            for worker in workers:
                self.assertFalse(worker.done() and (worker.result() or "a worker ended early"))
            behind = any(now < goal for now, goal in zip(self.answered, answers, strict=True))
            return self.acknowledged >= steps and not behind

        wait_until(has_advanced, "the writer and every reader have advanced")

    def recovered_step(self):
        """Beginning a transaction makes the daemon recover first."""
        client = self.connect()
        client.call("Begin", index="books")
        client.call("Abort")
        reply = self.json("search", "ledger", "--limit", "999", "--count")
        step = self.check(reply, self.acknowledged)
        self.assertLessEqual(step, self.acknowledged + 1)
        return step

    def test_snapshots_are_whole_and_acknowledged_commits_survive(self):
        seed = random.randrange(1 << 32)
        print(f"seed {seed}")
        generator = random.Random(seed)
        with ThreadPoolExecutor(READERS + 1) as pool:
            try:
                readers = [pool.submit(self.read, number) for number in range(READERS)]
                for _ in range(12):
                    daemon = self.start_daemon("--compaction-cooldown", "0")
                    writer = pool.submit(self.write, self.connect(), self.recovered_step())
                    self.let_run([*readers, writer], generator.randrange(1, 60))
                    generator.choice(self.readers).child.kill()
                    self.let_run([*readers, writer], generator.randrange(1, 60))
                    daemon.kill()
                    writer.result()
            finally:
                self.is_over.set()
        for reader in readers:
            reader.result()
        self.start_daemon()
        self.assert_holds(state_after(self.recovered_step()).values())
        self.assert_sound()


class Pins(Case):
    def pins(self):
        return {pin["pid"]: pin for pin in self.status()["pins"]}

    def test_a_pin_outlives_compactions_and_restarts(self):
        daemon = self.start_daemon()
        documents = prose(range(1000))
        self.create(documents)
        pinned_files = self.artifacts()
        self.assertEqual(len(pinned_files), 1)
        pinned = self.start_searcher("--same-snapshot")
        before = pinned.ask(text="w1 w2 w3", count=True)

        for seed, end in enumerate([self.stop, lambda daemon: daemon.kill()], 1):
            self.rewrite_everything(seed)
            end(daemon)
            daemon = self.start_daemon()
        self.rewrite_everything(3)
        wait_until(lambda: len(self.artifacts()) == 2, "only the pin's and the head's files remain")
        self.assertLess(pinned_files, self.artifacts())
        pin = self.pins()[pinned.pid]
        self.assertEqual((pin["name"], pin["generation"], pin["refs"]), ("varve search", 2, 1))
        self.assertGreater(pin["held_bytes"], 0)
        after = pinned.ask(text="w1 w2 w3", count=True)
        self.assertEqual(after | {"took_us": 0}, before | {"took_us": 0})
        everything = pinned.ask(limit=9999)["hits"]
        self.assertEqual(by_key(hit["doc"] for hit in everything), by_key(documents))

        self.assertEqual(pinned.finish(), 0)
        wait_until(lambda: not pinned_files & self.artifacts(), "the pin's files are retired")

    def test_private_daemons_respect_a_pin(self):
        self.create(prose(range(1000)))
        pinned_files = self.artifacts()
        pinned = self.start_searcher("--same-snapshot")
        pinned.ask()
        self.rewrite_everything(1)
        self.assertLess(pinned_files, self.artifacts())
        pinned.kill()
        self.upsert(BOOKS)
        self.assertFalse(pinned_files & self.artifacts())

    def test_killed_readers_give_their_space_back(self):
        self.start_daemon()
        self.create()
        readers = []
        for seed in range(4):
            self.rewrite_everything(seed)
            readers.append(self.start_searcher("--same-snapshot"))
            readers[-1].ask()
        self.rewrite_everything(4)
        self.assertCountEqual(self.pins(), [reader.pid for reader in readers])
        for reader in readers:
            reader.kill()
        wait_until(lambda: len(self.artifacts()) == 1, "only the head's file remains")
        self.assertEqual(self.pins(), {})

    def test_an_idle_follower_holds_no_old_file(self):
        self.start_daemon()
        self.create(prose(range(1000)))
        old_files = self.artifacts()
        follower = self.start_searcher()
        self.assertEqual(follower.ask()["generation"], 2)
        self.rewrite_everything(1)
        wait_until(lambda: not old_files & self.artifacts(), "the old files are retired")
        self.upsert(BOOKS)
        self.assertEqual(keys_of(follower.ask(text="arctic")), ["b"])

    def test_a_follower_never_answers_from_a_dropped_index(self):
        self.start_daemon()
        self.create(BOOKS)
        follower = self.start_searcher()
        follower.ask()
        self.varve("drop")
        self.create()
        self.connect().apply(upserts(BOOKS[:1]))
        self.assertIn("dropped", follower.ask()["error"])


if __name__ == "__main__":
    main()
