"""The socket's interface, as a client with no Varve library sees it."""

import re
from pathlib import Path

from served import Served
from support import BOOKS, SCHEMA, main, prose, upserts

INTERFACE = Path(__file__).resolve().parents[2] / "ipc/varlink/io.varve.varlink"


class Calls(Served):
    def test_introspection(self):
        interfaces = self.client.call("org.varlink.service.GetInfo")["interfaces"]
        self.assertCountEqual(interfaces, ["io.varve", "org.varlink.service"])
        describe = "org.varlink.service.GetInterfaceDescription"
        texts = {
            name: self.client.call(describe, interface=name)["description"] for name in interfaces
        }
        self.assertEqual(texts["io.varve"], INTERFACE.read_text())
        self.assertIn("method GetInfo", texts["org.varlink.service"])
        with self.refused("org.varlink.service.InterfaceNotFound"):
            self.client.call(describe, interface="io.other")

    def test_every_declared_method_exists_and_refuses_unknown_parameters(self):
        methods = re.findall(r"^method (\w+)", INTERFACE.read_text(), re.M)
        self.assertIn("Apply", methods)
        for method in methods:
            with self.subTest(method), self.refused("io.varve.Invalid"):
                self.client.call(method, nonsense=1)

    def test_errors_are_typed_and_leave_the_connection_usable(self):
        for error, method, parameters in [
            ("Exists", "Create", {"index": "books", "schema": SCHEMA}),
            ("Invalid", "Create", {"index": "other", "schema": {}}),
            ("Invalid", "Create", {"index": "a/b", "schema": SCHEMA}),
            ("Invalid", "Create", {"index": "managed", "schema": SCHEMA}),
            ("Invalid", "Status", {"index": ".."}),
            ("Invalid", "Status", {"index": 1}),
            ("Invalid", "Commit", {}),
            ("Invalid", "Stage", {"operations": []}),
            ("NotFound", "Begin", {"index": "absent"}),
            ("NotFound", "Drop", {"index": "absent"}),
            ("NotFound", "Compact", {"index": "books", "segment": "99"}),
        ]:
            with self.subTest(method, error=error):
                with self.refused(f"io.varve.{error}") as caught:
                    self.client.call(method, **parameters)
                self.assertTrue(caught.exception.parameters["message"])
        with self.refused("org.varlink.service.MethodNotFound") as caught:
            self.client.call("Nonsense")
        self.assertEqual(caught.exception.parameters, {"method": "io.varve.Nonsense"})
        self.assertEqual(self.client.call("List"), {"indexes": ["books"]})

    def test_malformed_messages(self):
        for message in (b"", b"{", b"[]", b"\xff", b'{"method": 1}'):
            with self.subTest(message), self.refused("io.varve.Invalid"):
                self.client.socket.sendall(message + b"\0")
                self.client.receive()

    def test_calls_may_be_pipelined_or_oneway(self):
        self.client.send("Begin", {"index": "books"})
        self.client.send("Stage", {"operations": upserts(BOOKS)}, oneway=True)
        self.client.send("Commit", {})
        self.assertEqual(self.client.receive()["parameters"], {"generation": 1, "skipped": False})
        result = {"committed": True, "generation": 2, "accepted": 3, "unchanged": 0}
        result |= {"rejected": 0, "matched": 0, "pruned": 0, "skipped": False, "errors": []}
        self.assertEqual(self.client.receive()["parameters"], {"result": result})

    def test_progress_comes_only_with_more(self):
        self.client.apply(upserts(prose(range(1000))))
        self.client.apply(upserts(BOOKS))
        for method, dead in (("Merge", "k0"), ("Compact", "k1")):
            self.client.apply([{"delete": dead}])
            self.client.send(method, {"index": "books"}, more=True)
            steps = []
            while (reply := self.client.receive()).get("continues"):
                steps.append(reply["parameters"]["progress"])
            done = [step["done_bytes"] for step in steps]
            self.assertEqual(done, sorted(done))
            self.assertLessEqual(done[-1], steps[-1]["total_bytes"])
            self.assertEqual(len(reply["parameters"]["status"]["segments"]), 1)
        self.client.apply([{"delete": "k2"}])
        self.assertEqual(self.client.call("Compact", index="books")["status"]["deleted_rows"], 0)


