"""Converts untrusted images, documents and videos, each in a sandbox of its own.

>>> thumb = glovebox.convert(upload, format="webp", width=512)
>>> thumb.data, thumb.width, thumb.height, thumb.warnings
"""

from ._body import AsyncSource, Source
from ._client import Glovebox
from ._errors import (
    BusyError,
    CancelledError,
    CorruptError,
    CrashError,
    Error,
    InterruptedError,
    IoError,
    LimitError,
    PasswordError,
    SandboxError,
    UnsupportedError,
    UsageError,
    ViolationError,
)
from ._results import Converted, Output, Text
from ._types import (
    ConvertOptions,
    Facts,
    Inspected,
    InspectOptions,
    JobWarning,
    OfficeFacts,
    Page,
    PageSize,
    PdfFacts,
    Placeholders,
    SanitizeOptions,
    Settings,
    TextOptions,
    Variant,
    Word,
)

_shared = Glovebox()
configure = _shared.configure
convert = _shared.convert
convert_async = _shared.convert_async
inspect = _shared.inspect
inspect_async = _shared.inspect_async
sanitize = _shared.sanitize
sanitize_async = _shared.sanitize_async
text = _shared.text
text_async = _shared.text_async

__all__ = [
    "AsyncSource",
    "BusyError",
    "CancelledError",
    "ConvertOptions",
    "Converted",
    "CorruptError",
    "CrashError",
    "Error",
    "Facts",
    "Glovebox",
    "InspectOptions",
    "Inspected",
    "InterruptedError",
    "IoError",
    "JobWarning",
    "LimitError",
    "OfficeFacts",
    "Output",
    "Page",
    "PageSize",
    "PasswordError",
    "PdfFacts",
    "Placeholders",
    "SandboxError",
    "SanitizeOptions",
    "Settings",
    "Source",
    "Text",
    "TextOptions",
    "UnsupportedError",
    "UsageError",
    "Variant",
    "ViolationError",
    "Word",
    "configure",
    "convert",
    "convert_async",
    "inspect",
    "inspect_async",
    "sanitize",
    "sanitize_async",
    "text",
    "text_async",
]
