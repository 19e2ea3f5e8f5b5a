"""A service that runs elsewhere."""

from __future__ import annotations

import ssl
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

from ._errors import UsageError

CONNECT_SECONDS = 30
# Longer than the longest job by the service's defaults, with a wait in its queue.
SILENCE_SECONDS = 900


class Remote:
    def __init__(self, url: str, token: str | None) -> None:
        try:
            parts = urlsplit(url)
            self._port = parts.port
        except ValueError as why:
            raise UsageError("the service's URL has no valid host and port") from why
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise UsageError("the service's URL must be like https://host:8080; a token goes in `token`")
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise UsageError("the token has a character that no header can hold")
        self.prefix = parts.path.rstrip("/")
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._host = parts.hostname
        self._tls = ssl.create_default_context() if parts.scheme == "https" else None

    def connect(self) -> HTTPConnection:
        connection: HTTPConnection
        if self._tls:
            connection = HTTPSConnection(self._host, self._port or 443, timeout=CONNECT_SECONDS, context=self._tls)
        else:
            connection = HTTPConnection(self._host, self._port or 80, timeout=CONNECT_SECONDS)
        connection.connect()
        connection.sock.settimeout(SILENCE_SECONDS)
        return connection

    def close(self) -> None:
        """It is not ours to stop."""
