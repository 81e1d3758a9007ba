"""What people type finds what they mean, and a reply shows where, or says why not."""

import os
import pty
import random
import subprocess
import unicodedata

from support import VARVE, Case, keys_of, main

SCHEMA = {
    "key": "id",
    "fields": {
        "id": {"type": "keyword"},
        "title": {"type": "text", "boost": 2},
        "body": {"type": "text", "stemmer": "english"},
        "parts": {"type": "text", "chunked": True},
        "by.name": {"type": "text", "multi": True},
        "secret": {"type": "text", "stored": False},
    },
}


def marked(value, highlight):
    return [value.encode()[start:end].decode() for start, end in highlight["ranges"]]


class Typed(Case):
    def load(self, texts, field="title"):
        self.create([{"id": text, field: text} for text in texts], SCHEMA)

    def found(self, texts, **members):
        replies = self.answers([{"text": text, "limit": 100, **members} for text in texts])
        return {text: keys_of(reply) for text, reply in zip(texts, replies, strict=True)}

    def assert_finds(self, expected, **members):
        self.assertEqual(self.found(list(expected), **members), expected)


class Words(Typed):
    ROWS = (
        ("don’t", ["don't", "dont", "DON’T"]),
        ("ABC-123", ["ABC-123", "abc123", "abc 123", "ＡＢＣ－１２３", "abc"]),
        ("XY99", ["xy-99", "xy99"]),
        ("std::map", ["std::map", "map"]),
        ("note: read", ["note:", "note"]),
        ('5" nail', ['5" nail', "nail"]),
        ("(x", ["(x"]),
        ("email", ["e-mail"]),
        ("Potter's wand", ["potter", "potters", "potter's", '"potters wand"', '"potter wand"']),
        ("l'amour", ["amour", "lamour"]),
        ("Café Zoë", ["cafe zoe", unicodedata.normalize("NFD", "café")]),
        ("1,000 ﬁsh", ["1000", "1,000", "fish"]),
        ("用户身份api验证", ["户", "用户", "身份", "api", "用户验证", "身份api"]),
        ("서울에서", ["서울", unicodedata.normalize("NFD", "서울")]),
        ("コーヒー", ["コーヒー", "ｺｰﾋｰ"]),
        ("C++", ["c++"]),
        ("won`t v1.2.3 M*A*S*H", ["won't", "1.2.3", "v1.2.3", "mash"]),
    )

    def test_each_spelling_finds_its_row_and_no_other(self):
        self.load([*(row for row, _ in self.ROWS), "份身", "コピー", "C"])
        expected = {text: [row] for row, texts in self.ROWS for text in texts}
        self.assert_finds(expected)
        self.assert_finds(expected, match="all")
        self.assert_finds(expected, match="all", plain=True)
        self.assert_sound()

    def test_a_list_without_spaces_is_several_words(self):
        self.load(["red", "fox", "red fox"])
        self.assertCountEqual(self.found(["red,fox"])["red,fox"], ["red", "fox", "red fox"])
        self.assert_finds({"red-fox": ["red fox"]})

    def test_forms_that_a_stemmer_makes_one_are_indexed_once(self):
        self.load(["dog's dog's-s dogs' run-s"], "body")
        self.assert_sound()
        self.assertEqual(len(self.search('"dog dog"')), 1)

    def test_nothing_that_is_typed_is_an_error(self):
        self.load([row for row, _ in self.ROWS])
        chance = random.Random(1)
        pieces = [
            *"\"'+-#.,:()*~ \\\0",
            "++",
            "don",
            "s",
            "123",
            "户",
            "ー",
            "\u0301",
            "’",
            "“",
            "potter",
            "\u200d",
        ]
        requests = [
            {
                "text": "".join(chance.choices(pieces, k=chance.randint(1, 9))),
                "match": chance.choice(["any", "all"]),
                **{
                    flag: chance.random() < 0.6
                    for flag in ("prefix", "typos", "highlight", "plain")
                },
            }
            for _ in range(3000)
        ]
        requests.append({"text": "potter " * 900, "prefix": True, "typos": True})
        for request, reply in zip(requests, self.answers(requests), strict=True):
            self.assertIn("hits", reply, request)


