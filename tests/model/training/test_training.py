import json
from itertools import pairwise
from pathlib import Path
from random import Random

import pytest

from support.pipeline import ticketseg, write_events
from ticketseg.model import Segmenter
from ticketseg.model.catalog import describe
from ticketseg.model.training.augment import augment
from ticketseg.model.training.calibration import calibrate
from ticketseg.model.training.custom import train_model
from ticketseg.model.training.datasets import read_examples
from ticketseg.model.training.examples import Example
from ticketseg.model.training.scoring import compare, score
from ticketseg.schemas.errors import SettingError
from ticketseg.schemas.spans import Label, Mark


def order(number):
    """A house convention that no bundled model knows."""
    before, inner = f"Order {number} has the state", f"parcel lost at depot {number}"
    span = Mark(len(before) + 2, len(before) + 2 + len(inner), Label.ERROR)
    return Example(str(number), f"{before}\n\n{inner}\n\nPlease have a look.", (span,))


ORDERS = [order(number) for number in range(32)]


def train(out, base="open", epochs=15, progress=lambda *_: None, examples=ORDERS):
    train_model(examples, out, base=base, epochs=epochs, seed=0, device="cpu", progress=progress)


@pytest.mark.parametrize("base", ["open", None])
def test_a_model_learns_from_its_tickets(tmp_path, base):
    train(tmp_path, base)
    [spans] = Segmenter.load(tmp_path).segment([order(777).text])
    assert [(span.label, span.text) for span in spans] == [("error", "parcel lost at depot 777")]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "weights.safetensors"]
    assert ("CC BY-SA" in describe(tmp_path).terms) == bool(base)
    with pytest.raises(SettingError, match="already holds a model"):
        train(tmp_path)


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr("ticketseg.model.training.descent._CHECKPOINT_SECONDS", 0)

    def interrupt(done, *_):
        if done == 3:
            raise KeyboardInterrupt

    train(tmp_path / "whole", epochs=3)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "resumed", epochs=3, progress=interrupt)
    with pytest.raises(SettingError, match="other data or settings"):
        train(tmp_path / "resumed", epochs=3, examples=ORDERS[1:])
    steps = []
    train(tmp_path / "resumed", epochs=3, progress=lambda done, *_: steps.append(done))
    assert steps == [4, 5, 6]
    whole, resumed = (json.loads((tmp_path / name / "model.json").read_text()) for name in ("whole", "resumed"))
    assert whole["sha256"] == resumed["sha256"]


def test_the_commands_train_and_evaluate_a_doccano_export(tmp_path):
    export = write_events(tmp_path / "all.jsonl", [{"text": e.text, "label": e.spans} for e in ORDERS])
    trained = ticketseg("train", export, "--out", tmp_path / "orders", "--epochs", "15")
    assert (trained.returncode, trained.stdout) == (0, b"")
    assert "step 30 of 30" in trained.stderr
    page = tmp_path / "mistakes.html"
    shown = ticketseg("evaluate", export, "--model", tmp_path / "orders", "--format", "text", "--mistakes", page)
    assert "100.00" in shown.stdout.decode()
    assert "the 0 worst of 32 tickets" in page.read_text()


def test_nothing_is_trained_on_refused_labels(tmp_path):
    export = write_events(
        tmp_path / "all.jsonl", [{"text": "a b", "label": []}, {"text": "a", "label": [[0, 5, "code"]]}]
    )
    done = ticketseg("train", export, "--out", tmp_path / "model")
    assert done.returncode == 1
    assert "all.jsonl line 2" in done.stderr
    assert not (tmp_path / "model").exists()


def test_calibration_follows_how_often_spans_are_right():
    cases = list(read_examples(Path(__file__).parents[1] / "mixed-cases.jsonl"))
    half_wrong = cases + [Example(case.id, case.text, ()) for case in cases]
    segmenter = Segmenter.load(device="cpu")

    def error():
        found = segmenter.segment([example.text for example in half_wrong])
        return score(list(map(compare, half_wrong, found)))["calibration_error"]

    before = error()
    calibrate(segmenter._tagger, half_wrong)
    assert before > 0.25 > 0.1 > error()


@pytest.mark.parametrize("seed", range(5))
def test_augmentation_keeps_labels_on_their_words(seed):
    text = "I ran:\n\n\nC0 C1\nE0 E1\n  E2\n\nthen saw /P0 " + "and waited " * 12 + "for:\n\nE3\n\nit ended."
    marks = [("C0 C1", Label.CODE), ("E0 E1\n  E2", Label.ERROR), ("/P0", Label.PATH_URL), ("E3", Label.ERROR)]
    example = Example("1", text, tuple(Mark(text.index(m), text.index(m) + len(m), label) for m, label in marks))
    frame = Example("frame", "Hi,\n\n{body}\n\n-- \nSupport", ())
    random = Random(seed)
    changed = [augment(example, random, strength=1, max_chars=3000, frames=[frame]) for _ in range(100)]
    assert len({each.text for each in changed}) > 30
    for each in changed:
        inner = [(each.text[start:end].replace(">", "").split(), label) for start, end, label in each.spans]
        assert inner == [(mark.split(), label) for mark, label in marks]
        assert all(before.end <= after.start for before, after in pairwise(each.spans))


def test_a_long_block_keeps_its_middle_on_request():
    block = "\n".join(f"line {number}" for number in range(100))
    example = Example("1", f"See:\n{block}", (Mark(5, 5 + len(block), Label.OUTPUT),))
    assert "line 50" not in augment(example, Random(0), strength=0, max_chars=3000).text
    assert augment(example, Random(0), strength=0, max_chars=3000, whole=1) == example


def test_labels_stay_on_their_words_when_line_breaks_are_lost():
    flat = augment(ORDERS[7], Random(0), strength=0, max_chars=3000, flattened=1)
    assert "\n" not in flat.text
    assert [flat.text[start:end] for start, end, _ in flat.spans] == ["parcel lost at depot 7"]
