import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
FIXTURES = ROOT / "tests/fixtures"
PHOTO = FIXTURES / "library/photo.jpg"
REPORT = FIXTURES / "library/report.pdf"
LOCKED = FIXTURES / "cases/pdf_password_given.pdf"
# Its page 11 takes minutes.
SLOW = FIXTURES / "reports/pdf_blank_pages_then_slow.pdf"
COMMAND = str(Path(sys.executable).parent / "glovebox")


def eventually(poll):
    deadline = time.monotonic() + 60
    while not (found := poll()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.02)
    return found


def children(parent=None, argument=b"--attached"):
    """The running children of a process that have this argument: by default, its services."""
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        try:
            has_argument = argument in (process / "cmdline").read_bytes().split(b"\0")
            if has_argument and int(state(process.name)[1]) == (parent or os.getpid()):
                found.add(int(process.name))
        except OSError:
            continue
    return found


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def has_ended(pid):
    try:
        fields = state(pid)
        # Its first thread can end before the others.
        return (fields[0], fields[17]) == ("Z", "1")
    except OSError:
        return True


@contextmanager
def listening(command, **more):
    """Starts a server that names its address on stderr."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **more) as server:
        try:
            addresses = (re.search(r"http://127.0.0.1:\d+", line) for line in server.stderr)
            yield server, next(filter(None, addresses))[0]
        finally:
            server.terminate()
            server.communicate()
