"""With --skip-bad the good records commit, and every bad one is reported by its place."""

import json
import random
import re

from support import BOOKS, Case, main, to_lines


class SkipBad(Case):
    def setUp(self):
        super().setUp()
        self.create(BOOKS)

    def test_a_rejected_replacement_leaves_the_previous_version(self):
        self.file("in.jsonl", '{"id": "new"}\n\n{"id": "a", "year": "old"}\n{"id": "b"')
        done = self.varve("upsert", "in.jsonl", "--skip-bad")
        self.assertEqual(
            done.stdout, "committed 1 operation (2 bad records left out), generation 3\n"
        )
        first, second = done.stderr.splitlines()
        self.assertRegex(first, r'^in\.jsonl:3: field "year".* \(index 1\)$')
        self.assertRegex(second, r"^in\.jsonl:4: .* \(index 2\)$")
        self.assert_holds([*BOOKS, {"id": "new"}])

    def test_every_writing_verb_takes_it(self):
        for words, stdin, code in [
            (["add"], '{"id": "x"}\n{"id": "a"}', "duplicate_key"),
            (["update"], '{"id": "x", "year": 1}\n{"id": "absent", "year": 1}', "missing_key"),
            (["apply"], '{"soft_delete": "x"}\n{"insert": 1}', "malformed"),
            (["undelete", "x", "absent"], "", "missing_key"),
            (["delete", "c", ""], "", "invalid_key"),
        ]:
            with self.subTest(words):
                result = self.json(*words, "--skip-bad", stdin=stdin)
                self.assertEqual((result["committed"], result["accepted"]), (True, 1))
                self.assertEqual([(e["index"], e["code"]) for e in result["errors"]], [(1, code)])
        self.assert_holds([*BOOKS[:2], {"id": "x", "year": 1}])

    def test_nothing_but_bad_records_changes_nothing(self):
        result = self.json("upsert", "--skip-bad", stdin="{}\n[1]\n")
        self.assertEqual((result["generation"], result["accepted"], result["rejected"]), (2, 0, 2))

    def test_thousands_of_rejections_each_have_their_place(self):
        """The client finds the malformed ones and the daemon the rest, over several calls."""
        generator = random.Random(1)
        bad = {'{"id": ': "malformed", "{}": "missing_key", '{"id": 1, "year": []}': "wrong_type"}
        good, lines, expected = [], [], []
        for index in range(8000):
            lines += [""] * generator.choice([0, 0, 0, 2])
            if generator.random() < 0.5:
                good.append({"id": f"k{index}", "body": "padding " * 10})
                lines.append(json.dumps(good[-1]))
            else:
                lines.append(generator.choice(list(bad)))
                expected.append((index, len(lines), bad[lines[-1]]))
        done = self.varve("upsert", "--skip-bad", "--json", stdin="\n".join(lines))
        result = json.loads(done.stdout)
        self.assertEqual((result["accepted"], result["rejected"]), (len(good), len(expected)))
        self.assertEqual([(e["index"], e["line"], e["code"]) for e in result["errors"]], expected)
        listed = re.findall(r"^stdin:(\d+): .* \(index (\d+)\)$", done.stderr, re.M)
        self.assertEqual(listed, [(str(line), str(index)) for index, line, _ in expected])
        self.assert_holds([*BOOKS, *good])

    def test_a_long_reply_and_a_long_call_do_not_wait_for_each_other(self):
        large = [{"id": f"large {n}", "padding": "x" * 2_000_000} for n in range(2)]
        result = self.json("upsert", "--skip-bad", stdin="{}\n" * 9000 + to_lines(large))
        self.assertEqual((result["accepted"], len(result["errors"])), (2, 9000))


if __name__ == "__main__":
    main()
