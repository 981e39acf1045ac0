"""Text between tags is a note, which the model copies when a question names the tag."""

import json
import re
from random import Random

from acceptance.simulator.model.template import Prompt

_NOTE = re.compile(r"<(note_\d+)>(.*?)</\1>", re.DOTALL)
_NAME = re.compile(r"(?<![</])\bnote_\d+")


def notes_asked_for(prompt: Prompt, question: str) -> dict[str, str] | None:
    """By name, in the order of the question. None if it names none."""
    if not (names := _NAME.findall(question)):
        return None
    found = {name: text for part in prompt for name, text in _NOTE.findall(part.text)}
    return {name: found[name] for name in names if name in found}


def miscopied(note: str, chance: float, random: Random) -> str:
    """Each value of JSON, or else the whole note, has that chance of one wrong character."""

    def slip(value: object) -> object:
        if isinstance(value, dict):
            return {key: slip(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [*map(slip, value)]
        if random.random() >= chance or value in (None, ""):
            return value
        if isinstance(value, str):
            at = random.randrange(len(value))
            return value[:at] + random.choice(("", "x", "8")) + value[at + 1 :]
        return not value if isinstance(value, bool) else value + 1 if isinstance(value, int | float) else value

    try:
        return json.dumps(slip(json.loads(note)), ensure_ascii=False) if chance else note
    except ValueError:
        return str(slip(note))


def fitted(value: object, schema: object, definitions: dict[str, object] | None = None) -> object:
    """As constrained decoding would leave it: within the schema's fields, enums, bounds and literal patterns."""
    if not isinstance(schema, dict):
        return value
    definitions = schema.get("$defs", definitions) or {}
    if "$ref" in schema:
        return fitted(value, definitions.get(schema["$ref"].rpartition("/")[2]), definitions)
    if isinstance(value, dict) and schema.get("additionalProperties") is False:
        return {
            key: fitted(value[key], inner, definitions)
            for key, inner in schema.get("properties", {}).items()
            if key in value
        }
    if "enum" in schema and value not in schema["enum"]:
        return schema["enum"][0]
    if isinstance(value, int) and "maximum" in schema:
        return min(value, schema["maximum"])
    if isinstance(value, str) and not re.search(schema.get("pattern", ""), value):
        return schema["pattern"].strip("^$")
    return value[: schema.get("maxItems")] if isinstance(value, list) else value
