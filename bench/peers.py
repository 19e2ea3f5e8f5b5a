"""The peers that have Python bindings, each warm in a process of its own: `peers.py NAME`.

Each line of stdin is a job in JSON. The answer is the CPU milliseconds that one run of it takes, or "refused".
"""

import io
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

if sys.argv[1] == "libvips with libheif":
    # The wheel's libvips has no HEVC decoder. Without its extension, pyvips loads the system's.
    sys.modules["_libvips"] = None  # type: ignore[assignment]

import pypdfium2
import pyvips
from PIL import Image, ImageCms, ImageOps

QUALITY = 80
# libwebp's method that glovebox uses by default, and libaom's fastest.
EFFORTS = {"webp": 3, "avif": 0}
DPI = 150
SRGB = ImageCms.createProfile("sRGB")


def vips_save(image: Any, kind: str) -> bytes:
    metadata = {"keep": "none"} if pyvips.at_least_libvips(8, 15) else {"strip": True}
    quality = {} if kind == "png" else {"Q": QUALITY}
    effort = {"effort": EFFORTS[kind]} if kind in EFFORTS else {}
    return bytes(image.write_to_buffer(f".{kind}", **metadata, **quality, **effort))


def libvips(upload: bytes, sizes: list[int], kind: str, has_profile: bool) -> list[bytes]:
    # Forcing sRGB on a file that has no profile would slow libvips up to four times.
    option = "output_profile" if pyvips.at_least_libvips(8, 17) else "export_profile"
    colour = {option: "srgb"} if has_profile else {}
    if not sizes:
        return [vips_save(pyvips.Image.new_from_buffer(upload, "", access="sequential"), kind)]
    image = pyvips.Image.thumbnail_buffer(upload, sizes[0], size="down", **colour)
    files = []
    for size in sizes[1:]:
        image = image.copy_memory()
        files.append(vips_save(image, kind))
        image = image.thumbnail_image(size)
    return [*files, vips_save(image, kind)]


def pillow(upload: bytes, sizes: list[int], kind: str, has_profile: bool) -> list[bytes]:
    image: Image.Image = Image.open(io.BytesIO(upload))
    files: list[bytes] = []
    for size in sizes or [max(image.size)]:
        image.thumbnail((size, size), Image.Resampling.LANCZOS)
        if not files:
            ImageOps.exif_transpose(image, in_place=True)
            if has_profile:
                ImageCms.profileToProfile(image, io.BytesIO(image.info["icc_profile"]), SRGB, inPlace=True)
        file = io.BytesIO()
        image.save(file, kind, quality=QUALITY, method=EFFORTS["webp"], icc_profile=None)
        files.append(file.getvalue())
    return files


def pdfium_text(upload: bytes, _sizes: list[int], _kind: str, _has_profile: bool) -> list[bytes]:
    with pypdfium2.PdfDocument(upload) as document:
        return ["\f".join(page.get_textpage().get_text_range() for page in document).encode()]


def pdfium(upload: bytes, sizes: list[int], kind: str, _has_profile: bool) -> list[bytes]:
    document = pypdfium2.PdfDocument(upload)
    first = document[0]
    page = first.render(scale=sizes[0] / max(first.get_size()) if sizes else DPI / 72, rev_byteorder=True)
    image = pyvips.Image.new_from_memory(page.buffer, page.width, page.height, page.n_channels, "uchar")
    file = vips_save(image, kind)
    document.close()
    return [file]


PEERS: dict[str, Callable[[bytes, list[int], str, bool], list[bytes]]] = {
    "libvips": libvips,
    "libvips with libheif": libvips,
    "Pillow": pillow,
    "pdfium with libvips": pdfium,
    "pdfium": pdfium_text,
}


def time_job(job: dict[str, Any]) -> float:
    convert, upload = PEERS[sys.argv[1]], Path(job["path"]).read_bytes()
    is_image = not sys.argv[1].startswith("pdfium")
    has_profile = is_image and pyvips.Image.new_from_buffer(upload, "").get_typeof("icc-profile-data") != 0
    start = time.process_time()
    for _ in range(job["count"]):
        files = convert(upload, job["sizes"], job["format"], has_profile)
    spent = time.process_time() - start
    if job["save"]:
        for index, file in enumerate(files):
            Path(job["save"], str(index)).write_bytes(file)
    return float(spent * 1000 / job["count"])


def main() -> None:
    pyvips.cache_set_max(0)
    for line in sys.stdin:
        try:
            print(time_job(json.loads(line)), flush=True)
        except (pyvips.Error, pypdfium2.PdfiumError):
            print("refused", flush=True)


if __name__ == "__main__":
    main()
