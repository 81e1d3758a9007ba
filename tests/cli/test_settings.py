"""The daemon's settings: the file, the flags, and reloading."""

import os
import re
import signal
from pathlib import Path

from support import SCHEMA, VARVED, Case, main, prose, upserts, wait_until

SHIPPED = Path(__file__).resolve().parents[2] / "daemon/settings/varved.conf"


class Settings(Case):
    def check(self, content, *flags, status=0):
        path = self.file("varved.conf", content)
        words = [VARVED, "--config", path, "--check-config", *flags]
        return self.run_program(words, status=status).stderr

    def serve(self, content, *flags):
        self.daemon = self.start_daemon("--config", self.file("varved.conf", content), *flags)
        self.client = self.connect()

    def reload(self, content, ending="reloaded"):
        """Returns what the daemon logged about it."""
        self.file("varved.conf", content)
        before = len(self.daemon.messages())
        self.daemon.child.send_signal(signal.SIGHUP)
        wait_until(lambda: ending in self.daemon.messages()[before:], ending)
        return self.daemon.messages()[before:]

    def changes(self, content):
        """The settings in which the content differs from those in force."""
        return re.findall(r"([\w-]+) (?:has changed|changes only)", self.reload(content))

    def test_the_file_as_people_type_it(self):
        self.serve("compaction-threshold = 0.5\nlog-level = info\n")
        self.assertEqual(self.changes(""), ["compaction-threshold"])
        self.reload("compaction-threshold = 0.5")
        for content in (
            "compaction-threshold=.5",
            "\ufeffcompaction-threshold = 0.5\r\n\r\nlog-level = info\r\n",
            "  Compaction_Threshold\t=\t5e-1  \nLOG_LEVEL = Info",
            "--compaction-threshold=0.5",
            'compaction-threshold = "0.5" # half\n',
            "compaction-threshold = '0.5'; half\n",
            "# it's = this\n  ; or that\ncompaction-threshold = 0.5 # or 0.6 # or so\n",
            "compaction-threshold = 0.5 ; half\nwrite-group = # none\n",
        ):
            with self.subTest(content):
                self.assertEqual(self.check(content), "")
                self.assertEqual(self.changes(content), [])

    def test_a_comment_is_no_part_of_a_path(self):
        for value, name in [("{}#1;2 # here", "a#1;2"), ("{} ; here", "a"), ('"{} #1"', "a #1")]:
            with self.subTest(value):
                path = self.file("varved.conf", "root = " + value.format(self.scratch / "a"))
                daemon = self.start([VARVED, "--config", path])
                (socket,) = wait_until(lambda: [*self.scratch.glob("*/varve.sock")], "it listens")
                self.stop(daemon)
                self.assertEqual(socket.parent.name, name)

    def test_a_wrong_setting_names_its_file_line_and_allowed_values(self):
        for line, saying in [
            ("compaction-threshold = 30%", 'a number from 0 to 1, not "30%"'),
            ("compaction-threshold = 0,3", "a number from 0 to 1"),
            ("compaction-threshold = nan", "a number from 0 to 1"),
            ("compaction-threshold =", "a number from 0 to 1"),
            ("search-timeout = 0", "a number from 0.001 to 86400"),
            ("bulk-nice = 1.5", "a whole number from 0 to 19"),
            ("io-backend = aio", 'auto, uring or posix, not "aio"'),
            ("metrics = \x1b[2J", r'off or on, not "\x1b[2J"'),
            ("write-group = no such group", "`getent group`"),
            ("root = indexes", "begins with /"),
            ("threshold = 0.3", '"threshold" is not a setting; those are root, '),
            ("[varved]", "expected NAME = VALUE"),
            ('metrics = "on', "quotation mark"),
            ("log_level = info", "set on line 2 already"),
            ("# one\rmetrics = on", "CR alone"),
        ]:
            with self.subTest(line):
                message = self.check(f"# first\nlog-level = info\n\n{line}\n", status=2)
                self.assertIn(f"{self.scratch}/varved.conf:4: ", message)
                self.assertIn(saying, message)

    def test_a_file_that_cannot_be_read(self):
        self.assertIn("UTF-8", self.check("metrics = on".encode("utf-16"), status=2))
        self.assertIn("limit of 1 MiB", self.check("\n" * (2**20 + 1), status=2))
        os.mkfifo(self.scratch / "pipe")
        for name in ("absent", "pipe", "."):
            done = self.run_program([VARVED, "--root", self.root, "--config", name], status=2)
            self.assertIn(f"{name}: cannot read", done.stderr)
        self.assertFalse(self.root.exists())

    def test_flags_override_the_file_even_after_a_reload(self):
        flags = ("--io-backend", "posix", "--search-timeout", "9")
        self.serve(f"root = {self.scratch}/other\nio-backend = uring\nmetrics = off", *flags)
        self.create()
        self.assertEqual(self.status()["io_backend"], "posix")
        self.assertNotIn("activity", self.status())
        self.assertEqual(self.changes("search-timeout = 5\nmetrics = off"), [])
        self.assertIn("--bulk-nice takes", self.check("", "--bulk-nice", "20", status=2))

    def make_dead_rows(self):
        self.client.call("Create", index="books", schema=SCHEMA)
        self.client.apply(upserts(prose(range(100))))
        self.client.apply([{"delete_where": "year:<20"}])

    def test_a_reload_reaches_an_open_index(self):
        self.serve("compaction-cooldown = 86400")
        self.make_dead_rows()
        self.assertEqual(self.status()["maintenance"]["due"], [])
        self.reload("compaction-cooldown = 86400\ncompaction-threshold = 0.1")
        wait_until(lambda: self.status()["physical_rows"] == 80, "the threshold is lower")
        self.client.apply([{"delete_where": "year:<40"}])
        self.assertEqual(self.status()["physical_rows"], 80)
        self.reload("compaction-cooldown = 0\ncompaction-threshold = 0.1")
        wait_until(lambda: self.status()["physical_rows"] == 60, "the cooldown is over")

    def test_a_reload_reaches_a_closed_index(self):
        self.create(prose(range(100)))
        self.varve("delete", "--where", "year:<20")
        self.serve("")
        self.reload("compaction-threshold = 0.1")
        wait_until(lambda: self.status()["physical_rows"] == 80, "it is compacted")

    def test_a_reload_changes_the_search_timeout(self):
        self.serve("")
        self.client.call("Create", index="books", schema=SCHEMA)
        self.client.apply(upserts(prose(range(100))))
        request = {"query": "body:w* " * 500, "count": True}
        self.reload("search-timeout = 0.001")
        with self.refused("io.varve.Timeout"):
            self.client.call("Search", index="books", request=request)

    def test_a_bad_reload_keeps_all_the_old_settings(self):
        self.serve("search-timeout = 5")
        logged = self.reload("search-timeout = 6\nmetrics = maybe", "the old settings stay")
        self.assertIn("varved.conf:2: metrics is off or on", logged)
        self.assertEqual(self.changes("search-timeout = 5"), [])

    def test_what_needs_a_restart_stays_as_it_was(self):
        self.serve("")
        self.create()
        self.assertIn("metrics changes only on a restart", self.reload("metrics = off"))
        self.assertIn("activity", self.status())

    def test_the_shipped_file_has_every_setting_with_its_default(self):
        content = re.sub(r"^#(?=[a-z])", "", SHIPPED.read_text(), flags=re.M)
        known = re.search(r"those are (.*);", self.check("x = 1", status=2))[1].split(", ")
        self.assertCountEqual(re.findall(r"^([\w-]+) =", content, re.M), known)
        usage = self.run_program([VARVED, "--help"]).stdout
        self.assertEqual([name for name in known if f"  --{name} " not in usage], [])
        self.serve(SHIPPED.read_text())
        self.assertEqual(self.changes(content), [])


if __name__ == "__main__":
    main()
