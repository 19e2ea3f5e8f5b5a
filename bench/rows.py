"""The main table: each job and its peers."""

import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pypdfium2
import pyvips
from measure import Command, Glovebox, Job, Peers, RefusedError, Timer, race, run_tree
from quality import bytes_ratio, match
from services import CLIENTS, CORES, serve

IMAGE_PEERS = ("libvips", "sharp", "Pillow")
# Inputs that libvips makes from camera-12mp.jpg, with these settings.
MADE = {"12mp.webp": "[Q=85,effort=1,keep=none]", "12mp.tif": "[compression=lzw,keep=none]"}
PICTURES = (".jpg", ".png", ".webp", ".gif", ".tif", ".tiff", ".avif")
BUBBLEWRAP = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "/bin/true"]


@dataclass(frozen=True)
class Bench:
    glovebox: Glovebox
    peers: Peers
    inputs: Path
    corpus: Path
    scratch: Path
    rounds: int

    def file(self, name: str) -> Path:
        if name in MADE:
            pyvips.Image.new_from_file(str(self.file("camera-12mp.jpg"))).write_to_file(
                f"{self.scratch / name}{MADE[name]}"
            )
            return self.scratch / name
        if not (self.inputs / name).is_file():
            raise SystemExit(f"{self.inputs} has no {name}: docs/performance.md lists the inputs")
        return self.inputs / name

    def files(self, *suffixes: str) -> list[Path]:
        found = sorted(path for path in self.corpus.rglob("*") if path.suffix.lower() in suffixes)
        if not found:
            raise SystemExit(f"{self.corpus} has no file that ends in {' or '.join(suffixes)}")
        return found

    def pages(self, count: int) -> Path:
        path, document = (self.scratch / f"{count}-pages.pdf", pypdfium2.PdfDocument.new())
        document.import_pages(pypdfium2.PdfDocument(self.file("text.pdf")), [0] * count)
        document.save(path)
        return path

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))


@dataclass(frozen=True)
class Result:
    ours: float
    rivals: dict[str, float]
    # Our bytes over the first peer's, at equal quality.
    bytes_ratio: float | None = None
    # Peers that are shown, but do not set the ratio.
    aside: tuple[str, ...] = ()
    # Requests a second, and not CPU milliseconds.
    is_rate: bool = False
    note: str = ""

    def ratio(self) -> float:
        rivals = [value for name, value in self.rivals.items() if name not in self.aside]
        return self.ours / max(rivals) if self.is_rate else min(rivals) / self.ours


@dataclass(frozen=True)
class Row:
    title: str
    measure: Callable[[Bench], Result]


def conversion(
    name: str, kind: str, *sizes: int, peers: tuple[str, ...] = IMAGE_PEERS, aside: tuple[str, ...] = ()
) -> Callable[[Bench], Result]:
    """glovebox is timed at the quality that matches the first peer's output. AVIF is at the least effort."""

    def measure(bench: Bench) -> Result:
        job = Job(bench.file(name), kind, sizes, more=("effort=0",) if kind == "avif" else ())
        ours, theirs = bench.folder(), bench.folder()

        def at(quality: int) -> Job:
            return replace(job, more=(*job.more, f"quality={quality}"))

        def written(quality: int) -> Path:
            bench.glovebox.convert(at(quality), ours)
            return ours

        bench.peers.run(peers[0], job, 1, theirs)
        if kind == "png":
            bench.glovebox.convert(job, ours)
            size = bytes_ratio(ours / "0", theirs / "0")
        else:
            matched = match(job.path, written, theirs)
            job, size = at(matched.quality), matched.bytes_ratio
        timers = {"glovebox": bench.glovebox.timer(job)} | {peer: bench.peers.timer(peer, job) for peer in peers}
        times = race(timers, bench.rounds)
        return Result(times.pop("glovebox"), times, size, aside)

    return measure


def whole_corpus(bench: Bench, suffixes: tuple[str, ...], size: int, peer: str) -> Result:
    """Geometric means over the files that both sides take."""
    files, times = bench.files(*suffixes), {}
    with serve(bench.glovebox.program) as service:
        for path in files:
            job = Job(path, "jpeg", (size,))
            ours = partial(service.wall_ms, f"/v1/convert?{'&'.join(job.options())}", path.read_bytes())
            try:
                laps = [(ours(), bench.peers.run(peer, job, 1)) for _ in range(bench.rounds)]
            except RefusedError:
                continue
            times[path] = [statistics.median(side) for side in zip(*laps, strict=True)]
    ratios = {path: theirs / ours for path, (ours, theirs) in times.items()}
    worst, behind = (min(ratios, key=ratios.__getitem__), sum(ratio < 1 for ratio in ratios.values()))
    note = f"{len(times)} of {len(files)} files; behind on {behind}; worst {ratios[worst]:.2f}, `{worst.name}`"
    means = [statistics.geometric_mean(side) for side in zip(*times.values(), strict=True)]
    return Result(means[0], {peer: means[1]}, note=note)


def text(bench: Bench) -> Result:
    job = Job(bench.file("text.pdf"), "text")
    with serve(bench.glovebox.program) as service:
        ours = partial(service.wall_ms, "/v1/text", job.path.read_bytes())
        times = race({"glovebox": ours, "pdfium": bench.peers.timer("pdfium", job)}, bench.rounds)
    return Result(times.pop("glovebox"), times)


