"""Running a bot's process, and killing it with all of its descendants on any operating system."""

import contextlib
import secrets
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import psutil

from broodmind_core.utils.errors import UserError
from match.bot_log import BoundedLog

# A process whose parent has exited is no longer in the process tree, but it keeps this inherited variable.
MARKER_VARIABLE = "BROODMIND_PROCESS_MARKER"
KILL_TIMEOUT, KILL_POLL_INTERVAL = 5.0, 0.01  # seconds


def create_marker(prefix: str = "") -> str:
    return prefix + secrets.token_hex(8)


def _find_marked_processes(marker: str) -> list[psutil.Process]:
    """Return the running processes whose marker starts with `marker`, and their descendants."""
    processes = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(MARKER_VARIABLE, "").startswith(marker):
                processes += [process, *process.children(recursive=True)]
    return processes


def _is_running(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_marked_processes(marker: str, other_processes: Iterable[psutil.Process] = ()) -> None:
    """Kill the processes whose marker starts with `marker`, and `other_processes`. Wait until they have ended."""
    deadline, processes = time.monotonic() + KILL_TIMEOUT, set(other_processes)
    while processes := set(filter(_is_running, [*processes, *_find_marked_processes(marker)])):
        for process in processes:
            with contextlib.suppress(psutil.Error):
                process.kill()
        if time.monotonic() > deadline:
            return
        time.sleep(KILL_POLL_INTERVAL)


@contextlib.contextmanager
def run_process(
    command: Sequence[str], directory: Path, environment: Mapping[str, str], log: BoundedLog, marker_prefix: str = ""
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `command` with its output in `log`. When the block ends, the process and its descendants are killed."""
    marker = create_marker(marker_prefix)
    try:
        process = subprocess.Popen(
            command,
            cwd=directory,
            env={**environment, MARKER_VARIABLE: marker},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
    except OSError as error:
        raise UserError(f"{command[0]} cannot be started: {error.strerror}.") from None
    reader = threading.Thread(target=log.read_stream, args=[process.stdout], daemon=True)
    try:
        reader.start()
        yield process
    finally:
        descendants: list[psutil.Process] = []  # the process may have replaced its environment
        with contextlib.suppress(psutil.Error):
            descendants = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
        process.kill()
        kill_marked_processes(marker, descendants)
        process.wait()
        reader.join(KILL_TIMEOUT)
