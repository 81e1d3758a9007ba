"""This machine's package catalogue, as documents."""

import re
import subprocess
from typing import Any

Document = dict[str, Any]

# A value goes on over the indented lines that follow it.
FIELD = re.compile(r"^([\w-]+): *(.*(?:\n[ \t].*)*)", re.MULTILINE)

SCHEMA = {
    "key": "id",
    "fields": {
        "id": {"type": "keyword"},
        "name": {"type": "text", "boost": 2},
        "summary": {"type": "text", "stemmer": "english"},
        "section": {"type": "keyword"},
        "tags": {"type": "keyword", "multi": True},
        "size": {"type": "u64"},
    },
}


def to_document(stanza: str) -> Document:
    fields = dict(FIELD.findall(stanza))
    description = fields.get("Description") or fields.get("Description-en") or ""
    return {
        "id": fields["Package"],
        "name": fields["Package"],
        "summary": description.partition("\n")[0],
        "version": fields["Version"],
        "section": fields.get("Section", "unknown"),
        "tags": fields.get("Tag", "").replace(",", " ").split(),
        "size": int(fields.get("Size", "0")),
    }


def read_catalogue() -> list[Document]:
    """One document for each name, though a package may be listed for several architectures."""
    text = subprocess.check_output(["apt-cache", "dumpavail"], encoding="utf-8", errors="replace")
    documents = (to_document(stanza) for stanza in text.split("\n\n") if stanza.strip())
    return list({document["id"]: document for document in documents}.values())
