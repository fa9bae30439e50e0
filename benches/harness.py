"""Times cases, and prints them as a Markdown table. Peak memory needs Linux with glibc."""

import ctypes
import gc
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Case:
    name: str
    ours: Callable[[], Any]
    peer_name: str
    peer: Callable[[], Any]
    # The least acceptable peer time over our time.
    target: float | None = None
    # Divides the times, to give them per row, tree or round. The peer may do fewer.
    units: int = 1
    peer_units: int | None = None


def seconds(call: Callable[[], Any], budget: float = 1.0) -> float:
    """The best of as many runs as fit the budget: at least three, unless one takes ten budgets."""
    times: list[float] = []
    while sum(times) < budget or (len(times) < 3 and sum(times) < 10 * budget):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def _status(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(call: Callable[[], Any]) -> tuple[float, int]:
    """The time, and how far one call raises the resident memory, in bytes."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, start = _status("VmRSS"), time.perf_counter()
    call()
    first, peak = time.perf_counter() - start, _status("VmHWM") - before
    return first if first > 10 else min(first, seconds(call)), peak


def duration(time: float) -> str:
    scale, unit = next(
        (s, u)
        for s, u in ((1, "s"), (1e3, "ms"), (1e6, "µs"), (1e9, "ns"))
        if time * s >= 1 or u == "ns"
    )
    return f"{float(f'{time * scale:.3g}'):g} {unit}"


def print_header(*columns: str) -> None:
    print_row(*columns)
    print("|" + "---|" * len(columns))


def print_row(*cells: Any) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def run(cases: Iterable[Case]) -> None:
    print_header("Case", "Ours", "Peer", "Its time", "Speed-up", "Target", "Peak MB, ours / peer")
    for case in cases:
        (ours, our_peak), (theirs, their_peak) = measure(case.ours), measure(case.peer)
        ours, theirs = ours / case.units, theirs / (case.peer_units or case.units)
        ratio = theirs / ours
        target = (
            ""
            if case.target is None
            else f"{case.target:.3g}" + " (missed)" * (ratio < case.target)
        )
        memory = f"{our_peak / 1e6:.0f} / {their_peak / 1e6:.0f}"
        speed_up = f"{float(f'{ratio:.3g}'):g}"
        print_row(
            case.name, duration(ours), case.peer_name, duration(theirs), speed_up, target, memory
        )
