"""Whether an error group is new, or is spiking against its own history. Pure rules on counts of distinct tickets."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from ...schemas.alerts import BASELINE, DAY, HOUR, Activity

MIN_SPIKE_TICKETS = 5
_MAX_CHANCE = 0.001
# Tickets crowd into office hours and working days, which is no incident.
_MIN_RATIO = {HOUR: 10, DAY: 3}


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
