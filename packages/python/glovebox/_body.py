"""An upload in any of its shapes, as the body of a request. Its bytes are only passed on."""

from __future__ import annotations

import os
import secrets
import threading
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import iscoroutinefunction
from typing import Any, Protocol, Union
from weakref import WeakValueDictionary

from ._errors import IoError, UsageError

STEP = 256 << 10
# A file has one position, so calls that share it take turns. These are by the file's id.
TURNS: WeakValueDictionary[int, threading.Lock] = WeakValueDictionary()


class Reader(Protocol):
    def read(self, size: int, /) -> bytes: ...


class AsyncReader(Protocol):
    def read(self, size: int, /) -> Awaitable[bytes]: ...


One = Union[bytes, bytearray, memoryview, str, "os.PathLike[str]", Reader, Iterable[bytes]]
Source = Union[One, Sequence[One]]
"""Bytes, a path, a binary file or an iterator of bytes. A list or a tuple is several files."""
AsyncOne = Union[One, AsyncReader, AsyncIterable[bytes]]
AsyncSource = Union[AsyncOne, Sequence[AsyncOne]]
"""The same, or an asynchronous stream."""

# Waits, on the call's thread, for what the caller's event loop must do.
Wait = Callable[[Callable[[], Awaitable[Any]]], Any]


@dataclass(frozen=True)
class Body:
    chunks: Callable[[], Iterable[bytes]]
    is_stream: bool = False
    """Whether it can be read only once, and may be slow to come."""
    length: int | None = None
    media_type: str = "application/octet-stream"


def body_of(source: AsyncSource, password: str | None, wait: Wait | None = None) -> Body:
    files = [file_of(one, wait) for one in (source if isinstance(source, (list, tuple)) else [source])]
    if not files:
        raise UsageError("the list of files is empty")
    if len(files) == 1 and password is None:
        return files[0]
    # A header could not hold every password.
    parts = [("file", file) for file in files]
    if password is not None:
        parts.insert(0, ("password", file_of(password.encode(errors="replace"), None)))
    boundary = secrets.token_hex(16)
    is_stream = any(file.is_stream for file in files)
    return Body(partial(form, parts, boundary), is_stream, media_type=f"multipart/form-data; boundary={boundary}")


def form(parts: list[tuple[str, Body]], boundary: str) -> Iterator[bytes]:
    for name, part in parts:
        yield f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'.encode()
        yield from part.chunks()
        yield b"\r\n"
    yield f"--{boundary}--\r\n".encode()


def file_of(source: Any, wait: Wait | None) -> Body:
    if isinstance(source, (bytes, bytearray, memoryview)):
        data = bytes(source)
        return Body(lambda: [data], length=len(data))
    if isinstance(source, (str, os.PathLike)):
        return Body(partial(read_path, source))
    if iscoroutinefunction(getattr(source, "read", None)):
        # Starlette's upload is a wrapper around an ordinary file.
        if hasattr(getattr(source, "file", None), "read"):
            return file_of(source.file, wait)
        return pulled(lambda: source.read(STEP), b"", wait)
    if hasattr(source, "read"):
        if hasattr(source, "seekable") and source.seekable():
            return Body(partial(read_whole, source, TURNS.setdefault(id(source), threading.Lock())))
        return Body(partial(read_rest, source), is_stream=True)
    if isinstance(source, AsyncIterable):
        return pulled(source.__aiter__().__anext__, None, wait)
    if isinstance(source, Iterable):
        return Body(lambda: map(checked, source), is_stream=True)
    raise UsageError(f"an upload is bytes, a path, a binary file or a stream, and not {type(source).__name__}")


def checked(chunk: object) -> bytes:
    if not isinstance(chunk, (bytes, bytearray, memoryview)):
        raise UsageError(f"the upload gave {type(chunk).__name__} and not bytes: open a file with mode 'rb'")
    return bytes(chunk)


def read_rest(file: Reader) -> Iterator[bytes]:
    return iter(lambda: checked(file.read(STEP)), b"")


def read_whole(file: Any, turn: threading.Lock) -> Iterator[bytes]:
    """From its start, wherever it stands; and it is left standing there."""
    with turn:
        place = file.tell()
        file.seek(0)
        try:
            yield from read_rest(file)
        finally:
            if not getattr(file, "closed", False):
                file.seek(place)


def read_path(path: str | os.PathLike[str]) -> Iterator[bytes]:
    try:
        with open(path, "rb", buffering=0) as file:
            yield from read_rest(file)
    except (OSError, ValueError) as why:
        raise IoError(f"cannot read {os.fspath(path)[:200]!r}: {getattr(why, 'strerror', why)}") from why


def pulled(read: Callable[[], Awaitable[bytes]], end: bytes | None, wait: Wait | None) -> Body:
    if wait is None:
        raise UsageError("an asynchronous stream needs one of the calls that end in _async")

    async def next_chunk() -> bytes | None:
        try:
            return checked(await read())
        except StopAsyncIteration:
            return None

    return Body(lambda: iter(partial(wait, next_chunk), end), is_stream=True)
