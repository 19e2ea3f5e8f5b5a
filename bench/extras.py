"""The measurements beside the main table: latency, memory, the channel, huge pages and growth."""

import shutil
import statistics
import sys
import time
from collections.abc import Callable

import pyvips
from measure import HERE, Command, Job, race, run_tree, without_huge_pages
from rows import Bench, commands
from services import CLIENTS, kilobytes, serve

# What was measured, glovebox's figure, and what to hold it against.
Line = tuple[str, str, str]

# A process inherits the peak of the one that forked it, so a small one must do that.
PEAK_OF_CHILD = "import os, sys; print(os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"


def megabytes(count: float) -> str:
    return f"{count / 1e6:.1f} MB"


def growth(small: float, large: float, unit: str) -> str:
    return f"{small:.1f} to {large:.1f} {unit} ({large / small:.1f} times)"


def latency(bench: Bench) -> list[Line]:
    seen = bench.glovebox.ask("latency")
    beside = f"a waiting `head -c1`, unsandboxed, {seen['bare_ms']:.2f} ms"
    return [("Latency that a warm worker adds", f"{seen['ms']:.2f} ms", beside)]


def wall_time(bench: Bench) -> list[Line]:
    lines = []
    for pdf, title in [(False, "12 MP JPEG"), (True, "PDF page")]:
        times = {name: run_tree(line, 5).wall_ms for name, line in commands(bench, pdf).items()}
        ours = times.pop("glovebox")
        others = ", ".join(f"{name} {ms:.1f} ms" for name, ms in times.items())
        lines.append((f"Wall time of the command, {title}", f"{ours:.1f} ms", others))
    return lines


def letter(bench: Bench) -> list[Line]:
    """Each waits until the machine is quiet again. The peer keeps its profile from run to run."""
    folder = bench.folder()
    soffice: Command = ["soffice", f"-env:UserInstallation={folder.as_uri()}", "--headless", "--convert-to"]
    (folder / "letter.rtf").write_text("{\\rtf1 " + "Thank you for your letter of last week.\\par " * 30 + "}")
    run_tree([*soffice, "docx", "--outdir", folder, folder / "letter.rtf"])
    ours, theirs = [], []
    with serve(bench.glovebox.program, "--helpers", "libreoffice") as service:
        for _ in range(bench.rounds):
            time.sleep(3)
            theirs.append(run_tree([*soffice, "png", "--outdir", folder, folder / "letter.docx"]).wall_ms)
            ours.append(service.wall_ms("/v1/convert?format=png", (folder / "letter.docx").read_bytes()))
    beside = f"a cold `soffice --convert-to` {statistics.median(theirs):.0f} ms"
    return [("Wall time of the service, a one-page DOCX to PNG", f"{statistics.median(ours):.0f} ms", beside)]


def packages(bench: Bench) -> list[Line]:
    """One avatar after another, through each package and through the Rust library."""
    folder, job, count = bench.folder(), Job(bench.file("avatar.jpg"), "jpeg", (64,)), 1000
    run_tree([HERE.parent / "scripts/package", folder])
    run_tree(["npm", "install", "--omit=optional", "--prefix", folder, *folder.glob("*.tgz")])
    shutil.copy(HERE / "avatar.mjs", folder)
    settings: Command = ["env", f"GLOVEBOX_WORKER={bench.glovebox.program}", f"PYTHONPATH={next(folder.glob('*.whl'))}"]
    scripts: dict[str, Command] = {
        "Python": [sys.executable, HERE / "avatar.py", "blocking"],
        "Python's asyncio": [sys.executable, HERE / "avatar.py", "asyncio"],
        "Node": ["node", folder / "avatar.mjs"],
    }

    def library() -> float:
        driver: Command = [bench.glovebox.driver, "convert", bench.glovebox.program, job.path, "", *job.options()]
        return (run_tree([*driver, count + 1]).wall_ms - run_tree([*driver, 1]).wall_ms) / count

    laps = [
        [library(), *(float(run_tree([*settings, *script, job.path, count]).stdout) for script in scripts.values())]
        for _ in range(bench.rounds)
    ]
    bare, *times = (statistics.median(side) for side in zip(*laps, strict=True))
    return [
        (f"Wall time of an avatar from {name}", f"{ms:.2f} ms", f"from Rust {bare:.2f} ms, so it adds {ms - bare:.2f} ms")
        for name, ms in zip(scripts, times, strict=True)
    ]


def idle_memory(bench: Bench) -> list[Line]:
    with serve(bench.glovebox.program) as service:
        service.requests_a_second(bench.file("avatar.jpg").read_bytes(), 1, 0.1)
        time.sleep(0.3)
        try:
            title, fields = ("private memory", ("smaps_rollup", "Private_Clean", "Private_Dirty"))
            most = max(kilobytes(pid, *fields) for pid in service.workers())
        except PermissionError:
            # Only root may look into a worker. This counts pages that it shares with its fork server too.
            title = "anonymous memory, shared pages included"
            most = max(kilobytes(pid, "status", "RssAnon") for pid in service.workers())
    return [(f"An idle worker's {title}", f"{most * 1024 / 1e6:.2f} MB", "")]


