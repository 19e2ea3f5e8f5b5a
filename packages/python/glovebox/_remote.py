"""A service that runs elsewhere."""

from __future__ import annotations

import socket
import ssl
from urllib.parse import quote, urlsplit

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
        self.prefix = quote(parts.path.rstrip("/"), safe="/%")
        self.headers = f"Host: {parts.netloc}\r\n" + (f"Authorization: Bearer {token}\r\n" if token else "")
        self._host = parts.hostname
        self._tls = ssl.create_default_context() if parts.scheme == "https" else None

    def connect(self) -> socket.socket:
        sock = socket.create_connection((self._host, self._port or (443 if self._tls else 80)), CONNECT_SECONDS)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._tls:
            sock = self._tls.wrap_socket(sock, server_hostname=self._host)
        sock.settimeout(SILENCE_SECONDS)
        return sock

    def broke_off(self) -> None:
        """A service closes idle connections."""

    def close(self) -> None:
        """It is not ours to stop."""
