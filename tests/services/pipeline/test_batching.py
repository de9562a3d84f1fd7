from types import SimpleNamespace

import pytest

from ticketseg.services.pipeline import batching


@pytest.mark.parametrize(("worked", "waits"), [(0.0, 0.05), (0.02, 0.03), (0.05, 0.0), (3.0, 0.0)])
def test_only_a_short_round_waits_for_more(monkeypatch, worked, waits):
    slept = []
    monkeypatch.setattr(batching, "time", SimpleNamespace(monotonic=lambda: 100 + worked, sleep=slept.append))
    batching.let_more_gather(began=100)
    assert slept == [pytest.approx(waits)]