class Loosely(Typed):
    def test_exact_comes_first_then_completed_then_misspelt(self):
        long = " filler" * 200
        rows = ["potter" + long, "pottery", "poter", "pottiness", "other"]
        self.create(
            [{"id": row[:9], "body" if row == rows[0] else "title": row} for row in rows], SCHEMA
        )
        self.assert_finds({"potter": ["potter fi", "pottery", "poter"]}, prefix=True, typos=True)
        self.assert_finds(
            {"potter": ["potter fi", "pottery"], "potter ": ["potter fi"]}, prefix=True
        )
        self.assert_finds({"potter": ["potter fi"], "pott": []})

    def test_a_misspelt_word_still_counts(self):
        self.load(["harry harry", "harry potter and a long title", "sally"])
        self.assert_finds(
            {"harry poter": ["harry potter and a long title", "harry harry"]}, typos=True
        )

    def test_a_stemmed_word_is_found_at_every_keystroke(self):
        words = ["running", "happiness", "generations", "studies", "nationalization"]
        self.load(words, "body")
        self.assert_finds(
            {word[:size]: [word] for word in words for size in range(1, len(word) + 1)}, prefix=True
        )
        self.assert_finds(
            {"runnign": ["running"], "hapiness": ["happiness"], "studeis": ["studies"]}, typos=True
        )

    def test_any_one_typo_finds_a_stemmed_word(self):
        words = [
            "communication",
            "preparation",
            "availability",
            "together",
            "beautiful",
            "sensibility",
        ]
        self.load(words, "body")
        expected = {}
        for word in words:
            for at in range(1, len(word) - 1):
                expected[word[:at] + word[at + 1 :]] = [word]
                expected[word[:at] + word[at + 1] + word[at] + word[at + 2 :]] = [word]
        self.assert_finds(expected, typos=True)
        self.assert_finds(
            {word[:size]: [word] for word in words for size in range(1, len(word))}, prefix=True
        )

    def test_korean_is_found_in_the_middle_of_a_syllable(self):
        self.load(["한국어", "서울"])
        typed = ["ㅎ", "하", "한", "한ㄱ", "한구", "한국", "한국ㅇ", "한국어"]
        self.assert_finds({text: ["한국어"] for text in typed}, prefix=True, match="all")
        self.assert_finds({"한구": []})

    def test_short_stems_of_other_words_are_no_typos(self):
        self.load(["very", "Verne"], "body")
        self.assert_finds({"verne": ["Verne"]}, typos=True)

    def test_a_completion_counts_for_more_in_a_boosted_field(self):
        rock = {"id": "rock", "title": "Rock Star", "body": "Warner"}
        self.create(
            [rock, {"id": "wars", "title": "Star Wars IV: A New Hope", "body": "Fox"}], SCHEMA
        )
        self.assert_finds({"star wa": ["wars", "rock"]}, prefix=True)

    def test_joined_words_are_found_at_every_keystroke(self):
        self.load(["spider-man", "spiderman", "spider man"])
        for text, keys in self.found(["spider-", "spider-m", "spider-ma"], prefix=True).items():
            self.assertEqual(len(keys), 3, text)

    def test_what_stays_exact(self):
        self.load(["fox", "room 1234", "grey wolves", "grey wolfs"])
        expected = {
            "fax": [],
            "1235 ": [],
            '"grey wolvs"': [],
            '"gre"': [],
            "grey -wolvs -wol": ["grey wolves", "grey wolfs"],
        }
        self.assert_finds(expected, prefix=True, typos=True)

    def test_the_language_counts_typos_as_asked(self):
        self.load(["fox", "box", "foxes", "cat"])
        queries = ["fox~0", "fox~1", "title:fox~2", "fox~", "fox~1 -box~0"]
        replies = self.answers([{"query": query} for query in queries])
        self.assertEqual(
            [" ".join(keys_of(reply)) for reply in replies],
            ["fox", "fox box", "fox box foxes", "fox box foxes", "fox"],
        )
        for reply in self.answers(
            [
                {"query": "fox~3"},
                {"query": "fox~0.5"},
                {"query": "fo*~1"},
                {"query": "fox", "typos": True},
            ]
        ):
            self.assertIn("error", reply)


