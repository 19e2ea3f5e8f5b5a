"""As much of HTTP/1.1 as one POST needs. `http.client` takes a third as long for its headers as an avatar takes to convert."""

from __future__ import annotations

import socket
from contextlib import suppress
from typing import NamedTuple

from ._body import STEP, Body
from ._errors import IoError

MAX_LINE = 1 << 16


class BrokenOffError(Exception):
    """The connection ended before the answer did."""


class Answer(NamedTuple):
    status: int
    headers: dict[bytes, bytes]
    body: bytes


class Connection:
    def __init__(self, sock: socket.socket) -> None:
        self._sock = sock
        self._reader = sock.makefile("rb")

    def close(self) -> None:
        self._reader.close()
        self._sock.close()

    def hang_up(self) -> None:
        """Ends the job, even if a fork holds a copy of the socket. It goes beneath TLS, which is another thread's."""
        with suppress(OSError):
            socket.socket.shutdown(self._sock, socket.SHUT_RDWR)

    def send(self, target: str, headers: str, body: Body) -> None:
        """A service that refuses an upload stops reading, and its answer says why. The upload's own errors pass."""
        framing = "Transfer-Encoding: chunked" if body.length is None else f"Content-Length: {body.length}"
        unsent = f"POST {target} HTTP/1.1\r\n{headers}Content-Type: {body.media_type}\r\n{framing}\r\n\r\n".encode()
        for chunk in filter(None, body.chunks()):
            framed = b"%x\r\n%b\r\n" % (len(chunk), chunk) if body.length is None else chunk
            pieces = [unsent + framed] if len(framed) < STEP else [unsent, framed]
            if not all(map(self._is_taken, pieces)):
                return
            unsent = b""
        self._is_taken(unsent + b"0\r\n\r\n" if body.length is None else unsent)

    def _is_taken(self, data: bytes) -> bool:
        try:
            if data:
                self._sock.sendall(data)
        except OSError:
            return False
        return True

    def receive(self) -> Answer:
        try:
            status, headers = self._head()
            # A proxy may say that more is to come.
            while status < 200:
                status, headers = self._head()
            return Answer(status, headers, self._body(headers))
        except socket.timeout as why:
            raise IoError("the service does not answer") from why
        except (OSError, EOFError, ValueError) as why:
            raise BrokenOffError(why) from why

    def _line(self) -> bytes:
        line = self._reader.readline(MAX_LINE)
        if not line.endswith(b"\n"):
            raise EOFError("the connection closed")
        return line.strip()

    def _exactly(self, count: int) -> bytes:
        data = self._reader.read(count)
        if len(data) != count:
            raise EOFError("the answer is cut short")
        return data

    def _head(self) -> tuple[int, dict[bytes, bytes]]:
        return int(self._line()[9:12]), self._fields()

    def _fields(self) -> dict[bytes, bytes]:
        fields = {}
        while line := self._line():
            name, _, value = line.lower().partition(b":")
            fields[name] = value.strip()
        return fields

    def _body(self, headers: dict[bytes, bytes]) -> bytes:
        if b"transfer-encoding" in headers:
            chunks = []
            while size := int(self._line().partition(b";")[0], 16):
                chunks.append(self._exactly(size))
                self._line()
            self._fields()
            return b"".join(chunks)
        if b"content-length" in headers:
            return self._exactly(int(headers[b"content-length"]))
        return self._reader.read()
