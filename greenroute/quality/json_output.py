"""Is an answer the JSON that was asked for?"""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec

from greenroute.chat import ToolCall

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

_DETAIL_CHARS = 160
# Checking a schema compares the entries of these lists pairwise, which takes seconds for a long
# one. Their first few settle it: an enum may hold anything, and there are only seven types.
_COMPARED_PAIRWISE = ("enum", "type")
_ENTRIES_CHECKED = 8


def json_problem(text: str, schema: dict[str, Any] | None) -> str | None:
    """One sentence on what is wrong with `text`, or None. An empty schema allows any JSON."""
    try:
        value = msgspec.json.decode(text)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return "The answer is not valid JSON."
    mismatch = _mismatch(value, schema)
    return mismatch and f"The answer does not match the JSON Schema: {mismatch}."


def arguments_problem(call: ToolCall, schema: dict[str, Any] | None) -> str | None:
    mismatch = _mismatch(call.arguments, schema)
    return mismatch and f"The arguments for {call.name} do not match its schema: {mismatch}."


def is_schema(schema: dict[str, Any]) -> bool:
    return _validator(msgspec.json.encode(schema)) is not None


def _mismatch(value: Any, schema: dict[str, Any] | None) -> str | None:
    """Where `value` breaks `schema`. A schema that is itself broken blames no answer."""
    validator = _validator(msgspec.json.encode(schema)) if schema else None
    if validator is None:
        return None
    try:
        error = next(validator.iter_errors(value), None)
    except Exception:
        # A reference that leads nowhere, in a circle or to something that is no schema shows only
        # now, and as almost any exception.
        return None
    if error is None:
        return None
    # The library's own message quotes the value, which must not reach a log that keeps no text.
    wanted = error.message if error.validator == "required" else error.validator_value
    return f"{error.json_path} breaks `{error.validator}` ({wanted})"[:_DETAIL_CHARS]


@lru_cache(maxsize=64)
def _validator(encoded: bytes) -> "Validator | None":
    # Imported on first use: most requests carry no schema, and the server must start quickly.
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry

    schema = msgspec.json.decode(encoded)
    try:
        kind = validators.validator_for(schema, default=Draft202012Validator)
        kind.check_schema(_abridged(schema))
    except (SchemaError, AttributeError, TypeError, RecursionError):
        return None
    # With the default registry, a `$ref` to another host would be fetched.
    return kind(schema, registry=Registry())


def _abridged(node: Any, key: str = "") -> Any:
    if isinstance(node, dict):
        return {name: _abridged(value, name) for name, value in node.items()}
    if isinstance(node, list):
        kept = node[:_ENTRIES_CHECKED] if key in _COMPARED_PAIRWISE else node
        return [_abridged(entry) for entry in kept]
    return node
