"""The example, under gunicorn, which forks after the application has made a call."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import glovebox
import httpx
from support import PHOTO, REPORT, ROOT, children, eventually, has_ended, listening


def test_the_example_under_gunicorn(tmp_path):
    (tmp_path / "warm.py").write_text(f"import glovebox\nfrom app import app\nglovebox.inspect({str(PHOTO)!r})\n")
    command = [sys.executable, "-m", "gunicorn", "warm:app", "--preload", "--bind=127.0.0.1:0", "--workers=2"]
    command.append("--worker-class=uvicorn_worker.UvicornWorker")
    environment = os.environ | {"PYTHONPATH": str(ROOT / "examples/fastapi"), "HOME": str(tmp_path)}
    with listening(command, cwd=tmp_path, env=environment) as (master, url):

        def post(route, data):
            return httpx.post(url + route, files={"upload": data}, trust_env=False, timeout=60)

        def widths():
            with ThreadPoolExecutor(8) as threads:
                answers = threads.map(lambda width: post(f"/thumbnail?width={width}", PHOTO.read_bytes()), range(1, 25))
                return [glovebox.inspect(answer.content).width for answer in answers]

        assert widths() == list(range(1, 25))
        workers = eventually(lambda: len(found := children(master.pid, b"gunicorn")) == 2 and found)
        theirs = set().union(*map(children, workers))
        assert theirs
        master.send_signal(signal.SIGHUP)
        eventually(lambda: all(map(has_ended, workers | theirs)))
        assert widths() == list(range(1, 25))
        assert post("/text", REPORT.read_bytes()).json()["text"] == glovebox.text(REPORT).text
        refused = post("/thumbnail", b"<html></html>")
        assert (refused.status_code, refused.json()["kind"]) == (422, "unsupported")
        (child,) = children(master.pid)
    eventually(lambda: has_ended(child))