class Transactions(Served):
    def test_nothing_shows_before_the_commit(self):
        self.assertEqual(self.begin(BOOKS), {"accepted": 3, "rejected": 0, "errors": []})
        self.assert_holds([])
        self.client.call("Commit")
        self.assert_holds(BOOKS)

    def test_abort(self):
        self.begin(BOOKS)
        self.client.call("Abort")
        self.client.apply(upserts(BOOKS[:1]))
        self.assert_holds(BOOKS[:1])

    def test_one_rejection_stops_the_commit(self):
        staged = self.begin([*BOOKS, {}])
        self.assertEqual((staged["accepted"], staged["rejected"]), (3, 1))
        result = self.client.call("Commit")["result"]
        self.assertEqual(result["errors"], staged["errors"])
        self.assertFalse(result["committed"])
        self.assertEqual([(e["index"], e["code"]) for e in result["errors"]], [(3, "missing_key")])
        self.assert_holds([])

    def test_a_disconnect_loses_the_open_transaction_and_nothing_else(self):
        self.client.apply(upserts(BOOKS[:1]))
        self.begin(BOOKS[1:2])
        self.client.call("Stage", operations=[{"delete": "a"}])
        waiter = self.queue(upserts(BOOKS[2:]))
        self.client.socket.sendall(b'{"method": "io.varve.Commit"')
        self.client.close()
        self.assertTrue(waiter.receive()["parameters"]["result"]["committed"])
        self.assert_holds(BOOKS[::2])

    def test_transactions_wait_in_arrival_order(self):
        self.begin(BOOKS)
        # Each leaves its own key only if the one before it, which deletes that key, ran first.
        waiters = [self.queue([{"add": {"id": str(n)}}, {"delete": str(n + 1)}]) for n in range(5)]
        self.assertEqual([waiter.has_reply() for waiter in waiters], [False] * 5)
        self.client.call("Commit")
        results = [waiter.receive()["parameters"]["result"] for waiter in waiters]
        generations = [result["generation"] for result in results]
        self.assertEqual(generations, sorted(generations))
        self.assert_holds([*BOOKS, *({"id": str(n)} for n in range(5))])

    def test_an_open_transaction_holds_up_neither_status_nor_merges_nor_other_indexes(self):
        self.client.apply(upserts(BOOKS[:1]))
        self.client.apply(upserts(BOOKS[1:2]))
        self.begin(BOOKS[2:])
        self.client.call("Stage", operations=[{"delete": "a"}])
        other = self.connect()
        self.assertEqual(other.call("Status", index="books")["status"]["live_rows"], 2)
        self.assertEqual(len(other.call("Merge", index="books")["status"]["segments"]), 1)
        other.call("Create", index="atlas", schema=SCHEMA)
        other.apply(upserts(BOOKS), index="atlas")
        self.assert_holds(BOOKS[:2])
        self.client.call("Commit")
        self.assert_holds(BOOKS[1:])

    def test_a_staged_delete_is_lost_with_the_daemon_even_after_a_merge(self):
        self.client.apply(upserts(BOOKS[:1]))
        self.client.apply(upserts(BOOKS[1:]))
        self.client.call("Begin", index="books")
        self.client.call("Stage", operations=[{"delete": "a"}])
        merged = self.connect().call("Merge", index="books", compact=True)["status"]
        self.assertEqual(len(merged["segments"]), 1)
        self.daemon.kill()
        self.start_daemon()
        self.connect().apply([])
        self.assert_holds(BOOKS)


if __name__ == "__main__":
    main()
