"""The engines, by their names on the command line. A new one is a module, a driver and a row."""

from collections.abc import Callable

from harness.engines.engine import Engine, Folders
from harness.engines.fts5 import Fts5
from harness.engines.lucene import Lucene
from harness.engines.summa import Summa
from harness.engines.tantivy import Tantivy
from harness.engines.varve import Varve

ENGINES: dict[str, Callable[[Folders], Engine]] = {
    "varve": Varve,
    "tantivy": Tantivy,
    "lucene": Lucene,
    "summa": Summa,
    "fts5": Fts5,
}
