"""One process's connections to its child or its service, and its threads for asyncio."""

from __future__ import annotations

import json
import os
import socket
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from typing import TypeVar

from ._body import Body
from ._child import Child
from ._errors import KINDS, Error, InterruptedError, IoError
from ._options import in_our_terms
from ._remote import Remote
from ._withdrawal import Withdrawal

T = TypeVar("T")

# Further calls wait here, so that a thousand at once do not overflow the service's queue.
AT_ONCE = min(max(32, 2 * (os.cpu_count() or 1)), 256)
# What a proxy in front of a service means by a status.
PROXY_KINDS = {401: "usage", 403: "usage", 404: "usage", 413: "limit", 429: "busy", 503: "busy"}


class BrokenOffError(Exception):
    """The connection ended before the answer did."""


class Link:
    def __init__(self, service: Child | Remote) -> None:
        self.pid = os.getpid()
        self._threads = ThreadPoolExecutor(AT_ONCE, "glovebox")
        self._service = service
        self._idle: list[HTTPConnection] = []
        weakref.finalize(self, close_all, self._idle)

    def post(self, target: str, body: Body, withdrawal: Withdrawal) -> bytes:
        """An idle connection may have been closed, and the child killed. So what can be read twice gets a second try."""
        if not body.is_stream:
            try:
                return self._try(self._take(), target, body, withdrawal)
            except BrokenOffError:
                close_all(self._idle)
        try:
            return self._try(self._connect(), target, body, withdrawal)
        except BrokenOffError as why:
            raise InterruptedError(f"the service broke off: {why.__cause__!r}") from why.__cause__

    def in_background(self, work: Callable[[], T], is_stream: bool) -> Future[T]:
        """A stream has a thread of its own, so that a slow sender holds up neither other calls nor the program's exit."""
        if not is_stream:
            return self._threads.submit(work)
        future: Future[T] = Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except BaseException as error:  # noqa: BLE001 (the caller gets it)
                    future.set_exception(error)

        threading.Thread(target=run, name="glovebox-stream", daemon=True).start()
        return future

    def close(self) -> None:
        close_all(self._idle)
        self._service.close()

    def _take(self) -> HTTPConnection:
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect()

    def _connect(self) -> HTTPConnection:
        try:
            return self._service.connect()
        except OSError as why:
            raise IoError(f"cannot reach the service: {why}") from why

    def _try(self, connection: HTTPConnection, target: str, body: Body, withdrawal: Withdrawal) -> bytes:
        leave = partial(hang_up, connection.sock)
        try:
            with withdrawal.stopped_by(leave):
                send(connection, self._service.prefix + target, self._service.headers, body)
                answer = receive(connection)
        except BaseException:
            leave()
            connection.close()
            raise
        if connection.sock and len(self._idle) < AT_ONCE:
            self._idle.append(connection)
        else:
            connection.close()
        return answer


def close_all(idle: list[HTTPConnection]) -> None:
    with suppress(IndexError):
        while True:
            idle.pop().close()


def hang_up(sock: socket.socket) -> None:
    """Ends the job, even if a fork holds a copy of the socket. It goes beneath TLS, which is another thread's."""
    with suppress(OSError):
        socket.socket.shutdown(sock, socket.SHUT_RDWR)


def send(connection: HTTPConnection, target: str, headers: dict[str, str], body: Body) -> None:
    """A service that refuses an upload stops reading, and its answer says why. The upload's own errors pass."""

    def is_taken(data: bytes) -> bool:
        try:
            connection.send(data)
        except OSError:
            return False
        return True

    framing = {"Transfer-Encoding": "chunked"} if body.length is None else {"Content-Length": str(body.length)}
    connection.putrequest("POST", target, skip_accept_encoding=True)
    for name, value in {**headers, **framing, "Content-Type": body.media_type}.items():
        connection.putheader(name, value)
    try:
        connection.endheaders()
    except OSError as why:
        raise BrokenOffError from why
    for chunk in filter(None, body.chunks()):
        if not is_taken(b"%x\r\n%b\r\n" % (len(chunk), chunk) if body.length is None else chunk):
            return
    if body.length is None:
        is_taken(b"0\r\n\r\n")


def receive(connection: HTTPConnection) -> bytes:
    try:
        with connection.getresponse() as response:
            body = response.read()
    except socket.timeout as why:
        raise IoError("the service does not answer") from why
    except (OSError, HTTPException) as why:
        raise BrokenOffError from why
    # Any web server can say 200.
    if response.status == HTTPStatus.OK and response.getheader("Glovebox-Layers"):
        return body
    raise failure(response.status, response.getheader("Content-Type"), body)


def failure(status: int, media_type: str | None, body: bytes) -> Error:
    problem = json.loads(body) if media_type == "application/problem+json" else {}
    if problem.get("kind") in KINDS:
        return KINDS[problem["kind"]](in_our_terms(problem["detail"]), problem.get("seems"))
    return KINDS[PROXY_KINDS.get(status, "io")](f"something other than glovebox answered, with status {status}")
