"""What is at a limit works, and what is past it is refused by name, in a process whose memory and
processor time are capped. VARVE_LONG=1 adds the sizes that take seconds."""

import contextlib
import json
import re
import resource
import unittest
from typing import Any

from edges import DOCUMENT, EDGES, SCHEMA, Edge, array
from gauges import IS_SANITIZED, LIMITS, MIB, SOURCE

from served import wait_until_settled
from support import IS_LONG, VARVE, Case, VarlinkError, from_lines, main, upserts, wait_until

FAR_PAST = 10
# The cap counts what is reserved, and the parser reserves many times the size of its input.
MEMORY_MIB = 6144 if IS_LONG else 512
SECONDS = 60 if IS_LONG else 10


def capped(memory_mib: int, seconds: int) -> list[str]:
    """The sanitizer's shadow memory fits under no cap."""
    if IS_SANITIZED:
        return ["prlimit", f"--cpu={10 * seconds}"]
    return ["prlimit", f"--cpu={seconds}", f"--data={memory_mib * MIB}"]


def spellings(number: int) -> set[str]:
    found = {f"{number:,}", f"10^{len(str(number)) - 1}"} if number > 10**9 else {f"{number:,}"}
    for shift, unit in ((10, "KiB"), (20, "MiB"), (30, "GiB")):
        if number % (1 << shift) == 0:
            found.add(f"{number >> shift} {unit}")
    return found


class Manual(unittest.TestCase):
    def test_the_table_has_every_constant_with_its_value(self) -> None:
        page = (SOURCE / "docs/limits.md").read_text()
        rows = {name: text for text, name in re.findall(r"^\|(.*?)\|.*\| `(\w+)` \|$", page, re.M)}
        self.assertEqual(rows.keys(), LIMITS.keys())
        for name, number in LIMITS.items():
            pattern = "|".join(map(re.escape, spellings(number)))
            self.assertRegex(rows[name], rf"(?<![\d,])({pattern})(?!,?\d)", name)


class Capped(Case):
    def setUp(self) -> None:
        super().setUp()
        self.daemon = self.start_daemon(under=capped(MEMORY_MIB, SECONDS))
        self.client = self.connect()
        self.client.call("Create", index="books", schema=SCHEMA)
        self.client.apply(upserts([DOCUMENT]))


class Calls(Capped):
    def refusal_of(self, edge: Edge, size: int) -> tuple[str, str] | None:
        method, parameters = edge.call(size)
        call = f'{{"method":"io.varve.{method}","parameters":{parameters}}}\0'
        self.client.socket.sendall(call.encode())
        try:
            reply = self.client.receive()["parameters"]
        except VarlinkError as error:
            return error.name, error.parameters["message"]
        if method == "Create":
            self.client.call("Drop", index=json.loads(parameters)["index"])
        errors = reply.get("result", {}).get("errors")
        return (errors[0]["code"], errors[0]["error"]) if errors else None

    def check_edges(self, edges: list[Edge]) -> None:
        for edge in edges:
            limit = LIMITS[edge.limit]
            with self.subTest(edge.limit, call=edge.call(2)[1][:100]):
                refusal, message = self.refusal_of(edge, limit + 1) or ("none", "")
                self.assertEqual(refusal, edge.refusal, message)
                self.assertRegex(message.replace(",", ""), rf"\b{limit}\b")
                self.assertIsNone(self.refusal_of(edge, limit))
                # Another limit may be met first.
                if IS_LONG or limit < 50_000:
                    refusal, message = self.refusal_of(edge, FAR_PAST * limit) or ("none", "")
                    self.assertIn(refusal, (edge.refusal, "io.varve.Limit"), message)

    def test_each_limit(self) -> None:
        self.check_edges([edge for edge in EDGES if not edge.is_heavy])
        self.assert_sound()

    @unittest.skipIf(IS_SANITIZED and not IS_LONG, "it takes seconds")
    def test_each_limit_of_a_million(self) -> None:
        self.check_edges([edge for edge in EDGES if edge.is_heavy])

    def test_connections(self) -> None:
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        clients = [self.connect() for _ in range(LIMITS["MAX_CONNECTIONS"] - 1)]
        with self.refused("io.varve.Limit") as caught:
            self.connect().receive()
        self.assertIn(str(LIMITS["MAX_CONNECTIONS"]), caught.exception.parameters["message"])
        clients[-1].apply(upserts([{"id": "b"}]))
        self.connect(name="search.sock").call("List")
        clients[0].close()

        def has_room() -> object:
            with contextlib.suppress(VarlinkError, ConnectionError):
                return self.connect().call("List")
            return None

        wait_until(has_room, "another is let in")


