"""Written by scripts/package-types from the table of options and the types of the results. Do not edit it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal, TypedDict

ActiveContent = Literal[
    "javascript", "open_action", "launch", "attachments", "xfa", "forms", "submit", "links", "media", "macros",
    "embedded_objects",
]
ErrorKind = Literal[
    "unsupported", "corrupt", "password", "usage", "limit", "violation", "crash", "sandbox", "io", "busy", "cancelled",
    "interrupted",
]
Format = Literal[
    "jpeg", "png", "webp", "gif", "avif", "pdf", "tiff", "bmp", "ico", "heic", "jxl", "svg", "docx", "xlsx", "pptx",
    "doc", "xls", "ppt", "odt", "ods", "odp", "rtf", "epub", "mp4", "mov", "webm", "mkv",
]
Helper = Literal[
    "libreoffice", "ffmpeg", "tesseract",
]
Removed = Literal[
    "scripts", "actions", "attachments", "forms", "links", "bookmarks", "signatures", "encryption", "media", "comments",
    "layers", "tags", "hidden_text",
]
WarningKind = Literal[
    "repaired", "font_substituted", "profile_ignored", "not_drawn", "no_text", "hidden_text", "removed", "partial",
    "still", "option_ignored",
]


@dataclass(frozen=True)
class Facts:
    """What a file's headers say."""

    alpha: bool
    """Whether the pixels have an alpha channel."""
    captured: str | None
    """When a photo was taken: `2024-05-17T09:30:00`, followed by its UTC offset if known."""
    copyright: str | None
    """The copyright notice."""
    dpi: float | None
    """Pixels to the inch, if the file states a resolution that means something."""
    duration: float | None
    """A video's length, in seconds."""
    format: Format
    """The format, found from content alone."""
    frames: int
    """Frames of an animation; 1 for anything else."""
    height: int
    """Measured as the width is."""
    office: OfficeFacts | None
    """More about an office document."""
    pages: int
    """Pages of a document or TIFF, or pictures in a HEIC; 1 for anything else. An office document that has not been laid out has the number of its slides, or else 0."""
    pdf: PdfFacts | None
    """More about a PDF; only `inspect` gives it."""
    width: int
    """Upright, in pixels; for a document, of page 1 in points. 0 for an office document that has not been laid out."""

    @classmethod
    def from_json(cls, data: Any) -> Facts:
        return cls(
            data["alpha"],
            data.get("captured"),
            data.get("copyright"),
            data.get("dpi"),
            data.get("duration"),
            data["format"],
            data["frames"],
            data["height"],
            data.get("office") and OfficeFacts.from_json(data.get("office")),
            data["pages"],
            data.get("pdf") and PdfFacts.from_json(data.get("pdf")),
            data["width"],
        )


@dataclass(frozen=True)
class Inspected:
    """The result of `inspect`."""

    alpha: bool
    """Whether the pixels have an alpha channel."""
    captured: str | None
    """When a photo was taken: `2024-05-17T09:30:00`, followed by its UTC offset if known."""
    copyright: str | None
    """The copyright notice."""
    dpi: float | None
    """Pixels to the inch, if the file states a resolution that means something."""
    duration: float | None
    """A video's length, in seconds."""
    format: Format
    """The format, found from content alone."""
    frames: int
    """Frames of an animation; 1 for anything else."""
    height: int
    """Measured as the width is."""
    office: OfficeFacts | None
    """More about an office document."""
    pages: int
    """Pages of a document or TIFF, or pictures in a HEIC; 1 for anything else. An office document that has not been laid out has the number of its slides, or else 0."""
    pdf: PdfFacts | None
    """More about a PDF; only `inspect` gives it."""
    width: int
    """Upright, in pixels; for a document, of page 1 in points. 0 for an office document that has not been laid out."""
    helpers: list[Helper]
    """The helpers that ran."""
    warnings: list[JobWarning]
    """What is wrong with it, short of failure."""

    @classmethod
    def from_json(cls, data: Any) -> Inspected:
        return cls(
            data["alpha"],
            data.get("captured"),
            data.get("copyright"),
            data.get("dpi"),
            data.get("duration"),
            data["format"],
            data["frames"],
            data["height"],
            data.get("office") and OfficeFacts.from_json(data.get("office")),
            data["pages"],
            data.get("pdf") and PdfFacts.from_json(data.get("pdf")),
            data["width"],
            data.get("helpers", []),
            [JobWarning.from_json(item) for item in data["warnings"]],
        )


