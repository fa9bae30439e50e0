"""Threads for the Rust core, joblib tasks, and progress bars."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, TypeVar

from joblib import cpu_count, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from spanlearn._core import Cancellation, check_cancelled
from spanlearn._inputs.scalars import check_integer

__all__ = ["check_cancelled", "n_threads", "n_workers", "progress", "run_tasks"]

_Result = TypeVar("_Result")
_MAX_JOBS = 100_000


def n_workers(n_jobs: int | None) -> int:
    if n_jobs is not None:
        check_integer(n_jobs, "n_jobs", -_MAX_JOBS, _MAX_JOBS)
    return effective_n_jobs(n_jobs)


def n_threads(n_jobs: int | None) -> int:
    """Threads on this machine, however many workers a cluster has."""
    workers = n_workers(n_jobs)
    return workers if workers == 1 else min(workers, cpu_count())


@contextmanager
def progress(verbose: int, total: int, unit: str) -> Iterator[Callable[[int], Any]]:
    """Give a function to call with the number of units done so far."""
    bar = tqdm(total=total, unit=unit) if verbose else None

    def report(done: int) -> None:
        if bar is not None:
            bar.update(done - bar.n)

    with nullcontext() if bar is None else bar:
        yield report
        report(total)


def run_tasks(
    task: Callable[..., _Result],
    arguments: Iterable[tuple[Any, ...]],
    *,
    total: int,
    unit: str,
    n_jobs: int | None,
    verbose: int,
    threads: bool = False,
) -> Iterator[_Result]:
    """Yield the results in order. Dask sends a large argument to each worker only once."""
    results: Iterable[_Result]
    # Worker threads see no Ctrl-C and cannot be killed, so they are asked to stop.
    cancellation = Cancellation()
    if n_workers(n_jobs) == 1:
        results = (task(*args) for args in arguments)
    else:
        prefer = "threads" if threads else None
        streams = get_active_backend(prefer)[0].supports_return_generator
        parallel = Parallel(n_jobs, prefer=prefer, return_as="generator" if streams else "list")
        results = parallel(delayed(_run_alone)(cancellation, task, *args) for args in arguments)
    try:
        with progress(verbose, total, unit) as report:
            for done, result in enumerate(results, 1):
                check_cancelled()
                report(done)
                yield result
    finally:
        cancellation.cancel()


def _run_alone(cancellation: Cancellation, task: Callable[..., _Result], *args: Any) -> _Result:
    # The workers fill the cores already, so any n_jobs inside a task comes to one thread.
    with parallel_config(backend="sequential"):
        return cancellation.watch(partial(task, *args))
