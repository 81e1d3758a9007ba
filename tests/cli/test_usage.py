"""Help, wrong usage, and what the command does with terminals and failing streams."""

import contextlib
import os
import pty
import re
import subprocess

from support import BOOKS, DEADLINE_SECONDS, VARVE, VARVED, Case, main, prose, to_lines

VERBS = (
    "create schema infer upsert add update delete undelete apply get export search status top "
    "metrics watch merge compact purge train reorder cancel pause resume backup verify list drop"
)


class Usage(Case):
    def test_every_verb_has_help_with_an_example(self):
        overview = self.run_program([VARVE, "--help"]).stdout
        self.assertEqual(re.findall(r"^  (\w+) (?:INDEX|ROOT|\[F)", overview, re.M), VERBS.split())
        for verb in VERBS.split():
            with self.subTest(verb):
                text = self.run_program([VARVE, verb, "--help"]).stdout
                self.assertIn("--json", text)
                self.assertIn(f"varve {verb} ", text.partition("Example")[2])

    def test_versions_agree(self):
        version = self.run_program([VARVE, "--version"]).stdout
        self.assertRegex(version, r"^varve \d+\.\d+\.\d+\n$")
        daemon_version = self.run_program([VARVED, "--version"]).stdout
        self.assertEqual(daemon_version, version.replace("varve", "varved"))

    def test_wrong_usage_exits_2_and_does_nothing(self):
        for line, named in [
            ("", "no verb"),
            ("serch root/books", "serch"),
            ("status", "directory"),
            ("status root/books extra", "extra"),
            ("create root/books", "--schema"),
            ("create root/books --schema", "--schema"),
            ("get root/books", "KEY"),
            ("delete root/books", "KEY"),
            ("delete root/books --soft", "--where"),
            ("delete root/books --where a --where b", "AND or OR"),
            ("delete root/books --where a AND b", "quotes"),
            ("delete root/books --where --soft", "--soft"),
            ("undelete root/books", "KEY"),
            ("schema root/books --add", "--add"),
            ("export root/books --filter a --filter b", "twice"),
            ("search root/books --filter a --filter=b", "twice"),
            ("search root/books --facet-limit 0", "--facet-limit"),
            ("upsert root/books --limit 1", "--limit"),
            ("search root/books --limt 1", "--limt"),
            ("search root/books --limit ten", "ten"),
            ("search root/books --limit -1", "-1"),
            ("search root/books --match most", "most"),
            ("search root/books fox --query fox", "not both"),
            ("search root/books --same-snapshot", "--requests"),
            ("search root/books --near [1,2]", "FIELD=JSON"),
            ("search root/books --near AAA=", "FIELD=JSON"),
            ("search root/books --near a=[1] --weight 1 --weight 2", "twice"),
            ("search root/books" + " --near a=[1]" * 17, "more than 16"),
            ("search root/books --near a=@- --near b=@-", "standard input"),
            ("search root/books --near a=[1] --weight -1", "from 0 to 1000000"),
            ("search root/books --near a=[1] --text-weight nan", "from 0 to 1000000"),
            ("search root/books --near a=[1] --fusion best", "rrf|weighted"),
            ("search root/books fox --candidates 5", "--candidates needs --near"),
            ("reorder root/books a b", "FIELD"),
            ("reorder root/books --budget 0", "seconds"),
            ("search root/books --near a=[1] --combine min", "min"),
            ("search root/books --near a=@- --requests -", "standard input"),
            ("search root/books fox --probes 4", "--probes needs --near"),
            ("train root/books", "FIELD"),
            ("train root/books a b", "FIELD"),
            ("compact root/books --memory-budget-mb 0", "--memory-budget-mb"),
            ("upsert root/books --prune --commit-every 5", "--prune cannot"),
            ("upsert root/books --prune --commit-interval 5", "--prune cannot"),
            ("add root/books --checkpoint a=1 --commit-every 5", "--checkpoint cannot"),
            ("add root/books --checkpoint a=1 --commit-interval 5", "--checkpoint cannot"),
            ("upsert root/books --format xlsx", "xlsx"),
            ("upsert root/books --delimiter ab", "one ASCII character"),
            ("add root/books --key id", "--key"),
            ("add root/books --prune", "--prune"),
            ("update root/books --keep year", "--keep"),
            ("upsert root/books --keep=", "--keep"),
            ("upsert root/books --checkpoint 5", "NAME=N"),
            ("upsert root/books --checkpoint =5", "NAME=N"),
            ("upsert root/books --checkpoint a=-1", "NAME=N"),
            (f"upsert root/books --checkpoint a={2**64}", "NAME=N"),
            (f"upsert root/books --checkpoint {'a' * 129}=1", "128 bytes"),
            ("upsert root/books --commit-every 0", "--commit-every"),
            ("upsert root/books --commit-interval 0", "0.001"),
            ("upsert root/books --commit-interval 1s", "seconds"),
            ("purge root/books --timeout nan", "seconds"),
            ("purge root/books --timeout=", "seconds"),
        ]:
            with self.subTest(line):
                done = self.run_program([VARVE, *line.split()], status=2)
                self.assertIn(named, done.stderr)
                self.assertEqual(done.stdout, "")
        self.assertFalse(self.root.exists())

    def test_wrong_usage_is_json_on_request(self):
        self.assertIn("--nonsense", self.json("search", "--nonsense", status=2)["error"])

    def test_wrong_usage_of_the_daemon(self):
        for line, named in [
            ("", "--root"),
            ("--root root --io-backend aio", "aio"),
            ("--root root --compaction-threshold 2", "--compaction-threshold"),
            ("--root root --nonsense", "--nonsense"),
            ("--check-config --roo root", "did you mean --root"),
            ("--check-config --roo=root", "did you mean --root"),
        ]:
            with self.subTest(line):
                self.assertIn(named, self.run_program([VARVED, *line.split()], status=2).stderr)
        self.assertFalse(self.root.exists())


class Streams(Case):
    def terminal_messages(self, verb, *arguments):
        """What the verb writes to standard error when that is a terminal."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        words = [VARVE, verb, self.index, *arguments]
        with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=terminal) as process:
            os.close(terminal)
            shown = b""
            # A terminal reports its last writer's exit as an error.
            with contextlib.suppress(OSError):
                while data := os.read(screen, 4096):
                    shown += data
        self.assertEqual(process.returncode, 0, shown)
        return shown.decode()

    def test_progress_is_drawn_on_a_terminal_only(self):
        self.create()
        documents = self.file("documents", to_lines(prose(range(1000))))
        self.assertRegex(self.terminal_messages("upsert", documents), r"\rloading \[.*%.* \r$")
        self.upsert(BOOKS)
        self.assertIn("\rmerging [", self.terminal_messages("merge"))
        self.assertIn("\rverifying [", self.terminal_messages("verify"))
        self.assertEqual(self.varve("upsert", documents).stderr, "")

    def test_control_characters_are_shown_escaped(self):
        self.create([{"id": "a\x1b[1m", "title": "bell\x07"}])
        shown = self.varve("search").stdout
        self.assertIn("a\\x1b[1m", shown.lower())
        self.assertNotRegex(shown, "[\x1b\x07]")

    def test_output_that_cannot_be_written_is_a_failure(self):
        self.create(BOOKS)
        with open("/dev/full", "wb") as full:
            done = subprocess.run(
                [VARVE, "export", self.index],
                stdout=full,
                stderr=subprocess.PIPE,
                timeout=DEADLINE_SECONDS,
            )
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"cannot write to standard output", done.stderr)


if __name__ == "__main__":
    main()
