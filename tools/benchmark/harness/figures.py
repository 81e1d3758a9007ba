"""A run's figures as JSON: every table that it prints, and the raw samples behind some."""

import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

sections: list[dict[str, Any]] = []


def begin_section(title: str) -> None:
    sections.append({"title": title, "tables": []})


def record_table(rows: list[list[str]]) -> None:
    sections[-1]["tables"].append(rows)


def record(name: str, samples: object) -> None:
    """Adds them to the section that was printed last."""
    sections[-1][name] = samples


def write_figures(folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    path = folder / time.strftime("%Y%m%d-%H%M%S.json")
    path.write_text(json.dumps(sections, default=asdict), encoding="utf-8")
    return path
