"""The four operations, blocking and for asyncio."""

from __future__ import annotations

import asyncio
import json
import os
import threading
import weakref
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from ._body import AsyncSource, Source, body_of
from ._child import Child
from ._errors import UsageError
from ._link import Link
from ._options import flags, query, spell
from ._remote import Remote
from ._results import Converted, Text, read_files, read_text
from ._types import ConvertOptions, Inspected, InspectOptions, SanitizeOptions, Settings, TextOptions
from ._withdrawal import Withdrawal

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

T = TypeVar("T")


class Glovebox:
    """A converter. Threads can share one, and a fork starts a child of its own.

    With a `url`, or else with GLOVEBOX_URL, it calls that service. Otherwise its first call starts a child with `settings`.
    """

    def __init__(self, url: str | None = None, *, token: str | None = None, **settings: Unpack[Settings]) -> None:
        self._lock = threading.Lock()
        self._link: Link | None = None
        self.configure(url, token=token, **settings)
        _all.add(self)

    def configure(self, url: str | None = None, *, token: str | None = None, **settings: Unpack[Settings]) -> None:
        """Replaces the settings. Calls that are running finish with the old ones."""
        new_flags = flags(settings)
        with self._lock:
            self._url, self._token, self._flags = url, token, new_flags
            self._link = None

    def convert(self, source: Source, /, **options: Unpack[ConvertOptions]) -> Converted:
        """Converts a picture, pages of a document or a frame of a video. Several files become one PDF."""
        return read_files(self._call("convert", "package=multipart", source, options))

    async def convert_async(self, source: AsyncSource, /, **options: Unpack[ConvertOptions]) -> Converted:
        """`convert` for asyncio. To cancel it ends the job."""
        return await self._call_async("convert", "package=multipart", source, options, read_files)

    def inspect(self, source: Source, /, **options: Unpack[InspectOptions]) -> Inspected:
        """Says what a file is, from its headers."""
        return read_facts(self._call("inspect", "", source, options))

    async def inspect_async(self, source: AsyncSource, /, **options: Unpack[InspectOptions]) -> Inspected:
        """`inspect` for asyncio. To cancel it ends the job."""
        return await self._call_async("inspect", "", source, options, read_facts)

    def text(self, source: Source, /, *, words: bool = False, **options: Unpack[TextOptions]) -> Text:
        """Reads a document's text. With `words`, each page also has its words and their boxes."""
        return read_text(self._call("text", f"json=true&words={spell(words)}", source, options))

    async def text_async(self, source: AsyncSource, /, *, words: bool = False, **options: Unpack[TextOptions]) -> Text:
        """`text` for asyncio. To cancel it ends the job."""
        return await self._call_async("text", f"json=true&words={spell(words)}", source, options, read_text)

    def sanitize(self, source: Source, /, **options: Unpack[SanitizeOptions]) -> Converted:
        """Rebuilds a document as a PDF of pixels, with nothing active left."""
        return read_files(self._call("sanitize", "package=multipart", source, options))

    async def sanitize_async(self, source: AsyncSource, /, **options: Unpack[SanitizeOptions]) -> Converted:
        """`sanitize` for asyncio. To cancel it ends the job."""
        return await self._call_async("sanitize", "package=multipart", source, options, read_files)

    def close(self) -> None:
        """Ends the child now. A later call starts another."""
        with self._lock:
            link, self._link = self._link, None
        if link:
            link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _linked(self) -> Link:
        # uWSGI forks without telling Python.
        if self._link and self._link.pid != os.getpid():
            self._leave_parent()
        with self._lock:
            if not self._link:
                url = self._url or os.environ.get("GLOVEBOX_URL")
                if url and self._flags:
                    raise UsageError("a service has its own settings: give them to `glovebox serve`, or give no URL")
                token = self._token or os.environ.get("GLOVEBOX_TOKEN")
                self._link = Link(Remote(url, token) if url else Child(self._flags))
            return self._link

    def _leave_parent(self) -> None:
        self._lock = threading.Lock()
        self.close()

    def _call(self, operation: str, form: str, source: Source, options: Mapping[str, Any]) -> bytes:
        target = f"/v1/{operation}?{form}{query(operation, options)}"
        return self._linked().post(target, body_of(source, options.get("password")), Withdrawal())

    async def _call_async(
        self, operation: str, form: str, source: AsyncSource, options: Mapping[str, Any], read: Callable[[bytes], T]
    ) -> T:
        loop = asyncio.get_running_loop()
        withdrawal = Withdrawal()

        def wait(work: Callable[[], Awaitable[Any]]) -> Any:
            async def run() -> Any:
                return await work()

            future = asyncio.run_coroutine_threadsafe(run(), loop)
            with withdrawal.stopped_by(future.cancel):
                return future.result()

        target = f"/v1/{operation}?{form}{query(operation, options)}"
        body = body_of(source, options.get("password"), wait)
        link = self._linked()
        job = link.in_background(lambda: read(link.post(target, body, withdrawal)), body.is_stream)
        try:
            return await asyncio.wrap_future(job)
        finally:
            withdrawal.withdraw()


def read_facts(body: bytes) -> Inspected:
    return Inspected.from_json(json.loads(body))


def leave_parent() -> None:
    """A fork that kept the pipe would keep its parent's child alive."""
    for glovebox in list(_all):
        glovebox._leave_parent()


_all: weakref.WeakSet[Glovebox] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=leave_parent)
