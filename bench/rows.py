"""The main table: each job, its peers, and the ratios that it should reach and aims for."""

import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measure import Command, Glovebox, Job, Peers, Timer, race, run_tree
from quality import Quality, compare
from services import CLIENTS, serve

IMAGE_PEERS = ("libvips", "sharp", "Pillow")
BUBBLEWRAP = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "/bin/true"]


@dataclass(frozen=True)
class Bench:
    glovebox: Glovebox
    peers: Peers
    inputs: Path
    scratch: Path
    rounds: int

    def file(self, name: str) -> Path:
        if not (self.inputs / name).is_file():
            raise SystemExit(f"{self.inputs} has no {name}: docs/performance.md lists the inputs")
        return self.inputs / name

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))


@dataclass(frozen=True)
class Result:
    ours: float
    rivals: dict[str, float]
    quality: Quality | None = None
    # Peers that are shown, but do not set the ratio.
    aside: tuple[str, ...] = ()
    # Requests a second, and not CPU milliseconds.
    is_rate: bool = False

    def ratio(self) -> float:
        rivals = [value for name, value in self.rivals.items() if name not in self.aside]
        return self.ours / max(rivals) if self.is_rate else min(rivals) / self.ours


@dataclass(frozen=True)
class Row:
    title: str
    reach: float
    aim: float
    measure: Callable[[Bench], Result]


def conversion(
    name: str, kind: str, *sizes: int, peers: tuple[str, ...] = IMAGE_PEERS, aside: tuple[str, ...] = ()
) -> Callable[[Bench], Result]:
    """The first of the peers is the measure of quality."""

    def measure(bench: Bench) -> Result:
        job, ours, theirs = Job(bench.file(name), kind, sizes), bench.folder(), bench.folder()
        bench.glovebox.convert(job, ours)
        bench.peers.run(peers[0], job, 1, theirs)
        timers = {"glovebox": bench.glovebox.timer(job)} | {peer: bench.peers.timer(peer, job) for peer in peers}
        times = race(timers, bench.rounds)
        return Result(times.pop("glovebox"), times, compare(job.path, ours, theirs), aside)

    return measure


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
    lines: dict[str, Command] = {"glovebox": [bench.glovebox.program, "run", "--", "/bin/true"], "bubblewrap": BUBBLEWRAP}
    times = race({name: whole_runs(line) for name, line in lines.items()}, bench.rounds)
    return Result(times.pop("glovebox"), times)


page = partial(conversion, kind="png", peers=("pdfium with libvips",))

ROWS = [
    Row("12 MP JPEG to 512 px JPEG", 1.1, 1.5, conversion("camera-12mp.jpg", "jpeg", 512)),
    Row("12 MP JPEG, turned, with a profile, to 512 px", 1.1, 1.5, conversion("camera-12mp-rotated.jpg", "jpeg", 512)),
    Row("12 MP JPEG to 1600 px JPEG", 1.4, 2, conversion("camera-12mp.jpg", "jpeg", 1600)),
    Row("progressive 12 MP JPEG to 256 px", 2, 4, conversion("camera-12mp-progressive.jpg", "jpeg", 256)),
    Row(
        "12 MP JPEG to 2048, 1024, 512 and 128 px", 1.8, 3, conversion("camera-12mp.jpg", "jpeg", 2048, 1024, 512, 128)
    ),
    Row("photo PNG to 512 px WebP", 1.2, 2, conversion("photo.png", "webp", 512)),
    Row("screenshot PNG to 512 px WebP", 1.2, 2, conversion("screenshot.png", "webp", 512)),
    Row("PDF page of text to PNG", 1.3, 2, page("text.pdf")),
    Row("PDF page, bilevel scan, to PNG", 1.3, 2, page("scan-bilevel.pdf")),
    Row("PDF page, colour scan, to PNG", 1.3, 2, page("scan-colour.pdf")),
    Row("PDF page of vectors to PNG", 1.3, 2, page("vector.pdf")),
    Row(
        "avatar JPEG to 64 px, against sharp", 1, 1.5, conversion("avatar.jpg", "jpeg", 64, aside=("libvips", "Pillow"))
    ),
    Row("12 MP HEIC to 512 px", 0.8, 1.5, conversion("phone-12mp.heic", "jpeg", 512, peers=("libvips with libheif",))),
    Row("command, start to exit: 12 MP JPEG to 512 px", 2, 3, partial(command, pdf=False)),
    Row("command, start to exit: PDF page of text", 2, 3, partial(command, pdf=True)),
    Row("service, requests a second: 2 MP JPEG to 512 px", 1.2, 2, service),
    Row("an empty job", 4, 8, empty),
    Row("command, start to exit: run -- true", 1, 2, confined_true),
]
