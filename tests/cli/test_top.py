"""`varve top`: on a terminal, through a pipe, and while its daemon and indexes come and go."""

import re
import signal
import time

from served import Served
from support import BOOKS, SCHEMA, VARVE, main, prose, upserts, wait_until
from terminal import GIVEN_BACK, STYLE, TAKEN, Terminal, width_of

QUICKLY = ["--interval", "0.02"]


class OnTerminal(Served):
    def open(self, words, **environment):
        terminal = Terminal(words, **environment)
        self.addCleanup(terminal.close)
        return terminal

    def top(self, path, flags=QUICKLY, **environment):
        terminal = self.open([VARVE, "top", path, *flags], **environment)
        terminal.wait_for("live rows")
        return terminal

    def test_it_follows_commits_and_readers(self):
        terminal = self.top(self.index)
        self.client.apply(upserts(prose(range(10))))
        terminal.wait_for(r"live rows +10 ")
        peak = re.compile("commits/s[^l]*▇".encode())
        wait_until(lambda: peak.search(terminal.read()), "some frame has had the commit's mark")
        self.client.apply([{"delete": "k1"}])
        reader = self.start_searcher("--same-snapshot")
        reader.ask(text="fox")
        terminal.wait_for(rf"\nvarve search +{reader.pid} ")
        terminal.wait_for(r"\nsegment .*\n\d+ +10 .* 10% ")
        self.assertRegex(terminal.output.decode(errors="ignore"), STYLE)

    def test_every_way_out_gives_the_terminal_back(self):
        for way in (b"q", b"\x03", signal.SIGTERM):
            with self.subTest(way):
                terminal = self.top(self.root, NO_COLOR="1")
                self.assertNotEqual(terminal.modes(), terminal.usual_modes)
                (terminal.type if isinstance(way, bytes) else terminal.child.send_signal)(way)
                self.assertEqual(terminal.wait_for_exit(), 0)
                self.assertTrue(terminal.output.endswith(GIVEN_BACK))
                self.assertEqual(terminal.modes(), terminal.usual_modes)
                self.assertNotRegex(terminal.output.decode(), STYLE)

    def test_ctrl_z_gives_it_back_and_fg_takes_it_again(self):
        script = '"$0" top "$1"; echo suspended; read line; fg'
        terminal = self.open(["dash", "-mc", script, VARVE, self.index])
        terminal.wait_for("live rows")
        terminal.type(b"\x1a")
        wait_until(lambda: b"suspended" in terminal.read(), "the shell goes on")
        self.assertIn(GIVEN_BACK, terminal.output)
        self.assertEqual(terminal.modes(), terminal.usual_modes)
        terminal.type(b"\n")
        wait_until(lambda: terminal.read().count(TAKEN) == 2, "it draws again")
        terminal.type(b"q")
        self.assertEqual(terminal.wait_for_exit(), 0)

    def test_it_fits_each_new_size_at_once(self):
        for name in ["本" * 40, "\x1b[2J\n", *(f"shelf{n}" for n in range(12))]:
            self.client.call("Create", index=name, schema=SCHEMA)
        terminal = self.top(self.root, ["--interval", "3600"])
        terminal.wait_for(r"… \d+ more")
        for columns, rows in [(1, 1), (7, 3), (33, 40), (60, 12), (79, 23), (400, 60)]:
            terminal.resize(columns, rows)
            lines = wait_until(terminal.lines, f"it has drawn {rows} rows")
            self.assertLessEqual(max(map(width_of, lines)), columns, lines)
        terminal.wait_for(r"(?s)\\x1b\[2J.*shelf9.*本本")
        self.assertNotIn(b"\x1b[2J", terminal.output)

    def test_q_works_while_the_daemon_is_stuck(self):
        terminal = self.top(self.index)
        self.daemon.child.send_signal(signal.SIGSTOP)
        self.addCleanup(self.daemon.child.send_signal, signal.SIGCONT)
        terminal.wait_for("No answer for")
        terminal.type(b"q")
        self.assertEqual(terminal.wait_for_exit(), 0)


class ThroughPipe(Served):
    def follow(self, path):
        top = self.start([VARVE, "top", path, "--json", *QUICKLY])
        top.receive()
        return top

    def until(self, top, condition):
        """The lines up to the first that meets the condition."""
        lines = []
        wait_until(lambda: lines.append(top.receive()) or condition(lines[-1]), "top shows it")
        return lines

    def commit_and_count(self, top, numbers):
        client = self.connect()
        for n in numbers:
            client.apply(upserts(prose([n])))
        # A whole look must begin after the last reply.
        ended_us = time.time() * 1e6
        lines = [*self.until(top, lambda line: line["time_us"] > ended_us), top.receive()]
        events = [line["indexes"][0].get("events", {}) for line in lines]
        return sum(each["commit"]["count"] for each in events if "commit" in each)

    def test_each_commit_is_in_one_line_across_a_restart(self):
        self.client.apply(upserts(prose(range(3))))
        top = self.follow(self.index)
        self.assertEqual(self.commit_and_count(top, range(3, 12)), 9)
        self.stop(self.daemon)
        *_, down = self.until(top, lambda line: not line["daemon_up"])
        self.assertEqual(down["indexes"][0]["live_rows"], 12)
        self.start_daemon()
        self.assertEqual(self.commit_and_count(top, range(12, 16)), 4)

    def test_it_outlasts_a_dropped_index(self):
        of_index, of_root = self.follow(self.index), self.follow(self.root)
        self.client.call("Drop", index="books")
        self.until(of_index, lambda line: "error" in line["indexes"][0])
        self.until(of_root, lambda line: line["indexes"] == [])
        self.client.call("Create", index="books", schema=SCHEMA)
        self.client.apply(upserts(BOOKS))
        for top in (of_index, of_root):
            self.until(top, lambda line: [i.get("live_rows") for i in line["indexes"]] == [3])

    def test_with_no_daemon_it_starts_none_and_keeps_no_pin(self):
        self.stop(self.daemon)
        top = self.start([VARVE, "top", self.index, "--json", "--interval", "0.5"])
        self.assertFalse(top.receive()["daemon_up"])
        wait_until(lambda: self.status()["pins"] == [], "it holds nothing")
        self.assertTrue(top.is_running())

    def test_frames_are_plain_text(self):
        self.client.apply(upserts(BOOKS))
        shown = self.varve("top", "--frames", "3", *QUICKLY).stdout
        self.assertEqual(shown.count(f"varved {self.daemon.pid}, up"), 3)
        self.assertRegex(shown, r"commits/s +0 .*live rows +3 ")
        self.assertNotIn("\x1b", shown)


if __name__ == "__main__":
    main()
