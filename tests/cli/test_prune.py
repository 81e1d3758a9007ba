"""upsert --prune mirrors a whole input, and only a whole one; --keep spares columns."""

from support import BOOKS, Case, main, prose, to_lines

NEW = {"id": "new"}


class Prune(Case):
    def test_it_deletes_what_the_files_lack_and_spares_the_unchanged(self):
        documents = [document | {"rev": "1"} for document in prose(range(1000))]
        self.create(documents)
        self.upsert(BOOKS)
        self.file("first", to_lines(documents[:600]))
        self.file("second", to_lines([BOOKS[0], NEW]))
        shown = self.varve("upsert", "first", "second", "--prune").stdout
        self.assertIn("committed 602 operations (600 unchanged, 402 documents pruned)", shown)
        self.assert_holds([*documents[:600], BOOKS[0], NEW])
        self.assertEqual(self.json("upsert", "first", "--prune")["pruned"], 2)
        self.assert_sound()

    def test_soft_deleted_documents_stay(self):
        self.create(BOOKS)
        self.varve("delete", "b", "--soft")
        self.assertEqual(self.json("upsert", "--prune", stdin=to_lines(BOOKS[:1]))["pruned"], 1)
        self.varve("undelete", "b")
        self.assert_holds(BOOKS[:2])


class DoubtfulInput(Case):
    def setUp(self):
        super().setUp()
        self.create(BOOKS)
        self.file("good", to_lines([NEW]))

    def test_empty(self):
        for flags in ([], ["--skip-bad"]):
            for stdin in ("", "\n \n"):
                self.fails("upsert", "--prune", *flags, stdin=stdin, saying="the input is empty")
        self.assert_holds(BOOKS)

    def test_unreadable(self):
        self.file("table", 'id,title\nx,"cut off')
        for flags in ([], ["--skip-bad"]):
            for second in ("absent", self.root, "table"):
                with self.subTest(second, flags=flags):
                    words = ["upsert", "good", second, "--prune", *flags]
                    self.fails(*words, saying="nothing was pruned")
        self.assert_holds(BOOKS)

    def test_cut_off_or_partly_rejected(self):
        inputs = ['{"id": "a", "tit', '{"id": "a", "year": "old"}\n']
        for stdin in inputs:
            self.fails("upsert", "good", "-", "--prune", stdin=stdin, saying="nothing was pruned")
        self.assert_holds(BOOKS)
        for stdin in inputs:
            done = self.varve("upsert", "good", "-", "--prune", "--skip-bad", stdin=stdin)
            self.assertIn("0 documents pruned", done.stdout)
            self.assertIn("nothing was pruned", done.stderr)
        self.assert_holds([*BOOKS, NEW])

    def test_wholly_rejected(self):
        self.assertEqual(self.json("upsert", "--prune", "--skip-bad", stdin="{}")["pruned"], 0)
        self.assert_holds(BOOKS)

    def test_the_command_is_killed_partway(self):
        self.start_daemon()
        loader = self.start_verb("upsert", "--prune")
        loader.send(*prose(range(2000)))
        loader.kill()
        self.upsert([NEW])
        self.assert_holds([*BOOKS, NEW])


class Keep(Case):
    def test_a_present_value_outlives_the_input(self):
        self.create(BOOKS)
        self.update([{"id": "a", "year": 2020}])
        given = [
            {"id": "a", "title": "Again", "year": 1},
            {"id": "b", "title": "Again"},
            {"id": "new", "year": 3},
        ]
        self.varve("upsert", "--keep", "year", "--prune", stdin=to_lines(given))
        self.assert_holds([given[0] | {"year": 2020}, given[1] | {"year": 2005}, given[2]])
        self.assertCountEqual(self.search("again", "--filter", "year:>2000"), ["a", "b"])

    def test_only_columns_can_be_kept(self):
        self.create(BOOKS)
        for name in ("title", "id", "rev", "absent"):
            stdin = to_lines([NEW])
            self.fails("upsert", "--keep", f"year,{name}", stdin=stdin, saying=f'"{name}"')
        self.assert_holds(BOOKS)


if __name__ == "__main__":
    main()
