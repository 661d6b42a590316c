"""A child process in a scratch folder, under limits. It guards against accidents, not attacks."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

import psutil

from manual_bp.checker.recognise.exchange import Stopped
from manual_bp.checker.running.forking import forked

MARK = b"@manual-bp@"  # starts a reply; all other output is the submission's own
_MAX_OUTPUT = 32 * 2**20  # in one call
_MAX_FILE = 256 * 2**20
_PIPE_SIZE = 4096
_GLANCE = 0.03  # seconds between looks at its memory
_CENSUS = 0.5  # seconds between looks for its children, which go through every process
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# Windows would otherwise give a pipe its legacy code page, which has no δ.
_UTF8 = {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8:backslashreplace"}
_TEMPORARY = ("TMPDIR", "TEMP", "TMP")
_WINDOWS_FAULTS = {  # a process that crashes there exits with one of these, not by a signal
    0xC0000005: "access violation",
    0xC00000FD: "stack overflow",
    0xC0000409: "aborted",
}


class Child:
    """`seconds` bounds the total time spent waiting for it, and `megabytes` its whole family."""

    def __init__(
        self, command: list[str], folder: Path, seconds: float, megabytes: float, **env: str
    ) -> None:
        self.folder, self.seconds, self.megabytes = str(folder), seconds, megabytes
        self._waited = self._glanced = self._counted = 0.0
        self._last_words = b""
        self._replies: SimpleQueue[bytes | Stopped | None] = SimpleQueue()
        settings = dict.fromkeys(_ONE_THREAD, "1") | dict.fromkeys(_TEMPORARY, self.folder) | _UTF8
        env = os.environ | settings | env
        self._process: Any = forked(command, folder, env) or subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._family: list[psutil.Process] = []  # itself first
        self._born = 0.0
        with suppress(psutil.Error, OSError):  # it may have ended already
            self._family.append(own := psutil.Process(self._process.pid))
            self._born = own.create_time()
            if psutil.LINUX:  # these hold even if we are killed first
                own.rlimit(psutil.RLIMIT_CORE, (0, 0))
                own.rlimit(psutil.RLIMIT_FSIZE, (_MAX_FILE, _MAX_FILE))
                own.rlimit(psutil.RLIMIT_CPU, (int(min(4 * seconds, 1e9)) + 10,) * 2)
        Thread(target=self._read, daemon=True).start()

    def ask(self, request: bytes) -> bytes:
        """Send a request and wait for the reply, watching the limits meanwhile."""
        if len(request) < _PIPE_SIZE:
            self._write(request)
        else:  # it could block
            Thread(target=self._write, args=(request,), daemon=True).start()
        while True:
            start = time.monotonic()
            try:
                reply = self._replies.get(timeout=_GLANCE)
                break
            except Empty:
                if self._process.poll() is not None:  # one of its children holds the pipe open
                    self._kill()
            finally:
                self._spend(time.monotonic() - start)
        if isinstance(reply, bytes):
            return reply
        raise reply or Stopped(self._death())

    def close(self) -> None:
        """End the process and all that it started."""
        self._kill()
        self._process.wait()
        with suppress(OSError):
            self._process.stdin.close()

    def _spend(self, seconds: float) -> None:
        self._waited += seconds
        if self._waited > self.seconds:
            raise Stopped(f"It ran past the time limit of {self.seconds:g} seconds.")
        if self._waited > self._counted + _CENSUS:
            self._counted = self._waited
            self._find_family()
        if self._waited > self._glanced + _GLANCE:
            self._glanced, used = self._waited, 0
            for process in self._family:
                with suppress(psutil.Error):
                    used += process.memory_info().rss
            if used > self.megabytes * 2**20:
                raise Stopped(f"It used more than the limit of {self.megabytes:g} MB of memory.")

    def _write(self, request: bytes) -> None:
        with suppress(OSError, ValueError):
            self._process.stdin.write(request)
            self._process.stdin.flush()

    def _read(self) -> None:
        room = _MAX_OUTPUT
        with self._process.stdout as output:
            while room > 0 and (line := output.readline(room)):
                room -= max(len(line), 16)  # short lines cost time, if not space
                if line.startswith(MARK):
                    self._replies.put(line.removeprefix(MARK))
                    room = _MAX_OUTPUT
                else:
                    self._last_words = line.strip() or self._last_words
            flood = Stopped("It floods its output; print less.") if room <= 0 else None
            self._replies.put(flood)

    def _find_family(self) -> None:
        with suppress(psutil.Error, IndexError):
            self._family[1:] = self._family[0].children(recursive=True)

    def _kill(self) -> None:
        self._find_family()
        family = list(self._family)
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        # An orphan in a session of its own still carries the scratch folder's unique name.
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                young = process.create_time() >= self._born
                if young and process.environ().get("TMPDIR") == self.folder:
                    family.append(process)
        for process in family:
            with suppress(psutil.Error):
                process.kill()

    def _death(self) -> str:
        try:
            status = self._process.wait(1)
        except subprocess.TimeoutExpired:
            return "It closed its output."
        words = self._last_words.decode(errors="replace")[:200]
        return f"Its process {ending(status)}." + (f" Its last output: {words}" if words else "")


def ending(status: int) -> str:
    """How a process ended, from its status on any system."""
    if -signal.NSIG < status < 0:
        return f"crashed ({signal.strsignal(-status)})"
    code = status % 2**32
    if code >> 28 == 0xC:  # Windows' range for errors
        return f"crashed ({_WINDOWS_FAULTS.get(code, hex(code))})"
    return f"exited ({status})"
