"""An index of each released format opens whole, answers rightly, and takes writes."""

import census
import fixtures
import oracle
from model import Model

import layout
from specimen import read_files
from support import Case, by_key, from_lines, keys_of, main, to_lines, upserts

COLUMN_TYPES = ["keyword", "i64", "u64", "f64", "bool", "date", "bytes"]
VECTOR_TYPES = ["dense", "binary", "sparse"]
EVERY_HIT = {"limit": 1000, "fields": []}
PHRASES = {
    "title": ["t3", "t3 u3"],
    "body": ["every", "w7", "w1 w2"],
    "topics": ["every", "x1y1", "x2y3 x2y4"],
    "parts": ["every", "w3", "w4 w5"],
    "labels": ["l1"],
    "epic": ["e1", "e1 e1"],
}
# What is typed, and the value of `prose` that it must find.
SPELLINGS = {
    "runs AND fox": "Running foxes",
    "strasse AND cafe AND lodz": "Straße Café Łódź",
    'dont AND email AND "c++"': "don’t E-mail C++",
    "京": "東京",
    "full AND 1000": "ｆｕｌｌ 1,000",
}
NEAREST = 5
# Codes choose so few candidates that, if they were misread, most of the nearest would be missed.
APPROXIMATELY = {"probes": 1000, "rerank": 40}
LEAST_RECALL = 0.8


