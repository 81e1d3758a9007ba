"""The example's page, whatever the index holds and whatever is asked of it."""

import sys
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urlencode

import varve
from support import Case, main

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools/python/example"))

import search_page  # noqa: E402

HOSTILE = "\"'><x-evil onclick=alert(1)>$name&amp;"
SHELF = f"shelf{HOSTILE}"
SCHEMA = {
    "key": "id",
    "fields": {
        "id": {"type": "keyword"},
        "about.blurb": {"type": "text", "multi": True},
        "title": {"type": "text"},
        SHELF: {"type": "keyword"},
    },
}
BOOKS = [
    {"id": HOSTILE, "title": f"Café {HOSTILE} foxes 🦊", SHELF: HOSTILE},
    {"id": "b", "title": "Arctic foxes", SHELF: "nature", "about": [{"blurb": HOSTILE}]},
    {"id": "c", "title": "Wolves", SHELF: "nature"},
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append({"tag": tag, **dict(attributes)})

    def handle_data(self, text):
        self.texts.append((self.tags[-1]["tag"] if self.tags else None, text))

    def all(self, attribute):
        return [tag[attribute] for tag in self.tags if attribute in tag]


class Example(Case):
    def setUp(self):
        super().setUp()
        self.create(BOOKS, SCHEMA)
        self.app = search_page.app(str(self.index), facets=[SHELF])

    def get(self, path="/", status="200", **form):
        statuses = []
        environ = {"PATH_INFO": path, "QUERY_STRING": urlencode(form, doseq=True)}
        body = b"".join(self.app(environ, lambda found, _: statuses.append(found))).decode()
        self.assertEqual(statuses[0][:3], status, body)
        return body

    def test_no_text_becomes_markup(self):
        for text in ("", "evil", "foxs", HOSTILE):
            with self.subTest(text):
                page = Page(self.get(q=text))
                self.assertIn(HOSTILE, page.all("data-key"))
                self.assertNotIn("x-evil", page.all("tag"))
                self.assertEqual((page.all("onclick"), page.all("value")[0]), ([], text))
                self.assertIn(f"Café {HOSTILE} foxes 🦊", "".join(text for _, text in page.texts))

    def test_unfinished_and_misspelt_words_are_found_and_marked(self):
        answer = self.get("/answer", q="arctik fo")
        self.assertEqual(Page(answer).all("data-key"), ["b"])
        self.assertIn("<mark>Arctic</mark> <mark>foxes</mark>", answer)

    def test_a_ticked_facet_narrows_the_hits_and_keeps_its_other_values(self):
        boxes = [tag for tag in Page(self.get()).tags if tag.get("type") == "checkbox"]
        page = Page(self.get("/answer", **{boxes[1]["name"]: boxes[1]["value"]}))
        self.assertEqual(page.all("data-key"), [HOSTILE])
        self.assertEqual([text for tag, text in page.texts if tag == "small"], ["2", "1"])
        self.assertEqual(
            [tag["value"] for tag in page.tags if "checked" in tag], [boxes[1]["value"]]
        )

    def test_bad_requests_are_refused(self):
        for form in ({"limit": "x"}, {"limit": -1}, {f"f.{SHELF}": "{"}, {f"f.{SHELF}": "[]"}):
            self.get(status="400", **form)
        self.get("/../search_page.py", status="404")
        self.assertRaises(varve.InvalidError, search_page.app, str(self.index), facets=["absent"])


if __name__ == "__main__":
    main()
