"""The methods that read give the command's answers, on both sockets."""

import re

from gates import GATED_FLAGS, Gates
from served import Served, wait_until_settled
from support import BOOKS, SCHEMA, VARVE, Case, from_lines, main, prose, upserts, wait_until

REQUESTS = [
    {},
    {"text": "red fox", "count": True},
    {"text": '"red fox" -moon', "fields": ["title"]},
    {"query": "title:fox* OR year:>2000", "limit": 1, "offset": 1},
    {"filter": {"field": "year", "gte": 2000}, "stats": ["year"]},
    {"sort": ["year:desc"], "facets": ["year"], "fields": [], "soft_deleted": True},
    {"text": "nothing", "timeout_ms": 60000},
]


def untimed(reply):
    return {name: value for name, value in reply.items() if name != "took_us"}


def without_values(metrics):
    return [line.rpartition(" ")[0] for line in metrics.splitlines()]


def rest_of_export(reader):
    replies = [reader.receive()]
    while replies[-1].get("continues"):
        replies.append(reader.receive())
    return [document for reply in replies for document in reply["parameters"]["documents"]]


class OnTheAdminSocket(Served):
    socket_name = "varve.sock"

    def setUp(self):
        super().setUp()
        self.client.apply(upserts([*BOOKS, {"id": "hidden", "title": "A fox", "year": 2020}]))
        self.generation = self.client.apply([{"soft_delete": "hidden"}])["generation"]
        self.reader = self.connect(name=self.socket_name)

    def export(self, **parameters):
        self.reader.send("Export", {"index": "books", **parameters}, more=True)
        return rest_of_export(self.reader)

    def test_search_get_and_schema(self):
        for request, expected in zip(REQUESTS, self.answers(REQUESTS), strict=True):
            reply = self.reader.call("Search", index="books", request=request)["reply"]
            self.assertEqual(untimed(reply), untimed(expected))
        c, a = from_lines(self.varve("get", "--json", "c", "a").stdout)
        self.assertEqual(
            self.reader.call("Get", index="books", keys=["c", "z", "hidden", "", "a", "c"]),
            {"generation": self.generation, "documents": [c, None, None, None, a, c]},
        )
        self.assertEqual(self.reader.call("Schema", index="books")["schema"], self.json("schema"))

    def test_list_status_and_metrics(self):
        self.client.call("Create", index='an "atlas"\n', schema=SCHEMA)
        (self.root / "no index").mkdir()
        names = ['an "atlas"\n', "books"]
        self.assertEqual(self.reader.call("List")["indexes"], names)
        self.assertEqual(len(self.run_program([VARVE, "list", self.root]).stdout.splitlines()), 2)
        served, printed = self.reader.call("Status", index="books")["status"], self.status()
        self.assertEqual(served.keys(), printed.keys())
        for name in ("generation", "live_rows", "soft_deleted_rows", "segments", "io_backend"):
            self.assertEqual(served[name], printed[name])
        text = self.reader.call("Metrics")["text"]
        scraped = self.run_program([VARVE, "metrics", self.root]).stdout
        self.assertEqual(without_values(text), without_values(scraped))
        rows = re.findall(r"^varve_live_rows(.*)", text, re.M)
        self.assertEqual(rows, [r'{index="an \"atlas\"\\x0a"} 0', '{index="books"} 4'])

    def test_export(self):
        self.assertEqual(self.export(), from_lines(self.varve("export").stdout))
        self.assertEqual(self.export(request={"filter": "year:>2000"}), BOOKS[1:2])
        self.assertEqual(self.export(request={"text": "nothing"}), [])
        for request in ({"limit": 1}, {"sort": ["year"]}):
            with self.refused("io.varve.Invalid"):
                self.export(request=request)
        unstored = {"fields": {"notes": {"type": "text", "stored": False}}}
        self.client.call("AddFields", index="books", schema=unstored)
        with self.refused("io.varve.Invalid") as caught:
            self.export()
        self.assertIn('"notes"', caught.exception.parameters["message"])
        self.assertEqual(self.export(lossy=True), BOOKS)

    def test_an_export_keeps_to_one_generation_and_shows_as_a_pin(self):
        documents = prose(range(3000))
        self.client.apply(upserts(documents))
        self.reader.send("Export", {"index": "books"}, more=True)
        wait_until(self.reader.has_reply, "the export has begun")
        self.client.apply([{"delete_where": "*"}])
        self.client.call("Merge", index="books", compact=True)
        self.assertEqual([pin["name"] for pin in self.status()["pins"]], ["varved Export"])
        self.assertEqual(rest_of_export(self.reader), BOOKS + documents)
        self.assertEqual(self.status()["pins"], [])

    def test_watch(self):
        newest = {"generation": self.generation, "live_rows": 4}
        self.assertEqual(self.reader.call("Watch", index="books"), newest)
        watcher = self.start_verb("watch")
        wanted = self.generation + 1
        self.reader.send("Watch", {"index": "books", "generation": wanted}, more=True)
        self.assertEqual(watcher.receive(), newest)
        wait_until_settled(self.daemon, self.reader)
        self.assertFalse(self.reader.has_reply())
        for key in "xy":
            self.client.apply(upserts([{"id": key}]))
        for _ in "xy":
            self.assertEqual(self.reader.receive()["parameters"], watcher.receive())
        self.client.call("Drop", index="books")
        with self.refused("io.varve.NotFound"):
            while self.reader.receive():
                continue

    def test_bad_input(self):
        for error, method, parameters, saying in [
            ("NotFound", "Search", {"index": "maps"}, "no such index"),
            ("NotFound", "Watch", {"index": "maps"}, "no such index"),
            ("Invalid", "Schema", {"index": "../root/books"}, "no slash"),
            ("Invalid", "Search", {"request": {"txet": "fox"}}, '"txet"'),
            ("Invalid", "Search", {"request": {"timeout_ms": 0}}, "from 1 to"),
            ("Invalid", "Search", {"request": {"facets": ["body"]}}, '"body"'),
            ("BadQuery", "Search", {"request": {"query": "fox AND"}}, "position"),
            ("Limit", "Search", {"request": {"offset": 9991}}, "10000"),
            ("Limit", "Search", {"request": {"offset": 2**32 - 1, "limit": 1}}, "10000"),
            ("Limit", "Search", {"request": {"facet_limit": 10001}}, "10000"),
            ("Limit", "Get", {"keys": ["a"] * 10001}, "10000"),
            ("Invalid", "Get", {"keys": ["a", None]}, "strings"),
            ("Invalid", "Get", {}, '"keys"'),
            ("Invalid", "Export", {}, '"more"'),
            ("Invalid", "Watch", {"generation": 0}, "at least 1"),
        ]:
            with self.subTest(method, saying=saying):
                with self.refused(f"io.varve.{error}") as caught:
                    self.reader.call(method, **{"index": "books"} | parameters)
                self.assertIn(saying, caught.exception.parameters["message"])
        self.reader.call("Search", index="books", request={"offset": 9990, "facet_limit": 10000})
        got = self.reader.call("Get", index="books", keys=["a"] * 10000)
        self.assertEqual(got["documents"], BOOKS[:1] * 10000)


