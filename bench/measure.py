"""How each contender is run, and how its CPU time is counted."""

import ctypes
import json
import math
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ONE_THREAD = {"VIPS_CONCURRENCY": "1", "UV_THREADPOOL_SIZE": "1", "OPENBLAS_NUM_THREADS": "1", "VIPS_WARNING": "1"}
PR_SET_CHILD_SUBREAPER, PR_SET_THP_DISABLE = 36, 41
BATCH_MS = 200

# Runs a job so many times, and gives the CPU milliseconds of one.
Timer = Callable[[int], float]
Command = Sequence[str | Path | int]


@dataclass(frozen=True)
class Job:
    """A conversion. With no sizes, a picture keeps its size, and a PDF's first page is drawn at 150 dpi."""

    path: Path
    format: str
    sizes: tuple[int, ...] = ()
    pages: str = ""
    # Options for glovebox alone.
    more: tuple[str, ...] = ()

    def options(self) -> list[str]:
        boxes = [[f"width={size}", f"height={size}"] for size in self.sizes] or [[]]
        variants = [f"variant=v{index}:{','.join(box)}" for index, box in enumerate(boxes)]
        pages = [f"pages={self.pages}"] if self.pages else []
        return [f"format={self.format}", *pages, *self.more, *(variants if len(boxes) > 1 else boxes[0])]


def prctl(option: int, value: int) -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(option, value, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "prctl failed")


@contextmanager
def without_huge_pages() -> Iterator[None]:
    """Applies to every process that is started meanwhile, and to its descendants."""
    prctl(PR_SET_THP_DISABLE, 1)
    try:
        yield
    finally:
        prctl(PR_SET_THP_DISABLE, 0)


def children(pid: int) -> set[int]:
    found = set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                found.add(int(stat.parent.name))
        except (FileNotFoundError, ProcessLookupError):
            continue
    return found


@dataclass(frozen=True)
class Run:
    cpu_ms: float
    wall_ms: float
    stdout: bytes


def run_tree(command: Command, count: int = 1) -> Run:
    """Runs a command `count` times and gives the means. Its descendants count, even those that outlive it."""
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    others = children(os.getpid())
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    for _ in range(count):
        done = subprocess.run(list(map(str, command)), env=os.environ | ONE_THREAD, capture_output=True, check=False)
        if done.returncode:
            raise SystemExit(f"{command[0]} failed: {done.stderr.decode(errors='replace')}")
    wall = time.perf_counter() - start
    while orphans := children(os.getpid()) - others:
        for pid in orphans:
            os.waitpid(pid, 0)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Run(cpu * 1000 / count, wall * 1000 / count, done.stdout)


class Glovebox:
    """A build of the command, and of the driver that calls the library."""

    def __init__(self, program: Path) -> None:
        self.program = program.resolve()
        self.driver = self.program.parent / "examples/bench-driver"

    def ask(self, *args: str | Path | int) -> dict[str, float]:
        seen: dict[str, float] = json.loads(run_tree([self.driver, *args]).stdout)
        return seen

    def convert(self, job: Job, save: Path | str = "") -> dict[str, float]:
        return self.ask("convert", self.program, job.path, save, *job.options(), 1)

    def timer(self, job: Job | None) -> Timer:
        """For a conversion, or else an empty job. A run of one job is taken off, which leaves start-up out."""
        args: Command = ["convert", self.program, job.path, "", *job.options()] if job else ["empty"]

        def time_jobs(count: int) -> float:
            one, many = (run_tree([self.driver, *args, 1]), run_tree([self.driver, *args, count + 1]))
            if many.cpu_ms < json.loads(many.stdout)["workers_ms"]:
                raise SystemExit("some of the workers' CPU time was not counted")
            return (many.cpu_ms - one.cpu_ms) / count

        return time_jobs


class RefusedError(Exception):
    """A contender does not take this file."""


class Peers:
    """The peers' libraries, each warm in its own process."""

    def __init__(self) -> None:
        self.running: dict[str, subprocess.Popen[str]] = {}

    def run(self, name: str, job: Job, count: int, save: Path | str = "") -> float:
        if name not in self.running:
            command = ["node", f"{HERE}/sharp.js"] if name == "sharp" else [sys.executable, f"{HERE}/peers.py", name]
            pipe, env = subprocess.PIPE, os.environ | ONE_THREAD
            self.running[name] = subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True)
        peer = self.running[name]
        assert peer.stdin and peer.stdout
        request = {"path": str(job.path), "sizes": job.sizes, "format": job.format, "count": count, "save": str(save)}
        print(json.dumps(request), file=peer.stdin, flush=True)
        answer = peer.stdout.readline()
        if not answer:
            raise SystemExit(f"{name} failed on {job.path}")
        if answer.strip() == "refused":
            raise RefusedError(f"{name} refuses {job.path}")
        return float(answer)

    def timer(self, name: str, job: Job) -> Timer:
        return lambda count: self.run(name, job, count)

    def close(self) -> None:
        for peer in self.running.values():
            peer.communicate()


def race(timers: dict[str, Timer], rounds: int) -> dict[str, float]:
    """The median of each timer. They take turns, so that a change in the machine's speed falls on all."""
    counts = {}
    for name, timer in timers.items():
        cost = timer(1)
        cost = timer(20) if cost < 10 else cost
        counts[name] = math.ceil(BATCH_MS / max(cost, 0.2))
    laps = [{name: timer(counts[name]) for name, timer in timers.items()} for _ in range(rounds)]
    return {name: statistics.median(lap[name] for lap in laps) for name in timers}
