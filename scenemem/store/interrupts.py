"""Ctrl-C around the driver, whose connection a KeyboardInterrupt would leave in the middle of a message."""

import asyncio
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def guarded(*, finish_first: bool) -> Iterator[None]:
    """Delivers Ctrl-C after the block. With `finish_first`, only a second one cuts the block short."""
    handler = signal.getsignal(signal.SIGINT)
    if handler is not signal.default_int_handler or threading.current_thread() is not threading.main_thread():
        yield  # the application handles the signal its own way, or this thread gets none
        return
    presses = 0

    def note(*_: object) -> None:
        nonlocal presses
        presses += 1
        if presses > finish_first:
            raise asyncio.CancelledError  # the one exception at which the driver drops its connection

    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if presses:
            raise KeyboardInterrupt from None
