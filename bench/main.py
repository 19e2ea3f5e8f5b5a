"""Runs glovebox and its peers in turn on a folder of inputs, and prints the table. Start it with bench/run."""

import argparse
import re
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import report
from extras import EXTRAS
from measure import HERE, Glovebox, Peers
from quality import MOST_BYTES
from rows import ROWS, Bench
from sizes import SIZES, measure_sizes

BUILD = ["cargo", "build", "--workspace", "--bin", "glovebox", "--example", "bench-driver"]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("inputs", type=Path, help="the folder of inputs; docs/performance.md lists them")
    parser.add_argument(
        "--corpus", type=Path, metavar="DIR", help="any pictures and PDFs, for the rows that take all (INPUTS)"
    )
    others = [*SIZES, *EXTRAS]
    parser.add_argument("--only", default="", metavar="REGEX", help=f"only matching rows, or: {', '.join(others)}")
    parser.add_argument("--glovebox", type=Path, metavar="PATH", help=f"a command already built by `{' '.join(BUILD)}`")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="turns that each contender takes (5)")
    parser.add_argument("--write", action="store_true", help="put the tables and a chart in docs/performance.md")
    args = parser.parse_args()
    if args.write and args.only:
        parser.error("--write needs a whole run")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not any(re.search(args.only, title, re.IGNORECASE) for title in [*(row.title for row in ROWS), *others]):
        parser.error("--only matches nothing")
    return args


def build(given: Path | None) -> Glovebox:
    if not given:
        subprocess.run([*BUILD, "--release", "--target-dir", "target"], cwd=HERE.parent, check=True)
    glovebox = Glovebox(given or HERE.parent / "target/release/glovebox")
    if not glovebox.driver.exists():
        sys.exit(f"there is no {glovebox.driver}: build it with `{' '.join(BUILD)}`")
    return glovebox


def main() -> None:
    args = arguments()
    glovebox, lines, results = build(args.glovebox), [], []

    def say(line: str) -> None:
        print(line, flush=True)
        lines.append(line)

    with tempfile.TemporaryDirectory() as scratch, closing(Peers()) as peers:
        bench = Bench(
            glovebox, peers, args.inputs.resolve(), (args.corpus or args.inputs).resolve(), Path(scratch), args.rounds
        )
        say(report.HEAD)
        for row in ROWS:
            if re.search(args.only, row.title, re.IGNORECASE):
                results.append((row, row.measure(bench)))
                say(report.row_line(*results[-1]))
        if results:
            say(f"\n{report.summary(results)}")
        say(f"\n{report.SIZES_HEAD}")
        for name, kind in SIZES.items():
            if re.search(args.only, name, re.IGNORECASE):
                say("\n".join(map(report.table_line, measure_sizes(bench, kind))))
        say(f"\n{report.EXTRA_HEAD}")
        for name, measure in EXTRAS.items():
            if re.search(args.only, name, re.IGNORECASE):
                say("\n".join(map(report.table_line, measure(bench))))
    say(f"\n{report.setting(glovebox.program)}")
    if args.write:
        report.write_docs(HERE.parent / "docs", "\n".join(lines), results)
    if any((result.bytes_ratio or 0) > MOST_BYTES for _, result in results):
        sys.exit(f"at equal quality, an output takes over {MOST_BYTES:.0%} of the peer's bytes")


if __name__ == "__main__":
    main()
