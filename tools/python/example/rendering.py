"""Hits and facets as HTML. Every name and value passes through `escape` or Highlight.html."""

import json
import re
from dataclasses import dataclass
from html import escape
from typing import Any, Self

import varve

MOST_CANDIDATES = 100
MOST_FACETS = 4
MOST_DETAILS = 6
LONGEST_TEXT = 240
# A facet needs two values that at least this share of the documents have.
LEAST_FACET_SHARE = 0.005
TITLE_NAMES = ("title", "name")
# Fields that say little to a person are shown last, if there is room.
DULL_NAME = re.compile(r"(^|[\W_])(id|url|isbn\d*)$", re.IGNORECASE)


def guess_facets(snapshot: varve.Snapshot, columns: list[str]) -> list[str]:
    found = snapshot.search(limit=0, facets=columns[:MOST_CANDIDATES], facet_limit=2).facets
    runners_up = {field: top[1].count for field, top in found.items() if len(top) > 1}
    least = max(LEAST_FACET_SHARE * snapshot.live_rows, 2)
    useful = [field for field, count in runners_up.items() if count >= least]
    return sorted(useful, key=lambda field: -runners_up[field])[:MOST_FACETS]


@dataclass
class Layout:
    title: str
    texts: list[str]
    details: list[str]
    facets: list[str]

    @classmethod
    def choose(cls, snapshot: varve.Snapshot, title: str | None, facets: list[str] | None) -> Self:
        schema = snapshot.schema()
        names = sorted(schema["fields"], key=lambda name: bool(DULL_NAME.search(name)))
        fields = {name: schema["fields"][name] for name in names if name != schema["key"]}
        texts = [name for name, field in fields.items() if field["type"] == "text"]
        named = [name for name in fields if name.lower() in TITLE_NAMES]
        title = title or (named + texts + [schema["key"]])[0]
        if facets is None:
            columns = [
                name
                for name, field in fields.items()
                if name != title and (field["type"] in ("keyword", "bool") or field.get("column"))
            ]
            facets = guess_facets(snapshot, columns)
        # A mistake in the given facets should stop the server, not each request.
        snapshot.search(limit=0, facets=facets)
        details = [name for name in fields if name not in texts and name != title]
        details.sort(key=lambda name: name not in facets)
        return cls(title, [name for name in texts if name != title], details, facets)


def values_of(value: Any, field: str) -> list[Any]:
    """A dotted name reaches into objects, and through arrays."""
    if isinstance(value, list):
        return [found for item in value for found in values_of(item, field)]
    if not field:
        return [] if value is None else [value]
    members = value.items() if isinstance(value, dict) else ()
    return [
        found
        for name, member in members
        if f"{field}.".startswith(f"{name}.")
        for found in values_of(member, field[len(name) + 1 :])
    ]


def spell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = value.removesuffix("T00:00:00Z") if isinstance(value, str) else json.dumps(value)
    return escape(text[:LONGEST_TEXT]) + "…" * (len(text) > LONGEST_TEXT)


def label(field: str) -> str:
    return escape(field.replace("_", " "))


def render_field(hit: varve.Hit, field: str) -> str:
    marked = {each.ordinal: each.html() for each in hit.highlights if each.field == field}
    values = enumerate(values_of(hit.doc, field))
    return ", ".join(
        marked.get(at) or spell(value) for at, value in values if at in marked or at < MOST_DETAILS
    )


def render_hit(layout: Layout, hit: varve.Hit) -> str:
    title = render_field(hit, layout.title) or escape(hit.key)
    matched = {each.field for each in hit.highlights}
    shown = [field for at, field in enumerate(layout.texts) if at < 2 or field in matched]
    texts = [render_field(hit, field) for field in shown]
    details = [
        f"<div><dt>{label(field)}</dt><dd>{value}</dd></div>"
        for field in layout.details
        if (value := render_field(hit, field))
    ]
    paragraphs = "".join(f'<p dir="auto">{text}</p>' for text in texts if text)
    return (
        f'<li data-key="{escape(hit.key)}"><h2 dir="auto">{title}</h2>{paragraphs}'
        f"<dl>{''.join(details[:MOST_DETAILS])}</dl></li>"
    )


def render_facet(field: str, values: list[varve.FacetValue], chosen: list[Any]) -> str:
    """A ticked value stays, so that it can be unticked, even if it is not among the commonest."""
    counts = {each.value: f"{each.count:,}" for each in values}
    counts |= {value: "" for value in chosen if value not in counts}
    boxes = "".join(
        f'<label><input type="checkbox" name="f.{escape(field)}"'
        f' value="{escape(json.dumps(value))}"{" checked" * (value in chosen)}>'
        f"<bdi>{spell(value)}</bdi><small>{count}</small></label>"
        for value, count in counts.items()
    )
    return f"<fieldset><legend>{label(field)}</legend>{boxes}</fieldset>" if boxes else ""


def render_answer(
    layout: Layout,
    results: varve.Results,
    facets: dict[str, list[varve.FacetValue]],
    chosen: dict[str, list[Any]],
    took_ms: float,
    more: int,
) -> str:
    total = results.total or 0
    sidebar = "".join(render_facet(f, values, chosen.get(f, [])) for f, values in facets.items())
    hits = "".join(render_hit(layout, hit) for hit in results)
    if total == 0:
        notes = "".join(f"<p>{escape(note)}</p>" for note in results.notes)
        hits = f'<li class="nothing"><h2>Nothing matches</h2>{notes}</li>'
    button = f'<button name="limit" value="{more}">Show more</button>'
    return (
        f'<main data-generation="{results.generation}"><aside>{sidebar}</aside><section>'
        f'<p class="summary" role="status"><b>{total:,} result{"s" * (total != 1)}</b>'
        f" in {took_ms:.1f} ms</p><ol>{hits}</ol>"
        f"{button * (len(results) < min(total, more))}</section></main>"
    )
