"""Column types and encoding that let any Python string into either database."""

import json
import re
from collections.abc import Callable
from typing import TypeVar

import msgspec
from sqlalchemy import Dialect, Text, TypeDecorator

from greenroute.errors import StoreError

T = TypeVar("T")

# PostgreSQL refuses NUL, and half a surrogate pair has no UTF-8 form.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_encoder = msgspec.json.Encoder()


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def to_json(value: object) -> str:
    """JSON for a text column. NUL survives as an escape; a lone surrogate becomes U+FFFD."""
    try:
        return _encoder.encode(value).decode()
    except UnicodeEncodeError:
        return storable(json.dumps(msgspec.to_builtins(value), ensure_ascii=False))


def reader(type: type[T]) -> Callable[[str | msgspec.Raw], T]:
    """The function that reads back what `to_json` wrote."""
    decode = msgspec.json.Decoder(type).decode

    def read(stored: str | msgspec.Raw) -> T:
        try:
            return decode(stored)
        except msgspec.DecodeError as error:
            raise StoreError(f"The database holds a damaged record: {error}.") from None

    return read


class Name(TypeDecorator[str]):
    """Short text that may have come from outside, such as an id to look up."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else storable(value)
