import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.pipeline import ticketseg, write_events
from ticketseg.model import Span
from ticketseg.model.training.datasets import read_examples
from ticketseg.model.training.examples import Example
from ticketseg.model.training.mistakes import mistakes_page
from ticketseg.model.training.scoring import compare, score
from ticketseg.schemas.spans import Mark

SHARED = Path(__file__).parents[4] / "shared"


def span(start, end, label, confidence):
    return Span(start, end, label, confidence, is_log=False, text="")


def test_the_figures_of_a_small_case():
    example = Example("1", "aa bb cc dd ee", (Mark(0, 6, "code"), Mark(6, 8, "error")))
    found = [span(0, 2, "code", 0.95), span(6, 8, "error", 0.95), span(12, 14, "output", 0.4)]
    scores = score([compare(example, found)])
    assert scores["soft"] == {"p": 66.67, "r": 75.0, "f1": 70.59}
    assert scores["exact"] == {"p": 33.33, "r": 50.0, "f1": 40.0}
    assert scores["span_ratio"] == 1.5
    assert scores["by_label"]["code"] == 66.67
    assert (scores["confusion"]["code"]["prose"], scores["confusion"]["prose"]["output"]) == (0.5, 1.0)
    assert scores["calibration_error"] == round((0.05 + 0.05 + 0.4) / 3, 3)


def test_ticket_text_stays_text_on_the_page_of_mistakes():
    example = Example("<i>", "<script>alert(1)</script> <b>", (Mark(0, 25, "code"),))
    page = mistakes_page([compare(example, []), compare(Example("right", "fine", ()), [])], "v")
    assert '<mark class="code">&lt;script&gt;alert(1)&lt;/script&gt;</mark> &lt;b&gt;' in page
    assert "<i>" not in page
    assert "fine" not in page


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the public data beside the checkout")
def test_evaluate_agrees_with_the_reference_scorer_and_the_model_holds_its_figures(tmp_path):
    gold = SHARED / "data/askubuntu/val.csv.gz"
    events = write_events(tmp_path / "in.jsonl", [{"ticket_id": e.id, "body": e.text} for e in read_examples(gold)])
    unmasked = ticketseg("segment", events, "--no-mask-secrets", "--model", "fast")
    (tmp_path / "found.jsonl").write_bytes(unmasked.stdout)
    reference = subprocess.check_output([sys.executable, SHARED / "tools/score.py", gold, tmp_path / "found.jsonl"])
    [ours] = ticketseg("evaluate", gold, "--model", "fast").rows
    assert ours.items() >= json.loads(reference).items()
    assert ours["soft"]["f1"] >= 81.64 - 0.2
