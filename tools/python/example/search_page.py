"""A search page for any index, as a WSGI application. Each worker searches in its own process.

gunicorn --workers 4 --threads 4 --pythonpath tools/python/example 'search_page:app("INDEX")'
"""

import json
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import varve
from rendering import Layout, render_answer

HERE = Path(__file__).resolve().parent
ASSETS = {"/page.css": "text/css", "/page.js": "text/javascript"}
PAGE_HITS = 20
MOST_HITS = 500
FACET_VALUES = 8
TIMEOUT_MS = 1000
HEADERS = [
    # Everything is escaped already; this is a second line of defence.
    ("Content-Security-Policy", "default-src 'self'; img-src data:"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-store"),
]


@dataclass
class Question:
    text: str
    limit: int
    # The ticked values of each facet.
    chosen: dict[str, list[Any]]

    def filter(self, without: str | None = None) -> varve.Filter | None:
        """A tree, so that no value is ever read as query text."""
        parts = [{"field": f, "in": values} for f, values in self.chosen.items() if f != without]
        return {"and": parts} if parts else None


def read_question(query_string: str, layout: Layout) -> Question:
    form = parse_qs(query_string)
    chosen = {
        field: [json.loads(value) for value in form[f"f.{field}"]]
        for field in layout.facets
        if f"f.{field}" in form
    }
    limit = int(form.get("limit", [PAGE_HITS])[0])
    return Question(form.get("q", [""])[0], min(limit, MOST_HITS), chosen)


def search(snapshot: varve.Snapshot, question: Question, **request: Any) -> varve.Results:
    return snapshot.search(
        question.text, match="all", prefix=True, typos=True, timeout_ms=TIMEOUT_MS, **request
    )


def answer(snapshot: varve.Snapshot, layout: Layout, question: Question) -> str:
    started = time.perf_counter()
    results = search(
        snapshot,
        question,
        filter=question.filter(),
        limit=question.limit,
        count=True,
        highlight=True,
        facets=layout.facets,
        facet_limit=FACET_VALUES,
    )
    facets = results.facets
    # A facet's own ticks must not hide its other values.
    for field in question.chosen:
        others = question.filter(without=field)
        facets |= search(
            snapshot, question, filter=others, limit=0, facets=[field], facet_limit=FACET_VALUES
        ).facets
    took_ms = (time.perf_counter() - started) * 1000
    more = min(question.limit + PAGE_HITS, MOST_HITS)
    return render_answer(layout, results, facets, question.chosen, took_ms, more)


class SearchPage:
    def __init__(self, index: str, title: str | None, facets: list[str] | None) -> None:
        # It is safe to open before gunicorn forks, as with --preload, or after.
        self.reader = varve.Reader(index, name="search page", follow=True)
        self.name = os.path.basename(os.path.abspath(index))
        with self.reader.snapshot() as snapshot:
            self.layout = Layout.choose(snapshot, title, facets)
        self.page = Template((HERE / "page.html").read_text(encoding="utf-8"))

    def respond(self, path: str, query_string: str) -> tuple[str, str, str]:
        if path in ASSETS:
            return "200 OK", ASSETS[path], (HERE / path[1:]).read_text(encoding="utf-8")
        if path == "/generation":
            return "200 OK", "text/plain", str(self.reader.generation)
        if path not in ("/", "/answer"):
            return "404 Not Found", "text/plain", "There is no such page."
        question = read_question(query_string, self.layout)
        # One snapshot, so that the hits and every facet agree.
        with self.reader.snapshot() as snapshot:
            body = answer(snapshot, self.layout, question)
        if path == "/":
            text, name = escape(question.text), escape(self.name)
            body = self.page.substitute(name=name, text=text, answer=body)
        return "200 OK", "text/html", body

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        try:
            status, kind, text = self.respond(environ["PATH_INFO"], environ["QUERY_STRING"])
        except (ValueError, RecursionError, varve.LimitError) as error:
            status, kind, text = "400 Bad Request", "text/plain", f"Cannot search so: {error}"
        except varve.TimedOutError:
            status, kind, text = "503 Service Unavailable", "text/plain", "That took too long."
        body = text.encode()
        described = [("Content-Type", f"{kind}; charset=utf-8"), ("Content-Length", str(len(body)))]
        start(status, described + HEADERS)
        return [body]


def app(index: str, title: str | None = None, facets: list[str] | None = None) -> WSGIApplication:
    """`title` is the field that heads each hit. It and `facets` are guessed unless given."""
    return SearchPage(index, title, facets)
