"""The results as Markdown and as a chart."""

import math
import platform
import re
import statistics
import subprocess
import sys
from html import escape
from importlib.metadata import version
from pathlib import Path

from rows import Result, Row
from services import CORES

HEAD = "| Job | glovebox | Peers | Ratio | Bytes |\n|---|--:|---|--:|--:|"
SIZES_HEAD = "| Bytes of | Over those of | Mean | Worst | |\n|---|---|--:|---|---|"
EXTRA_HEAD = "| Also measured | glovebox | Beside |\n|---|--:|---|"


def figure(value: float) -> str:
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def row_line(row: Row, result: Result) -> str:
    rivals = sorted(result.rivals.items(), key=lambda rival: rival[1])
    peers = [
        f"({name} {figure(value)})" if name in result.aside else f"{name} {figure(value)}" for name, value in rivals
    ]
    size = "" if result.bytes_ratio is None else f"{result.bytes_ratio:.0%}"
    beside = ", ".join(peers) + (f" ({result.note})" if result.note else "")
    return table_line((row.title, figure(result.ours), beside, f"**{result.ratio():.2f}**", size))


def table_line(cells: tuple[str, ...]) -> str:
    return f"| {' | '.join(cells)} |"


def summary(results: list[tuple[Row, Result]]) -> str:
    mean = statistics.geometric_mean(result.ratio() for _, result in results)
    row, worst = min(results, key=lambda pair: pair[1].ratio())
    return f"The geometric mean of the {len(results)} ratios is **{mean:.2f}**. The worst is {worst.ratio():.2f}: {row.title}."


def setting(glovebox: Path) -> str:
    """The hardware, the build and the peers' versions."""

    def printed(*command: str) -> str:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        found = re.search(r"\d+\.\d+[.\d]*", done.stdout)
        return found[0] if found else "unknown"

    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    peers = {
        "libvips": version("pyvips-binary"),
        "libvips for HEIC and vipsthumbnail": printed("vips", "--version"),
        "sharp": printed("node", "-p", "require('sharp').versions.sharp"),
        "Node": printed("node", "--version"),
        "Pillow": version("pillow"),
        "pypdfium2": version("pypdfium2"),
        "mutool": printed("mutool", "-v"),
        "pdftoppm": printed("pdftoppm", "-v"),
        "bubblewrap": printed("bwrap", "--version"),
    }
    kernel = ".".join(platform.release().split(".")[:2])
    machine = f"{cpu[1] if cpu else platform.machine()}, {CORES} cores, Linux {kernel}"
    versions = ", ".join(f"{name} {number}" for name, number in peers.items())
    return f"Measured on {machine}, with a {glovebox.parent.name} build.\nPeers: {versions}."


def chart(results: list[tuple[Row, Result]]) -> str:
    """A bar for each ratio, growing from parity on a scale of doublings."""
    left, width, step, top = 340, 400, 22, 34
    low = min(-1, math.floor(min(math.log2(result.ratio()) for _, result in results)))
    high = math.ceil(max(math.log2(max(result.ratio(), 2)) for _, result in results))
    bottom = top + step * len(results)

    def x(ratio: float) -> int:
        return round(left + width * (math.log2(ratio) - low) / (high - low))

    box = f"0 0 {left + width + 50} {bottom + 26}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{left}" y="20" font-weight="bold">Times as fast as the fastest unsandboxed peer</text>',
    ]
    for ratio in (2.0**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{x(ratio)} {top}V{bottom}" stroke="{"#333" if ratio == 1 else "#ddd"}"/>')
        parts.append(f'<text x="{x(ratio)}" y="{bottom + 16}" text-anchor="middle">{ratio:g}</text>')
    for y, (row, result) in zip(range(top, bottom, step), results, strict=True):
        start, end = sorted([x(1), x(result.ratio())])
        colour = "#2b7bba" if result.ratio() >= 1 else "#d9822b"
        parts.append(f'<text x="{left - 8}" y="{y + 15}" text-anchor="end">{escape(row.title)}</text>')
        parts.append(f'<rect x="{start}" y="{y + 4}" width="{end - start}" height="14" fill="{colour}"/>')
        parts.append(f'<text x="{end + 5}" y="{y + 15}">{result.ratio():.2f}</text>')
    return "\n".join([*parts, "</svg>\n"])


def write_docs(docs: Path, text: str, results: list[tuple[Row, Result]]) -> None:
    page = docs / "performance.md"
    before, start, rest = page.read_text().partition("<!-- results -->\n")
    _, end, after = rest.partition("<!-- /results -->")
    if not end:
        sys.exit(f"{page} has lost its marks for the results")
    page.write_text(f"{before}{start}{text}\n{end}{after}")
    (docs / "performance.svg").write_text(chart(results))
