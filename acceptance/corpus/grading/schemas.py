"""Answers that must be JSON of a given shape."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from jsonschema import Draft202012Validator, SchemaError, validators
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from acceptance.errors import SetupError

_FENCED = re.compile(r"^```\w*[ \t]*\r?\n(.*?)^```", re.DOTALL | re.MULTILINE)
_ANNOTATIONS = {"title", "description", "default", "examples", "definitions", "deprecated", "readOnly", "writeOnly"}
_DEPENDENT_KEYWORDS = {"then", "else", "minContains", "maxContains", "exclusiveMinimum", "exclusiveMaximum"}


def compile_schema(source: str) -> Callable[[str], bool]:
    try:
        schema = json.loads(source)
        if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
            raise SetupError('the schema must be a JSON object, such as {"type": "array"}.')
        kind = validators.validator_for(schema, Draft202012Validator)
        kind.check_schema(schema)
        root = Resource.from_contents(schema, default_specification=DRAFT202012)
        registry: Registry[Any] = Registry()  # empty, so that no reference is ever fetched
        keywords = set(_keywords(root, registry.resolver_with_root(root)))
        validator = kind(schema, registry=registry, format_checker=kind.FORMAT_CHECKER)
        validator.is_valid(None)
    except json.JSONDecodeError as error:
        raise SetupError(f"the schema is not JSON, at character {error.pos + 1}. Mend it.") from None
    except SchemaError as error:
        raise SetupError(
            f"the schema is not valid JSON Schema: it breaks a `{error.validator}` rule. Mend it."
        ) from None
    except (Unresolvable, RecursionError):
        raise SetupError("the schema has a $ref that leads nowhere, outside it or in a circle. Write it out.") from None
    unknown = {word for word in keywords if not word.startswith(("$", "x-"))} - _ANNOTATIONS - _DEPENDENT_KEYWORDS
    if unknown - kind.VALIDATORS.keys() or not schema.keys() & kind.VALIDATORS.keys():
        raise SetupError(
            "the schema checks nothing, or has an unknown keyword that would be ignored. Check the spelling."
        )

    def fits(answer: str) -> bool:
        blocks = _FENCED.findall(answer)
        try:
            return bool(
                validator.is_valid(json.loads(blocks[0] if len(blocks) == 1 else answer, parse_constant=_refuse))
            )
        except (ValueError, RecursionError):
            return False

    return fits


def _keywords(resource: Resource[Any], resolver: Any) -> Iterator[str]:
    if isinstance(resource.contents, dict):
        yield from resource.contents
        if "$ref" in resource.contents:
            resolver.lookup(resource.contents["$ref"])
    for part in resource.subresources():
        yield from _keywords(part, resolver.in_subresource(part))


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")