@dataclass(frozen=True)
class OfficeFacts:
    """An office document's metadata and active content."""

    active: list[ActiveContent]
    """Which of `macros`, `embedded_objects` and `links` it holds."""
    author: str | None
    """Who wrote it."""
    title: str | None
    """The document's title."""

    @classmethod
    def from_json(cls, data: Any) -> OfficeFacts:
        return cls(
            data["active"],
            data.get("author"),
            data.get("title"),
        )


@dataclass(frozen=True)
class Page:
    """The words of one page, in reading order."""

    height: float
    """Upright, in points."""
    page: int
    """Counted from 1."""
    text: str
    """The words, with spaces between them and a newline after each line. A word that is hyphenated at the end of a line is whole, on the line where it starts. An office document has tabs between a table's cells."""
    width: float
    """Upright, in points."""
    words: list[Word]
    """Empty if the page has no text."""

    @classmethod
    def from_json(cls, data: Any) -> Page:
        return cls(
            data["height"],
            data["page"],
            data["text"],
            data["width"],
            [Word.from_json(item) for item in data["words"]],
        )


@dataclass(frozen=True)
class PageSize:
    """Neighbouring pages of one size."""

    first: int
    """The first of them, counted from 1."""
    height: float
    """Upright, in points."""
    last: int
    """The last of them."""
    width: float
    """Upright, in points."""

    @classmethod
    def from_json(cls, data: Any) -> PageSize:
        return cls(
            data["first"],
            data["height"],
            data["last"],
            data["width"],
        )


@dataclass(frozen=True)
class PdfFacts:
    """A PDF's version, pages, metadata and active content."""

    active: list[ActiveContent]
    """What it holds besides pages, each kind once."""
    author: str | None
    """Who wrote it."""
    created: str | None
    """When it was made: `2024-05-17T09:30:00`, followed by its UTC offset if known."""
    encrypted: bool
    """Whether the file is encrypted, even if with an empty password."""
    modified: str | None
    """When it was last changed, in the same form."""
    page_sizes: list[PageSize]
    """The size of each page, in order, with equal neighbours as one entry."""
    producer: str | None
    """The program that wrote the file."""
    title: str | None
    """The document's title."""
    version: str
    """Such as `1.7`."""

    @classmethod
    def from_json(cls, data: Any) -> PdfFacts:
        return cls(
            data["active"],
            data.get("author"),
            data.get("created"),
            data["encrypted"],
            data.get("modified"),
            [PageSize.from_json(item) for item in data["page_sizes"]],
            data.get("producer"),
            data.get("title"),
            data["version"],
        )


@dataclass(frozen=True)
class Placeholders:
    """Stand-ins to show while a picture loads."""

    blurhash: str
    """A BlurHash."""
    dominant: str
    """The dominant colour, as `#rrggbb`."""
    thumbhash: str
    """A ThumbHash, in base64."""

    @classmethod
    def from_json(cls, data: Any) -> Placeholders:
        return cls(
            data["blurhash"],
            data["dominant"],
            data["thumbhash"],
        )


@dataclass(frozen=True)
class JobWarning:
    """Something that a successful job's user may want to know."""

    kind: WarningKind
    """What kind of thing."""
    message: str
    """One line, safe for a terminal or a log."""

    @classmethod
    def from_json(cls, data: Any) -> JobWarning:
        return cls(
            data["kind"],
            data["message"],
        )


@dataclass(frozen=True)
class Word:
    """A word and its box, in points from the top left corner of the upright page."""

    height: float
    """Its height."""
    hidden: bool
    """Whether some or all of it cannot be seen on the page."""
    hyphen: Literal["soft", "hard"] | None
    """Present if it ends a line with a hyphen, and the next word is the rest of it."""
    line: int
    """The word's line on the page, in reading order from 0."""
    quarter_turns: int
    """Its direction, in clockwise quarter turns from left-to-right: 1 runs down the page."""
    text: str
    """The word, without white space or control characters."""
    width: float
    """Its width."""
    x: float
    """The box's left edge."""
    y: float
    """Its top edge."""

    @classmethod
    def from_json(cls, data: Any) -> Word:
        return cls(
            data["height"],
            data.get("hidden"),
            data.get("hyphen"),
            data["line"],
            data["quarter_turns"],
            data["text"],
            data["width"],
            data["x"],
            data["y"],
        )


