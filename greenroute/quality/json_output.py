"""Is an answer the JSON that was asked for?"""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

_DETAIL_CHARS = 160


def json_problem(text: str, schema: dict[str, Any] | None) -> str | None:
    """One sentence on what is wrong with `text`, or None. An empty schema allows any JSON."""
    try:
        value = msgspec.json.decode(text)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return "The answer is not valid JSON."
    mismatch = schema_mismatch(value, schema)
    return mismatch and f"The answer does not match the JSON Schema: {mismatch}."


def is_schema(schema: dict[str, Any]) -> bool:
    return _validator(msgspec.json.encode(schema)) is not None


def schema_mismatch(value: Any, schema: dict[str, Any] | None) -> str | None:
    """Where `value` breaks `schema`. A schema that is itself broken blames no answer."""
    validator = _validator(msgspec.json.encode(schema)) if schema else None
    if validator is None:
        return None
    from referencing.exceptions import Unresolvable

    try:
        error = next(validator.iter_errors(value), None)
    except (Unresolvable, RecursionError):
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
        kind.check_schema(schema)
    except (SchemaError, AttributeError, TypeError, RecursionError):
        return None
    # With the default registry, a `$ref` to another host would be fetched.
    return kind(schema, registry=Registry())
