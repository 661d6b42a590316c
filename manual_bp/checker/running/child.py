"""A child process in a scratch folder, under limits. It guards against accidents, not attacks."""

import os
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from manual_bp.checker.exchange import Stopped

MARK = b"@manual-bp@"  # starts a reply; all other output is the submission's own
_MAX_OUTPUT = 32 * 2**20  # in one call
_MAX_FILE = 256 * 2**20
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Child:
    """`seconds` bounds the total time spent waiting for it, and `megabytes` its whole family."""

    def __init__(
        self, command: list[str], folder: Path, seconds: float, megabytes: float, **env: str
    ) -> None:
        self.seconds, self.megabytes = seconds, megabytes
        self._remaining = seconds
        self._last_words = b""
        self._descendants: set[psutil.Process] = set()
        self._process = psutil.Popen(
            command,
            cwd=folder,
            env=os.environ | dict.fromkeys(_ONE_THREAD, "1") | {"TMPDIR": str(folder)} | env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        if psutil.LINUX:  # these hold even if we are killed first
            with suppress(psutil.Error, OSError):
                self._process.rlimit(psutil.RLIMIT_CORE, (0, 0))
                self._process.rlimit(psutil.RLIMIT_FSIZE, (_MAX_FILE, _MAX_FILE))
                self._process.rlimit(psutil.RLIMIT_CPU, (int(min(4 * seconds, 1e9)) + 10,) * 2)

    def ask(self, request: bytes) -> bytes:
        """Send a request and wait for the reply, watching the limits meanwhile."""
        replies: list[bytes | None] = []
        reader = threading.Thread(target=self._exchange, args=(request, replies), daemon=True)
        start = time.monotonic()
        reader.start()
        reader.join(0.03)
        while reader.is_alive():
            if time.monotonic() - start > self._remaining:
                break
            if self._memory() > self.megabytes * 2**20:
                raise Stopped(f"It used more than the limit of {self.megabytes:g} MB of memory.")
            if self._process.poll() is not None:  # one of its children holds the pipe open
                self._kill()
            reader.join(0.03)
        self._remaining -= time.monotonic() - start
        if self._remaining < 0:
            raise Stopped(f"It ran past the time limit of {self.seconds:g} seconds.")
        if not replies:
            raise Stopped(self._death())
        if replies[0] is None:
            raise Stopped(f"It flooded its output: over {_MAX_OUTPUT // 2**20} MB in one call.")
        return replies[0]

    def close(self) -> None:
        """End the process and all that it started."""
        self._memory()  # which takes a last look at its family
        self._kill()
        self._process.wait()
        with suppress(OSError):
            self._process.stdin.close()

    def _exchange(self, request: bytes, replies: list[bytes | None]) -> None:
        with suppress(OSError, ValueError):
            self._process.stdin.write(request)
            self._process.stdin.flush()
        room = _MAX_OUTPUT
        while room > 0:
            line = self._process.stdout.readline(room)
            if not line:
                return
            if line.startswith(MARK):
                replies.append(line.removeprefix(MARK))
                return
            self._last_words = line.strip() or self._last_words
            room -= max(len(line), 16)
        replies.append(None)

    def _memory(self) -> int:
        total = 0
        with suppress(psutil.Error):
            self._descendants.update(self._process.children(recursive=True))
        for process in (self._process, *self._descendants):
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def _kill(self) -> None:
        if psutil.POSIX:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        for process in (self._process, *self._descendants):
            with suppress(psutil.Error):
                process.kill()

    def _death(self) -> str:
        try:
            status = self._process.wait(1)
        except psutil.TimeoutExpired:
            return "It closed its output."
        words = self._last_words.decode(errors="replace")[:200]
        how = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited ({status})"
        return f"Its process {how}." + (f" Its last output: {words}" if words else "")
