from datetime import UTC, datetime, timedelta

from ticketseg.analysis.errors.trends import find_spike, is_new
from ticketseg.schemas.alerts import BASELINE, DAY, HOUR, Activity

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)


def steady(per_day, days):
    return [NOW - DAY * (ticket + 0.5) / per_day for ticket in range(int(per_day * days))]


def burst(tickets, within):
    return [NOW - within * ticket / tickets for ticket in range(tickets)]


def spike(times):
    ages = [NOW - time for time in times]
    recent = Activity(
        first_seen=min(times),
        last_hour=sum(age < HOUR for age in ages),
        last_day=sum(age < DAY for age in ages),
        baseline=sum(DAY <= age < DAY + BASELINE for age in ages),
    )
    return find_spike(recent, NOW)


def test_a_group_is_new_for_a_day():
    assert is_new(NOW - timedelta(hours=23), NOW)
    assert not is_new(NOW - DAY, NOW)


def test_a_steady_group_never_spikes_however_large_or_young():
    assert [spike(steady(per_day, days)) for per_day in (1, 20, 500) for days in (2, 5, 60)] == [None] * 9


def test_the_same_burst_is_a_spike_only_for_a_quiet_group():
    found = spike(steady(1, 60) + burst(12, DAY))
    assert (found.window, found.reason) == (DAY, "13 tickets in the last day, where 1.0 are usual")
    assert spike(steady(50, 60) + burst(12, DAY)) is None


def test_a_sharp_burst_shows_within_the_hour():
    assert spike(steady(50, 60) + burst(30, HOUR)).window == HOUR


def test_a_new_group_spikes_from_five_tickets():
    assert spike(burst(4, HOUR)) is None
    assert spike(burst(5, HOUR)).tickets == 5


def test_a_rise_that_chance_explains_is_no_spike():
    assert spike(steady(2, 60) + burst(4, DAY)) is None


def test_an_old_burst_is_neither_a_spike_nor_a_baseline():
    old = [time - 100 * DAY for time in burst(900, DAY)]
    assert spike(old) is None
    assert spike(old + burst(6, DAY)).tickets == 6