class Variant(TypedDict, total=False):
    """The options that one of several outputs can have of its own."""

    width: int | None
    """The width of the box to fit, in pixels"""
    height: int | None
    """The height of the box to fit, in pixels"""
    fit: Literal["inside", "cover", "contain", "fill"] | None
    """How the picture meets a box that has both sides (default: inside)"""
    enlarge: bool | None
    """Let inside and contain enlarge a raster picture"""
    no_enlarge: bool | None
    """Keep cover and fill from enlarging a raster picture: the box shrinks, and keeps its shape"""
    focus: tuple[float, float] | str | None
    """The point that cover keeps in view, as fractions of width and height: 0.5,0.3"""
    crop: tuple[int, int, int, int] | str | None
    """The part to keep, in pixels, after rotate and flip and before fitting"""
    trim: bool | None
    """Cut off the borders that have the colour of the top left corner"""
    rotate: int | None
    """Turn the upright picture clockwise"""
    flip: Literal["none", "horizontal", "vertical", "both"] | None
    """Mirror the picture, after rotate"""
    background: str | None
    """The colour behind the picture and in padding: white, #rgb, #rrggbb or #rrggbbaa"""
    greyscale: bool | None
    """Take the colour out of the picture"""
    blur: float | None
    """Blur the picture; the sigma is in the output's pixels"""
    sharpen: bool | float | None
    """Sharpen the picture; a greater sigma works on coarser detail (default: 1)"""
    watermark: str | None
    """Lay this watermark on the picture: one of the operator's by its name or, for the command, a file"""
    watermark_position: Literal["northwest", "north", "northeast", "west", "center", "east", "southwest", "south", "southeast", "tile"] | None
    """Where the watermark goes (default: southeast)"""
    watermark_scale: float | None
    """The share of the output's width and height that it fits in; 0 keeps its own size (default: 0.25)"""
    watermark_opacity: float | None
    """How much it covers, from 0 to 1 (default: 1)"""
    watermark_margin: float | tuple[float, float] | str | None
    """Its distance from the edges, or between tiles: pixels, or below 1 a share of the side (default: 2% of the shorter side)"""
    quality: int | None
    """The quality of a lossy format (default: 80)"""
    effort: int | None
    """From 0, the fastest, to 9, the smallest files (default: 4)"""
    lossless: bool | None
    """Write WebP or PDF without loss"""
    progressive: bool | None
    """Write progressive JPEG"""
    palette: bool | None
    """Reduce a PNG to 256 colours, or to fewer below quality 80"""
    paper: Literal["a4", "letter"] | None
    """Put each page of a PDF on this paper, upright or sideways as suits it"""
    gamut: Literal["srgb", "p3"] | None
    """The colour space; p3 keeps wide gamut, except in GIF (default: srgb)"""
    max_bytes: int | str | None
    """Lower the quality until each file is no larger, such as 100kB"""
    format: Literal["jpeg", "png", "webp", "gif", "avif", "pdf", "auto"] | None
    """The output format; auto leaves it to the picture"""
    gravity: Literal["northwest", "north", "northeast", "west", "center", "east", "southwest", "south", "southeast", "smart"] | None
    """What cover keeps, or where contain puts the picture; smart looks for the subject (default: center)"""
    first_frame: bool | None
    """Make a still of an animation's first frame"""