def idle_cores(bench: Bench) -> Result:
    request, upload = "/v1/convert?format=jpeg&pages=all", bench.pages(100).read_bytes()
    with serve(bench.glovebox.program) as wide, serve(bench.glovebox.program, cores=1) as narrow:
        timers: dict[str, Timer] = {"glovebox": partial(wide.wall_ms, request, upload)}
        times = race(timers | {"itself on one core": partial(narrow.wall_ms, request, upload)}, bench.rounds)
    return Result(times.pop("glovebox"), times)


def whole_runs(command: Command) -> Timer:
    return lambda count: run_tree(command, count).cpu_ms


def commands(bench: Bench, pdf: bool) -> dict[str, Command]:
    glovebox, out = bench.glovebox.program, bench.scratch / "out"
    if pdf:
        path = bench.file("text.pdf")
        return {
            "glovebox": [glovebox, "convert", path, "-o", f"{out}.png"],
            "mutool": ["mutool", "draw", "-q", "-r", 150, "-o", f"{out}.png", path, 1],
            "pdftoppm": ["pdftoppm", "-png", "-r", 150, "-singlefile", path, out],
        }
    path = bench.file("camera-12mp.jpg")
    return {
        "glovebox": [glovebox, "convert", path, "-o", f"{out}.jpg", "--width", 512, "--height", 512],
        "vipsthumbnail": ["vipsthumbnail", path, "--size", 512, "-o", f"{out}.jpg[Q=80,strip]"],
    }


def command(bench: Bench, pdf: bool) -> Result:
    times = race({name: whole_runs(line) for name, line in commands(bench, pdf).items()}, bench.rounds)
    return Result(times.pop("glovebox"), times)


def service(bench: Bench) -> Result:
    upload = bench.file("camera-2mp.jpg").read_bytes()
    with serve(bench.glovebox.program) as ours, serve(None) as sharp:
        rounds = range(bench.rounds + 1)
        _warm_up, *laps = ([each.requests_a_second(upload, CLIENTS, 1) for each in (ours, sharp)] for _ in rounds)
    rates = [statistics.median(side) for side in zip(*laps, strict=True)]
    return Result(rates[0], {"sharp": rates[1]}, is_rate=True)


def empty(bench: Bench) -> Result:
    times = race({"glovebox": bench.glovebox.timer(None), "bubblewrap": whole_runs(BUBBLEWRAP)}, bench.rounds)
    return Result(times.pop("glovebox"), times)


def confined_true(bench: Bench) -> Result:
    lines: dict[str, Command] = {
        "glovebox": [bench.glovebox.program, "run", "--", "/bin/true"],
        "bubblewrap": BUBBLEWRAP,
    }
    times = race({name: whole_runs(line) for name, line in lines.items()}, bench.rounds)
    return Result(times.pop("glovebox"), times)


page = partial(conversion, kind="png", peers=("pdfium with libvips",))

ROWS = [
    Row("12 MP JPEG to 512 px JPEG", conversion("camera-12mp.jpg", "jpeg", 512)),
    Row("12 MP JPEG, turned, with a profile, to 512 px", conversion("camera-12mp-rotated.jpg", "jpeg", 512)),
    Row("12 MP JPEG to 1600 px JPEG", conversion("camera-12mp.jpg", "jpeg", 1600)),
    Row("progressive 12 MP JPEG to 256 px", conversion("camera-12mp-progressive.jpg", "jpeg", 256)),
    Row("12 MP JPEG to 2048, 1024, 512 and 128 px", conversion("camera-12mp.jpg", "jpeg", 2048, 1024, 512, 128)),
    Row("progressive 12 MP JPEG to 1024 px", conversion("camera-12mp-progressive.jpg", "jpeg", 1024)),
    Row("12 MP JPEG to JPEG at full size", conversion("camera-12mp.jpg", "jpeg")),
    Row(
        "12 MP JPEG to 1024 px AVIF, least effort",
        conversion("camera-12mp.jpg", "avif", 1024, peers=("libvips", "sharp")),
    ),
    Row("12 MP WebP to 512 px", conversion("12mp.webp", "jpeg", 512)),
    Row("12 MP LZW TIFF to 512 px", conversion("12mp.tif", "jpeg", 512)),
    Row("photo PNG to 512 px WebP", conversion("photo.png", "webp", 512)),
    Row("screenshot PNG to 512 px WebP", conversion("screenshot.png", "webp", 512)),
    Row("PDF page of text to PNG", page("text.pdf")),
    Row("PDF page, bilevel scan, to PNG", page("scan-bilevel.pdf")),
    Row("PDF page, colour scan, to PNG", page("scan-colour.pdf")),
    Row("PDF page of vectors to PNG", page("vector.pdf")),
    Row("avatar JPEG to 64 px, against sharp", conversion("avatar.jpg", "jpeg", 64, aside=("libvips", "Pillow"))),
    Row("12 MP HEIC to 512 px", conversion("phone-12mp.heic", "jpeg", 512, peers=("libvips with libheif",))),
    Row("command, start to exit: 12 MP JPEG to 512 px", partial(command, pdf=False)),
    Row("command, start to exit: PDF page of text", partial(command, pdf=True)),
    Row("service, requests a second: 2 MP JPEG to 512 px", service),
    Row(
        "service, wall time: each picture to 256 px", partial(whole_corpus, suffixes=PICTURES, size=256, peer="libvips")
    ),
    Row(
        "service, wall time: each PDF to 800 px",
        partial(whole_corpus, suffixes=(".pdf",), size=800, peer="pdfium with libvips"),
    ),
    Row("service, wall time: a PDF's text", text),
    Row(f"service, wall time: 100 PDF pages on {CORES} cores", idle_cores),
    Row("an empty job", empty),
    Row("command, start to exit: run -- true", confined_true),
]
