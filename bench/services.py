"""Starts the two HTTP services on loopback, and puts them under load."""

import http.client
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from measure import HERE, RefusedError, children

CORES = len(os.sched_getaffinity(0))
CLIENTS = 2 * CORES
REQUEST = "/v1/convert?format=jpeg&width=512&height=512"


def exchange(connection: http.client.HTTPConnection, request: str, upload: bytes) -> bytes:
    connection.request("POST", request, upload)
    response = connection.getresponse()
    body = response.read()
    if response.status != http.client.OK:
        raise RefusedError(f"the service answered {response.status}: {body!r}")
    return body


@dataclass(frozen=True)
class Service:
    pid: int
    port: int

    def requests_a_second(self, upload: bytes, clients: int, seconds: float) -> float:
        """Each client sends its next request when it has the answer to its last."""

        def client(_: int) -> int:
            connection, done = http.client.HTTPConnection("127.0.0.1", self.port), 0
            while time.perf_counter() < start + seconds:
                connection.request("POST", REQUEST, upload)
                response = connection.getresponse()
                if not response.read().startswith(b"\xff\xd8"):
                    raise SystemExit(f"a service answered {response.status} and no JPEG")
                done += 1
            connection.close()
            return done

        start = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            return sum(pool.map(client, range(clients))) / (time.perf_counter() - start)

    def post(self, request: str, upload: bytes) -> bytes:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            return exchange(connection, request, upload)

    def wall_ms(self, request: str, upload: bytes, count: int = 1) -> float:
        """The mean of some requests on one connection. The rest before each lets fresh workers get ready."""
        spent = 0.0
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.connect()
            for _ in range(count):
                time.sleep(0.003)
                start = time.perf_counter()
                exchange(connection, request, upload)
                spent += time.perf_counter() - start
        return spent * 1000 / count

    def workers(self) -> list[int]:
        """glovebox's workers are the leaves below its fork servers."""
        level, found = ({pid for server in children(self.pid) for pid in children(server)}, [])
        while level:
            below = {pid: children(pid) for pid in level}
            found += [pid for pid, others in below.items() if not others]
            level = set().union(*below.values())
        return found


@contextmanager
def serve(glovebox: Path | None, *flags: str, cores: int = CORES) -> Iterator[Service]:
    """glovebox's service, or else sharp behind Node's HTTP server."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["node", f"{HERE}/sharp.js", str(port)]
    if glovebox:
        command = [str(glovebox), "serve", "--listen", f"127.0.0.1:{port}", *flags]
    env = os.environ | {"UV_THREADPOOL_SIZE": str(CORES)}
    pinned = ["taskset", "--cpu-list", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores])), *command]
    with subprocess.Popen(pinned, env=env, stderr=subprocess.DEVNULL) as process:
        try:
            while not is_listening(port):
                if process.poll() is not None:
                    raise SystemExit(f"{' '.join(command)} ended with status {process.returncode}")
                time.sleep(0.02)
            yield Service(process.pid, port)
        finally:
            process.terminate()


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def kilobytes(pid: int, file: str, *fields: str) -> int:
    """The sum of some fields of a file in /proc/PID."""
    lines = (line.split() for line in Path(f"/proc/{pid}/{file}").read_text().splitlines())
    return sum(int(line[1]) for line in lines if line[0].removesuffix(":") in fields)
