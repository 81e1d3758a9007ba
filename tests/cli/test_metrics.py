"""`varve metrics` as promtool and a scraper read it, and the figures of `status` for people."""

import json
import os
import re
import shutil

from served import Served
from support import BOOKS, SCHEMA, VARVE, Case, from_lines, main, prose, upserts, wait_until

SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*")')


def parse(text):
    """The samples, in the shape that --json gives them."""
    lines = (SAMPLE.fullmatch(line) for line in text.split("\n")[:-1] if line[0] != "#")
    return [
        {
            "name": line[1],
            "labels": {name: json.loads(value) for name, value in LABEL.findall(line[2] or "")},
            "value": float(line[3]),
        }
        for line in lines
    ]


class Scraping(Case):
    def scrape(self, path):
        done = self.run_program([VARVE, "metrics", path])
        self.text, self.messages, self.samples = done.stdout, done.stderr, parse(done.stdout)

    def values(self, name, by="index", **labels):
        found = [
            (sample["labels"].get(by), sample["value"])
            for sample in self.samples
            if sample["name"] == f"varve_{name}" and labels.items() <= sample["labels"].items()
        ]
        self.assertEqual(len(found), len(dict(found)), f"a series is there twice: {found}")
        return dict(found)

    def value(self, name, **labels):
        (value,) = self.values(name, **labels).values()
        return value


class WithDaemon(Served, Scraping):
    def test_histograms_count_the_commits_that_were_made(self):
        self.scrape(self.index)
        syncs = self.value("sync_duration_seconds_count")
        for start in range(0, 21, 3):
            self.client.apply(upserts(prose(range(start, start + 3))))
        refused = self.client.call("Apply", index="books", operations=[{"add": {"id": "k0"}}])
        self.assertFalse(refused["result"]["committed"])
        self.scrape(self.index)
        self.assertEqual(self.value("commit_duration_seconds_count"), 7)
        self.assertEqual(self.value("committed_operations_total"), 21)
        self.assertEqual(self.value("rejected_operations_total"), 1)
        self.assertGreaterEqual(self.value("sync_duration_seconds_count"), syncs + 7)
        self.assertEqual((self.value("daemon_up"), self.value("live_rows")), (1, 21))

        activity = self.status()["activity"]
        commits = activity["events"]["commit"]
        expected = {
            bound / 1e6: sum(commits["buckets"][: n + 1])
            for n, bound in enumerate(activity["bounds_us"])
        }
        buckets = self.values("commit_duration_seconds_bucket", by="le")
        self.assertEqual({float(le): n for le, n in buckets.items()}, expected | {float("inf"): 7})
        self.assertEqual(self.value("commit_duration_seconds_sum"), commits["sum_us"] / 1e6)

    def test_promtool_accepts_awkward_names(self):
        names = ['say "hi"', "back\\slash", "two\nlines", "two\\x0alines", "\x1b[2J", "本{a=1}"]
        field = 'odd "field"\n'
        schema = {"key": "id", "fields": {"id": {"type": "keyword"}, field: {"type": "i64"}}}
        for name in names:
            self.client.call("Create", index=name, schema=schema)
            self.client.apply(upserts({"id": f"k{n}", field: n} for n in range(100)), index=name)
        self.client.apply([{"update": {"id": "k1", field: 7}}], index=names[0])
        shutil.copytree(self.index, self.root / os.fsdecode(b"bad\xff"))
        reader = self.start([VARVE, "search", self.index, "--requests", "-", "--same-snapshot"])
        reader.ask(text="")
        with (self.index / "pins").open("r+b") as pins:
            pins.seek(pins.read().index(b"varve search"))
            pins.write(b'"}\n\x1b\xff\\')
        self.scrape(self.root)
        labels = ['say "hi"', "back\\slash", "two\\x0alines", "two\\x5cx0alines", "\\x1b[2J"]
        self.assertEqual(
            self.values("live_rows"),
            dict.fromkeys([*labels, "本{a=1}"], 100) | {"books": 0, "bad\\xff": 0},
        )
        self.assertEqual(self.value("overlays", index=names[0]), 1)
        self.assertEqual(self.value("pins", index="books"), 1)
        self.assertNotIn("\x1b", self.text + self.varve("status").stdout)
        if not shutil.which("promtool"):
            self.skipTest("there is no promtool")
        self.run_program(["promtool", "check", "metrics"], stdin=self.text)

    def test_an_empty_root_still_tells_whether_the_daemon_is_up(self):
        self.client.call("Drop", index="books")
        self.scrape(self.root)
        self.assertEqual(self.samples, [{"name": "varve_daemon_up", "labels": {}, "value": 1}])
        self.stop(self.daemon)
        self.scrape(self.root)
        self.assertEqual(self.value("daemon_up"), 0)

    def test_a_stuck_reader_is_found_from_its_space(self):
        self.upsert(prose(range(1000)))
        stuck = self.start_searcher("--same-snapshot")
        stuck.ask(text="w1")
        self.rewrite_everything(1)
        fresh = self.start_searcher("--same-snapshot")
        fresh.ask(text="w1")
        wait_until(lambda: not self.status()["running_jobs"], "it is idle")
        held = max(pin["held_bytes"] for pin in self.status()["pins"])
        self.scrape(self.index)
        self.assertEqual(self.value("largest_pin_held_bytes"), held)
        self.assertGreater(self.value("disk_bytes", cause="pinned"), 0)
        shown = self.varve("status").stdout
        self.assertRegex(shown, r"\non disk .*\n  live data +[\d.]+ KiB")
        self.assertRegex(shown, r"\n  held by pins +[\d.]+ [KM]iB +<?\d+% ")
        holders = re.findall(r"\nvarve search +(\d+) +\d+ +\d+ s +([\d.]+) ", shown)
        self.assertEqual([int(pid) for pid, _ in holders], [stuck.pid, fresh.pid])

    def test_status_tells_people_where_the_time_went(self):
        for book in BOOKS:
            self.client.apply(upserts([book]))
        shown = self.varve("status").stdout
        self.assertIn(f"pid {self.daemon.pid}, up ", shown)
        self.assertRegex(shown, r"\ncommit +3( +<?[\d.]+ [µm]?s){4}\n")
        shares = re.findall(r"\n  (wait|stage|build|stall|sync) .* <?(\d+)% ", shown)
        self.assertEqual([step for step, _ in shares], ["wait", "stage", "build", "stall", "sync"])
        self.assertAlmostEqual(sum(int(share) for _, share in shares), 100, delta=4)


