"""The child's life."""

import asyncio
import gc
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import glovebox
import pytest
from support import PHOTO, REPORT, SLOW, children, eventually, has_ended


def started(box):
    others = children()
    box.inspect(PHOTO)
    (child,) = children() - others
    return child


def script(code, folder):
    start = f"import glovebox, os, sys, time; photo = {str(PHOTO)!r}; glovebox.inspect(photo)\n"
    pipe = subprocess.PIPE
    environment = os.environ | {"TMPDIR": str(folder)}
    return subprocess.Popen([sys.executable, "-uWerror", "-c", start + code], stdin=pipe, stdout=pipe, env=environment)


def test_threads_share_one_child():
    others = children()
    with glovebox.Glovebox() as box, ThreadPoolExecutor(16) as threads:
        widths = threads.map(lambda width: box.convert(PHOTO, width=width).width, range(1, 65))
        assert list(widths) == list(range(1, 65))
        (child,) = children() - others
    assert has_ended(child)


def test_it_gets_settings_and_no_secret(monkeypatch):
    for name in "DATABASE_URL", "GLOVEBOX_TOKEN", "GLOVEBOX_PASSWORD", "AWS_SECRET_ACCESS_KEY":
        monkeypatch.setenv(name, "sesame")
    monkeypatch.setenv("GLOVEBOX_ACCEPT", "jpeg")
    with glovebox.Glovebox(watermarks={"logo": PHOTO}, font_dirs=[], helpers=[]) as box:
        assert b"sesame" not in Path(f"/proc/{started(box)}/environ").read_bytes()
        assert box.convert(PHOTO, watermark="logo").data != box.convert(PHOTO).data
        with pytest.raises(glovebox.UnsupportedError):
            box.inspect(REPORT)


def test_a_start_that_fails_says_why(monkeypatch):
    with pytest.raises(glovebox.UsageError, match="max-input"):
        glovebox.Glovebox(max_input="much").inspect(PHOTO)
    with pytest.raises(glovebox.SandboxError, match="cgroup"):
        glovebox.Glovebox(require="cgroup").inspect(PHOTO)
    monkeypatch.setenv("GLOVEBOX_WORKER", "/bin/false")
    with pytest.raises(glovebox.SandboxError, match="ended with 1"):
        glovebox.Glovebox().inspect(PHOTO)


def test_one_that_dies_is_replaced():
    with glovebox.Glovebox() as box:
        child = started(box)
        for source in PHOTO, iter([PHOTO.read_bytes()]):
            os.kill(child, signal.SIGKILL)
            eventually(lambda child=child: has_ended(child))
            others = children()
            assert box.inspect(source).format == "jpeg"
            (child,) = children() - others


def test_one_that_nothing_refers_to_ends():
    child = started(glovebox.Glovebox())
    gc.collect()
    eventually(lambda: has_ended(child))


def is_busy(box):
    try:
        return not box.inspect(PHOTO)
    except glovebox.BusyError:
        return True


def test_cancelling_ends_the_job():
    async def cancel(box):
        job = None
        while not await asyncio.to_thread(is_busy, box):
            # Our own probe may have taken its place.
            if job is None or (job.done() and isinstance(job.exception(), glovebox.BusyError)):
                job = asyncio.ensure_future(box.convert_async(SLOW, pages=11))
            await asyncio.sleep(0.05)
        job.cancel()
        with pytest.raises(asyncio.CancelledError):
            await job

    with glovebox.Glovebox(jobs=1, queue=0, timeout="1h") as box:
        asyncio.run(cancel(box))
        eventually(lambda: not is_busy(box))


def test_cancelling_stops_reading_a_stream():
    async def cancel():
        reading, ended = asyncio.Event(), asyncio.Event()

        async def stalled():
            try:
                yield b"x"
                reading.set()
                await asyncio.sleep(3600)
            finally:
                ended.set()

        job = asyncio.ensure_future(glovebox.inspect_async(stalled()))
        await reading.wait()
        job.cancel()
        await asyncio.wait_for(ended.wait(), 60)
        return job.cancelled()

    assert asyncio.run(cancel())


@pytest.mark.parametrize("is_killed", [False, True])
def test_it_ends_with_its_parent_and_leaves_nothing(tmp_path_factory, is_killed):
    folder = tmp_path_factory.mktemp("t")
    with script("print(); sys.stdin.read()", folder) as parent:
        parent.stdout.readline()
        (child,) = children(parent.pid)
        assert [private.stat().st_mode & 0o777 for private in folder.iterdir()] == [0o700]
        if is_killed:
            parent.kill()
    assert parent.returncode == (-signal.SIGKILL if is_killed else 0)
    eventually(lambda: has_ended(child))
    assert list(folder.iterdir()) == []


def test_a_fork_has_its_own_and_does_not_keep_its_parents(tmp_path):
    code = "if os.fork() == 0:\n    print(os.getpid(), glovebox.convert(photo, width=7).width)\nsys.stdin.read()"
    with script(code, tmp_path) as parent:
        fork, width = map(int, parent.stdout.readline().split())
        (first,), (second,) = children(parent.pid), children(fork)
        parent.kill()
        eventually(lambda: has_ended(first))
        assert (width, has_ended(second)) == (7, False)
    eventually(lambda: has_ended(second))


def test_a_reload_leaves_no_child_behind_wherever_tmpdir_points(tmp_path):
    code = """
import gc, importlib
for _ in range(3):
    importlib.reload(glovebox).inspect(photo)
gc.collect(); print(); sys.stdin.read()"""
    with script(code, tmp_path / ("missing" * 20)) as parent:
        assert parent.stdout.readline()
        assert len(children(parent.pid)) == 1


def test_a_stream_that_was_left_waiting_does_not_keep_a_script_from_exiting(tmp_path):
    code = """
import asyncio
async def stalled():
    loop.stop()
    yield await asyncio.Future()
loop = asyncio.new_event_loop()
job = loop.create_task(glovebox.inspect_async(stalled()))
loop.run_forever()"""
    with script(code, tmp_path) as parent:
        try:
            assert parent.wait(60) == 0
        finally:
            parent.kill()
