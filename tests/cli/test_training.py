"""Training, on request and by the daemon itself, and what `status` says of it."""

from embeddings import dense, embedded, embedding, nearest, schema_with
from gates import GATED_FLAGS, Gates
from support import VARVE, Case, from_lines, keys_of, main, to_lines, wait_until
from terminal import Terminal

QUERY = embedding("query")
NEAR = ("--near", f"v={QUERY}")


class Training(Case):
    def field(self):
        return self.status()["vectors"][0]

    def test_a_private_daemon_trains_and_the_flags_reach_the_scan(self):
        documents = embedded(range(2000))
        self.create(documents, schema_with(v=dense(train_after=0, leaves=100)))
        self.assertRegex(
            self.varve("status").stdout, r"\nv +scann +2,000 +0\n  no model yet.*`varve train`"
        )
        (trained,) = self.json("train", "v")["vectors"]
        self.assertEqual((trained["encoded"], trained["model"]["trained_on"]), (2000, 2000))
        line = (
            rf"  model {trained['model']['fingerprint']}: 100 leaves, \d+ probes?, trained on 2,000"
        )
        self.assertRegex(self.varve("status").stdout, rf"\nv +scann +2,000 +2,000\n{line}")

        queries = [embedding(f"query {n}") for n in range(20)]
        requests = to_lines({"near": [{"field": "v", "vector": query}]} for query in queries)
        truths = [set(nearest(documents, query)) for query in queries]

        def count_found(*flags):
            replies = from_lines(
                self.varve("search", "--requests=-", *flags, stdin=requests).stdout
            )
            pairs = zip(replies, truths, strict=True)
            return sum(len(truth.intersection(keys_of(reply))) for reply, truth in pairs)

        narrow = count_found("--probes=4", "--rerank=10")
        self.assertLess(count_found("--probes=1", "--rerank=10"), narrow)
        self.assertGreater(count_found("--probes=4", "--rerank=40"), narrow)
        self.assertEqual(count_found("--probes=1", "--exact"), 200)
        self.assertGreaterEqual(count_found(), 180)
        self.assert_sound()

    def test_it_draws_its_progress_and_says_what_it_made(self):
        self.create(embedded(range(100)), schema_with(v=dense(method="scann")))
        terminal = Terminal([VARVE, "train", self.index, "v"])
        self.addCleanup(terminal.close)
        self.assertEqual(terminal.wait_for_exit(), 0)
        self.assertRegex(
            terminal.output.decode(),
            r'(?s)\rtraining .*\rtrained "v": 100 vectors encoded.* model ',
        )

    def test_what_cannot_be_trained_says_why(self):
        fields = {"v": dense(), "flat": dense(method="flat"), "tq": dense(method="tq")}
        self.create(embedded(range(31)), schema_with(**fields))
        for field, cause in [
            ("v", "has 31 vectors, and training needs at least 32"),
            ("flat", "the method flat, which needs no training"),
            ("tq", "the method tq, which needs no training"),
            ("year", "only vectors are trained"),
            ("falt", 'did you mean "flat"'),
            (b"\xff", "not UTF-8"),
        ]:
            with self.subTest(field):
                self.fails("train", field, saying=cause)
        self.assertIsNone(self.field()["model"])
        self.assertEqual(self.search(*NEAR), nearest(embedded(range(31)), QUERY))
        self.assertRegex(self.varve("status").stdout, r"\nflat +flat +0 +-\ntq +tq +0 +0\n$")

    def test_duplicates_can_be_trained_on(self):
        copies = [{"id": f"k{n}", "v": embedding(0), "hash": "AAE="} for n in range(200)]
        binary = {"type": "binary", "dim": 16, "method": "ivf"}
        self.create(copies, schema_with(v=dense(leaves=8), hash=binary))
        self.varve("train", "v")
        self.varve("train", "hash")
        self.upsert([{"id": "other", "v": QUERY, "hash": "//8="}])
        for near in (NEAR, ("--near", "hash=//8=")):
            found = self.search(*near)
            self.assertEqual((found[0], len(found)), ("other", 10))

    def test_the_daemon_trains_once_there_are_enough_vectors(self):
        daemon = self.start_daemon()
        self.create(embedded(range(99)), schema_with(v=dense(train_after=100)))
        self.assertIn("training is due at 100 live vectors", self.varve("status").stdout)
        self.assertIsNone(self.field()["model"])
        self.upsert(embedded(range(99, 120)))
        wait_until(lambda: self.field()["encoded"] == 120, "every vector is encoded")
        self.assertEqual(self.field()["model"]["trained_on"], 120)
        wait_until(lambda: 'trained field "v": 120 vectors' in daemon.messages(), "it has logged")
        self.assertRegex(self.varve("status").stdout, r"\ntraining +1 ")
        self.assertEqual(self.search("--near", f"v={embedding(7)}")[0], "k7")

    def test_a_training_shows_as_a_job_and_the_socket_reports_its_progress(self):
        gates = Gates(self.scratch)
        self.create(embedded(range(100)), schema_with(v=dense()))
        self.start_daemon(*GATED_FLAGS, under=gates.prefix)
        client = self.connect()
        client.apply([{"delete": "k0"}])
        with gates.closed("sync") as reached:
            client.send("Train", {"index": "books", "field": "v"}, more=True)
            reached()
            self.assertRegex(self.varve("status").stdout, r"\nrunning +training, .*on request")
            self.assertEqual(self.search(*NEAR), nearest(embedded(range(1, 100)), QUERY))
        self.assertIn("progress", client.receive()["parameters"])
        while (reply := client.receive()).get("continues"):
            pass
        self.assertEqual(reply["parameters"]["status"]["vectors"][0]["model"]["trained_on"], 99)


if __name__ == "__main__":
    main()
