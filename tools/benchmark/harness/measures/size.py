"""The size of each corpus on disk, with and without its columns."""

from harness import figures
from harness.bench import Bench
from harness.engines.lucene import Lucene
from harness.engines.varve import Varve
from harness.files import disk_bytes
from harness.report import BYTES_PER_MB, Target, at_most, figure, print_section, print_table

CONTENTS = {"text alone": False, "with columns": True}


def measure(bench: Bench) -> list[Target]:
    sizes = {
        f"{dataset.name}, {contents}": {
            engine.name: disk_bytes(bench.merged_index(engine, dataset, has_columns))
            for engine in bench.engines
        }
        for dataset in bench.datasets
        for contents, has_columns in CONTENTS.items()
    }
    print_section(
        "Size on disk",
        "The allocated blocks of all of an index's files, once it is merged to one segment. The key"
        " and the text are stored, each engine compressing them as it does by default, and the text"
        " has positions. The three columns are not stored a second time. Lucene has doc values for"
        " them, with points for the price and postings for the keywords.",
    )
    rows = [
        [case, *(figure(size / BYTES_PER_MB) for size in by_engine.values())]
        for case, by_engine in sizes.items()
    ]
    print_table(["Corpus", *(f"{engine.name}, MB" for engine in bench.engines)], rows)
    figures.record("bytes", sizes)
    if not bench.varve or not bench.lucene:
        return []
    return [
        at_most(f"Size of {case}", each[Varve.name] / each[Lucene.name], 1, "Lucene's")
        for case, each in sizes.items()
    ]
