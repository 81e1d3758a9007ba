"""How the benchmark stops when a figure could not be trusted."""


class BenchError(Exception):
    """A step failed, or an engine gave a wrong answer."""


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise BenchError(f"{what}: found {found}, expected {expected}")
