"""The contract's JSON Schema, for editors: python -m acceptance.project.schema > docs/contract.schema.json"""

import json

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from acceptance.run.loading import file_model

SCHEMA = "contract.schema.json"


class _ForToml(GenerateJsonSchema):
    """TOML has no null: an optional key is simply left out."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        described = super().default_schema(schema)
        if described.get("default") is None or isinstance(described["default"], dict):
            described.pop("default", None)
        return described

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema_text() -> str:
    schema = file_model().model_json_schema(schema_generator=_ForToml)
    heading = {"$schema": _ForToml.schema_dialect, "title": "Endpoint acceptance contract"}
    return json.dumps(heading | schema | heading, indent=2) + "\n"


if __name__ == "__main__":
    print(schema_text(), end="")
