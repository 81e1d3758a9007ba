"""An error in JSON has a code for programs beside its message for people."""

import socket

from support import BOOKS, DEADLINE_SECONDS, SCHEMA, VARVE, Case, from_lines, main, to_lines


class Codes(Case):
    def code(self, *words, status=1, **options):
        failure = self.json(*words, status=status, **options)
        self.assertIsInstance(failure["error"], str)
        return failure["code"]

    def test_a_verb_that_fails(self):
        self.assertEqual(self.code("search"), "NotFound")
        self.assertEqual(self.code("search", "--nonsense", status=2), "Invalid")
        self.create(BOOKS)
        self.assertEqual(self.code("search", "--query", "("), "BadQuery")
        self.assertEqual(self.code("create", "--schema", "-", stdin=to_lines([SCHEMA])), "Exists")
        self.assertEqual(self.code("cancel"), "Unavailable")

    def test_a_request_that_fails(self):
        self.create(BOOKS)
        searcher = self.start_searcher()
        self.assertEqual(searcher.ask(query="(")["code"], "BadQuery")
        self.assertEqual(searcher.ask(nonsense=1)["code"], "Invalid")
        self.assertNotIn("code", searcher.ask(text="fox"))
        self.varve("drop")
        self.assertEqual(searcher.ask(text="fox")["code"], "Dropped")

    def test_a_pause_or_a_resume_that_gets_no_reply_may_have_happened(self):
        self.create()
        listener = self.enterContext(socket.socket(socket.AF_UNIX))
        listener.settimeout(DEADLINE_SECONDS)
        listener.bind(str(self.root / "varve.sock"))
        listener.listen()
        for verb in ["pause", "resume"]:
            command = self.start_verb(verb)
            with listener.accept()[0] as connection:
                self.assertIn(verb.title().encode(), connection.recv(1 << 16))
            self.assertEqual(command.receive()["code"], "UnknownOutcome")

    def test_an_index_that_top_cannot_read(self):
        self.create(BOOKS)
        (self.index / "ring").unlink()
        for journal in self.index.glob("*.journal"):
            journal.write_bytes(b"damage")
        words = [VARVE, "top", self.root, "--json", "--frames", "1", "--interval", "0.01"]
        (frame,) = from_lines(self.run_program(words).stdout)
        self.assertEqual([index["code"] for index in frame["indexes"]], ["Corrupt"])


if __name__ == "__main__":
    main()
