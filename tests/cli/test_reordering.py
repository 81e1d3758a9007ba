"""`varve reorder`, and what `status` and `metrics` say of it."""

import json
from typing import Any

from embeddings import schema_with
from support import VARVE, Case, main, prose
from terminal import Terminal

SCHEMA = schema_with(
    body={"type": "text", "reorder": True},
    title={"type": "text"},
    terms={"type": "sparse", "method": "bmp", "reorder": True},
)


def documents(count: int) -> list[dict[str, Any]]:
    return [
        each | {"title": "fox", "terms": {word[1:]: 1 + n for word in each["body"].split()[1:]}}
        for n, each in enumerate(prose(range(count)))
    ]


def states(status: dict[str, Any]) -> dict[str, tuple[bool, bool, int]]:
    (segment,) = status["segments"]
    return {
        field: (order["reordered"], order["converged"], order["unconverged_passes"])
        for field, order in segment["order"].items()
    }


FRESH = (False, False, 0)
CONVERGED = (True, True, 0)


class Reordering(Case):
    def test_one_field_and_then_all_and_the_answers_stay(self) -> None:
        self.create(documents(300), SCHEMA)
        requests = [{"text": "w1 w2 w3 w4"}, {"near": [{"field": "terms", "vector": {1: 1, 2: 1}}]}]

        def scores() -> list[dict[str, float]]:
            replies = self.answers(request | {"limit": 300} for request in requests)
            return [{hit["key"]: hit["score"] for hit in reply["hits"]} for reply in replies]

        before = scores()
        self.assertTrue(all(before))
        self.assertEqual(states(self.json("reorder", "terms")), {"body": FRESH, "terms": CONVERGED})
        self.assertRegex(
            self.varve("status").stdout,
            r"\n  body: not reordered; [\d.]+ KiB\n"
            r"  terms: reordered, converged; [\d.]+ KiB, and .*B for the order\n",
        )
        self.assertEqual(states(self.json("reorder")), {"body": CONVERGED, "terms": CONVERGED})
        self.assertEqual(scores(), before)
        self.assert_sound()

    def test_a_pass_that_runs_out_of_time_says_so_and_the_next_goes_on(self) -> None:
        self.create(documents(2000), SCHEMA)
        done = self.varve("reorder", "body", "--budget=0.001")
        self.assertRegex(done.stdout, r"^reordered: .*\n  body: converged in 0 of 1 segment; .*\n$")
        self.assertIn("have not converged", done.stderr)
        self.assertIn("body: reordered, not converged after 1 pass;", self.varve("status").stdout)
        done = self.varve("reorder", "body")
        self.assertIn("converged in 1 of 1 segment", done.stdout)
        self.assertEqual(done.stderr, "")

    def test_a_field_needs_the_option_and_can_be_given_it(self) -> None:
        self.create(documents(50), schema_with(title={"type": "text"}))
        self.fails("reorder", saying='no field has "reorder"')
        self.fails("reorder", "title", saying='lacks "reorder"')
        self.fails("reorder", "titel", saying='did you mean "title"')
        self.fails("reorder", b"\xff", saying="not UTF-8")
        added = {"fields": {"title": {"type": "text", "reorder": True}}}
        self.varve("schema", "--add", "-", stdin=json.dumps(added))
        self.assertEqual(states(self.json("reorder")), {"title": CONVERGED})

    def test_it_draws_its_progress_and_the_daemon_times_it(self) -> None:
        self.start_daemon()
        self.create(documents(100), SCHEMA)
        terminal = Terminal([VARVE, "reorder", self.index])
        self.addCleanup(terminal.close)
        self.assertEqual(terminal.wait_for_exit(), 0)
        self.assertRegex(terminal.output.decode(), r"(?s)\rreordering .*\rreordered: 100 live rows")
        self.assertRegex(self.varve("status").stdout, r"\nreordering +1 ")
        self.assertRegex(
            self.varve("metrics").stdout, r'varve_jobs_total\{.*kind="reordering"\} 1\n'
        )


if __name__ == "__main__":
    main()