def peak_of(command: Command) -> int:
    return 1024 * int(run_tree([sys.executable, "-S", "-c", PEAK_OF_CHILD, *command]).stdout)


def peak_memory(bench: Bench) -> list[Line]:
    lines = []
    for name in ["camera-12mp.jpg", "camera-12mp-progressive.jpg", "photo.png", "phone-12mp.heic"]:
        ours = bench.glovebox.convert(Job(bench.file(name), "jpeg", (512,)))["peak_memory"]
        vips = peak_of(["vipsthumbnail", bench.file(name), "--size", 512, "-o", bench.scratch / "out.jpg"])
        lines.append(
            (f"Peak memory of the larger worker, {name} to 512 px", megabytes(ours), f"vipsthumbnail {megabytes(vips)}")
        )
    return lines


def channel(bench: Bench) -> list[Line]:
    laps = [[bench.glovebox.ask(side) for side in ("channel", "ipc-channel")] for _ in range(3)]
    lines = []
    for title, key, unit in [
        ("round trip", "round_trip_us", "µs"),
        ("bandwidth in 128 KiB pieces", "gb_per_s", "GB/s"),
    ]:
        ours, theirs = (statistics.median(lap[side][key] for lap in laps) for side in (0, 1))
        lines.append((f"The channel's {title}", f"{ours:.1f} {unit}", f"ipc-channel {theirs:.1f} {unit}"))
    return lines


def huge_pages(bench: Bench) -> list[Line]:
    def line(title: str, job: Job) -> Line:
        timer = bench.glovebox.timer(job)
        times = race({"with": timer, "without": without_huge_pages()(timer)}, bench.rounds)
        return (
            f"CPU time without huge pages, {title}",
            f"{times['without']:.1f} ms",
            f"with them {times['with']:.1f} ms",
        )

    return [
        line("12 MP JPEG to 1600 px", Job(bench.file("camera-12mp.jpg"), "jpeg", (1600,))),
        line("PDF page of text", Job(bench.file("text.pdf"), "png")),
        line("avatar", Job(bench.file("avatar.jpg"), "jpeg", (64,))),
    ]


def tenfold(bench: Bench, title: str, small: Job, large: Job) -> Line:
    times = race({"small": bench.glovebox.timer(small), "large": bench.glovebox.timer(large)}, min(bench.rounds, 3))
    memory = [bench.glovebox.convert(job)["peak_memory"] / 1e6 for job in (small, large)]
    return (title, growth(times["small"], times["large"], "ms"), growth(memory[0], memory[1], "MB"))


def more_pixels(bench: Bench) -> list[Line]:
    def tiled(name: str, across: int, down: int) -> Job:
        path = bench.scratch / f"{across}x{down}-{name}"
        settings = {"Q": 90} if name.endswith(".jpg") else {"compression": 1}
        pyvips.Image.new_from_file(str(bench.file(name))).replicate(across, down).write_to_file(str(path), **settings)
        return Job(path, "jpeg", (512,))

    sources = [("camera-12mp.jpg", "12 to 120 MP JPEG"), ("photo.png", "3 to 30 MP PNG")]
    return [
        tenfold(bench, f"Ten times the pixels: {title}", tiled(name, 1, 1), tiled(name, 5, 2))
        for name, title in sources
    ]


def more_pages(bench: Bench) -> list[Line]:
    few, many = (Job(bench.pages(count), "png", pages="all") for count in (4, 40))
    return [tenfold(bench, "Ten times the pages: 4 to 40, to PNG", few, many)]


def more_clients(bench: Bench) -> list[Line]:
    upload, crowds, memory = (bench.file("camera-2mp.jpg").read_bytes(), (CLIENTS, 10 * CLIENTS), [])
    with serve(bench.glovebox.program) as service:
        for clients in crowds:
            service.requests_a_second(upload, clients, 1)
            memory.append(kilobytes(service.pid, "status", "VmHWM") * 1024 / 1e6)
        laps = [[n / service.requests_a_second(upload, n, 1) for n in crowds] for _ in range(bench.rounds)]
    times = [1000 * statistics.median(side) for side in zip(*laps, strict=True)]
    title = f"Ten times the clients: {CLIENTS} to {10 * CLIENTS}, response time and the host's memory"
    return [(title, growth(times[0], times[1], "ms"), growth(memory[0], memory[1], "MB"))]


EXTRAS: dict[str, Callable[[Bench], list[Line]]] = {
    "latency": latency,
    "wall time": wall_time,
    "letter": letter,
    "packages": packages,
    "idle memory": idle_memory,
    "peak memory": peak_memory,
    "channel": channel,
    "huge pages": huge_pages,
    "tenfold pixels": more_pixels,
    "tenfold pages": more_pages,
    "tenfold clients": more_clients,
}
