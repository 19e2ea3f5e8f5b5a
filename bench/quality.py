"""The check that speed is not bought with quality or with bytes."""

import bisect
import io
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps

MOST_BYTES = 1.05

pillow_heif.register_heif_opener()


def upright_srgb(path: Path) -> Image.Image:
    image = ImageOps.exif_transpose(Image.open(path))
    profile, image = image.info.get("icc_profile"), image.convert("RGB")
    if profile:
        ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), inPlace=True)
    return image


def psnr(file: Path, original: Callable[[tuple[int, int]], Image.Image]) -> float:
    image = Image.open(file).convert("RGB")
    error = np.asarray(image, np.float32) - np.asarray(original(image.size), np.float32)
    return 10 * math.log10(255**2 / float(np.mean(error**2)))


@dataclass(frozen=True)
class Match:
    quality: int
    # Our bytes over theirs at the same PSNR. Of several outputs, the worst counts.
    bytes_ratio: float


def match(source: Path, ours: Callable[[int], Path], theirs: Path) -> Match:
    """The least quality at which each of our outputs is as near as theirs to a Lanczos resize of the original."""
    whole = upright_srgb(source)
    original = cache(lambda size: whole.resize(size, Image.Resampling.LANCZOS))
    wanted = {file.name: psnr(file, original) for file in theirs.iterdir()}

    @cache
    def measure(quality: int) -> dict[str, tuple[float, float]]:
        """Each output's PSNR, and its bytes over theirs."""
        folder = ours(quality)
        return {name: (psnr(folder / name, original), bytes_ratio(folder / name, theirs / name)) for name in wanted}

    def is_enough(quality: int) -> bool:
        return all(measure(quality)[name][0] >= least for name, least in wanted.items())

    quality = bisect.bisect(range(100), False, lo=36, key=is_enough)

    def between_steps(name: str) -> float:
        """One step of quality can overshoot by 2 dB, as it does where colour gets its full resolution."""
        scores, ratios = zip(measure(quality - 1)[name], measure(quality)[name], strict=True)
        return float(np.interp(wanted[name], scores, ratios))

    return Match(quality, max(map(between_steps, wanted)))


def bytes_ratio(ours: Path, theirs: Path) -> float:
    sizes = [Image.open(file).size for file in (ours, theirs)]
    if any(abs(one - other) > 1 for one, other in zip(*sizes, strict=True)):
        raise SystemExit(f"two outputs differ in size: {sizes}")
    return ours.stat().st_size / theirs.stat().st_size