class ConvertOptions(TypedDict, total=False):
    """The options of `convert`. A call can only lower a limit."""

    width: int | None
    """The width of the box to fit, in pixels"""
    height: int | None
    """The height of the box to fit, in pixels"""
    fit: Literal["inside", "cover", "contain", "fill"] | None
    """How the picture meets a box that has both sides (default: inside)"""
    enlarge: bool | None
    """Let inside and contain enlarge a raster picture"""
    no_enlarge: bool | None
    """Keep cover and fill from enlarging a raster picture: the box shrinks, and keeps its shape"""
    focus: tuple[float, float] | str | None
    """The point that cover keeps in view, as fractions of width and height: 0.5,0.3"""
    crop: tuple[int, int, int, int] | str | None
    """The part to keep, in pixels, after rotate and flip and before fitting"""
    trim: bool | None
    """Cut off the borders that have the colour of the top left corner"""
    rotate: int | None
    """Turn the upright picture clockwise"""
    flip: Literal["none", "horizontal", "vertical", "both"] | None
    """Mirror the picture, after rotate"""
    background: str | None
    """The colour behind the picture and in padding: white, #rgb, #rrggbb or #rrggbbaa"""
    greyscale: bool | None
    """Take the colour out of the picture"""
    blur: float | None
    """Blur the picture; the sigma is in the output's pixels"""
    sharpen: bool | float | None
    """Sharpen the picture; a greater sigma works on coarser detail (default: 1)"""
    watermark: str | None
    """Lay this watermark on the picture: one of the operator's by its name or, for the command, a file"""
    watermark_position: Literal["northwest", "north", "northeast", "west", "center", "east", "southwest", "south", "southeast", "tile"] | None
    """Where the watermark goes (default: southeast)"""
    watermark_scale: float | None
    """The share of the output's width and height that it fits in; 0 keeps its own size (default: 0.25)"""
    watermark_opacity: float | None
    """How much it covers, from 0 to 1 (default: 1)"""
    watermark_margin: float | tuple[float, float] | str | None
    """Its distance from the edges, or between tiles: pixels, or below 1 a share of the side (default: 2% of the shorter side)"""
    quality: int | None
    """The quality of a lossy format (default: 80)"""
    effort: int | None
    """From 0, the fastest, to 9, the smallest files (default: 4)"""
    lossless: bool | None
    """Write WebP or PDF without loss"""
    progressive: bool | None
    """Write progressive JPEG"""
    palette: bool | None
    """Reduce a PNG to 256 colours, or to fewer below quality 80"""
    paper: Literal["a4", "letter"] | None
    """Put each page of a PDF on this paper, upright or sideways as suits it"""
    gamut: Literal["srgb", "p3"] | None
    """The colour space; p3 keeps wide gamut, except in GIF (default: srgb)"""
    max_bytes: int | str | None
    """Lower the quality until each file is no larger, such as 100kB"""
    format: Literal["jpeg", "png", "webp", "gif", "avif", "pdf", "auto"] | None
    """The output format; auto leaves it to the picture"""
    gravity: Literal["northwest", "north", "northeast", "west", "center", "east", "southwest", "south", "southeast", "smart"] | None
    """What cover keeps, or where contain puts the picture; smart looks for the subject (default: center)"""
    first_frame: bool | None
    """Make a still of an animation's first frame"""
    pages: int | str | Sequence[int | str] | None
    """The pages or frames to take: 2, 1,3-5, 4- or all (default: 1 for a picture, else all)"""
    dpi: float | None
    """Pixels per inch to draw a PDF page or an SVG at, and for the output to state (default: 150 for PDF, 72 for SVG)"""
    no_text: bool | None
    """Leave the invisible text layer out of a PDF"""
    keep_links: bool | None
    """Keep a document's http, https and mailto links in a PDF"""
    keep: Literal["none", "copyright"] | None
    """The metadata to write into the output (default: none)"""
    allow_partial: bool | None
    """Convert what there is of a picture that is cut short, with a warning"""
    ocr: bool | str | Sequence[str] | None
    """Read the words of pictures and of pages that have none, in these languages: eng+deu (default: eng)"""
    at: float | str | None
    """The time of a video's poster: 2.5, 90s or 1:30 (default: the first frame that is not black)"""
    placeholders: bool | None
    """Also compute a BlurHash, a ThumbHash and the dominant colour"""
    preset: str | Sequence[str] | None
    """Start from these of the operator's presets, separated by commas. Other options win over them"""
    variants: Mapping[str, Variant] | None
    """Several outputs from one decode, by name. Each inherits the options that it does not set"""
    max_input: int | str | None
    """Largest input (default: 256MiB)"""
    max_pixels: int | str | None
    """Most pixels in a frame, in or out, such as 50M (default: 268435456)"""
    max_frames: int | str | None
    """Most frames or pages (default: 10000)"""
    max_memory: int | str | None
    """Most memory for a worker (default: 1GiB)"""
    max_output: int | str | None
    """Most output from a job (default: 1GiB)"""
    timeout: float | str | None
    """Time for a job, or for each of its pages (default: 30s)"""
    max_job_time: float | str | None
    """Time for all pages of a job together (default: ten times the timeout)"""
    accept: str | Sequence[Format] | None
    """The input formats to read, such as jpeg,png (default: all)"""
    password: str | None
    """The password of an encrypted PDF"""


