"""--commit-every and --commit-interval divide one input into several transactions."""

import os

from support import BOOKS, Case, from_lines, main, prose, to_lines

DOCUMENTS = [{"id": str(n)} for n in range(7)]
NEVER = "100000"


class Counted(Case):
    def setUp(self):
        super().setUp()
        self.create()

    def results(self, *words, **options):
        return from_lines(self.varve(*words, "--json", **options).stdout)

    def test_one_result_for_each_commit(self):
        for count, sizes in [(0, [0]), (2, [2]), (6, [3, 3]), (7, [3, 3, 1])]:
            with self.subTest(count):
                stdin = to_lines(DOCUMENTS[:count])
                results = self.results("upsert", "--commit-every", "3", stdin=stdin)
                self.assertEqual([result["accepted"] for result in results], sizes)
                self.assert_holds(DOCUMENTS[:count])

    def test_keys_and_a_filter_are_counted_too(self):
        self.upsert(DOCUMENTS)
        words = ["delete", "0", "--keys", "-", "--where", "id:6", "--commit-every", "2"]
        results = self.results(*words, stdin="1\n2\n")
        self.assertEqual([(r["accepted"], r["matched"]) for r in results], [(2, 0), (2, 1)])
        self.assert_holds(DOCUMENTS[3:6])

    def test_positions_count_through_the_whole_input(self):
        self.file("first", to_lines([*DOCUMENTS[:3], {}]))
        self.file("second", "\n" + to_lines([DOCUMENTS[3], {}, {}]))
        results = self.results("upsert", "first", "second", "--commit-every", "3", "--skip-bad")
        places = [[(e["index"], e["file"], e["line"]) for e in r["errors"]] for r in results]
        self.assertEqual(places, [[], [(3, "first", 4), (5, "second", 3)], [(6, "second", 4)]])
        self.assert_holds(DOCUMENTS[:4])

    def test_a_rejected_batch_ends_it_and_says_what_stands(self):
        stdin = to_lines([*DOCUMENTS[:5], {}, *DOCUMENTS[5:]])
        saying = "committed as far as stdin:4 (4 records, generation 3)"
        done = self.fails("upsert", "--commit-every", "2", "--json", stdin=stdin, saying=saying)
        self.assertEqual([r["committed"] for r in from_lines(done.stdout)], [True, True, False])
        self.assertRegex(done.stderr, r"^stdin:6: .*\(index 5\)")
        self.assert_holds(DOCUMENTS[:4])

    def test_so_does_a_file_that_cannot_be_read(self):
        self.file("good", to_lines(DOCUMENTS[:3]))
        *_, last = self.results("upsert", "good", self.root, "--commit-every", "2", status=1)
        self.assertRegex(last["error"], "as far as good:2 .*Is a directory")
        self.assert_holds(DOCUMENTS[:2])

    def test_a_batch_too_large_to_hold_is_divided_only_by_an_interval(self):
        keys = self.file("keys", ("k" * 60000 + "\n") * 600)
        for flags, count in [(["--commit-every", "600"], 1), (["--commit-interval", NEVER], 2)]:
            sizes = [r["accepted"] for r in self.results("delete", "--keys", keys, *flags)]
            self.assertEqual((len(sizes), sum(sizes)), (count, 600))


class Feeds(Case):
    def setUp(self):
        super().setUp()
        self.create()

    def test_silence_in_the_middle_of_a_line(self):
        feed = self.start_verb("upsert", "--commit-interval", "0.05", "--skip-bad")
        feed.write(to_lines(BOOKS) + '{"id": "la')
        self.assertEqual(feed.receive()["accepted"], 3)
        self.assert_holds(BOOKS)
        feed.write('te"}\n{}\n')
        result = feed.receive()
        self.assertEqual([(e["index"], e["line"]) for e in result["errors"]], [(4, 5)])
        self.assert_holds([*BOOKS, {"id": "late"}])
        self.assertEqual(feed.finish(), 0)
        self.assertEqual(feed.unread + feed.child.stdout.read(), b"")

    def test_input_that_never_pauses(self):
        self.start_daemon()
        script = 'yes "$0" | "$VARVE" upsert "$1" --json --commit-interval 0.01'
        # The shell's children end when the test closes their output.
        feed = self.start(["sh", "-c", script, '{"id": "a"}', self.index])
        self.assertLess(feed.receive()["generation"], feed.receive()["generation"])
        feed.child.stdout.close()
        feed.wait()

    def test_a_named_pipe_that_nobody_has_opened_yet(self):
        os.mkfifo(self.scratch / "pipe")
        first = self.file("first", to_lines(BOOKS[:2]))
        feed = self.start_verb("upsert", first, self.scratch / "pipe", "--commit-interval", "0.05")
        self.assertEqual(feed.receive()["accepted"], 2)
        self.file("pipe", to_lines(BOOKS[2:]))
        self.assertEqual(feed.wait(), 0)
        self.assert_holds(BOOKS)

    def test_whichever_option_is_due_first_commits(self):
        feed = self.start_verb("upsert", "--commit-interval", NEVER, "--commit-every", "2")
        feed.send(*BOOKS)
        self.assertEqual(feed.receive()["accepted"], 2)
        self.assertEqual(feed.finish(), 0)
        self.assertEqual(feed.receive()["accepted"], 1)

    def test_an_unfinished_batch_holds_up_no_other_writer(self):
        self.start_daemon()
        for flags in (["--commit-every", NEVER], ["--commit-interval", NEVER]):
            with self.subTest(flags):
                feed = self.start_verb("upsert", *flags)
                # Far more than a pipe and one call hold.
                feed.send(*prose(range(2000)))
                self.upsert(BOOKS)
                self.assertEqual(feed.finish(), 0)
                self.assertEqual(feed.receive()["accepted"], 2000)

    def test_an_idle_feed_lets_go_of_its_private_daemon(self):
        feed = self.start_verb("upsert", "--commit-interval", "0.01")
        feed.send(BOOKS[0])
        feed.receive()
        self.upsert(BOOKS[1:2])
        feed.send(BOOKS[2])
        feed.receive()
        self.assert_holds(BOOKS)
        self.assertEqual(feed.finish(), 0)

    def test_a_feed_outlives_a_restart_of_the_daemon(self):
        feed = self.start_verb("upsert", "--commit-every", "1")
        for book in BOOKS:
            daemon = self.start_daemon()
            feed.send(book)
            feed.receive()
            self.stop(daemon)
        self.assertEqual(feed.finish(), 0)
        self.assert_holds(BOOKS)


if __name__ == "__main__":
    main()
