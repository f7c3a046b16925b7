"""The Python worker: runs black's own command line for each request. The protocol is wire.rs."""

from __future__ import annotations

import contextlib
import gc
import importlib
import io
import json
import os
import re
import resource
import select
import signal
import socket
import sys
import time
from typing import Any

HOUSEKEEPING_SECONDS = 2
MEMORY_CAP = 512 << 20
KNOWN_FLAGS = re.compile(
    r"-$|-[qlSCt]$|--(quiet|stdin-filename|config|line-length|line-ranges|target-version|preview"
    r"|unstable|fast|safe|pyi|skip-string-normalization|skip-magic-trailing-comma)(=|$)"
)

Message = dict[str, Any]
Stamp = tuple[int, ...]


def main() -> None:
    settings: Message = json.loads(sys.argv[1])
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(settings["address"])
        try:
            server.listen(128)
            Worker(settings).serve(server)
        finally:
            with contextlib.suppress(OSError):
                os.unlink(settings["address"])


class Worker:
    def __init__(self, settings: Message) -> None:
        self.settings = settings
        self.project = os.getcwd()
        self.served = 0
        self.is_spent = False
        self.modules_seen = 0
        self.binary_stamp = stamp(settings["binary"])
        # An install changes the folder that it goes into.
        watched = [
            settings["program"],
            settings["binary"],
            sys.executable,
            *sys.path[1:],
        ]
        self.stamps = {path: stamp(path) for path in watched}

    def serve(self, server: socket.socket) -> None:
        while not self.is_spent:
            if not select.select([server], [], [], HOUSEKEEPING_SECONDS)[0]:
                self.is_spent = not self.is_wanted()
                continue
            connection, _ = server.accept()
            with connection, contextlib.suppress(OSError):
                connection.settimeout(HOUSEKEEPING_SECONDS)
                with connection.makefile("rb") as stream:
                    line = stream.readline()
                if line.endswith(b"\n"):
                    answer = self.answer(json.loads(line))
                    if self.is_spent:
                        os.unlink(self.settings["address"])
                    connection.sendall(json.dumps(answer).encode() + b"\n")

    def answer(self, request: Message) -> Message:
        if request["op"] == "stop":
            # At once, since the client takes the socket's closing for the end of the process.
            os.unlink(self.settings["address"])
            os._exit(0)
        if request["op"] == "status":
            return {"is": "status", "served": self.served, "memory": peak_memory()}
        if any(stamp(path) != known for path, known in self.stamps.items()):
            self.is_spent = True
            return {"is": "stale", "cause": "black or a module that it loaded has changed"}
        flags = [arg for arg in request["args"] if arg.startswith("-")]
        if request["op"] == "generation" or not all(map(KNOWN_FLAGS.match, flags)):
            return {"is": "declined"}

        # Unhandled, the signal ends a black that spins after its client has gone.
        signal.alarm(int(request["limitSeconds"]) + HOUSEKEEPING_SECONDS)
        try:
            answer = run_black(request["args"], request["input"], request["env"])
        except UnicodeDecodeError:
            answer = {"is": "declined"}
        signal.alarm(0)
        self.served += request["op"] == "run"
        self.is_spent = peak_memory() > MEMORY_CAP
        if self.is_spent:
            answer["leaves"] = "it uses too much memory"
        self.note_modules()
        with contextlib.suppress(OSError):
            os.utime(self.settings["record"])
        return answer

    def note_modules(self) -> None:
        if len(sys.modules) == self.modules_seen:
            return
        self.modules_seen = len(sys.modules)
        for module in list(sys.modules.values()):
            path = getattr(module, "__file__", None)
            if isinstance(path, str) and path not in self.stamps:
                self.stamps[path] = stamp(path)
        # The collector need not walk black itself again and again.
        gc.freeze()

    def is_wanted(self) -> bool:
        settings = self.settings
        try:
            if settings["owner"] is not None:
                os.kill(settings["owner"], 0)
            with open(settings["record"], "rb") as record:
                return (
                    time.time() - os.stat(record.name).st_mtime < settings["idleSeconds"]
                    and json.load(record)["address"] == settings["address"]
                    and stamp(settings["binary"]) == self.binary_stamp
                    and os.path.isdir(self.project)
                )
        except (OSError, ValueError):
            return False


def run_black(args: list[str], text: str, env: dict[str, str]) -> Message:
    if os.environ != env:
        os.environ.clear()
        os.environ.update(env)
    black = importlib.import_module("black")
    # All that black remembers about configuration is in these caches, so it reads it anew.
    for module in (black, sys.modules.get("black.files", black)):
        for value in vars(module).values():
            if hasattr(value, "cache_clear"):
                value.cache_clear()

    buffers = [io.BytesIO(text.encode()), io.BytesIO(), io.BytesIO()]
    streams = [io.TextIOWrapper(buffer, "utf-8", write_through=True) for buffer in buffers]
    sys.stdin, sys.stdout, sys.stderr = streams
    code: object = 0
    try:
        black.main(args, prog_name="black")
    except SystemExit as exited:
        code = exited.code or 0
    _, stdout, stderr = (buffer.getvalue().decode() for buffer in buffers)
    return {"is": "ran", "code": code, "stdout": stdout, "stderr": stderr}


def stamp(path: str) -> Stamp:
    try:
        found = os.stat(path)
    except OSError:
        return ()
    return (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)


def peak_memory() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


if __name__ == "__main__":
    main()
