"""What the calls give back, read from the service's answers."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from ._types import Facts, Format, Helper, JobWarning, Page, Placeholders, Removed


@dataclass(frozen=True)
class Output:
    """One finished file."""

    data: bytes = field(repr=False)
    format: Format
    media_type: str
    extension: str
    """The usual one for its format, without a dot."""
    width: int
    height: int
    frames: int
    """How many frames or pages went into it."""
    page: int
    """The page or frame of the input that it starts with, counted from 1."""
    variant: str | None


@dataclass(frozen=True)
class Converted(Output):
    """The first file, which is the only one unless there are variants or several pages, and the job's report."""

    outputs: list[Output]
    """Every file, in order of variant and then of page."""
    facts: Facts
    warnings: list[JobWarning]
    removed: list[Removed]
    """What the input had and a PDF made from it lacks."""
    helpers: list[Helper]
    placeholders: Placeholders | None

    @property
    def variants(self) -> dict[str, Output]:
        """The first file of each variant."""
        first: dict[str, Output] = {}
        for output in self.outputs:
            if output.variant:
                first.setdefault(output.variant, output)
        return first


@dataclass(frozen=True)
class Text:
    """A document's words."""

    text: str = field(repr=False)
    """All of it, with a form feed between pages."""
    pages: list[Page] = field(repr=False)
    facts: Facts
    warnings: list[JobWarning]
    helpers: list[Helper]

    def __str__(self) -> str:
        return self.text


def report(answer: dict[str, Any]) -> dict[str, Any]:
    warnings = [JobWarning.from_json(warning) for warning in answer["warnings"]]
    return {"facts": Facts.from_json(answer["facts"]), "warnings": warnings, "helpers": answer.get("helpers", [])}


def read_files(body: bytes) -> Converted:
    """The body is multipart: a manifest, and then each file, whose length the manifest gives."""
    start = body.index(b"\r\n\r\n") + 4
    end = body.index(b"\r\n", start)
    manifest = json.loads(body[start:end])
    outputs = []
    for entry in manifest["outputs"]:
        start = body.index(b"\r\n\r\n", end) + 4
        media_type = body[end:start].split()[-1].decode()
        end = start + entry["bytes"]
        described = {name: entry.get(name) for name in ("format", "width", "height", "frames", "page", "variant")}
        extension = entry["name"].rpartition(".")[2]
        outputs.append(Output(data=body[start:end], media_type=media_type, extension=extension, **described))
    placeholders = manifest.get("placeholders")
    return Converted(
        **vars(outputs[0]),
        **report(manifest),
        outputs=outputs,
        removed=manifest.get("removed", []),
        placeholders=placeholders and Placeholders.from_json(placeholders),
    )


def read_text(body: bytes) -> Text:
    answer = json.loads(body)
    pages = [Page.from_json(page) for page in answer["pages"]]
    # A long page of an office document comes as several, with one number.
    pieces = [page.text if page.page == last.page else f"\f{page.text}" for last, page in zip(pages[:1] + pages, pages)]
    return Text(text="".join(pieces), pages=pages, **report(answer))
