"""What is past a limit is refused with that limit's name, and without being held."""

import os
import re
from pathlib import Path

from served import Served
from support import BOOKS, Case, main, to_lines, upserts

MIB = 1 << 20


def peak_bytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024


class Lines(Case):
    def setUp(self):
        super().setUp()
        self.create(BOOKS[:1])

    def with_a_hole(self, before, size, after):
        path = self.file("input", before)
        os.truncate(path, len(before) + size)
        with path.open("a") as file:
            file.write(after)
        return path

    def assert_refuses_the_second(self, process, limit):
        result = process.receive()
        (error,) = result["errors"]
        self.assertEqual((result["accepted"], error["index"], error["line"]), (2, 1, 2))
        self.assertEqual(error["code"], "too_large")
        self.assertIn(limit, error["error"])

    def test_a_document_in_a_file(self):
        before = to_lines(BOOKS[1:2]) + '{"id": "x", "body": "'
        path = self.with_a_hole(before, 200 * MIB, '"}\n' + to_lines(BOOKS[2:]))
        # Standard input keeps it alive to be measured.
        loader = self.start_verb("upsert", path, "-", "--skip-bad", "--commit-every", "3")
        self.assert_refuses_the_second(loader, "200 MiB")
        self.assertLess(peak_bytes(loader), 100 * MIB)
        self.assertEqual(loader.finish(), 0)
        self.assert_holds(BOOKS)

    def test_a_document_in_a_pipe(self):
        loader = self.start_verb("upsert", "--skip-bad")
        loader.send(BOOKS[1])
        for _ in range(201 * 16):
            loader.write("x" * (MIB // 16))
        loader.write("\n" + to_lines(BOOKS[2:]))
        self.assertEqual(loader.finish(), 0)
        self.assert_refuses_the_second(loader, "200 MiB")
        self.assert_holds(BOOKS)

    def test_a_key(self):
        path = self.with_a_hole("absent\n", 150 * MIB, "\na\n")
        loader = self.start_verb("delete", "--keys", path, "--skip-bad")
        self.assert_refuses_the_second(loader, "65536 bytes")
        self.assertEqual(loader.wait(), 0)
        self.assert_holds([])

    def test_a_request_and_a_schema(self):
        path = self.with_a_hole('{"text": "', 201 * MIB, '"}\n')
        self.assertIn("200 MiB", self.json("search", "--requests", path)["error"])
        self.fails("schema", "--add", path, saying="200 MiB")

    def test_a_file_of_more_records_than_a_call_may_hold(self):
        self.assertEqual(self.delete(["a"] * 150_000)["accepted"], 150_000)


class Calls(Served):
    def assert_limit(self, named, method, **parameters):
        with self.refused("io.varve.Limit") as caught:
            self.client.call(method, **parameters)
        self.assertIn(named, caught.exception.parameters["message"])

    def test_too_many_operations(self):
        operations = [*upserts(BOOKS), *[{"delete": "x"}] * 100_000]
        self.assert_limit("100000", "Apply", index="books", operations=operations)
        self.begin(BOOKS)
        self.assert_limit("100000", "Stage", operations=operations)
        self.assert_limit("100000", "Commit")
        self.assert_holds([])

    def test_too_long_a_key(self):
        key = "k" * 65537
        operations = [{"upsert": {"id": key}}, {"delete": key}, {"update": {"id": key, "year": 1}}]
        errors = self.client.call("Apply", index="books", operations=operations)["result"]["errors"]
        self.assertEqual([error["code"] for error in errors], ["too_large"] * 3)
        for error in errors:
            self.assertRegex(error["error"], "65,?536")

    def test_too_many_checkpoints(self):
        def parameters(n):
            return {"index": "books", "operations": [], "checkpoint": {"name": str(n), "value": 1}}

        for n in range(256):
            self.client.call("Apply", **parameters(n))
        self.assert_limit("256", "Apply", **parameters(256))
        self.assertTrue(self.client.call("Apply", **parameters(0))["result"]["skipped"])

    def test_too_long_a_message(self):
        with self.assertRaises(ConnectionError):
            for _ in range(300):
                self.client.socket.sendall(b" " * MIB)
        with self.refused("io.varve.Limit") as caught:
            self.client.receive()
        self.assertIn("208 MiB", caught.exception.parameters["message"])
        self.connect().apply(upserts(BOOKS))


if __name__ == "__main__":
    main()
