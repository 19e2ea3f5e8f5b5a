"""The one child that does a process's jobs: `glovebox serve --attached`."""

from __future__ import annotations

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from pathlib import Path

from ._errors import KINDS, SandboxError
from ._types import VARIABLES

DYING_SECONDS = 0.2
ELSEWHERE = "run `glovebox serve` on Linux or in a container, and give its address as `url` or in GLOVEBOX_URL"


def executable() -> str:
    if sys.platform != "linux":
        raise SandboxError(f"glovebox's sandbox needs Linux: {ELSEWHERE}")
    program = os.environ.get("GLOVEBOX_WORKER") or str(Path(__file__).parent / "bin/glovebox")
    if not os.path.exists(program):
        raise SandboxError(f"there is no executable at {program}: name one in GLOVEBOX_WORKER, or {ELSEWHERE}")
    return program


def stop(process: subprocess.Popen[bytes]) -> None:
    """In a fork, this only lets go: the wait finds no such child there."""
    if process.stdin:
        process.stdin.close()
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


class Running:
    """It ends when its stdin closes: with this object, or with this process."""

    def __init__(self, flags: list[str]) -> None:
        command = [executable(), "serve", "--attached", *flags]
        environment = {"GLOVEBOX_LOG_LEVEL": "warn"} | {name: os.environ[name] for name in VARIABLES & set(os.environ)}
        pipe = subprocess.PIPE
        try:
            # In a session of its own, Ctrl-C does not end it before a parent that still has work to finish.
            process = subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, env=environment, start_new_session=True)
        except OSError as why:
            raise SandboxError(f"cannot start {command[0]}: {why.strerror}") from why
        self.process = process
        self.stop = weakref.finalize(self, stop, process)
        assert process.stdout
        with process.stdout:
            said = json.loads(process.stdout.readline() or "{}")
        if "socket" not in said:
            self.stop()
            error = said.get("error", {"kind": "sandbox", "message": f"{command[0]} ended with {process.returncode}"})
            raise KINDS[error["kind"]](error["message"])
        self.path: str = said["socket"]

    def connect(self) -> socket.socket:
        sock = socket.socket(socket.AF_UNIX)
        try:
            # The child has its own limits on time, whatever the program's default for sockets is.
            sock.settimeout(None)
            sock.connect(self.path)
        except BaseException:
            sock.close()
            raise
        return sock


class Child:
    def __init__(self, flags: list[str]) -> None:
        self.prefix = ""
        self.headers = "Host: localhost\r\n"
        self._flags = flags
        self._lock = threading.Lock()
        self._running: Running | None = None

    def connect(self) -> socket.socket:
        with self._lock:
            if self._running:
                try:
                    return self._running.connect()
                except (ConnectionError, FileNotFoundError):
                    self._running.stop()
                    # One that was killed has left its folder.
                    shutil.rmtree(Path(self._running.path).parent, ignore_errors=True)
                    self._running = None
            self._running = Running(self._flags)
            return self._running.connect()

    def broke_off(self) -> None:
        """Only a child that is ending does that, and for a moment its socket may still take connections."""
        if running := self._running:
            with suppress(subprocess.TimeoutExpired):
                running.process.wait(DYING_SECONDS)

    def close(self) -> None:
        if self._running:
            self._running.stop()
