"""Batches that shrink while their statements time out, and grow back afterwards."""

import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from ...storage.db.database import Database, TooSlowError
from ...storage.queues.troubles import Kind
from ..telemetry import metrics
from ..telemetry.notices import Notice

T = TypeVar("T")

_SHRINKING = 4  # each step costs a whole timeout, so halving would take twice as long
_REST_PER_TIMEOUT = 2  # keeps trials of what has timed out to a third of the time
_LEAST_REST_SECONDS = 2.0
_NOTICE_SECONDS = 30.0


class StuckError(TooSlowError):
    """These items are not done, as they or one before them timed out alone. All others of the batch are."""

    def __init__(self, cause: TooSlowError, items: Sequence[Any], rest_seconds: float) -> None:
        super().__init__(f"{cause}, even for one item alone")
        self.items = items
        self.rest_seconds = rest_seconds
        """How long to leave them."""


class BatchLimit:
    """Of one stage. Its work must be safe to repeat, and be called outside any transaction."""

    def __init__(self, database: Database, stage: str, full_size: int) -> None:
        self._notice = Notice(database, Kind.STAGE, stage)
        self._size = self._full_size = full_size
        self._grows_at = self._stuck_until = 0.0
        self.rest_seconds = _LEAST_REST_SECONDS

    def attempt(self, work: Callable[[int], T]) -> T:
        """For work that takes its own batch, of at most the given size. Raises if it times out with 1.

        A false result means that there was nothing to do, which is no reason to grow.
        """
        while True:
            size, began = self._size, time.monotonic()
            try:
                result = work(size)
            except TooSlowError:
                self.shrink(size, began)
                if size == 1:
                    raise
            else:
                if result:
                    self._grow()
                return result

    def each(
        self,
        items: Sequence[T],
        work: Callable[[Sequence[T]], object],
        key: Callable[[T], Hashable] = id,
        *,
        thorough: bool = True,
    ) -> None:
        """Works through the items in their order, and then raises `StuckError` for any that timed out alone.

        Later items with the `key` of a stuck one are not tried, so that they keep their order. Unless `thorough`, no
        later item is: for a caller who waits, as each might take a whole timeout.
        """
        waiting, stuck = deque(items), list[T]()
        timeout: TooSlowError | None = None
        while waiting and (thorough or not stuck):
            some, began = [waiting.popleft() for _ in range(min(self._size, len(waiting)))], time.monotonic()
            try:
                work(some)
            except TooSlowError as error:
                self.shrink(len(some), began)
                waiting.extendleft(reversed(some))
                if len(some) == 1:
                    stuck += [one for one in waiting if key(one) == key(some[0])]
                    waiting = deque[T](one for one in waiting if key(one) != key(some[0]))
                    timeout = error
            else:
                self._grow()
        if timeout:
            self.report_stuck()
            raise StuckError(timeout, [*stuck, *waiting], self.rest_seconds)

    def shrink(self, size: int, began: float) -> int:
        """The size that follows a timeout of a batch of that size, which began at that monotonic time."""
        metrics.beat()
        rest_seconds = _REST_PER_TIMEOUT * (time.monotonic() - began)
        self._size = max(1, size // _SHRINKING)
        self.rest_seconds = max(_LEAST_REST_SECONDS, rest_seconds)
        # An item that times out alone is no reason to keep the batches of the others small.
        self._grows_at = time.monotonic() + (rest_seconds if size > 1 else 0)
        if size > 1:
            self._report_smaller()
        else:
            self.report_stuck()
        return self._size

    def _grow(self) -> None:
        if time.monotonic() >= self._grows_at:
            self._size = min(2 * self._size, self._full_size)
        if time.monotonic() < self._stuck_until:  # the item has yet to be tried again
            return
        if self._size < self._full_size:
            self._report_smaller()
        else:
            self._notice.clear()

    def report_stuck(self) -> None:
        self._stuck_until = time.monotonic() + 2 * self.rest_seconds
        self._report("a statement times out for one item alone, which is kept and tried again", stopped=True)

    def _report_smaller(self) -> None:
        self._report("a statement timed out, so its batches are smaller", stopped=False)

    def _report(self, reason: str, *, stopped: bool) -> None:
        self._notice.report(reason, stopped=stopped, seconds=_NOTICE_SECONDS + 2 * self.rest_seconds)
