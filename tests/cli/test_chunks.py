"""A hit in a chunked field scores as its best chunk, and names the chunks that matched."""

from support import Case, keys_of, main

SCHEMA = {
    "key": "id",
    "fields": {
        "id": {"type": "keyword"},
        "title": {"type": "text"},
        "parts": {"type": "text", "chunked": True, "stored": False},
    },
}

DOCUMENTS = [
    {"id": "a", "parts": ["a fox in a long sentence", "", "grey wolf", "fox"]},
    {"id": "b", "parts": ["red", "fox den"]},
    {"id": "c", "title": "fox", "parts": ["wolf"]},
]


def ordinals(reply):
    return {hit["key"]: [c["ordinal"] for c in hit.get("chunks", [])] for hit in reply["hits"]}


class Chunks(Case):
    def setUp(self):
        super().setUp()
        self.create(DOCUMENTS, SCHEMA)

    def test_they_are_named_best_first(self):
        reply = self.json("search", "fox")
        self.assertEqual(ordinals(reply), {"a": [3, 0], "b": [1], "c": []})
        (hit,) = (hit for hit in reply["hits"] if hit["key"] == "a")
        self.assertEqual(hit["chunks"][0], {"field": "parts", "ordinal": 3, "score": hit["score"]})

    def test_people_see_them_under_the_hit(self):
        shown = self.varve("search", "fox").stdout
        self.assertRegex(shown, r"a  score (\S+)\n   matched parts\[3\] \1, parts\[0\] \S+\n")
        self.assertEqual(shown.count("matched"), 2)

    def test_a_phrase_does_not_span_two(self):
        self.assertEqual(self.search('"red fox"'), [])
        self.assertEqual(ordinals(self.json("search", '"grey wolf"')), {"a": [2]})

    def test_one_document_with_many_does_not_shorten_the_page(self):
        self.upsert([{"id": "many", "parts": ["fox fox"] * 500}])
        reply = self.json("search", "--query", "parts:fox", "--limit", "3", "--count")
        self.assertEqual((keys_of(reply), reply["total"]), (["many", "a", "b"], 3))
        self.assertEqual(len(reply["hits"][0]["chunks"]), 100)

    def test_beside_a_plain_field_with_hits_out_of_row_order(self):
        self.upsert([{"id": "x", "title": "owl and more"}, {"id": "y", "parts": ["owl owl"]}])
        self.assertEqual(
            ordinals(self.json("search", "owl", "--sort", "id:desc")), {"x": [], "y": [0]}
        )

    def test_they_survive_a_compaction(self):
        self.upsert([{"id": "d", "parts": ["den", "den", "fox"]}])
        self.delete("a")
        self.varve("merge", "--compact")
        self.assertEqual(ordinals(self.json("search", "fox")), {"b": [1], "c": [], "d": [2]})
        self.assert_sound()

    def test_a_field_name_stays_text(self):
        name = "p\x1b[1m"
        self.varve("drop")
        fields = {"id": {"type": "keyword"}, name: SCHEMA["fields"]["parts"]}
        self.create([{"id": "a", name: ["fox"]}], {"key": "id", "fields": fields})
        self.assertIn("matched p\\x1b[1m[0]", self.varve("search", "fox").stdout.lower())


if __name__ == "__main__":
    main()
