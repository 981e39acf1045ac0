"""JSON that fits a schema, with its values taken from some text."""

import math
import re
from typing import Any

_VALUE = re.compile(
    r"[\"“`]([^\"”`\n]{1,80})[\"”`]"  # quoted
    r"|(\b(?:[^\W_]+[-_])*[^\W_]*\d[^\W_]*(?:[-_.,:][^\W_]+)*)"  # holding a digit
    r"|(?<=[^.!?\s] )([A-Z][a-z]+(?: [A-Z][a-z]+)*)\b"  # a name
)
_NUMBER = re.compile(r"\d[\d,]{0,30}(?:\.\d+)?")
_CODE_KEYS = {"id", "ids", "code", "codes", "number", "reference", "sku", "date", "pin"}
_PROSE_KEYS = {"answer", "text", "summary", "quote", "query", "sentence"}
_MAX_DEPTH = 8  # a schema may refer to itself


def fit(schema: dict[str, Any], text: str) -> Any:
    return _Filler(schema, text).fill(schema, "", 0)


def fit_each(schema: dict[str, Any], text: str) -> list[Any]:
    """One object, and another for each further value of the same form that the text names for one of its fields."""
    filler = _Filler(schema, text)
    first = filler.fill({"type": "object", **schema}, "", 0)
    for key, value in first.items() if isinstance(first, dict) else ():
        field = schema.get("properties", {}).get(key, {})
        if isinstance(value, str | int) and str(value) in filler.used and "enum" not in field:
            others = [other for other in filler.unused() if _form(other) == _form(str(value))]
            if others:
                return [first, *({**first, key: type(value)(other)} for other in others)]
    return [first]


def _form(value: str) -> str:
    if value.isdigit():
        return "9" * len(value)
    return "name" if not any(map(str.isdigit, value)) else re.sub(r"[^\W_]+", "x", value)


class _Filler:
    def __init__(self, root: dict[str, Any], text: str) -> None:
        self._root = root
        self._text = text
        self._values = [(match.start(), match[match.lastindex or 0]) for match in _VALUE.finditer(text)]
        self.used: set[str] = set()

    def unused(self) -> list[str]:
        return list(dict.fromkeys(value for _, value in self._values if value not in self.used))

    def fill(self, schema: Any, key: str, depth: int) -> Any:
        if not isinstance(schema, dict) or depth > _MAX_DEPTH:
            return None
        if "$ref" in schema:
            target = self._root
            for step in schema["$ref"].split("/")[1:]:
                target = target.get(step, {})
            return self.fill(target, key, depth + 1)
        if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
            return self.fill(options[0], key, depth + 1)
        if "const" in schema:
            return schema["const"]
        if options := schema.get("enum"):
            named = (each for each in options if re.search(rf"(?i)\b{re.escape(str(each))}\b", self._text))
            self.used.add(str(choice := next(named, options[0])))
            return choice
        kind = schema.get("type", "object" if "properties" in schema else "string")
        match kind[0] if isinstance(kind, list) else kind:
            case "object":
                return self._object(schema, depth)
            case "array":
                return self._array(schema, key, depth)
            case "integer":
                return math.ceil(self._number(schema, key))
            case "number":
                return self._number(schema, key)
            case "boolean":
                return True
            case "null":
                return None
            case _:
                return self._string(schema, key)

    def _object(self, schema: dict[str, Any], depth: int) -> dict[str, Any]:
        fields = schema.get("properties", {})
        required = schema.get("required", fields)
        keys = dict.fromkeys([*(key for key in fields if key in required or self._mention(key) >= 0), *required])
        return {key: self.fill(fields.get(key, {}), key, depth + 1) for key in keys}

    def _array(self, schema: dict[str, Any], key: str, depth: int) -> list[Any]:
        items: list[Any] = []
        while len(items) < schema.get("maxItems", 100) and depth < _MAX_DEPTH - 2:
            before = len(self.used)
            item = self.fill(schema.get("items", {}), key, depth + 1)
            if len(self.used) == before and len(items) >= schema.get("minItems", 1):
                break
            items.append(item)
        return items

    def _number(self, schema: dict[str, Any], key: str) -> float:
        low = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf) + 1)
        high = schema.get("maximum", schema.get("exclusiveMaximum", math.inf) - 1)
        numbers = {value: float(value.replace(",", "")) for value in self._near(key) if _NUMBER.fullmatch(value)}
        value = self._take([value for value, number in numbers.items() if low <= number <= high])
        return numbers[value] if value else float(min(max(1, low), high))

    def _string(self, schema: dict[str, Any], key: str) -> str:
        words, values = set(_key_words(key)), self._near(key)
        if pattern := schema.get("pattern"):
            values = [value for value in values + re.findall(r"[\w-]+", self._text) if re.search(pattern, value)]
        elif words & _PROSE_KEYS:
            values = []
        wants_digits = bool(words & _CODE_KEYS)
        values.sort(key=lambda value: any(map(str.isdigit, value)) != wants_digits)
        return (self._take(values) or self._text).ljust(schema.get("minLength", 0), ".")[: schema.get("maxLength")]

    def _mention(self, key: str) -> int:
        places = (self._text.lower().find(word) for word in _key_words(key) if len(word) > 2)
        return next((place for place in places if place >= 0), -1)

    def _near(self, key: str) -> list[str]:
        """Every value, those that follow a mention of the key first."""
        mention = self._mention(key)
        return [value for _, value in sorted(self._values, key=lambda found: found[0] < mention)]

    def _take(self, values: list[str]) -> str | None:
        value = next((value for value in values if value not in self.used), values[0] if values else None)
        if value:
            self.used.add(value)
        return value


def _key_words(key: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Za-z][a-z]*", key)]
