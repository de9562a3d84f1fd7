"""Whether an error group is new, or is spiking against its own history. Pure rules on counts of distinct tickets."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
BASELINE = timedelta(days=28)
"""The history that a group is compared with. It ends a day ago, so that an incident is no part of it."""

MIN_SPIKE_TICKETS = 5
_MAX_CHANCE = 0.001
# Tickets crowd into office hours and working days, which is no incident.
_MIN_RATIO = {HOUR: 10, DAY: 3}


@dataclass(frozen=True, slots=True, kw_only=True)
class Activity:
    """A group's distinct tickets, each counted at the time that it first showed the fault."""

    first_seen: datetime
    last_hour: int
    last_day: int
    """Includes the last hour."""
    baseline: int
    """In the `BASELINE` before the last day."""

    @classmethod
    def of(cls, ticket_times: Iterable[datetime], now: datetime) -> Self:
        """Counts the times of a group's tickets, at least one. A time in the future counts as now."""
        ages = [now - time for time in ticket_times]
        return cls(
            first_seen=now - max(ages),
            last_hour=sum(age < HOUR for age in ages),
            last_day=sum(age < DAY for age in ages),
            baseline=sum(DAY <= age < DAY + BASELINE for age in ages),
        )


@dataclass(frozen=True, slots=True)
class Spike:
    """More tickets within `window` than the group's history explains."""

    window: timedelta
    tickets: int
    expected: float

    @property
    def reason(self) -> str:
        period = "hour" if self.window == HOUR else "day"
        usual = f"{self.expected:.1f} are" if self.expected >= 0.1 else "hardly any are"
        return f"{self.tickets} tickets in the last {period}, where {usual} usual"


def is_new(first_seen: datetime, now: datetime) -> bool:
    """Whether the group's first ticket is less than a day old."""
    return now - first_seen < DAY


def find_spike(activity: Activity, now: datetime) -> Spike | None:
    """The spike of the last day or else of the last hour, if there is one. A new group can spike too."""
    # A young group is judged by the days that it has existed, and a brand-new one by its absence.
    known_for = BASELINE if is_new(activity.first_seen, now) else now - DAY - activity.first_seen
    daily_rate = max(activity.baseline, 1) / (min(max(known_for, DAY), BASELINE) / DAY)
    for window, tickets in ((DAY, activity.last_day), (HOUR, activity.last_hour)):
        expected = daily_rate * (window / DAY)
        is_large = tickets >= max(MIN_SPIKE_TICKETS, _MIN_RATIO[window] * expected)
        if is_large and _chance_of_at_least(tickets, expected) < _MAX_CHANCE:
            return Spike(window, tickets, expected)
    return None


def _chance_of_at_least(count: int, mean: float) -> float:
    """A close upper bound on the Poisson tail for a count well above the mean, where its terms fall geometrically."""
    first_term = math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
    return first_term / (1 - mean / (count + 1))
