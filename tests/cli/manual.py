"""The examples on the manual's pages."""

import re
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


def examples(page: str, language: str) -> list[tuple[str, str]]:
    """Each block of that language, with the output that follows it, if any does."""
    text = (CHECKOUT / "docs" / page).read_text()
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```\n(?:\n```\n(.*?)^```\n)?", text)
