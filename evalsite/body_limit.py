"""Apply the limits on a request's size inside waitress, which otherwise takes in a whole body first."""

import copy
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection
from waitress.parser import HTTPRequestParser
from waitress.utilities import RequestEntityTooLarge

from annotations.views.request_size import most_bytes, too_large


class LimitedRequest(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.chunked or self.content_length > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            self.adj = copy.copy(self.adj)
            self.adj.max_request_body_size = self._most_bytes() + 1

    def _most_bytes(self) -> int:
        headers = {f"HTTP_{name}": value for name, value in self.headers.items()}
        try:
            return most_bytes(headers | {"CONTENT_TYPE": self.headers.get("CONTENT_TYPE", "")})
        except DatabaseError:
            return int(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
        finally:
            connection.close()  # No request ever ends in this thread, so nothing else would.

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if type(self.error) is RequestEntityTooLarge:
            self.error = _Refusal(getattr(self, "path", ""))
            self.expect_continue = False  # Or waitress would ask for the body after all.
        return consumed


class _Refusal(RequestEntityTooLarge):
    """Its `body` is the request's path."""

    def to_response(self, ident: Any = None) -> Any:
        response = too_large(self.body)
        return f"{self.code} {self.reason}", [("Content-Type", response["Content-Type"])], response.content
