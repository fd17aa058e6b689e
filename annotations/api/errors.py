"""Every refusal is a JSON object with a `detail`, and with `problems` where they have places."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import SuspiciousOperation
from rest_framework.exceptions import NotAuthenticated, UnsupportedMediaType, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from analysis.errors import InputError
from annotations.definition.errors import DefinitionError, Place, Problem
from annotations.views.errors import status_of

_REFUSALS = {
    "400": "The request is not valid.",
    "401": "The token is missing or wrong.",
    "403": "Your role in this study does not allow it.",
    "404": "It does not exist, or is not shared with you.",
    "409": "The study is not in a state to take it.",
    "503": "A marketplace does not answer.",
    "413": "The request is larger than the limit.",
    "415": "The body is not in a format that this route reads.",
}
_ADVICE: dict[type[Exception], str] = {
    NotAuthenticated: "Send the header 'Authorization: Token YOUR-TOKEN'.",
    UnsupportedMediaType: "Send JSON as application/json, and files as multipart/form-data.",
}
_PROBLEM = {
    "type": "object",
    "properties": {
        "place": {"type": "array", "items": {"type": ["string", "integer"]}},
        "cause": {"type": "string"},
    },
}
_REFUSAL = {
    "type": "object",
    "required": ["detail"],
    "properties": {"detail": {"type": "string"}, "problems": {"type": "array", "items": _PROBLEM}},
}


def refusal_response(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ValidationError):
        error = DefinitionError(list(_problems(error.detail, ())))
    if isinstance(error, RecursionError | SuspiciousOperation):
        error = InputError("The request is too large, or nested too deeply.")
    if not isinstance(error, InputError):
        response = exception_handler(error, context)
        if response and type(error) in _ADVICE:
            response.data["detail"] += f" {_ADVICE[type(error)]}"
        return response
    body: dict[str, Any] = {"detail": str(error)}
    if isinstance(error, DefinitionError):
        body["problems"] = [{"place": problem.place, "cause": problem.cause} for problem in error.problems]
    return Response(body, status=status_of(error))


def _problems(detail: Any, place: Place) -> Iterator[Problem]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _problems(inner, place if name == "non_field_errors" else (*place, name))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _problems(inner, place)
    else:
        yield Problem(place, str(detail))


def describe_refusals(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Add the refusals, which are the same for every route, to the OpenAPI schema."""
    result["components"]["schemas"]["Refusal"] = _REFUSAL
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
    for operations in result["paths"].values():
        for operation in operations.values():
            for status, meaning in _REFUSALS.items():
                operation["responses"][status] = {"description": meaning, "content": content}
    return result
