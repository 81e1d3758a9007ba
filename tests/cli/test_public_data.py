"""Ranking and round trips on other people's data, in the folder that VARVE_TEST_DATA names."""

import csv
import gzip
import json
import math
import os
import unittest
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

from support import Case, from_lines, keys_of, main

DATA = os.environ.get("VARVE_TEST_DATA")


def discounted_gain(gains):
    return sum(gain / math.log2(rank + 2) for rank, gain in enumerate(gains[:10]))


def ndcg_at_10(keys, judged):
    best = discounted_gain(sorted(judged.values(), reverse=True))
    return discounted_gain([judged.get(key, 0) for key in keys]) / best


@unittest.skipUnless(DATA, "VARVE_TEST_DATA is not set")
class PublicData(Case):
    def test_cranfield_ranking(self):
        folder = Path(DATA, "cranfield")
        text = {"type": "text", "stemmer": "english"}
        fields = {"id": {"type": "keyword"}, "title": text, "body": text}
        self.create(schema={"key": "id", "fields": fields})
        documents = gzip.decompress((folder / "docs.jsonl.gz").read_bytes())
        self.assertEqual(self.json("upsert", stdin=documents)["accepted"], 1400)
        judgments = defaultdict(dict)
        for line in (folder / "qrels.tsv").read_text().splitlines():
            query, key, gain = line.split("\t")
            judgments[query][key] = int(gain)
        queries = from_lines((folder / "queries.jsonl").read_text())

        for plain in (True, False):
            replies = self.answers({"text": query["text"], "plain": plain} for query in queries)
            scores = [
                ndcg_at_10(keys_of(reply), judgments[query["id"]])
                for query, reply in zip(queries, replies, strict=True)
            ]
            mean = sum(scores) / len(scores)
            print(f"nDCG@10 {mean:.4f} over {len(scores)} queries, plain {plain}")
            with self.subTest(plain=plain):
                self.assertGreaterEqual(mean, 0.355)

    def test_goodbooks_loads_with_its_isbns_as_typed(self):
        path = Path(DATA, "records", "goodbooks.csv.gz")
        done = self.varve("upsert", path)
        self.assertLess(done.stderr.count("\n"), 8)
        with gzip.open(path, "rt", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        books = {book["book_id"]: book for book in from_lines(self.varve("export").stdout)}
        self.assertEqual((len(books), len(rows)), (6072, 6072))
        for row in rows:
            book = books[row["book_id"]]
            for name in ("isbn", "isbn13", "title"):
                self.assertEqual(book.get(name, "").strip(), row[name].strip())
            year = row["original_publication_year"].removesuffix(".0")
            self.assertEqual(str(book.get("original_publication_year", "")), year)
        self.assertEqual(self.search("043965548X"), ["18"])
        self.assertEqual(self.search("https jpg"), [])

    def test_movies_loads_and_1776_finds_its_film(self):
        self.varve("upsert", Path(DATA, "records", "movies.json.gz"))
        self.assertEqual(self.status()["live_rows"], 3201)
        (hit,) = self.json("search", "1776")["hits"]
        self.assertEqual(hit["doc"]["Title"], 1776)
        self.assertEqual(hit["doc"]["Release Date"], "1972-11-09T00:00:00Z")
        stats = self.json("search", "--stats", "US DVD Sales")["stats"]
        self.assertEqual(stats["US DVD Sales"]["count"], 564)

    def test_csv_spectrum(self):
        paths = sorted(Path(DATA, "csv-spectrum", "csvs").glob("*.csv"))
        self.assertEqual(len(paths), 11)
        answers = [path.parent.parent / "json" / f"{path.stem}.json" for path in paths]
        expected = [record for path in answers for record in json.loads(path.read_bytes())]
        fields = {name: {"type": "keyword"} for record in expected for name in [*record, "_key"]}
        self.create(schema={"key": "_key", "fields": fields})
        self.varve("upsert", *paths)
        found = from_lines(self.varve("export").stdout)
        found.sort(key=lambda record: int(record.pop("_key").partition("-")[0]))
        self.assertEqual(found, expected)

    def test_json_that_every_parser_must_accept_round_trips(self):
        fields = {"id": {"type": "keyword"}, "value": {"type": "json"}}
        self.create(schema={"key": "id", "fields": fields})
        texts = {path.stem: path.read_bytes() for path in Path(DATA, "json-accept").glob("*.json")}
        self.assertGreater(len(texts), 90)
        records = [
            b'{"id": "%s", "value": %s}' % (key.encode(), text) for key, text in texts.items()
        ]
        lines = b"\n".join(record.replace(b"\n", b" ") for record in records)
        for given in (lines, b"[" + b",".join(records) + b"]"):
            self.assertEqual(self.json("upsert", stdin=given)["accepted"], len(texts))
            exported = self.varve("export").stdout.rstrip("\n").split("\n")
            documents = [json.loads(line, parse_float=Decimal) for line in exported]
            self.assertEqual(
                {document["id"]: document.get("value") for document in documents},
                {key: json.loads(text, parse_float=Decimal) for key, text in texts.items()},
            )


if __name__ == "__main__":
    main()