class WithoutDaemon(Scraping):
    def test_readers_give_the_gauges_and_no_counter(self):
        self.create(prose(range(1000)))
        self.delete(["k1", "k2"])
        self.scrape(self.root)
        self.assertEqual(self.value("daemon_up"), 0)
        self.assertEqual((self.value("live_rows"), self.value("deleted_rows")), (998, 2))
        self.assertEqual(
            sum(self.values("disk_bytes", by="cause").values()), self.status()["disk_bytes"]
        )
        self.assertNotRegex(self.text, "counter|histogram|_jobs")
        self.assertEqual(from_lines(self.varve("metrics", "--json").stdout), self.samples)

    def test_an_unreadable_index_hides_no_other(self):
        self.create(prose(range(1000)))
        other = [VARVE, "create", self.root / "other", "--schema", "-"]
        self.run_program(other, stdin=json.dumps(SCHEMA))
        (segment,) = self.index.glob("*.artifact")
        segment.unlink()
        self.scrape(self.root)
        self.assertEqual(self.values("index_readable"), {"books": 0, "other": 1})
        self.assertEqual(self.values("segments"), {"other": 0})
        self.assertIn(segment.name, self.messages)

    def test_a_missing_directory_is_a_failure(self):
        self.assertEqual(self.fails("metrics", saying="No such file").stdout, "")


if __name__ == "__main__":
    main()
