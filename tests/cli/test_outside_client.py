"""The socket as the `varlink` package from PyPI sees it, which checks types against the text."""

import re
import sys

from support import BOOKS, EXIT_SKIPPED, SCHEMA, VARVE, Case, keys_of, main, prose, upserts

try:
    import varlink
except ImportError:
    print("the package varlink is missing; tools/check installs it")
    sys.exit(EXIT_SKIPPED)

# Each of the other verbs has the method of its own name.
METHODS_OF_VERBS = {
    "schema": {"Schema", "AddFields"},
    "verify": {"Verify", "Repair"},
    "top": {"List", "Status"},
} | dict.fromkeys(
    ("upsert", "add", "update", "delete", "undelete", "apply"),
    {"Begin", "Stage", "Commit", "Apply"},
)


class OutsideClient(Case):
    def setUp(self):
        super().setUp()
        self.start_daemon()
        self.client = varlink.Client(f"unix:{self.root}/varve.sock")
        self.daemon = self.enterContext(self.client.open("io.varve"))
        self.interface = self.client.get_interface("io.varve")
        self.daemon.Create("books", SCHEMA)

    def methods(self):
        members = self.interface.members
        return {name for name, member in members.items() if hasattr(member, "in_type")}

    def test_introspection(self):
        service = self.enterContext(self.client.open("org.varlink.service"))
        self.assertEqual(service.GetInfo()["product"], "varved")
        for name in service.GetInfo()["interfaces"]:
            text = service.GetInterfaceDescription(name)["description"]
            self.assertEqual(varlink.Interface(text).name, name)

    def test_a_transaction_and_what_it_leaves(self):
        checkpoint = {"name": "feed", "value": 7}
        self.assertFalse(self.daemon.Begin(index="books", checkpoint=checkpoint)["skipped"])
        self.assertEqual(self.daemon.Stage(upserts(BOOKS))["accepted"], 3)
        self.assertEqual(self.daemon.Get("books", ["a"])["documents"], [None])
        self.assertTrue(self.daemon.Prepare()["prepared"])
        self.assertEqual(self.daemon.Commit()["result"]["generation"], 2)
        self.assertEqual(keys_of(self.daemon.Search("books", {"text": "winter"})["reply"]), ["b"])
        self.assertEqual(self.daemon.Get("books", ["c", "z"])["documents"], [BOOKS[2], None])
        self.assertEqual(self.status()["checkpoints"], {"feed": 7})

    def test_a_streamed_job(self):
        self.daemon.Apply("books", upserts(prose(range(1000))))
        self.daemon.Apply("books", upserts(BOOKS))
        *steps, last = self.daemon.Merge("books", _more=True)
        self.assertEqual(len({step["progress"]["job"] for step in steps}), 1)
        self.assertEqual(len(last["status"]["segments"]), 1)

    def test_typed_errors(self):
        for name, call in {
            "Exists": lambda: self.daemon.Create("books", SCHEMA),
            "NotFound": lambda: self.daemon.Get("maps", ["a"]),
            "BadQuery": lambda: self.daemon.Search("books", {"query": "(fox"}),
            "Limit": lambda: self.daemon.Search("books", {"limit": 10001}),
            "Invalid": self.daemon.Commit,
        }.items():
            with self.subTest(name):
                with self.assertRaises(varlink.VarlinkError) as caught:
                    call()
                self.assertEqual(caught.exception.error(), f"io.varve.{name}")
                declared = self.interface.members[name].type.fields
                self.assertCountEqual(caught.exception.parameters(), declared)

    def test_each_method_takes_every_declared_parameter_and_replies_as_declared(self):
        self.daemon.Apply("books", upserts(BOOKS))
        segment = self.status()["segments"][0]["id"]
        added = {"v": {"type": "dense", "dim": 2}, "w": {"type": "text", "reorder": True}}
        self.daemon.AddFields("books", {"fields": added})
        self.daemon.Apply("books", upserts({"id": f"v{n}", "v": [1, n]} for n in range(40)))
        options = {"skip_bad": True, "prune": False, "keep": ["year"]}
        values = options | {"checkpoint": {"name": "feed", "value": 1}, "index": "books"}
        values |= {"operations": [{"delete": "a"}, {}], "request": {"text": "fox"}, "keys": ["b"]}
        values |= {"lossy": True, "generation": 1, "compact": True, "timeout_ms": 60000}
        values |= {"segment": segment, "memory_budget_mb": 64, "job": None, "budget_ms": 9}
        values |= {"destination": str(self.scratch / "copy")}
        values |= {"schema": {"fields": {"shelf": {"type": "json"}}}, "field": "v"}
        order = "Compact Begin Stage Prepare Commit Begin Abort Apply AddFields".split()  # noqa: SIM905
        order += [*sorted(self.methods() - {*order, "Drop", "Create"}), "Drop", "Create"]
        bare = self.connect()
        for name in order:
            method = self.interface.get_method(name)
            given = values | {"Create": {"schema": SCHEMA}, "Reorder": {"field": "w"}}.get(name, {})
            parameters = {field: given[field] for field in method.in_type.fields}
            with self.subTest(name):
                bare.send(name, parameters, more=name == "Export")
                reply = bare.receive()["parameters"]
                # This drops what is not declared, and refuses a wrong type.
                declared = self.interface.filter_params(name, method.out_type, False, reply, None)
                self.assertEqual(declared, reply)
                fields = method.out_type.fields.items()
                required = {field for field, kind in fields if type(kind).__name__ != "_Maybe"}
                self.assertLessEqual(required, reply.keys())

    def test_every_verb_has_a_method(self):
        verbs = re.findall(r"^  (\w+) [A-Z]", self.run_program([VARVE, "--help"]).stdout, re.M)
        self.assertIn("drop", verbs)
        for verb in verbs:
            with self.subTest(verb):
                self.assertLessEqual(METHODS_OF_VERBS.get(verb, {verb.title()}), self.methods())


if __name__ == "__main__":
    main()