class OnTheSearchSocket(OnTheAdminSocket):
    socket_name = "search.sock"

    def test_a_reply_has_a_limit_on_its_size(self):
        self.client.apply(upserts({"id": f"k{n}", "blob": "x" * 2**20} for n in range(66)))
        for method, parameters in [
            ("Get", {"keys": ["k0"] * 66}),
            ("Search", {"request": {"limit": 99}}),
        ]:
            with self.subTest(method), self.refused("io.varve.Limit"):
                self.reader.call(method, index="books", **parameters)
        found = self.reader.call("Search", index="books", request={"limit": 99, "fields": []})
        self.assertEqual(len(found["reply"]["hits"]), 69)


class DuringACommit(Case):
    def test_a_read_is_never_behind_a_generation_that_has_been_announced(self):
        self.create()
        gates = Gates(self.scratch)
        daemon = self.start_daemon(*GATED_FLAGS, under=gates.prefix)
        writer, reader = self.connect(), self.connect(name="search.sock")
        writer.call("Begin", index="books")
        writer.call("Stage", operations=upserts(BOOKS))
        with gates.closed("wake") as await_arrival:
            writer.send("Commit", {})
            await_arrival()
            self.assert_holds(BOOKS)
            reader.send("Get", {"index": "books", "keys": ["a"]})
            wait_until_settled(daemon, reader)
        self.assertEqual(reader.receive()["parameters"]["documents"], BOOKS[:1])


if __name__ == "__main__":
    main()