class Format1(Case):
    version = 1

    def setUp(self):
        super().setUp()
        fixtures.write_files(fixtures.files_of(self.version), self.index)
        self.model = Model.load(fixtures.model_of(self.version))

    def fields_of(self, types):
        fields = self.model.fields.items()
        return {name: options for name, options in fields if options["type"] in types}

    def ask(self, **request):
        reply = self.searcher.ask(**request)
        self.assertNotIn("error", reply, request)
        return reply

    def assert_finds(self, documents, **request):
        self.assertTrue(documents, f"{request} would prove nothing")
        found = keys_of(self.ask(**EVERY_HIT, **request))
        self.assertEqual(sorted(found), sorted(by_key(documents)), request)

    def check_documents(self):
        expected = by_key(map(self.model.stored_part, self.model.visible()))
        exported = from_lines(self.varve("export", "--lossy").stdout)
        self.assertEqual(len(exported), len(expected))
        self.assertEqual(by_key(exported), expected)
        self.assertEqual(
            by_key(from_lines(self.varve("get", "--json", *expected).stdout)), expected
        )
        self.assert_finds(self.model.documents.values(), soft_deleted=True)
        self.assertEqual(self.status()["checkpoints"], self.model.checkpoints)

    def check_schema(self):
        schema = self.json("schema")
        self.assertEqual(list(schema["fields"]), list(self.model.fields))
        self.assertEqual(schema, schema | self.model.schema | {"fields": schema["fields"]})
        for name, options in self.model.fields.items():
            self.assertEqual(schema["fields"][name], schema["fields"][name] | options)

    def check_text(self, documents):
        for name, phrases in PHRASES.items():
            for phrase in phrases:
                query = f'{name}:"{phrase}"'
                having = [each for each in documents if oracle.has_words(each, name, phrase)]
                self.assert_finds(having, query=query)
                pruned = self.ask(query=query, fields=[])["hits"]
                self.assertEqual(pruned, self.ask(query=query, fields=[], exhaustive=True)["hits"])
        for typed, prose in SPELLINGS.items():
            having = [each for each in documents if each["prose"] == prose]
            self.assert_finds(having, query=typed, search_fields=["prose"])

    def check_filters(self, documents, name, options):
        present = [value for each in documents for value in oracle.values(each, name)]
        middle = sorted(present, key=lambda value: oracle.order_of(options, value))[
            len(present) // 2
        ]
        bound = oracle.order_of(options, middle)
        for operator, passes in [("eq", bound.__eq__), ("gte", bound.__le__)]:
            having = [
                each
                for each in documents
                if any(passes(oracle.order_of(options, one)) for one in oracle.values(each, name))
            ]
            self.assert_finds(having, filter={"field": name, operator: middle})

    def check_sort(self, documents, name, options):
        by_id = sorted(documents, key=lambda each: each["id"])
        having = [each for each in by_id if name in each]
        having.sort(key=lambda each: oracle.order_of(options, each[name]), reverse=True)
        expected = having + [each for each in by_id if name not in each]
        reply = self.ask(**EVERY_HIT, sort=[f"{name}:desc", "id"])
        self.assertEqual(keys_of(reply), list(by_key(expected)), name)

    def check_columns(self, documents):
        columns = self.fields_of(COLUMN_TYPES) | {"title": self.model.fields["title"]}
        for name, options in columns.items():
            self.check_filters(documents, name, options)
            facet = self.ask(limit=0, facets=[name], facet_limit=1000)["facets"][name]
            counts = {entry["value"]: entry["count"] for entry in facet}
            self.assertEqual(counts, oracle.facet(documents, name), name)
            if not options.get("multi"):
                self.check_sort(documents, name, options)

    def recall(self, name, query, scores, **how):
        """Every hit must also have its own true score."""
        tolerance = oracle.tolerance(self.model.fields[name], query)
        near = {"field": name, "vector": query, **how}
        hits = self.ask(near=[near], limit=NEAREST, fields=[])["hits"]
        for hit in hits:
            self.assertAlmostEqual(hit["score"], scores[hit["key"]], delta=tolerance, msg=name)
        least = sorted(scores.values())[-NEAREST] - 2 * tolerance
        return sum(scores[hit["key"]] >= least for hit in hits) / NEAREST

    def check_vectors(self, documents, name, options):
        how = {} if options["type"] == "sparse" else APPROXIMATELY
        recalls = []
        for sought in [*documents[::50], documents[-1]]:
            query = oracle.vectors(sought, name, options)[0]
            scores = oracle.scores(documents, name, options, query)
            self.assertEqual(self.recall(name, query, scores, exact=True), 1, name)
            recalls.append(self.recall(name, query, scores, **how))
        self.assertGreaterEqual(sum(recalls) / len(recalls), LEAST_RECALL if how else 1, name)

    def check_everything(self):
        self.searcher = self.start_searcher()
        documents = self.model.visible()
        self.assert_sound()
        self.check_schema()
        self.check_documents()
        self.check_text(documents)
        self.check_columns(documents)
        for name, options in self.fields_of(VECTOR_TYPES).items():
            self.check_vectors(documents, name, options)
        self.searcher.finish()

    def commit(self, operations):
        self.varve("apply", stdin=to_lines(operations))
        self.model.apply(operations)

    def change_some(self):
        like = self.model.documents["k7"]
        self.commit(upserts([like | {"id": "new"}, like | {"id": "k8", "rev": "replaced"}]))
        self.commit(
            [{"update": {"id": f"k{n}", "price": n, "shelf": "last"}} for n in [9, 101, 196]]
        )
        self.commit([{"update": {"id": "k102", "tags": None, "rating": 2.5}}])
        self.commit([{"delete": f"k{n}"} for n in [10, 103, 182, 197]])
        self.commit([{"undelete": self.model.soft_deleted[0]}, {"soft_delete": "k11"}])

    def test_it_holds_all_that_the_format_can(self):
        files = fixtures.files_of(self.version)
        self.assertEqual({census.version_of(files, name) for name in files}, {self.version})
        self.assertEqual(census.missing(files), set())

    def test_it_is_read_as_it_lies(self):
        self.check_everything()
        for name, data in fixtures.files_of(self.version).items():
            self.assertTrue((self.index / name).read_bytes() == data, f"{name} was changed")

    def test_it_remembers_content_hashes_and_checkpoints(self):
        self.assertEqual(self.upsert([self.model.documents["k198"]])["unchanged"], 1)
        reached = f"feed={self.model.checkpoints['feed']}"
        self.assertTrue(self.json("delete", "k1", "--checkpoint", reached)["skipped"])

    def test_it_takes_writes_and_maintenance(self):
        self.change_some()
        self.check_everything()
        self.assertEqual(self.json("compact")["deleted_rows"], 0)
        self.check_everything()
        for entry in self.status()["vectors"]:
            if entry["model"]:
                self.varve("train", entry["field"])
        self.assertEqual(len(self.json("merge")["segments"]), 1)
        self.check_everything()


class Coverage(Case):
    def test_every_format_has_its_tests(self):
        self.create()
        files = read_files(self)
        newest = census.version_of(files, layout.journals(files)[-1])
        tested = [kind.version for kind in [Format1, *Format1.__subclasses__()]]
        self.assertEqual(tested, list(range(1, newest + 1)))


if __name__ == "__main__":
    main()
