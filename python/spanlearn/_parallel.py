"""Threads for the Rust core, joblib tasks, and progress bars."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from joblib import cpu_count, effective_n_jobs, parallel_config
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from spanlearn._inputs.scalars import check_integer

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
    if not verbose:
        yield lambda _: None
        return
    with tqdm(total=total, unit=unit) as bar:
        yield lambda done: bar.update(done - bar.n)
        bar.update(total - bar.n)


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
    if n_workers(n_jobs) == 1:
        results = (task(*args) for args in arguments)
    else:
        parallel = Parallel(n_jobs, prefer="threads" if threads else None, return_as="generator")
        results = parallel(delayed(_run_alone)(task, *args) for args in arguments)
    with progress(verbose, total, unit) as report:
        for done, result in enumerate(results, 1):
            report(done)
            yield result


def _run_alone(task: Callable[..., _Result], *args: Any) -> _Result:
    # The workers fill the cores already, so any n_jobs inside a task comes to one thread.
    with parallel_config(backend="sequential"):
        return task(*args)
