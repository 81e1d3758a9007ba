"""A search's `near`. Its vectors go to the library as buffers, beside the rest of the request."""

import array
import contextlib
from collections.abc import Mapping
from typing import Any, Literal, Required, TypedDict

from varve._values import view_of_array
from varve.errors import InvalidError

Views = tuple[memoryview | None, ...]


class Near(TypedDict, total=False):
    """Ranks the documents by how near their vectors are to one."""

    field: Required[str]
    #: Numbers in a list or in any buffer. For a binary field: bytes, an array of uint8, or base64.
    #: For a sparse field: a mapping from dimensions, as int or str, to weights.
    vector: Required[Any]
    #: How many of the model's leaves are scanned, or of a bmp field's superblocks.
    probes: int | None
    #: How many of the best candidates are then scored exactly.
    rerank: int | None
    #: Score every vector.
    exact: bool
    #: How a document with several vectors scores.
    combine: Literal["max", "sum", "avg"]
    #: Its share in a fusion.
    weight: float | None


def _view_of(vector: object) -> memoryview | None:
    if isinstance(vector, bytes | bytearray):
        return memoryview(vector)
    if isinstance(vector, list | tuple) and vector and isinstance(vector[0], float):
        # Spelling each number would take longer than the search. A fault is named on the way there.
        with contextlib.suppress(TypeError, OverflowError):
            return memoryview(array.array("f", vector))
    try:
        return view_of_array(vector)
    except ValueError as error:
        raise InvalidError(f"near: {error}") from None


def _split_one(near: object) -> tuple[object, memoryview | None]:
    if not isinstance(near, Mapping) or (view := _view_of(near.get("vector"))) is None:
        return near, None
    return {**near, "vector": "" if isinstance(near["vector"], bytes | bytearray) else []}, view


def split_near(near: object) -> tuple[list[Any], Views]:
    """The member with an empty vector in place of each buffer, and those buffers."""
    pairs = [_split_one(each) for each in (near if isinstance(near, list | tuple) else [near])]
    return [each for each, _ in pairs], tuple(view for _, view in pairs)
