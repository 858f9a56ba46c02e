"""What the routes share whose body is read by a service, and not by FastAPI."""

from typing import Any

from fleet.core import limits
from fleet.http.routing import ApiRoute

TEXT, TIME = {"type": "string"}, {"type": "string", "format": "date-time"}


class LargeRoute(ApiRoute):
    """Accepts a body as large as a whole session."""

    body_bytes = limits.EVENT_BODY_BYTES


def raw_body(schema: dict[str, Any]) -> dict[str, Any]:
    """Describe, for the OpenAPI document, a body that a service reads itself."""
    content = {"application/json": {"schema": schema}}
    return {"requestBody": {"required": True, "content": content}}