class InspectOptions(TypedDict, total=False):
    """The options of `inspect`. A call can only lower a limit."""

    max_input: int | str | None
    """Largest input (default: 256MiB)"""
    max_pixels: int | str | None
    """Most pixels in a frame, in or out, such as 50M (default: 268435456)"""
    max_frames: int | str | None
    """Most frames or pages (default: 10000)"""
    max_memory: int | str | None
    """Most memory for a worker (default: 1GiB)"""
    max_output: int | str | None
    """Most output from a job (default: 1GiB)"""
    timeout: float | str | None
    """Time for a job, or for each of its pages (default: 30s)"""
    max_job_time: float | str | None
    """Time for all pages of a job together (default: ten times the timeout)"""
    accept: str | Sequence[Format] | None
    """The input formats to read, such as jpeg,png (default: all)"""
    password: str | None
    """The password of an encrypted PDF"""


class SanitizeOptions(TypedDict, total=False):
    """The options of `sanitize`. A call can only lower a limit."""

    greyscale: bool | None
    """Take the colour out of the picture"""
    watermark: str | None
    """Lay this watermark on the picture: one of the operator's by its name or, for the command, a file"""
    watermark_position: Literal["northwest", "north", "northeast", "west", "center", "east", "southwest", "south", "southeast", "tile"] | None
    """Where the watermark goes (default: southeast)"""
    watermark_scale: float | None
    """The share of the output's width and height that it fits in; 0 keeps its own size (default: 0.25)"""
    watermark_opacity: float | None
    """How much it covers, from 0 to 1 (default: 1)"""
    watermark_margin: float | tuple[float, float] | str | None
    """Its distance from the edges, or between tiles: pixels, or below 1 a share of the side (default: 2% of the shorter side)"""
    quality: int | None
    """The quality of a lossy format (default: 80)"""
    effort: int | None
    """From 0, the fastest, to 9, the smallest files (default: 4)"""
    lossless: bool | None
    """Write WebP or PDF without loss"""
    paper: Literal["a4", "letter"] | None
    """Put each page of a PDF on this paper, upright or sideways as suits it"""
    pages: int | str | Sequence[int | str] | None
    """The pages or frames to take: 2, 1,3-5, 4- or all (default: 1 for a picture, else all)"""
    dpi: float | None
    """Pixels per inch to draw a PDF page or an SVG at, and for the output to state (default: 150 for PDF, 72 for SVG)"""
    no_text: bool | None
    """Leave the invisible text layer out of a PDF"""
    keep_links: bool | None
    """Keep a document's http, https and mailto links in a PDF"""
    keep: Literal["none", "copyright"] | None
    """The metadata to write into the output (default: none)"""
    allow_partial: bool | None
    """Convert what there is of a picture that is cut short, with a warning"""
    ocr: bool | str | Sequence[str] | None
    """Read the words of pictures and of pages that have none, in these languages: eng+deu (default: eng)"""
    at: float | str | None
    """The time of a video's poster: 2.5, 90s or 1:30 (default: the first frame that is not black)"""
    preset: str | Sequence[str] | None
    """Start from these of the operator's presets, separated by commas. Other options win over them"""
    max_input: int | str | None
    """Largest input (default: 256MiB)"""
    max_pixels: int | str | None
    """Most pixels in a frame, in or out, such as 50M (default: 268435456)"""
    max_frames: int | str | None
    """Most frames or pages (default: 10000)"""
    max_memory: int | str | None
    """Most memory for a worker (default: 1GiB)"""
    max_output: int | str | None
    """Most output from a job (default: 1GiB)"""
    timeout: float | str | None
    """Time for a job, or for each of its pages (default: 30s)"""
    max_job_time: float | str | None
    """Time for all pages of a job together (default: ten times the timeout)"""
    accept: str | Sequence[Format] | None
    """The input formats to read, such as jpeg,png (default: all)"""
    password: str | None
    """The password of an encrypted PDF"""


