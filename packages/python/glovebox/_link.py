"""One process's connections to its child or its service, and its threads for asyncio."""

from __future__ import annotations

import json
import os
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from ._body import Body
from ._child import Child
from ._errors import KINDS, Error, InterruptedError, IoError
from ._http import Answer, BrokenOffError, Connection
from ._options import in_our_terms
from ._remote import Remote
from ._withdrawal import Withdrawal

T = TypeVar("T")

# Further calls wait here, so that a thousand at once do not overflow the service's queue.
AT_ONCE = min(max(32, 2 * (os.cpu_count() or 1)), 256)
# What a proxy in front of a service means by a status.
PROXY_KINDS = {401: "usage", 403: "usage", 404: "usage", 413: "limit", 429: "busy", 503: "busy"}


class Link:
    def __init__(self, service: Child | Remote) -> None:
        self.pid = os.getpid()
        self._threads = ThreadPoolExecutor(AT_ONCE, "glovebox")
        self._service = service
        self._idle: list[Connection] = []
        weakref.finalize(self, close_all, self._idle)

    def post(self, target: str, body: Body, withdrawal: Withdrawal) -> bytes:
        """An idle connection may have been closed, and the child killed. So what can be read twice gets a second try."""
        if not body.is_stream:
            try:
                return self._try(self._take(), target, body, withdrawal)
            except BrokenOffError:
                close_all(self._idle)
                self._service.broke_off()
        try:
            return self._try(self._connect(), target, body, withdrawal)
        except BrokenOffError as why:
            raise InterruptedError(f"the service broke off: {why}") from why.__cause__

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

    def _take(self) -> Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect()

    def _connect(self) -> Connection:
        try:
            return Connection(self._service.connect())
        except OSError as why:
            raise IoError(f"cannot reach the service: {why}") from why

    def _try(self, connection: Connection, target: str, body: Body, withdrawal: Withdrawal) -> bytes:
        try:
            with withdrawal.stopped_by(connection.hang_up):
                connection.send(self._service.prefix + target, self._service.headers, body)
                answer = connection.receive()
            # Any web server can say 200.
            if answer.status != 200 or b"glovebox-layers" not in answer.headers:
                raise failure(answer)
        except BaseException:
            connection.hang_up()
            connection.close()
            raise
        if answer.headers.get(b"connection") != b"close" and len(self._idle) < AT_ONCE:
            self._idle.append(connection)
        else:
            connection.close()
        return answer.body


def close_all(idle: list[Connection]) -> None:
    with suppress(IndexError):
        while True:
            idle.pop().close()


def failure(answer: Answer) -> Error:
    is_problem = answer.headers.get(b"content-type") == b"application/problem+json"
    problem = json.loads(answer.body) if is_problem else {}
    if problem.get("kind") in KINDS:
        return KINDS[problem["kind"]](in_our_terms(problem["detail"]), problem.get("seems"))
    message = f"something other than glovebox answered, with status {answer.status}"
    return KINDS[PROXY_KINDS.get(answer.status, "io")](message)
