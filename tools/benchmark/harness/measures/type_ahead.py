"""Searching at every keystroke, with `prefix` and `typos`."""

import json
import random
import string
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.bench import Bench
from harness.corpus import SEED, Corpus, key_of, read_entries
from harness.engines.varve import Varve, output_of
from harness.failure import expect
from harness.files import write_lines
from harness.report import Target, figure, print_section, print_table

TARGET_US = 2000
MOST_WORDS = 3
TYPO_SHARE = 1 / 3
SHORTEST_MISSPELT = 5
CHECKED_SHARE = 10

AS_PRINTED = {
    "key": "id",
    "fields": {
        "id": {"type": "keyword"},
        "headword": {"type": "text", "boost": 3},
        "body": {"type": "text", "stemmer": "english"},
    },
}

Reply = dict[str, Any]


def misspell(word: str, chance: random.Random) -> str:
    at = chance.randrange(len(word) - 1)
    letter = chance.choice(string.ascii_lowercase)
    dropped = word[:at] + word[at + 1 :]
    added = word[:at] + letter + word[at:]
    changed = word[:at] + letter + word[at + 1 :]
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return chance.choice([dropped, added, changed, swapped])


def keystrokes(corpus: Corpus, count: int) -> Iterator[str]:
    """Half of the phrases are an entry's first word; the rest are words from within one."""
    chance = random.Random(SEED)
    for number in range(count):
        words = chance.choice(corpus.bodies).split()
        start = chance.randrange(len(words)) if number % 2 else 0
        words = words[start : start + (chance.randint(1, MOST_WORDS) if number % 2 else 1)]
        typed = " ".join(
            misspell(word, chance)
            if len(word) >= SHORTEST_MISSPELT and chance.random() < TYPO_SHARE
            else word
            for word in words
        )
        yield from (typed[:size] for size in range(1, len(typed) + 1))


def load_as_printed(bench: Bench, varve: Varve) -> Path:
    """With its punctuation, in two fields, and in the segments that the load leaves."""
    entries = (entry.decode("latin-1") for entry in read_entries())
    documents = (
        json.dumps({"id": key_of(row), "headword": entry.split("\\")[0][:60], "body": entry})
        for row, entry in enumerate(entries)
    )
    index = bench.new_index_path()
    varve.create(index, write_lines(bench.work / "as-printed.json", [json.dumps(AS_PRINTED)]))
    source = write_lines(bench.work / "as-printed.jsonl", documents)
    output_of(bench.folders.build / "varve", "upsert", index, source)
    return index


def answer(bench: Bench, index: Path, texts: list[str], *flags: str) -> list[Reply]:
    requests = write_lines(
        bench.work / "keystrokes.jsonl", (json.dumps({"text": t}) for t in texts)
    )
    program = bench.folders.build / "varve"
    output = output_of(
        program, "search", index, "--requests", requests, "--prefix", "--typos", *flags
    )
    return [json.loads(line) for line in output.split("\n") if line]


def percentile(replies: list[Reply], share: float) -> float:
    times = sorted(float(reply["took_us"]) for reply in replies)
    return times[min(int(share * len(times)), len(times) - 1)]


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    index = bench.merged_index(bench.varve)
    texts = list(keystrokes(bench.corpus, bench.rounds(full=1000, quick=100)))
    checked = answer(bench, index, texts[::CHECKED_SHARE], "--exhaustive")
    runs = {
        "Top 10 with documents": answer(bench, index, texts),
        "With highlights too": answer(bench, index, texts, "--highlight"),
        "Every word needed": answer(bench, index, texts, "--match", "all"),
        "As printed: two fields, stemmed, unmerged": answer(
            bench, load_as_printed(bench, bench.varve), texts
        ),
    }
    plain = runs["Top 10 with documents"]
    for text, pruned, whole in zip(
        texts[::CHECKED_SHARE], plain[::CHECKED_SHARE], checked, strict=True
    ):
        expect(f"the pruned hits of {text!r}", pruned["hits"], whole["hits"])
    print_section(
        "Type-ahead",
        f"{len(texts):,} keystrokes of one to three words from the corpus, from the first letter"
        " on; a third of the longer words have a typo. Microseconds, in one reader with no cache.",
    )
    rows = [
        [name, *(figure(percentile(replies, share)) for share in (0.5, 0.9, 0.99, 1))]
        for name, replies in runs.items()
    ]
    print_table(["Request", "Median", "p90", "p99", "Worst"], rows)
    p99 = percentile(plain, 0.99)
    return [Target("Type-ahead, p99", "Under 2 ms", f"{figure(p99)} µs", p99 < TARGET_US)]
