"""A progress bar that appears only when work turns out to be long."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from threading import Event, Thread
from time import process_time
from typing import TypeVar

_Item = TypeVar("_Item")


def progress(items: Iterable[_Item], description: str, patience: float = 3) -> Iterator[_Item]:
    """Yield the items, with a bar on standard error after ``patience`` seconds of work.

    Work is processor time, so that a busy machine does not change what a notebook prints.
    """
    total = len(items) if isinstance(items, Sized) else None
    remaining, deadline = iter(items), process_time() + patience
    for done, item in enumerate(remaining, 1):
        yield item
        if process_time() > deadline:
            from tqdm import tqdm  # Quick jobs pay neither for the import nor for the bar.

            yield from tqdm(remaining, desc=description, total=total, initial=done, leave=False)


@contextmanager
def ticking(description: str, needed: bool = True) -> Iterator[None]:
    """Show the same bar beside one long call into a library, which has no steps to count."""
    done = Event()
    ticks = progress(iter(lambda: done.wait(0.5), True), description)
    clock = Thread(target=list, args=[ticks])
    if needed:
        clock.start()
    try:
        yield
    finally:
        done.set()
        if needed:
            clock.join()
