"""The check that speed is not bought with quality or with bytes."""

import bisect
import io
import math
from collections.abc import Callable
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


def matching_quality(source: Path, ours: Callable[[int], Path], theirs: Path) -> int:
    """The least quality at which each of our outputs is as near as theirs to a Lanczos resize of the original."""
    whole = upright_srgb(source)
    original = cache(lambda size: whole.resize(size, Image.Resampling.LANCZOS))
    wanted = {file.name: psnr(file, original) for file in theirs.iterdir()}

    def is_enough(quality: int) -> bool:
        folder = ours(quality)
        return all(psnr(folder / name, original) >= least for name, least in wanted.items())

    return bisect.bisect(range(100), False, lo=36, key=is_enough)


def bytes_ratio(source: Path, ours: Path, theirs: Path) -> float:
    """`ours` and `theirs` are folders of outputs with the same names. The worst pair counts."""
    pairs = [(ours / file.name, file) for file in theirs.iterdir()]
    for pair in pairs:
        sizes = [Image.open(file).size for file in pair]
        if any(abs(one - other) > 1 for one, other in zip(*sizes, strict=True)):
            raise SystemExit(f"the outputs for {source.name} differ in size: {sizes}")
    return max(one.stat().st_size / other.stat().st_size for one, other in pairs)
