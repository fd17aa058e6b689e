"""The least of a browser: one kept connection and its cookies. Lean, as it shares the servers' cores."""

import asyncio
import json
import re
from typing import NamedTuple
from urllib.parse import urlencode

HOST = "127.0.0.1"
PATIENCE_SECONDS = 60

_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
_CHUNKED = re.compile(rb"\r\ntransfer-encoding: *chunked", re.IGNORECASE)
_CLOSING = re.compile(rb"\r\nconnection: *close", re.IGNORECASE)
_COOKIE = re.compile(rb"\r\nset-cookie: *([^=]+)=([^;\r]*)", re.IGNORECASE)
_LOCATION = re.compile(rb"\r\nlocation: *(?:https?://[^/]+)?([^\r]*)", re.IGNORECASE)


class RequestFailed(Exception):
    """No reply came, or not one that lets the rater go on."""


class Reply(NamedTuple):
    status: int
    location: str
    body: bytes

    def find(self, pattern: re.Pattern[bytes]) -> str | None:
        found = pattern.search(self.body)
        return found[1].decode() if found else None


class Browser:
    def __init__(self, port: int) -> None:
        self.port = port
        self.cookies: dict[str, str] = {}
        self.requests = 0
        self._reader = self._writer = None

    async def get(self, path: str) -> Reply:
        return await self._request("GET", path)

    async def post_form(self, path: str, fields: dict) -> Reply:
        return await self._request("POST", path, "application/x-www-form-urlencoded", urlencode(fields))

    async def post_json(self, path: str, content: dict, *headers: str) -> Reply:
        return await self._request("POST", path, "application/json", json.dumps(content), *headers)

    async def follow(self, reply: Reply) -> Reply:
        while reply.location:
            reply = await self.get(reply.location)
        return reply

    def close(self) -> None:
        if self._writer:
            self._writer.close()
        self._reader = self._writer = None

    async def _request(
        self, method: str, path: str, content_type: str = "", body: str = "", *headers: str
    ) -> Reply:
        address = f"{HOST}:{self.port}"
        lines = [f"{method} {path} HTTP/1.1", f"Host: {address}", *headers]
        if self.cookies:
            lines.append("Cookie: " + "; ".join(f"{name}={value}" for name, value in self.cookies.items()))
        if content_type:  # Both encodings give ASCII, so characters are bytes.
            lines += [f"Origin: http://{address}", f"Content-Type: {content_type}"]
            lines.append(f"Content-Length: {len(body)}")
        self.requests += 1
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                reply = await self._read(await self._send("\r\n".join([*lines, "", body]).encode()))
        except (OSError, EOFError) as error:
            self.close()
            raise RequestFailed(type(error).__name__) from None
        if reply.status >= 400:
            raise RequestFailed(f"status {reply.status}")
        return reply

    async def _send(self, message: bytes) -> bytes:
        """Return the reply's head. Like a browser, try afresh if the server has closed a kept connection."""
        if self._writer:
            try:
                self._writer.write(message)
                return await self._reader.readuntil(b"\r\n\r\n")
            except (ConnectionError, EOFError):
                self.close()
        self._reader, self._writer = await asyncio.open_connection(HOST, self.port, limit=2**22)
        self._writer.write(message)
        return await self._reader.readuntil(b"\r\n\r\n")

    async def _read(self, head: bytes) -> Reply:
        if length := _LENGTH.search(head):
            body = await self._reader.readexactly(int(length[1]))
        elif _CHUNKED.search(head):
            body = b""
            while size := int(await self._reader.readuntil(b"\r\n"), 16):
                body += (await self._reader.readexactly(size + 2))[:-2]
            await self._reader.readexactly(2)
        else:
            body = await self._reader.read()
        if _CLOSING.search(head):
            self.close()
        self.cookies.update((name.decode(), value.decode()) for name, value in _COOKIE.findall(head))
        location = _LOCATION.search(head)
        return Reply(int(head[9:12]), location[1].decode() if location else "", body)
