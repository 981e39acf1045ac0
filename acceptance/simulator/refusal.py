"""Error responses, in each dialect's shape."""

from collections.abc import Mapping
from typing import Any

from acceptance.simulator.dialects import Dialect


class Refusal(Exception):
    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None, **fields: Any) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers or {}
        kind = "server_error" if status >= 500 else "invalid_request_error"
        self.fields = {"message": message, "type": kind, "param": None, "code": None, **fields}

    def body(self, dialect: Dialect) -> dict[str, Any]:
        match dialect.errors:
            case "openai":
                return {"error": self.fields}
            case "no_code":
                return {"error": {"message": self.fields["message"], "type": self.fields["type"]}}
            case "status_code":
                return {"error": {**self.fields, "code": self.status}}
            case "flat":
                return {"object": "error", **self.fields, "code": self.status}
            case "message":
                return {"message": self.fields["message"]}
