"""Starting many children quickly: one Python does the imports, and each child is a fork of it.

Importing takes longer than judging a small file. This is for Linux alone: Windows cannot fork,
and macOS's libraries do not survive it.
"""

import gc
import os
import runpy
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from pathlib import Path

_sharing: list[dict[tuple[str, ...], "_Server"]] = []


@contextmanager
def sharing_imports() -> Iterator[None]:
    """Within this, children that run the same `python -m` command, one at a time, are forks."""
    _sharing.append({})
    try:
        yield
    finally:
        for server in _sharing.pop().values():
            server.close()


def forked(command: list[str], folder: Path, env: dict[str, str]) -> "Fork | None":
    """None if the child must be started in the usual way."""
    if not _sharing or sys.platform != "linux" or "-m" not in command:
        return None
    servers, key = _sharing[-1], tuple(command)
    server = servers[key] = servers.get(key) or _Server(command, env)
    with suppress(OSError, EOFError):  # the server has been ended
        return None if server.busy else Fork(server, folder, env)
    return None


class _Server:
    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        ours, theirs = socket.socketpair()
        at = command.index("-m") + 1
        with theirs:
            self._process = subprocess.Popen(
                [*command[:at], __name__, *command[at:]],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=env,
                start_new_session=True,
            )
        self.channel, self.busy = Connection(ours.detach()), False

    def close(self) -> None:
        self.channel.close()
        self._process.kill()
        self._process.wait()


class Fork:
    """As much of a Popen as Child uses."""

    def __init__(self, server: _Server, folder: Path, env: dict[str, str]) -> None:
        self._server = server
        self._status: int | None = None
        server.channel.send((folder, env))
        (requests, ours), (replies, theirs) = os.pipe(), os.pipe()
        self.stdin, self.stdout = os.fdopen(ours, "wb"), os.fdopen(replies, "rb")
        with os.fdopen(requests), os.fdopen(theirs, "w"):
            for end in (requests, theirs):
                send_handle(server.channel, end, 0)
        self.pid, server.busy = int(server.channel.recv_bytes()), True

    def poll(self, timeout: float | None = 0) -> int | None:
        if self._status is None and self._server.channel.poll(timeout):
            try:
                self._status, self._server.busy = int(self._server.channel.recv_bytes()), False
            except (OSError, EOFError):
                self._status = 1
        return self._status

    def wait(self, timeout: float | None = None) -> int:
        if (status := self.poll(timeout)) is None:
            raise subprocess.TimeoutExpired("", timeout or 0)
        return status


def _serve(module: str) -> None:
    """Fork for each request, and report the child's id and then its status."""
    from numpy import random

    import_module(module)
    del sys.modules[module]  # each child runs it afresh, as __main__
    gc.freeze()  # a child's collections would copy every page
    with Connection(os.dup(0)) as channel:
        while True:
            folder, env = channel.recv()  # the EOFError ends this process with its owner
            requests, replies = recv_handle(channel), recv_handle(channel)
            if not (pid := os.fork()):
                break
            os.close(requests)
            os.close(replies)
            channel.send_bytes(b"%d" % pid)
            channel.send_bytes(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    os.setsid()
    for end, standard in ((requests, 0), (replies, 1), (replies, 2)):
        os.dup2(end, standard)
    os.close(requests)
    os.close(replies)
    os.chdir(folder)
    os.environ.update(env)
    random.seed()  # noqa: NPY002  # or all would draw the same numbers
    runpy.run_module(module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve(sys.argv.pop(1))
