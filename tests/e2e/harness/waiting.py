import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Far above what anything needs: a timeout is there to end a failed test, not to measure speed.
TIMEOUT = 60.0


def wait_until(
    condition: Callable[[], T | None],
    what: str | Callable[[], str] = "the condition",
    timeout: float = TIMEOUT,
) -> T:
    """Return the first true value of condition(). `what` is named in the failure."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value
