"""Prints the wall milliseconds of one avatar through the Python package: `avatar.py blocking|asyncio FILE COUNT`."""

import asyncio
import sys
import time
from pathlib import Path

import glovebox

upload, count = Path(sys.argv[2]).read_bytes(), int(sys.argv[3])


async def in_turn() -> None:
    for _ in range(count):
        await glovebox.convert_async(upload, format="jpeg", width=64, height=64)


glovebox.convert(upload)
start = time.perf_counter()
if sys.argv[1] == "asyncio":
    asyncio.run(in_turn())
else:
    for _ in range(count):
        glovebox.convert(upload, format="jpeg", width=64, height=64)
print((time.perf_counter() - start) * 1000 / count)
