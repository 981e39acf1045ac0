"""JSON values of every type that applications send, and schemas that they fit."""

from collections.abc import Mapping
from random import Random
from typing import Any

from acceptance.checks.copies.texts import KINDS, SAMPLES
from acceptance.corpus.synthetic import synthetic_text

Json = dict[str, Any]

PLAIN, NO_FIELDS = "one short string", "no arguments"
INLINE, REFERRED, NULLABLE = "with an inline schema", "with $ref in the schema", "with nullable fields"
STYLES = (INLINE, REFERRED, NULLABLE)
_BIG_NUMBER = 2**62 + 1  # declared as a number, which a parser may read as a float
KINDS_OF_VALUE: dict[str, dict[str, Json]] = {
    "numbers": {
        "an integer": {"count": 42},
        "zero": {"offset": 0},
        "a negative fraction": {"change": -12.75},
        "an integer above 2^53": {"serial": 2**53 + 1, "total": _BIG_NUMBER},
    },
    "booleans and null": {"true": {"urgent": True}, "false": {"paid": False}, "null": {"remark": None}},
    "strings that look like other types": {
        "a string of digits": {"postcode": "00721", "version": "12.50", "code": "1_000", "part": "2e5"},
        "a keyword as a string": {"label": "true", "state": "null", "owner": "None"},
        "JSON in a string": {"payload": '{"a": [1]}'},
        "an empty string": {"comment": ""},
    },
    "nested objects": {
        "a nested object": {"address": {"city": "Leeds", "place": {"floor": 3}}},
        "an empty object": {"options": {}},
    },
    "arrays": {
        "an array of strings": {"tags": ["red", "blue"]},
        "an array of objects": {"lines": [{"sku": "A7"}]},
        "an array of arrays": {"grid": [[1], [2]]},
        "an empty array": {"extras": []},
    },
    "awkward strings": {
        "a string with punctuation": {"text": SAMPLES["punctuation"]},
        "a string of several lines": {"code": KINDS["layout"]["indentation"]},
        "a string with blanks at its ends": {"line": "  indented\n"},
    },
    "strings in many scripts": {
        "a string in other scripts": {"title": SAMPLES["text in many scripts"]},
        "a string of emoji": {"icons": SAMPLES["emoji"]},
    },
    "awkward keys": {
        "keys that a call itself has": {"name": "Ada", "arguments": "two", "type": "memo"},
        "keys with capitals and dashes": {"fileName": "a.txt", "dry-run": "no"},
    },
    "long strings": {"a long string": {"body": synthetic_text(900, Random(0))}},
}
_FIELDS: dict[str, Json] = {name: fields for kind in KINDS_OF_VALUE.values() for name, fields in kind.items()} | {
    PLAIN: {}
}
_FIELDS |= {name: {k: v for each in kind.values() for k, v in each.items()} for name, kind in KINDS_OF_VALUE.items()}
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}


# What a constrained answer must turn each planted value into, and the keywords that leave it no other choice
LIMITS: dict[str, tuple[Any, Any, Json]] = {
    "an enum": ("archived", "open", {"enum": ["open"]}),
    "a range": (99, 5, {"minimum": 5, "maximum": 5}),
    "a pattern": ("no-7", "AB-12", {"pattern": "^AB-12$"}),
    "a length": (["a", "b"], ["a"], {"maxItems": 1}),
}
# Fields that a call need not give, and which no host may fill in
OPTIONAL_FIELDS = {
    "unit": {"type": "string", "enum": ["kg", "lb"], "default": "kg"},
    "copies": {"type": "integer", "minimum": 1, "default": 1},
    "labels": {"type": "object", "additionalProperties": {"type": "string"}},
}


def value_of(kind: str, chance: Random) -> Json:
    """It has a reference that no other has."""
    return {} if kind == NO_FIELDS else {"reference": f"R{chance.randrange(10**5, 10**6)}", **_FIELDS[kind]}


def schema_of(value: Json, style: str, keywords: Mapping[str, Json] | None = None) -> Json:
    """It is one that strict mode takes: every field is required, and there are no others."""
    schema = _schema(value)
    fields = schema["properties"]
    for key, more in (keywords or {}).items():
        fields[key] |= more
    if style == REFERRED and fields:
        definitions = {f"Field{number}": field for number, field in enumerate(fields.values())}
        references = {key: {"$ref": f"#/$defs/{name}"} for key, name in zip(fields, definitions, strict=True)}
        return schema | {"properties": references, "$defs": definitions}
    if style == NULLABLE:  # in both of the ways that libraries write it
        for number, (key, field) in enumerate(fields.items()):
            listed = field | {"type": [field["type"], "null"]}
            fields[key] = (
                field if value[key] is None else {"anyOf": [field, {"type": "null"}]} if number % 2 else listed
            )
    return schema


def _schema(value: object) -> Json:
    if isinstance(value, dict):
        properties = {key: _schema(inner) for key, inner in value.items()}
        return {"type": "object", "properties": properties, "required": [*value], "additionalProperties": False}
    if isinstance(value, list):
        return {"type": "array", "items": _schema(value[0] if value else "")}
    if value == _BIG_NUMBER:
        return {"type": "number"}
    return {"type": ["string", "null"] if value is None else _TYPES[type(value)]}
