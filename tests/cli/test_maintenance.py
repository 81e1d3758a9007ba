"""Compaction, on request and by itself, as the log and `status` tell it."""

import random

from support import Case, main, prose, wait_until

IDLE = {"running": [], "due": [], "failing": [], "quarantined": []}


def keys(numbers):
    return [f"k{n}" for n in numbers]


def padded(size):
    """A thousand documents that cannot be compressed below `size` bytes each."""
    generator = random.Random(size)
    return [{"id": key, "padding": generator.randbytes(size).hex()} for key in keys(range(1000))]


class Maintenance(Case):
    def setUp(self):
        super().setUp()
        self.create(prose(range(1000)))

    def jobs(self, name):
        return wait_until(lambda: self.status()["maintenance"][name], f"a job is {name}")

    def test_one_segment_within_a_budget(self):
        self.upsert(prose(range(1000, 2000)))
        self.delete(keys([0, 1000]))
        first, second = (segment["id"] for segment in self.status()["segments"])
        status = self.json("compact", "--segment", second, "--memory-budget-mb", "1")
        dead = {segment["id"]: segment["deleted_rows"] for segment in status["segments"]}
        self.assertEqual((dead.pop(first), list(dead.values())), (1, [0]))
        self.fails("compact", "--segment", second, saying=second)
        self.assert_sound()

    def test_a_compaction_is_logged_and_the_next_is_due_after_the_cooldown(self):
        daemon = self.start_daemon("--compaction-cooldown", "3600")
        self.delete(keys(range(290)))
        wait_until(lambda: self.status()["maintenance"] == IDLE, "it is idle")
        self.assertEqual(self.status()["deleted_rows"], 290)
        self.delete(keys(range(400)))
        self.assertRegex(
            wait_until(daemon.messages, "it has logged"),
            r"books: compacted 1 segment: 1000 input rows, 400 removed \(40\.0%\), "
            r"600 output rows, \d+ ms\n$",
        )
        wait_until(lambda: self.status()["maintenance"] == IDLE, "it is idle")
        self.delete(keys(range(700)))
        status = self.status()
        (segment,) = status["segments"]
        (due,) = (job for job in status["maintenance"]["due"] if job["kind"] == "compaction")
        self.assertEqual((due["segments"], segment["deleted_rows"]), ([segment["id"]], 300))
        self.assertGreater(due["in_seconds"], 3000)
        shown = rf"\ndue +compaction of segment {segment['id']}, in \d+ min\n"
        self.assertRegex(self.varve("status").stdout, shown)

    def test_a_threshold_of_zero_leaves_nothing_due(self):
        self.start_daemon("--compaction-threshold", "0")
        self.delete(keys(range(900)))
        wait_until(lambda: self.status()["maintenance"] == IDLE, "it is idle")
        self.assertEqual(self.status()["deleted_rows"], 900)

    def test_a_slowed_compaction_shows_as_running_and_stops_with_the_daemon(self):
        self.upsert(padded(20000))
        self.varve("merge", "--compact")
        before = self.artifacts()
        daemon = self.start_daemon("--compaction-rate-mb", "1")
        self.delete(keys(range(0, 1000, 2)))
        wait_until(
            lambda: "running       compaction of segment" in self.varve("status").stdout,
            "it runs",
        )
        self.assertIn("compaction", [job["kind"] for job in self.jobs("running")])
        self.stop(daemon)
        self.assertEqual((self.status()["deleted_rows"], self.artifacts()), (500, before))

    def test_a_failing_compaction_shows_its_cause_and_its_retry(self):
        self.upsert(padded(8000))
        self.start_daemon(under=["prlimit", "--fsize=4000000"])
        self.delete(keys(range(0, 1000, 3)))
        (job,) = self.jobs("failing")
        self.assertEqual(job["attempts"], 1)
        self.assertRegex(
            self.varve("status").stdout,
            r"\nfailing +rewrite of segment \d+, after 1 attempt, to be retried in \d+ s: .*large",
        )


if __name__ == "__main__":
    main()
