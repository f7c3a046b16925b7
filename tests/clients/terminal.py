"""A person at a client's terminal interface."""

from __future__ import annotations

import fcntl
import itertools
import os
import pty
import re
import signal
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Callable
from contextlib import suppress

PATIENCE = 180
# Clients move the cursor where a person sees a space.
MOVES = re.compile(r"\x1b\[[0-9;]*[A-HJKdf]")
OTHER_SEQUENCES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_].*?(\x07|\x1b\\)|[ -/]*[0-~])")


class Terminal:
    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        self.screen, inner = pty.openpty()
        self.widths = itertools.cycle([200, 199])
        self.resize()
        self.client = subprocess.Popen(
            command,
            env=env | {"TERM": "xterm-256color"},
            stdin=inner,
            stdout=inner,
            stderr=inner,
            start_new_session=True,
        )
        os.close(inner)
        self.printed = bytearray()
        self.read_up_to = 0
        threading.Thread(target=self.watch, daemon=True).start()

    def resize(self) -> None:
        fcntl.ioctl(self.screen, termios.TIOCSWINSZ, struct.pack("4H", 60, next(self.widths), 0, 0))

    def watch(self) -> None:
        with suppress(OSError):  # The client has ended.
            while data := os.read(self.screen, 65536):
                self.printed += data

    def text(self, start: int = 0) -> str:
        """What was printed, as words with one space between them."""
        printed = self.printed[start:].decode(errors="replace")
        return " ".join(OTHER_SEQUENCES.sub("", MOVES.sub(" ", printed)).split())

    def wait(self, what: str, holds: Callable[[], object]) -> None:
        end = time.monotonic() + PATIENCE
        while not holds():
            if time.monotonic() > end or self.client.poll() is not None:
                raise TimeoutError(f"waited in vain for {what}")
            time.sleep(0.1)

    def see(self, words: str) -> None:
        """Waits for words that were printed since the last key."""

        def is_shown() -> bool:
            if words in self.text(self.read_up_to):
                return True
            # A client prints only the letters that differ, unless its window has changed.
            self.resize()
            self.client.send_signal(signal.SIGWINCH)
            time.sleep(1)
            return False

        self.wait(repr(words), is_shown)

    def press(self, keys: str) -> None:
        self.read_up_to = len(self.printed)
        os.write(self.screen, keys.encode())

    def press_until(self, keys: str, what: str, holds: Callable[[], object]) -> None:
        """A client ignores a key that comes right after a paste, or as a question appears."""

        def has_effect() -> bool:
            time.sleep(0.5)
            if holds():
                return True
            self.press(keys)
            return False

        self.wait(what, has_effect)

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.client.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                self.client.wait(10)
            os.killpg(self.client.pid, signal.SIGKILL)
        self.client.wait()