class Command(Case):
    def test_the_depth_of_a_document(self) -> None:
        def nested(depth: int) -> str:
            return '{"id":"a","nest":' + "[" * (depth - 1) + "]" * (depth - 1) + "}\n"

        self.create(schema=SCHEMA)
        limit = LIMITS["MAX_DOCUMENT_DEPTH"]
        lines = "".join(map(nested, [limit, limit + 1, 1_000_000]))
        words = [*capped(MEMORY_MIB, SECONDS), VARVE, "upsert", self.index, "--json", "--skip-bad"]
        (result,) = from_lines(self.run_program(words, lines).stdout)
        self.assertEqual(result["accepted"], 1)
        self.assertEqual([error["code"] for error in result["errors"]], ["too_large"] * 2)


class Unlimited(Case):
    """Where there is no limit, the cost follows the index and not the request."""

    def ask(self, *requests: dict[str, Any]) -> list[dict[str, Any]]:
        words = [*capped(128, 10), VARVE, "search", self.index, "--requests", "-"]
        return from_lines(self.run_program(words, "\n".join(map(json.dumps, requests))).stdout)

    def test_the_deepest_page_of_a_reader(self) -> None:
        self.create([DOCUMENT], SCHEMA)
        most = 2**32 - 1
        near = [{"field": "v", "vector": [1, 0], "rerank": most}]
        sparse = [{"field": "terms", "vector": {"0": 1}}]
        kinds = [{}, {"text": "fox"}, {"sort": ["year"]}, {"near": near}, {"near": sparse}]
        kinds += [{"text": "fox", "near": near}, {"facets": ["year"], "facet_limit": most}]
        for offset, count in ((0, 1), (most, 0)):
            for reply in self.ask(*(kind | {"limit": most, "offset": offset} for kind in kinds)):
                self.assertEqual(len(reply.get("hits", "an error")), count, reply)

    def test_a_prefix_and_a_typo_reach_every_term(self) -> None:
        letters = "abcdefghijklmnopqrstuvwxyz0123456789"
        words = [f"word{first}{second}" for first in letters for second in letters]
        self.create(({"id": word, "body": word} for word in words), SCHEMA)
        for reply in self.ask(*({"query": q, "count": True} for q in ("word*", "wordaa~2"))):
            self.assertEqual(reply["total"], len(words))


@unittest.skipUnless(IS_LONG, "VARVE_LONG is not set")
class Largest(Capped):
    def load(self, text: str, status: int) -> dict[str, Any]:
        path = self.file("input.jsonl", text + "\n")
        words = [*capped(MEMORY_MIB, SECONDS), VARVE, "upsert", self.index, "--json", path]
        (result,) = from_lines(self.run_program(words, status=status).stdout)
        return result

    def assert_too_large(self, text: str, saying: str) -> None:
        (error,) = self.load(text, status=1)["errors"]
        self.assertEqual(error["code"], "too_large")
        self.assertIn(saying, error["error"])

    def test_the_bytes_of_a_document(self) -> None:
        def document(size: int) -> str:
            return ('{"id":"b","body":"' + "red fox " * (size // 8))[: size - 2] + '"}'

        self.assert_too_large(document(LIMITS["MAX_DOCUMENT_BYTES"] + 1), "200 MiB")
        self.assertTrue(self.load(document(LIMITS["MAX_DOCUMENT_BYTES"]), status=0)["committed"])
        self.assertEqual(self.search("red", "--fields", "id"), ["b"])

    def test_the_values_of_a_document(self) -> None:
        def document(values: int) -> str:
            return f'{{"id":"b","list":{array("0", values - 3)}}}'

        limit = LIMITS["MAX_DOCUMENT_VALUES"]
        self.assert_too_large(document(limit + 1), str(limit))
        self.assertTrue(self.load(document(limit), status=0)["committed"])

    def test_the_bytes_of_a_message(self) -> None:
        call = b'{"method":"io.varve.List"}'
        self.client.socket.sendall(call.ljust(LIMITS["MAX_MESSAGE_BYTES"]) + b"\0")
        self.assertEqual(self.client.receive()["parameters"], {"indexes": ["books"]})
        with contextlib.suppress(ConnectionError):
            self.client.socket.sendall(call.ljust(LIMITS["MAX_MESSAGE_BYTES"] + 1) + b"\0")
        with self.refused("io.varve.Limit"):
            self.client.receive()

    def test_replies_that_searchers_leave_unread(self) -> None:
        self.client.apply(upserts([{"id": "large", "blob": "x" * MIB}]))
        parameters = {"index": "books", "keys": ["large"] * 32}
        for _ in range(LIMITS["MAX_UNREAD_REPLY_BYTES"] // (32 * MIB)):
            searcher = self.connect(name="search.sock")
            searcher.send("Get", parameters)
            wait_until_settled(self.daemon, searcher)
        with self.refused("io.varve.Limit"):
            self.connect(name="search.sock").call("Get", **parameters)
        self.client.apply(upserts([{"id": "b"}]))
        self.assertEqual(len(searcher.receive()["parameters"]["documents"]), 32)


if __name__ == "__main__":
    main()
