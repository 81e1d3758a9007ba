"""What the daemon logs, and in what form."""

import re
import signal

from support import SCHEMA, VARVED, Case, main, upserts, wait_until

# journald names its stream in the environment, by device and inode.
AS_JOURNAL = ["sh", "-c", 'JOURNAL_STREAM=$(stat -Lc %d:%i /proc/self/fd/2) exec "$@"', "-"]


class Logging(Case):
    def merge(self, name="books"):
        client = self.connect()
        client.call("Create", index=name, schema=SCHEMA)
        for key in "ab":
            client.apply(upserts([{"id": key}]), index=name)
        client.call("Merge", index=name)

    def log_of_every_level(self, level, under=()):
        """The lines for a merge, a setting that needs a restart, and a wrong one."""
        self.root = self.scratch / level
        path = self.file("varved.conf", "")
        daemon = self.start_daemon("--config", path, "--log-level", level, under=under)
        self.merge()
        for content in ("metrics = off", "metrics = maybe"):
            path.write_text(content)
            daemon.child.send_signal(signal.SIGHUP)
            # The loop that accepts this has seen to the signal first.
            self.connect().call("List")
        self.stop(daemon)
        return re.findall(r"^(<\d>|varved: ).*(merged|restart|maybe)", daemon.messages(), re.M)

    def test_levels(self):
        lines = [("varved: ", word) for word in ("merged", "restart", "maybe")]
        for skipped, level in enumerate(("info", "warning", "error")):
            self.assertEqual(self.log_of_every_level(level), lines[skipped:])

    def test_lines_for_journald_carry_priorities(self):
        expected = [("<6>", "merged"), ("<4>", "restart"), ("<3>", "maybe")]
        self.assertEqual(self.log_of_every_level("info", AS_JOURNAL), expected)

    def test_an_inherited_variable_is_not_taken_for_the_journal(self):
        done = self.run_program(["env", "JOURNAL_STREAM=1:1", VARVED], status=2)
        self.assertTrue(done.stderr.startswith("varved: "), done.stderr)

    def test_a_name_cannot_forge_a_line_or_drive_a_terminal(self):
        daemon = self.start_daemon("--config", self.file("b\n<0>", ""), under=AS_JOURNAL)
        self.merge("a\n<0>%s%n\x1b[2J\r\u202e")
        daemon.child.send_signal(signal.SIGHUP)
        wait_until(lambda: "reloaded" in daemon.messages(), "the file is read again")
        merged, reloaded = daemon.messages().splitlines()
        self.assertIn(r"/b\x0a<0>: reloaded", reloaded)
        self.assertIn(r"/a\x0a<0>%s%n\x1b[2J\x0d\xe2\x80\xae: merged", merged)

    def test_a_hang_up_with_no_file_to_read_is_only_a_warning(self):
        daemon = self.start_daemon()
        daemon.child.send_signal(signal.SIGHUP)
        wait_until(lambda: "nothing to reload" in daemon.messages(), "the daemon says so")
        self.assertEqual(self.connect().call("List"), {"indexes": []})


if __name__ == "__main__":
    main()