class TextOptions(TypedDict, total=False):
    """The options of `text`. A call can only lower a limit."""

    pages: int | str | Sequence[int | str] | None
    """The pages or frames to take: 2, 1,3-5, 4- or all (default: 1 for a picture, else all)"""
    ocr: bool | str | Sequence[str] | None
    """Read the words of pictures and of pages that have none, in these languages: eng+deu (default: eng)"""
    preset: str | Sequence[str] | None
    """Start from these of the operator's presets, separated by commas. Other options win over them"""
    max_input: int | str | None
    """Largest input (default: 256MiB)"""
    max_pixels: int | str | None
    """Most pixels in a frame, in or out, such as 50M (default: 268435456)"""
    max_frames: int | str | None
    """Most frames or pages (default: 10000)"""
    max_memory: int | str | None
    """Most memory for a worker (default: 1GiB)"""
    max_output: int | str | None
    """Most output from a job (default: 1GiB)"""
    timeout: float | str | None
    """Time for a job, or for each of its pages (default: 30s)"""
    max_job_time: float | str | None
    """Time for all pages of a job together (default: ten times the timeout)"""
    accept: str | Sequence[Format] | None
    """The input formats to read, such as jpeg,png (default: all)"""
    password: str | None
    """The password of an encrypted PDF"""


class Settings(TypedDict, total=False):
    """What a child is started with."""

    max_input: int | str | None
    """Largest input (default: 256MiB)"""
    max_pixels: int | str | None
    """Most pixels in a frame, in or out, such as 50M (default: 268435456)"""
    max_frames: int | str | None
    """Most frames or pages (default: 10000)"""
    max_memory: int | str | None
    """Most memory for a worker (default: 1GiB)"""
    max_output: int | str | None
    """Most output from a job (default: 1GiB)"""
    timeout: float | str | None
    """Time for a job, or for each of its pages (default: 30s)"""
    max_job_time: float | str | None
    """Time for all pages of a job together (default: ten times the timeout)"""
    accept: str | Sequence[Format] | None
    """The input formats to read, such as jpeg,png (default: all)"""
    config: str | PathLike[str] | None
    """A TOML file of settings, presets and watermarks"""
    helpers: Sequence[Helper] | None
    """The programs that may read uploads, in a wider box"""
    watermarks: Mapping[str, str | PathLike[str]] | None
    """Files that calls may ask for by name"""
    font_dirs: Sequence[str | PathLike[str]] | None
    """Folders of fonts, in place of the system's"""
    require: str | Sequence[str] | None
    """Refuse to work without these layers: namespaces, landlock, unprivileged, cgroup"""
    cgroup: str | PathLike[str] | None
    """A delegated cgroup v2 folder in which to cap each worker"""
    jobs: int | None
    """Jobs that run at once (default: one for each core)"""
    queue: int | None
    """Jobs that may wait (default: 256)"""
    memory_budget: int | str | None
    """The most that the memory limits of all running workers may add up to"""
    spool_budget: int | str | None
    """Bytes of all uploads and unread outputs held at once (default: 1GiB)"""
    retire_after: int | None
    """Workers that share an address layout (default: 1000)"""
    log_level: str | None
    """The least severe lines to log on stderr (default: warn)"""


OPTIONS = {
    "variant": frozenset(Variant.__annotations__),
    "convert": frozenset(ConvertOptions.__annotations__),
    "inspect": frozenset(InspectOptions.__annotations__),
    "sanitize": frozenset(SanitizeOptions.__annotations__),
    "text": frozenset(TextOptions.__annotations__),
}
SETTINGS = frozenset(Settings.__annotations__)
VARIABLES = {
    "PATH", "TMPDIR", "GLOVEBOX_MAX_INPUT", "GLOVEBOX_MAX_PIXELS", "GLOVEBOX_MAX_FRAMES", "GLOVEBOX_MAX_MEMORY",
    "GLOVEBOX_MAX_OUTPUT", "GLOVEBOX_TIMEOUT", "GLOVEBOX_MAX_JOB_TIME", "GLOVEBOX_ACCEPT", "GLOVEBOX_CONFIG",
    "GLOVEBOX_HELPERS", "GLOVEBOX_WATERMARK", "GLOVEBOX_FONT_DIR", "GLOVEBOX_NO_FONTS", "GLOVEBOX_REQUIRE",
    "GLOVEBOX_CGROUP", "GLOVEBOX_JOBS", "GLOVEBOX_QUEUE", "GLOVEBOX_MEMORY_BUDGET", "GLOVEBOX_SPOOL_BUDGET",
    "GLOVEBOX_RETIRE_AFTER", "GLOVEBOX_LOG_LEVEL",
}
