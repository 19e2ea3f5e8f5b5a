"""One class for each kind of error."""

from __future__ import annotations

from typing import ClassVar

from ._types import ErrorKind


class Error(Exception):
    """Any error of glovebox's."""

    kind: ClassVar[ErrorKind]
    transient: ClassVar[bool] = False
    """Whether the fault is the machine's and not the file's, so that the same call may yet succeed."""

    def __init__(self, message: str, seems: str | None = None) -> None:
        super().__init__(message)
        self.seems = seems
        """What a refused file seems to be, such as `zip` or `html`."""


class UnsupportedError(Error):
    """Not a format that is read or accepted."""

    kind = "unsupported"


class CorruptError(Error):
    """Pixels or pages are missing."""

    kind = "corrupt"


class PasswordError(Error):
    """The password is missing or wrong."""

    kind = "password"


class UsageError(Error):
    """The request makes no sense, or does not fit the file."""

    kind = "usage"


class LimitError(Error):
    """The job needs more than a limit allows."""

    kind = "limit"


class ViolationError(Error):
    """The worker made a forbidden call or broke the protocol. The file may be hostile."""

    kind = "violation"


class CrashError(Error):
    """The worker died. The file may be hostile."""

    kind = "crash"


class SandboxError(Error):
    """No worker could be confined here."""

    kind = "sandbox"
    transient = True


class IoError(Error):
    """A file could not be read or written, or the service could not be reached."""

    kind = "io"
    transient = True


class BusyError(Error):
    """The queue is full."""

    kind = "busy"
    transient = True


class CancelledError(Error):
    """The job was withdrawn, or the service is stopping."""

    kind = "cancelled"
    transient = True


class InterruptedError(Error):
    """Something outside killed the worker or the service."""

    kind = "interrupted"
    transient = True


KINDS: dict[str, type[Error]] = {error.kind: error for error in Error.__subclasses__()}
