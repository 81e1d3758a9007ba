"""The searches of from_c.c, made from Python. Its argument is the folder that holds the package.

Each time covers reading the hits, and freeing them.
"""

import sys
from time import perf_counter_ns

sys.path.insert(0, sys.argv[1])

import varve  # noqa: E402


def search(reader: varve.Reader, way: str, query: str) -> int:
    results = reader.search(query, fields=[]) if way == "bare" else reader.search(query)
    key_bytes = 0
    for hit in results:
        if hit.score > 0:
            key_bytes += len(hit.key)
    if way == "documents" and not all(hit.doc["body"] for hit in results):
        sys.exit(f"a hit of {query} has no body")
    return key_bytes


def main() -> None:
    for line in sys.stdin:
        command, first, *queries = line.rstrip("\n").split("\t")
        reply = []
        if command == "open":
            reader = varve.Reader(first)
        for query in queries:
            start_ns = perf_counter_ns()
            key_bytes = search(reader, first, query)
            reply += [perf_counter_ns() - start_ns, key_bytes]
        print(*reply, sep="\t", flush=True)


if __name__ == "__main__":
    main()
