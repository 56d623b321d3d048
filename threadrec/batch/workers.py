"""An ordered map with bounded work in flight: in this process, in a pool, or on a dask cluster."""

import atexit
import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TypeVar

from threadrec.errors import ThreadrecError

T = TypeVar("T")
R = TypeVar("R")

# Enough that one slow batch does not leave the other workers idle.
_IN_FLIGHT_PER_WORKER = 6
_LEAST_TASKS_FOR_A_POOL = 3
# The work makes many small objects and few cycles, so the default of 700 wastes time.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_LARGEST_KEPT_BLOCK = 30 << 20
_CONNECT_SECONDS = 15
_MOST_WORKERS = 61 if sys.platform == "win32" else sys.maxsize  # Windows waits on at most 63 handles.
_BLAS_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def tune_process() -> None:
    """Set this process up for batch work. Call it before numpy is imported."""
    # More threads would fight the workers.
    os.environ.update(dict.fromkeys(_BLAS_THREADS, "1"))
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Once it has freed a block of this size, glibc keeps the memory of one batch's arrays for the next.
    bytes(_LARGEST_KEPT_BLOCK)
    atexit.register(gc.freeze)  # Spares the collections with which Python ends.


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True, slots=True)
class Workers:
    jobs: int | None = 1
    """None uses every core, if there is work enough."""
    scheduler: str | None = None

    def map(
        self, function: Callable[[T], R], tasks: Iterable[T], weight: Callable[[T], int] = lambda task: 1
    ) -> Iterator[R]:
        """Yield the function's result for each task, in order.

        A task of `weight` n counts n times against the bound, which still leaves each worker one.
        """
        if self.scheduler:
            with _cluster(self.scheduler) as (submit, workers):
                yield from _in_order(submit, function, tasks, weight, workers)
            return
        tasks, most = iter(tasks), min(self.jobs or cores(), _MOST_WORKERS)
        first = list(islice(tasks, max(most, _LEAST_TASKS_FOR_A_POOL))) if most > 1 else []
        count = min(most, len(first))
        alone = count < 2 or (self.jobs is None and len(first) < _LEAST_TASKS_FOR_A_POOL)
        tasks = chain((first.pop(0) for _ in range(len(first))), tasks)
        if alone:
            yield from map(function, tasks)
            return
        with _pool(count) as submit:
            yield from _in_order(submit, function, tasks, weight, lambda: count)


def _in_order(
    submit: Callable[..., Any],
    function: Callable[[T], R],
    tasks: Iterable[T],
    weight: Callable[[T], int],
    workers: Callable[[], int],
) -> Iterator[R]:
    pending: deque[tuple[Any, int]] = deque()

    def is_full(count: int) -> bool:
        return len(pending) > count and sum(load for _, load in pending) >= _IN_FLIGHT_PER_WORKER * count

    for task in tasks:
        pending.append((submit(function, task), weight(task)))
        while pending and (pending[0][0].done() or is_full(workers())):
            yield pending.popleft()[0].result()
    while pending:
        yield pending.popleft()[0].result()


@contextmanager
def _pool(count: int) -> Iterator[Callable[..., Any]]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor  # noqa: PLC0415 - slow to import

    pool = ProcessPoolExecutor(count, initializer=_start_worker)
    try:
        yield pool.submit
    except BrokenExecutor:
        raise ThreadrecError("a worker process died, perhaps for lack of memory; try fewer --jobs") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    import multiprocessing  # noqa: PLC0415 - slow to import

    def follow_parent() -> None:
        """Exit when the parent does, since after a kill nobody is left to stop the workers."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    # Ctrl-C reaches every process, and is the parent's business.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    tune_process()
    threading.Thread(target=follow_parent, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Callable[..., Any], Callable[[], int]]]:
    from concurrent.futures import CancelledError  # noqa: PLC0415 - slow to import

    try:
        import distributed  # noqa: PLC0415 - an optional extra
    except ImportError:
        raise ThreadrecError("--scheduler needs dask: pip install 'threadrec[dask]'") from None

    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ThreadrecError(f"{address}: no dask scheduler answers there ({error})") from None

    def submit(function: Callable[[T], R], task: T) -> Any:
        return client.submit(function, task, pure=False, key=f"threadrec-{os.urandom(12).hex()}")

    try:
        with client:
            _check_versions(client, address)
            # Asked each time, since workers may join while the run goes on.
            yield submit, lambda: max(1, sum(client.nthreads().values()))
    except (dask.KilledWorker, CancelledError, dask.comm.CommClosedError) as error:
        raise ThreadrecError(f"{address}: the cluster lost the work ({error})") from None


def _check_versions(client: Any, address: str) -> None:
    from importlib.metadata import version  # noqa: PLC0415 - slow to import

    ours = version("threadrec")
    for worker, theirs in client.run(version, "threadrec", on_error="return").items():
        if theirs != ours:
            found = theirs if isinstance(theirs, str) else "none"
            raise ThreadrecError(f"{address}: the worker {worker} needs threadrec {ours}, and has {found}")
