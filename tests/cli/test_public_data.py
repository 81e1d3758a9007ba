"""Ranking and round trips on other people's data, in the folder that VARVE_TEST_DATA names."""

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

    def test_json_that_every_parser_must_accept_round_trips(self):
        fields = {"id": {"type": "keyword"}, "value": {"type": "json"}}
        self.create(schema={"key": "id", "fields": fields})
        texts = {path.stem: path.read_bytes() for path in Path(DATA, "json-accept").glob("*.json")}
        self.assertGreater(len(texts), 90)
        lines = (
            b'{"id": "%s", "value": %s}\n' % (key.encode(), text.replace(b"\n", b" "))
            for key, text in texts.items()
        )
        self.varve("upsert", stdin=b"".join(lines))
        exported = self.varve("export").stdout.rstrip("\n").split("\n")
        documents = [json.loads(line, parse_float=Decimal) for line in exported]
        self.assertEqual(
            {document["id"]: document.get("value") for document in documents},
            {key: json.loads(text, parse_float=Decimal) for key, text in texts.items()},
        )


if __name__ == "__main__":
    main()
