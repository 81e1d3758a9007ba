"""varve-trace against a real daemon."""

import os
import re
import signal
from collections import Counter

from served import Served
from support import SCHEMA, Case, from_lines, main, prose, upserts, wait_until

TRACER = os.environ["VARVE_TRACE"]
WITHOUT_PRIVILEGE = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []


def counts_of(report):
    return Counter({(each["index"], each["event"]): each["count"] for each in report["histograms"]})


class Tracing(Served):
    def attach(self, *arguments):
        tracer = self.start([TRACER, *arguments])
        wait_until(tracer.messages, "it has attached")
        if re.search("not permitted|not implemented", tracer.messages()):
            self.skipTest(tracer.messages())
        self.assertIn(f"attached to pid {self.daemon.pid};", tracer.messages())
        return tracer

    def output(self, tracer):
        text = (tracer.unread + tracer.child.stdout.read()).decode()
        self.assertEqual(tracer.wait(), 0, tracer.messages())
        return text

    def commit(self, count, index="books"):
        for n in range(count):
            self.client.apply(upserts(prose([2 * n, 2 * n + 1])), index=index)

    def test_it_counts_the_commits_and_ends_with_the_daemon(self):
        self.client.call("Create", index="other", schema=SCHEMA)
        self.commit(2)
        tracer = self.attach(self.root, "--json", "--slow", "1000000")
        self.commit(25)
        self.commit(3, index="other")
        self.client.call("Merge", index="books")
        self.stop(self.daemon)
        (report,) = from_lines(self.output(tracer))
        counts = counts_of(report)
        self.assertEqual((counts["books", "commit"], counts["other", "commit"]), (25, 3))
        self.assertGreaterEqual(counts["books", "sync"], 25)
        self.assertGreaterEqual(counts["books", "merge"], 1)
        self.assertEqual(report["histograms"][0]["amount"], 50)
        self.assertEqual((report["lost_slow_events"], report["lost_counts"]), (0, 0))

    def test_one_index_s_events_fall_in_their_buckets_and_intervals(self):
        self.client.call("Create", index="other", schema=SCHEMA)
        tracer = self.attach(self.index, "--json", "--slow", "0", "--interval", "0.02")
        lines = []
        for _ in range(3):
            self.commit(2)
            self.commit(1, index="other")
            wait_until(lambda: lines.append(tracer.receive()) or "histograms" in lines[-1], "due")
        self.stop(self.daemon)
        lines += from_lines(self.output(tracer))
        slow = [line for line in lines if line["type"] == "slow"]
        histograms = [each for line in lines for each in line.get("histograms", [])]
        self.assertEqual({each["index"] for each in slow + histograms}, {"books"})
        listed = Counter(2 ** e["duration_us"].bit_length() for e in slow if e["event"] == "commit")
        counted = Counter()
        for each in histograms:
            if each["event"] == "commit":
                counted.update({bucket["below_us"]: bucket["count"] for bucket in each["buckets"]})
        self.assertEqual((+counted, listed.total()), (listed, 6))

    def test_events_that_it_was_too_slow_to_list_are_still_counted(self):
        tracer = self.attach("--pid", str(self.daemon.pid), "--json", "--slow", "0")
        tracer.child.send_signal(signal.SIGSTOP)
        for _ in range(4000):
            self.client.call("Search", index="books", request={})
        self.stop(self.daemon)
        tracer.child.send_signal(signal.SIGCONT)
        *slow, report = from_lines(self.output(tracer))
        self.assertEqual(counts_of(report)["books", "search"], 4000)
        self.assertGreater(report["lost_slow_events"], 0)
        self.assertEqual(len(slow) + report["lost_slow_events"], counts_of(report).total())

    def test_people_get_a_report_on_ctrl_c(self):
        name = "a\x1b[2J"
        self.client.call("Create", index=name, schema=SCHEMA)
        tracer = self.attach(self.root, "--slow", "0", "--index", name)
        self.commit(4, index=name)
        self.client.call("Status", index=name)
        tracer.child.send_signal(signal.SIGINT)
        shown = self.output(tracer)
        self.assertRegex(shown, r"\d\d:\d\d:[\d.]+  commit +[\d.]+ \w+  a\\x1b\[2J, 2 operations\n")
        self.assertRegex(shown, r"\ncommit in a\\x1b\[2J: 4 events, mean .*, 8 operations\n  under")
        self.assertNotIn("\x1b", shown)

    def test_it_stops_after_its_duration_and_refuses_what_is_no_daemon(self):
        tracer = self.attach(self.root, "--json", "--duration", "0.05", "--index", "absent")
        (report,) = from_lines(self.output(tracer))
        self.assertEqual(report["histograms"], [])
        self.assertGreaterEqual(report["interval_us"], 50_000)
        done = self.run_program([TRACER, "--pid", str(os.getpid())], status=1)
        self.assertIn("not varved", done.stderr)
        self.stop(self.daemon)
        self.assertIn("no daemon answers", self.run_program([TRACER, self.root], status=1).stderr)


class Refusals(Case):
    def test_without_the_privilege_it_says_what_it_needs(self):
        self.start_daemon()
        done = self.run_program([*WITHOUT_PRIVILEGE, TRACER, self.root], status=1)
        self.assertRegex(done.stderr, r"^varve-trace: not permitted .* root, or with CAP_SYS_ADMIN")
        self.assertEqual(done.stdout, "")

    def test_wrong_usage(self):
        for line, named in [
            ("", "--pid"),
            ("root --pid 1", "only one"),
            ("root extra", "extra"),
            ("--pid 1.5", "1.5"),
            ("root --slow -1", "milliseconds"),
            ("root --interval 0", "0.01"),
            ("root --duration", "needs a value"),
            ("root --nonsense", "--nonsense"),
            ("root --dur 1", "did you mean --duration"),
            ("root -zy", "-z"),
        ]:
            with self.subTest(line):
                self.assertIn(named, self.run_program([TRACER, *line.split()], status=2).stderr)
        self.assertIn("Example", self.run_program([TRACER, "--help"]).stdout)


if __name__ == "__main__":
    main()
