"""The queries that every driver understands."""

import re
from dataclasses import dataclass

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
