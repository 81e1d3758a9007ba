"""How well text, dense and hybrid search rank the Cranfield collection. It has no target."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from harness.bench import Bench
from harness.files import read_lines
from harness.query import TOP_HITS
from harness.query_sets import find_test_data
from harness.report import Target, print_section, print_table, progress
from harness.sparse.searchers import Page, Run, reading, request
from harness.sparse.sets import DOCUMENTS_FILE, QUERIES_FILE
from harness.sparse.writer import writing
from harness.vectors.cache import made_by

TEXT = {"type": "text", "stemmer": "english"}
EMBEDDING = {"type": "dense", "dim": 384, "metric": "cosine", "method": "flat"}
STANDARD_ERRORS_FOR_95_PERCENT = 1.96

Gains = dict[str, int]


def read_judgments(path: Path) -> dict[str, Gains]:
    judgments: dict[str, Gains] = defaultdict(dict)
    for line in read_lines(path):
        query, key, gain = line.split("\t")
        judgments[query][key] = int(gain)
    return judgments


def discounted_gain(gains: Iterable[int]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))


def ndcg(page: Page, gains: Gains) -> float:
    best = sorted(gains.values(), reverse=True)[:TOP_HITS]
    return discounted_gain(gains.get(key, 0) for key in page.scores) / discounted_gain(best)


def requests_of(query: dict[str, Any]) -> dict[str, str]:
    text = {"text": query["text"], "plain": True}
    near = [{"field": "embedding", "vector": query["embedding"]}]
    return {
        "text": request(**text),
        "dense": request(near=near),
        "hybrid, rrf": request(**text, near=near, fusion="rrf"),
        "hybrid, weighted": request(**text, near=near, fusion="weighted"),
    }


def scores_by_search(
    bench: Bench, folder: Path, judgments: dict[str, Gains]
) -> dict[str, list[float]]:
    with writing(bench, bench.new_index_path()) as writer:
        writer.load({"title": TEXT, "body": TEXT, "embedding": EMBEDDING}, folder / DOCUMENTS_FILE)
    scores = defaultdict(list)
    with reading(bench, writer.index) as driver:
        for query in map(json.loads, read_lines(folder / QUERIES_FILE)):
            requests = requests_of(query)
            pages = Run(driver, list(requests.values())).answer()
            for name, page in zip(requests, pages, strict=True):
                scores[name].append(ndcg(page, judgments[query["id"]]))
    return scores


def difference(scores: list[float], baseline: list[float]) -> str:
    gaps = [score - other for score, other in zip(scores, baseline, strict=True)]
    margin = STANDARD_ERRORS_FOR_95_PERCENT * stdev(gaps) / math.sqrt(len(gaps))
    return f"{fmean(gaps):+.3f} ± {margin:.3f}" if any(gaps) else ""


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    data = find_test_data()
    if not data:
        progress("skipping cranfield: VARVE_TEST_DATA is not set")
        return []
    source = data / "cranfield"
    folder = made_by(bench.folders, "embed_cranfield.py", "cranfield", source)
    scores = scores_by_search(bench, folder, read_judgments(source / "qrels.tsv"))
    print_section(
        "Ranking on Cranfield",
        f"{len(scores['text'])} queries, judged by Cyril Cleverdon's project. Text is any word of"
        " the query, with English stemming, in titles and abstracts. Dense is a flat search of"
        " all-MiniLM-L6-v2's embeddings. Fusion has its default weights and candidates. Each"
        " difference has its 95% interval over the queries.",
    )
    rows = [
        [name, f"{fmean(each):.3f}", *(difference(each, scores[of]) for of in ("text", "dense"))]
        for name, each in scores.items()
    ]
    print_table(["Search", "nDCG@10", "Against text", "Against dense"], rows)
    return []
