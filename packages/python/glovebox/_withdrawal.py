"""Lets an event loop end a call that runs on a thread."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ._errors import CancelledError


class Withdrawal:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stops: list[Callable[[], object]] = []
        self._is_withdrawn = False

    def withdraw(self) -> None:
        with self._lock:
            self._is_withdrawn = True
            for stop in self._stops:
                stop()

    @contextmanager
    def stopped_by(self, stop: Callable[[], object]) -> Iterator[None]:
        """Around a wait that `stop` can end."""
        with self._lock:
            self._stops.append(stop)
            if self._is_withdrawn:
                stop()
        try:
            yield
        finally:
            with self._lock:
                self._stops.remove(stop)
                if self._is_withdrawn:
                    raise CancelledError("the call was cancelled")
