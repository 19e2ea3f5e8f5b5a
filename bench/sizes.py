"""The size of glovebox's files, over that of a peer's file of equal quality."""

import io
import math
import statistics
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
import oxipng
import pyvips
from measure import Job, RefusedError
from PIL import Image
from rows import PICTURES, Bench
from services import Service, serve
from ssimulacra2.ssimulacra2 import compute_ssimulacra2

# The output, the peer, the geometric mean, the worst file, and a remark.
Line = tuple[str, str, str, str, str]

SAMPLES, SIDE = 12, 512


def line(title: str, peer: str, ratios: dict[str, float], remark: str = "") -> Line:
    worst = max(ratios, key=ratios.__getitem__)
    mean = statistics.geometric_mean(ratios.values())
    return (title, peer, f"{mean:.2f}", f"{ratios[worst]:.2f}, `{worst}`", f"{len(ratios)} files{remark}")


def samples(bench: Bench) -> list[Path]:
    """Pictures from the flattest to the busiest, at even steps: logos, screenshots and photos. Each is made a PNG."""
    found = {}
    for path in bench.files(".jpg", ".png", ".webp"):
        with suppress(pyvips.Error):
            image = pyvips.Image.thumbnail(str(path), SIDE, size="down", output_profile="srgb", fail_on="warning")
            image = image.flatten(background=255) if image.hasalpha() else image
            if min(image.width, image.height) >= SIDE / 2:
                found[path.name] = image.colourspace("srgb").write_to_buffer(".png", keep="none")
    names, folder = sorted(found, key=lambda name: len(found[name])), bench.folder()
    for step in range(SAMPLES):
        name = names[(2 * step + 1) * len(names) // (2 * SAMPLES)]
        (folder / name).write_bytes(found[name])
    return sorted(folder.iterdir())


def score(bench: Bench, original: Path, file: bytes) -> float:
    Image.open(io.BytesIO(file)).convert("RGB").save(bench.scratch / "scored.png", compress_level=0)
    return float(compute_ssimulacra2(original, bench.scratch / "scored.png"))


def match(measure: Callable[[int], tuple[float, int]], wanted: float, quality: int) -> tuple[int, float]:
    """Steps from `quality` until two scores lie about the one wanted. Gives the quality and the bytes between them."""
    measure = cache(measure)
    step = 6 if measure(quality)[0] < wanted else -6
    while 1 <= quality + 2 * step <= 100 and (measure(quality + step)[0] < wanted) == (step > 0):
        quality += step
    qualities = sorted([quality, quality + step], key=measure)
    scores, sizes = zip(*map(measure, qualities), strict=True)
    return round(np.interp(wanted, scores, qualities)), math.exp(np.interp(wanted, scores, np.log(sizes)))


def lossy(bench: Bench, service: Service) -> Iterator[Line]:
    pictures, folder = samples(bench), bench.folder()

    def measure(path: Path, request: str, quality: int) -> tuple[float, int]:
        file = service.post(f"{request}&quality={quality}", path.read_bytes())
        return score(bench, path, file), len(file)

    for kind, effort, start in [("avif", 4, 64), ("jpeg", 4, 76), ("jpeg", 9, 76), ("webp", 4, 82)]:
        request, ratios, speeds = f"/v1/convert?format={kind}&effort={effort}", {}, []
        for path in pictures:
            their_ms = bench.peers.run("sharp", Job(path, f"default {kind}"), 1, folder)
            theirs = (folder / "0").read_bytes()
            quality, size = match(partial(measure, path, request), score(bench, path, theirs), start)
            ratios[path.name] = size / len(theirs)
            speeds.append(their_ms / service.wall_ms(f"{request}&quality={quality}", path.read_bytes()))
        speed = f"; {statistics.geometric_mean(speeds):.1f} times as fast"
        yield line(f"{kind.upper().replace('WEBP', 'WebP')}, effort {effort}", "sharp", ratios, speed)


def png(bench: Bench, service: Service) -> Iterator[Line]:
    """Each peer packs the pixels of glovebox's file."""

    def by_libvips(file: bytes) -> bytes:
        return bytes(pyvips.Image.new_from_buffer(file, "").write_to_buffer(".png", keep="none"))

    def by_oxipng(file: bytes) -> bytes:
        return bytes(oxipng.optimize_from_memory(by_libvips(file), strip=oxipng.StripChunks.all()))

    for effort, side, suffixes, name, peer in [
        (4, 1400, (*PICTURES, ".pdf", ".svg", ".bmp"), "libvips", by_libvips),
        (9, SIDE, (".png", ".svg"), "oxipng", by_oxipng),
    ]:
        request, ratios = (f"/v1/convert?format=png&effort={effort}&width={side}&height={side}", {})
        for path in bench.files(*suffixes):
            with suppress(RefusedError):
                ours = service.post(request, path.read_bytes())
                ratios[path.name] = len(ours) / len(peer(ours))
        yield line(f"PNG, effort {effort}", name, ratios)


def gif(bench: Bench, service: Service) -> Iterator[Line]:
    ratios, folder = {}, bench.folder()
    for path in bench.files(".gif", ".webp"):
        with suppress(RefusedError, pyvips.Error):
            image = pyvips.Image.new_from_file(str(path))
            if image.get_n_pages() > 1:
                bench.peers.run("sharp", Job(path, "default gif"), 1, folder)
                ours = service.post("/v1/convert?format=gif", path.read_bytes())
                ratios[path.name] = len(ours) / (folder / "0").stat().st_size
    yield line("Animated GIF", "sharp", ratios)


def measure_sizes(bench: Bench, kind: Callable[[Bench, Service], Iterator[Line]]) -> list[Line]:
    with serve(bench.glovebox.program) as service:
        return list(kind(bench, service))


SIZES = {"bytes of lossy formats": lossy, "bytes of PNG": png, "bytes of GIF": gif}