class Highlights(Typed):
    def test_ranges_address_the_original_bytes(self):
        title = unicodedata.normalize("NFD", "😀 Un Café, ＡＢＣ-1 <b>用户身份</b> don’t")
        self.load([title])
        (hit,) = self.json("search", "--highlight", "café abc1 身份 dont")["hits"]
        (highlight,) = hit["highlights"]
        self.assertEqual(marked(title, highlight), ["Cafe\u0301", "ＡＢＣ-1", "身份", "don’t"])
        self.assertEqual((highlight["snippet"], highlight["snippet_start"]), (title, 0))

    def test_only_what_matched_is_marked(self):
        title = "red fox, red dog, a redder fax"
        self.load([title])
        for members, expected in [
            ({"text": '"red fox"'}, ["red fox"]),
            ({"text": "dog -cat", "filter": "fox"}, ["dog"]),
            ({"text": "redd", "prefix": True}, ["redder"]),
            ({"query": "fox~1"}, ["fox", "fax"]),
        ]:
            (reply,) = self.answers([{"highlight": True, **members}])
            self.assertEqual(marked(title, reply["hits"][0]["highlights"][0]), expected)

    def test_values_are_named_and_unstored_ones_stay_secret(self):
        by = [{"name": "Ann"}, {"name": "Fox"}]
        self.create(
            [{"id": "a", "parts": ["no", None, "a fox"], "by": by, "secret": "fox"}], SCHEMA
        )
        (hit,) = self.json("search", "--highlight", "--fields", "", "fox")["hits"]
        self.assertEqual(
            [(each["field"], each["ordinal"]) for each in hit["highlights"]],
            [("parts", 2), ("by.name", 1)],
        )

    def test_a_snippet_is_the_best_part_of_a_long_value(self):
        for filler in ("wörd ", "語"):
            body = "fox " * 150 + filler * 300 + " red foxes " + filler * 300
            self.root = self.scratch / str(len(filler))
            self.create([{"id": "a", "body": body}], SCHEMA)
            (highlight,) = self.json("search", "--highlight", "red fox")["hits"][0]["highlights"]
            snippet = highlight["snippet"].encode()
            self.assertIn(b"red foxes", snippet)
            self.assertLessEqual(len(snippet), 240)
            self.assertTrue(body.encode().startswith(snippet, highlight["snippet_start"]))
            self.assertEqual(marked(body, highlight)[-2:], ["red", "foxes"])
            self.assertEqual(highlight["value_bytes"], len(body.encode()))

    def test_a_repeated_word_is_sought_once(self):
        """Sought once for each repeat, this would outlast the test."""
        self.create([{"id": "a", "title": "a " * 400000}], SCHEMA)
        (reply,) = self.answers(
            [{"query": "title:(" + "a " * 16000 + ")", "highlight": True, "fields": []}]
        )
        self.assertEqual(len(reply["hits"][0]["highlights"][0]["ranges"]), 100)

    def test_a_terminal_gets_colour_and_no_control_characters(self):
        self.create([{"id": "a", "title": "the \x1b[2J fox"}], SCHEMA)
        self.assertIn("[fox]", self.varve("search", "--highlight", "fox").stdout)
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run(
            [VARVE, "search", self.index, "fox"],
            stdout=theirs,
            env={**os.environ, "NO_COLOR": ""},
            check=True,
        )
        self.assertIn(b"the \\x1b[2j \x1b[1;33mfox\x1b[0m", os.read(ours, 4096).lower())


class Notes(Case):
    def notes(self, **request):
        return " | ".join(self.answers([request])[0].get("notes", []))

    def test_a_misspelt_field_is_named(self):
        self.create([{"id": "a", "title": "fox"}])
        for flags in (
            ["--query", "titel:fox"],
            ["--filter", "Title:fox"],
            ["--sort", "titel"],
            ["--search-fields", "titl"],
        ):
            self.fails("search", *flags, saying='did you mean "title"?')
        self.fails("search", "--query", "shelf:top", saying="not indexed")
        self.assertIn('can name the field "title"', self.varve("search", "titel:fox").stderr)

    def test_an_unindexed_member_is_named_unless_a_filter_hides_the_documents(self):
        self.create(
            [
                {"id": "a", "title": "fox", "year": 1, "author": {"name": "Ann"}},
                {"id": "b", "title": "dog"},
            ]
        )
        self.assertIn('not indexed: "author.name"', self.notes(text="ann"))
        self.assertEqual(self.notes(text="ann", filter="year:1"), "")
        self.assertEqual(self.notes(text="fox"), "")
        self.assertEqual(self.notes(text="+fox +dog"), "")

    def test_keywords_and_added_fields_are_named(self):
        self.create([{"id": "a", "genre": "horror"}])
        self.varve("schema", "--add", "-", stdin='{"fields":{"genre":{"type":"keyword"}}}')
        self.assertIn('keywords "genre"', self.notes(text="horror"))
        self.assertIn('upserted again: "genre"', self.notes(filter="genre:horror"))


if __name__ == "__main__":
    main()
