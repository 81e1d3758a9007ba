"""Ten times the text of the corpus: distinct rows, and a vocabulary that grows to the end.

Each tenth joins the first half of every entry to the second half of another, and respells the
rarest words in a way of its own. So common words keep their frequencies, as in real text, while
new words keep arriving.
"""

import hashlib
import random
import string
from collections.abc import Iterator

from harness.corpus import MAX_WORD_BYTES, SEED, Corpus

SCALE = 10
MOST_ROWS_OF_A_RESPELT_WORD = 2
SUFFIX_LETTERS = 3


def respellings(corpus: Corpus, chance: random.Random) -> dict[str, str]:
    suffix = "".join(chance.choices(string.ascii_lowercase, k=SUFFIX_LETTERS))
    return {
        word: word[: MAX_WORD_BYTES - SUFFIX_LETTERS] + suffix
        for word, rows in corpus.frequencies.items()
        if rows <= MOST_ROWS_OF_A_RESPELT_WORD
    }


def spliced_bodies(corpus: Corpus, chance: random.Random) -> Iterator[str]:
    respelt = respellings(corpus, chance)
    others = chance.sample(corpus.bodies, len(corpus))
    for body, other in zip(corpus.bodies, others, strict=True):
        head = body.split()
        tail = other.split()
        words = head[: len(head) // 2] + tail[len(tail) // 2 :]
        yield " ".join(map(respelt.get, words, words))


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=8).digest()


def distinct_bodies(corpus: Corpus) -> Iterator[str]:
    chance = random.Random(SEED)
    vocabulary = sorted(corpus.frequencies)
    seen = set()
    for _ in range(SCALE):
        for body in spliced_bodies(corpus, chance):
            # The halves of short entries are often alike.
            while digest(body) in seen:
                body += " " + chance.choice(vocabulary)
            seen.add(digest(body))
            yield body
