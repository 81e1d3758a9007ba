"""Arguments on their way in. Nothing is rounded or guessed: what has no exact form is refused."""

import base64
import dataclasses
import datetime
import decimal
import enum
import numbers
import os
import uuid
from collections.abc import Mapping, Set
from typing import Any

from varve.errors import InvalidError

Document = dict[str, Any]
Key = str | int | uuid.UUID
#: A query of the strict language, or a tree whose values are never parsed.
Filter = str | Mapping[str, Any]
Path = str | os.PathLike[str]


def _spell_time(moment: datetime.datetime) -> str:
    offset = moment.utcoffset()
    if offset is None:
        raise ValueError("the datetime has no time zone; give it one, as with tzinfo=datetime.UTC")
    # RFC 3339 has no seconds in an offset, as the local mean times of old have.
    if offset % datetime.timedelta(minutes=1):
        moment = moment.astimezone(datetime.UTC)
    return moment.isoformat()


def _spell_decimal(number: decimal.Decimal) -> bytes:
    if not number.is_finite():
        raise ValueError(f"{number} is not a number that JSON has")
    return str(decimal.Decimal(number)).encode()


def _in_order(items: Set[Any]) -> list[object]:
    try:
        return sorted(items)
    except TypeError:
        raise ValueError("the set's items have no order; use a list") from None


def view_of_array(value: Any) -> memoryview | None:
    """None unless it has a buffer, and is no scalar: NumPy gives its dates as eight bytes."""
    if getattr(value, "ndim", None) == 0:
        return None
    try:
        view = memoryview(value)
    except TypeError:
        return None
    if hasattr(value, "mask"):
        raise ValueError("a masked array's buffer also holds what is masked; use its filled()")
    return view if view.ndim > 0 else None


def plain(value: object) -> object:
    """The extension calls this for each type that JSON lacks, and adds the place to a ValueError.

    It returns something simpler; bytes are the spelling of a number, and a memoryview is an array
    of numbers. Only bytes and bytearray become base64, which would hide another buffer's numbers.
    """
    match value:
        case list() | tuple():
            return list(value)
        case Mapping():
            return dict(value.items())
        case datetime.datetime():
            return _spell_time(value)
        case datetime.date():
            return value.isoformat()
        case bytes() | bytearray():
            return base64.b64encode(value).decode()
        case decimal.Decimal():
            return _spell_decimal(value)
        case uuid.UUID():
            return str(value)
        case enum.Enum():
            return plain(value.value) if isinstance(value.value, bytes) else value.value
        case Set():
            return _in_order(value)
        case numbers.Integral():
            # NumPy counts its timedelta among the integers, but int() would drop its unit.
            if hasattr(value, "__index__"):
                return int(value)
        case numbers.Real() if float(value) == value or value != value:
            return float(value)
    if (view := view_of_array(value)) is not None:
        return view
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    name = f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")
    raise ValueError(f"a value of type {name} has no exact form in JSON")


def checked_path(path: Path) -> str:
    text = os.fsdecode(path)
    if not text or "\0" in text:
        raise InvalidError(f"{text!r}: a path must not be empty or hold a NUL")
    try:
        os.fsencode(text)
    except UnicodeEncodeError:
        raise InvalidError(f"{text!r}: the path holds a lone surrogate") from None
    return text
