"""Running jobs in worker processes that end with their parent, however it ends, and leave no bot running."""

import contextlib
import itertools
import multiprocessing
import os
import shutil
import signal
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from multiprocessing.reduction import ForkingPickler

from threadpoolctl import threadpool_limits

from bot.policy import FunctionPolicy, load_policy
from broodmind_core.utils.errors import UserError
from match.bot_game import Workspace
from match.processes import kill_marked_processes

MAX_WINDOWS_WORKERS = 61  # the limit of ProcessPoolExecutor
WAIT_TIMEOUT = 0.2  # seconds. On Windows, Ctrl-C does not interrupt a wait.

# A worker cannot import a user's function by its module's name, so it loads the function as the parent did.
ForkingPickler.register(FunctionPolicy, lambda policy: (load_policy, (policy.name,)))


def _exit_with_parent(parent_pipe: Connection, workspace: Workspace) -> None:
    with contextlib.suppress(EOFError, OSError):
        parent_pipe.recv_bytes()  # nothing is sent: this returns when the parent closes the pipe, or dies
    kill_marked_processes(workspace.marker)
    shutil.rmtree(workspace.directory, ignore_errors=True)
    os._exit(0)


def _initialize_worker(parent_pipe: Connection, workspace: Workspace) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threadpool_limits(1, "blas")
    threading.Thread(target=_exit_with_parent, args=(parent_pipe, workspace), daemon=True).start()


def run_jobs[Job, Result](
    function: Callable[[Job, Workspace], Result], jobs: Iterable[Job], workspace: Workspace, worker_count: int
) -> Generator[tuple[Job, Result]]:
    """Yield each job with its result, in order of completion. Closing the generator stops the workers."""
    context, remaining_jobs, running_jobs = multiprocessing.get_context("spawn"), iter(jobs), dict[Future, Job]()
    worker_pipe, parent_pipe = context.Pipe(duplex=False)
    worker_count = min(worker_count, MAX_WINDOWS_WORKERS) if os.name == "nt" else worker_count
    with worker_pipe, ProcessPoolExecutor(worker_count, context, _initialize_worker, (worker_pipe, workspace)) as pool:
        try:
            while True:
                for job in itertools.islice(remaining_jobs, worker_count - len(running_jobs)):
                    running_jobs[pool.submit(function, job, workspace)] = job
                if not running_jobs:
                    return
                for future in wait(running_jobs, WAIT_TIMEOUT, FIRST_COMPLETED).done:
                    yield running_jobs.pop(future), future.result()
        except BrokenProcessPool:
            raise UserError("A worker process died. If memory ran out, give a lower --threads.") from None
        finally:
            if running_jobs:
                parent_pipe.close()
