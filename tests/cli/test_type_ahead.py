"""Prefixes and typos against a plain model, over several segments with deletes."""

import random
from functools import cache

from support import Case, keys_of, main

SEED = 7
FIELDS = {
    "id": {"type": "keyword"},
    "title": {"type": "text", "boost": 3},
    "body": {"type": "text"},
    "parts": {"type": "text", "chunked": True},
    "shelf": {"type": "i64"},
}
EXACT, COMPLETED, ONE_TYPO, FAR, MISSING = range(5)


@cache
def typos_by_start(word, term):
    """Between the word and each start of the term."""
    rows = [list(range(len(word) + 1))]
    for i, character in enumerate(term, 1):
        row = [i]
        for j, own in enumerate(word, 1):
            row.append(min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (own != character)))
            if i > 1 and j > 1 and word[j - 2 : j] == character + term[i - 2]:
                row[j] = min(row[j], rows[-2][j - 2] + 1)
        rows.append(row)
    return [row[-1] for row in rows]


def tier_of(word, term, is_unfinished):
    if term == word or (is_unfinished and term.startswith(word)):
        return EXACT if term == word else COMPLETED
    allowed = (len(word) >= 4) + (len(word) >= 8 and word[0] == term[0])
    typos = typos_by_start(word, term) if allowed else [9]
    if typos[-1] <= allowed:
        return ONE_TYPO if typos[-1] == 1 else FAR
    return FAR if is_unfinished and len(word) >= 5 and min(typos) <= 1 else MISSING


class TypeAhead(Case):
    def setUp(self):
        super().setUp()
        self.chance = chance = random.Random(SEED)
        roots = ["".join(chance.choices("abж", k=chance.randint(1, 10))) for _ in range(60)]
        self.vocabulary = roots + [self.misspell(chance.choice(roots)) for _ in range(240)]
        weights = [1 / rank for rank in range(1, len(self.vocabulary) + 1)]
        self.words = {}
        self.create(schema={"key": "id", "fields": FIELDS})
        for numbers in (range(2600), range(2600, 2900), range(2900, 2910)):
            documents = []
            for number in numbers:
                texts = [
                    " ".join(chance.choices(self.vocabulary, weights, k=chance.randint(0, 3)))
                    for _ in range(4)
                ]
                documents.append(
                    {
                        "id": str(number),
                        "title": texts[0],
                        "body": texts[1],
                        "parts": texts[2:],
                        "shelf": number % 3,
                    }
                )
                self.words[str(number)] = set(" ".join(texts).split())
            self.upsert(documents)
        dead = chance.sample(sorted(self.words), 400)
        self.delete(dead)
        self.words = {key: words for key, words in self.words.items() if key not in dead}

    def misspell(self, word):
        at = self.chance.randrange(len(word))
        letter = self.chance.choice("abcж")
        edits = [letter, word[at] + letter, word[at + 1 : at + 2] + word[at]]
        choice = self.chance.randrange(len(edits))
        return word[:at] + edits[choice] + word[at + 1 + (choice == 2) :]

    def random_request(self):
        chance = self.chance
        words = [
            chance.choice(self.vocabulary[: chance.choice([5, 300])])
            for _ in range(chance.randint(1, 3))
        ]
        words = [self.misspell(word) if chance.random() < 0.3 else word for word in words]
        words[-1] = words[-1][: chance.randint(1, 12)]
        request = {
            "text": " ".join(words),
            "prefix": chance.random() < 0.7,
            "typos": True,
            "fields": [],
        }
        request["match"] = chance.choice(["any", "all"])
        if chance.random() < 0.3:
            request["filter"] = "shelf:0"
        return request

    def model(self, request):
        """Each matching document's tier for each word."""
        words = request["text"].split()
        tables = [
            {
                term: tier_of(word, term, request["prefix"] and place == len(words) - 1)
                for term in self.vocabulary
            }
            for place, word in enumerate(words)
        ]
        needs = all if request["match"] == "all" else any
        found = {}
        for key, own in self.words.items():
            tiers = tuple(min(map(table.get, own), default=MISSING) for table in tables)
            if needs(tier < MISSING for tier in tiers) and (
                "filter" not in request or int(key) % 3 == 0
            ):
                found[key] = tiers
        return found

    def test_matches_and_their_order_follow_the_model(self):
        requests = [self.random_request() for _ in range(80)]
        whole = self.answers(
            [{**each, "limit": 5000, "count": True, "exhaustive": True} for each in requests]
        )
        pruned = self.answers(requests)
        for request, everything, page in zip(requests, whole, pruned, strict=True):
            with self.subTest(request=request):
                tiers = self.model(request)
                self.assertEqual(set(keys_of(everything)), set(tiers))
                self.assertEqual(everything["total"], len(tiers))
                self.assertEqual(page["hits"], everything["hits"][:10])
                earlier = set()
                for own in map(tiers.get, keys_of(everything)):
                    worse = [each for each in earlier - {own} if all(map(int.__ge__, each, own))]
                    self.assertEqual(worse, [], f"they come before {own}")
                    earlier.add(own)

    def test_fuzzy_words_match_as_the_model_does(self):
        cases = [(self.misspell(word), typos) for word in self.vocabulary[:30] for typos in (1, 2)]
        replies = self.answers(
            [{"query": f"{word}~{typos}", "limit": 0, "count": True} for word, typos in cases]
        )
        for (word, typos), reply in zip(cases, replies, strict=True):
            near = {term for term in self.vocabulary if typos_by_start(word, term)[-1] <= typos}
            self.assertEqual(
                reply["total"], sum(not near.isdisjoint(own) for own in self.words.values()), word
            )


if __name__ == "__main__":
    main()
