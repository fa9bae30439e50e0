"""Threads for the Rust core, joblib tasks, and progress bars."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar
from uuid import UUID, uuid4

from joblib import cpu_count, effective_n_jobs, parallel_config
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from spanlearn._inputs.scalars import check_integer

_Result = TypeVar("_Result")
_MAX_JOBS = 100_000
# Worker threads see no Ctrl-C and cannot be killed. They stop at their next report of progress.
_current_run: ContextVar[UUID | None] = ContextVar("run", default=None)
_abandoned_runs: set[UUID] = set()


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
    run = _current_run.get()
    bar = tqdm(total=total, unit=unit) if verbose else None

    def report(done: int) -> None:
        if run in _abandoned_runs:
            raise CancelledError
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
    run = uuid4()
    if n_workers(n_jobs) == 1:
        results = (task(*args) for args in arguments)
    else:
        parallel = Parallel(n_jobs, prefer="threads" if threads else None, return_as="generator")
        results = parallel(delayed(_run_alone)(run, task, *args) for args in arguments)
    try:
        with progress(verbose, total, unit) as report:
            for done, result in enumerate(results, 1):
                report(done)
                yield result
    except BaseException:
        _abandoned_runs.add(run)
        raise


def _run_alone(run: UUID, task: Callable[..., _Result], *args: Any) -> _Result:
    context = copy_context()
    context.run(_current_run.set, run)
    # The workers fill the cores already, so any n_jobs inside a task comes to one thread.
    with parallel_config(backend="sequential"):
        return context.run(task, *args)
