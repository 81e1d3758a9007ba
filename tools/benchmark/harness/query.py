"""The queries that every driver understands, and their right answers, found without an engine."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from harness.corpus import Corpus
from harness.failure import BenchError

TOP_HITS = 10
CLAUSE = re.compile(r'([+-]?)([a-z0-9]+|"[a-z0-9]+(?: [a-z0-9]+)+")')

Counts = dict[str, int]


@dataclass(frozen=True)
class Clauses:
    """Each clause is a word, or the words of a phrase with spaces between."""

    must: list[str]
    should: list[str]
    must_not: list[str]


def parse(query: str) -> Clauses:
    found = CLAUSE.findall(query)
    if not found or " ".join(sign + words for sign, words in found) != query:
        raise BenchError(f"the drivers know only lower-case words, phrases, + and -, not: {query}")
    by_sign: dict[str, list[str]] = {"+": [], "": [], "-": []}
    for sign, words in found:
        by_sign[sign].append(words.strip('"'))
    return Clauses(must=by_sign["+"], should=by_sign[""], must_not=by_sign["-"])


def rows_with(corpus: Corpus, clause: str) -> set[int]:
    words = clause.split()
    candidates = min((corpus.postings.get(word, []) for word in words), key=len)
    if len(words) == 1:
        return set(candidates)
    return {row for row in candidates if f" {clause} " in f" {corpus.bodies[row]} "}


def matching_rows(corpus: Corpus, query: str) -> set[int]:
    clauses = parse(query)
    if clauses.must:
        rows = set.intersection(*(rows_with(corpus, clause) for clause in clauses.must))
    else:
        rows = {row for clause in clauses.should for row in rows_with(corpus, clause)}
    return rows.difference(*(rows_with(corpus, clause) for clause in clauses.must_not))


def true_counts(corpus: Corpus, queries: Iterable[str], deleted: frozenset[int]) -> Counts:
    return {query: len(matching_rows(corpus, query) - deleted) for query in queries}
