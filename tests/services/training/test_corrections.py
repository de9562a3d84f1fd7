import json

import pytest
from typer.testing import CliRunner

from support.web import new_desk
from ticketseg.console.cli.main import app
from ticketseg.model import Segmenter
from ticketseg.model.catalog import describe
from ticketseg.model.training.datasets import rehearsal_tickets
from ticketseg.services.training.corrections import OldAndNew, Scores, judge, split_by_ticket


def row(ticket, part="description", text=None):
    return {"ticket": f"desk:{ticket}", "id": f"{ticket}/{part}", "text": text or f"{ticket} {part}", "spans": []}


def tickets_of(side):
    return [{part.id.split("/")[0] for part in ticket} for ticket in side]


def test_a_ticket_is_on_one_side_with_all_its_parts_and_stays_there_as_corrections_grow():
    rows = [row(number, part) for part in ("description", "comment:1") for number in range(200)]
    training, held_out = split_by_ticket(rows)
    assert {len(ticket) for ticket in training + held_out} == {2}
    assert all(len(names) == 1 for names in tickets_of(training + held_out))
    assert 35 <= len(held_out) <= 65
    _, earlier = split_by_ticket(rows[:80])
    assert tickets_of(earlier) == tickets_of(held_out)[: len(earlier)]


def test_a_text_that_is_learnt_is_not_tested_in_another_ticket():
    training, held_out = split_by_ticket(row(number, text="the same words") for number in range(40))
    assert training
    assert held_out == []


@pytest.mark.parametrize("ticket", range(8))
def test_a_lone_correction_is_learnt(ticket):
    assert [len(side) for side in split_by_ticket([row(ticket)])] == [1, 0]


@pytest.mark.parametrize(
    ("gains", "general_f1", "verdict"),
    [
        ([1] * 10, 94.5, "better"),
        ([1] * 9, 95, "too_few"),
        ([], 95, "too_few"),
        ([-1] * 10, 95, "worse"),
        ([0] * 30, 95, "unclear"),
        ([9] + [0] * 11, 95, "unclear"),
        ([1] * 30, 93, "forgets"),
    ],
)
def test_a_model_is_called_better_only_on_enough_tickets_and_if_it_kept_the_rest(gains, general_f1, verdict):
    assert judge(gains, OldAndNew(150, 150, Scores(95, 90, 100), Scores(general_f1, 90, 100))) == verdict


def test_the_tickets_that_check_for_forgetting_are_not_rehearsed():
    rehearsed, checked = ({example.text for example in side} for side in rehearsal_tickets())
    assert (len(rehearsed), len(checked), rehearsed & checked) == (400, 150, set())


STATE = "parcel resting at depot"


def order(number):
    """A house convention that no bundled model knows."""
    return f"Order {number} has not come. The tracker has {STATE} {number} since Monday."


@pytest.fixture
def desk(request, tmp_path, monkeypatch):
    with new_desk("sqlite", request, tmp_path) as desk:
        monkeypatch.setenv("TICKETSEG_DATABASE_URL", desk.state.settings.database_url.get_secret_value())
        yield desk


def correct_orders(desk, count):
    desk.feed(*({"ticket_id": str(number), "body": order(number)} for number in range(count)), source="shop")
    for number in range(count):
        [part] = desk.get("ticket", source="shop", ticket_id=number)["parts"]
        span = {"start": part["text"].index(STATE), "end": part["text"].index(" since"), "label": "error"}
        name = {"source": "shop", "ticket_id": str(number), "part_id": part["part_id"]}
        correction = name | {"text_version": part["text_version"], "spans": [span]}
        desk.client.put("/v1/corrections", json=correction).raise_for_status()


def train(*flags):
    return CliRunner().invoke(app, ["train", "--from-corrections", *map(str, flags)])


def test_corrections_are_learnt_without_forgetting_and_nothing_is_switched(desk, tmp_path):
    correct_orders(desk, 56)
    stored = desk.get("segments")
    done = train("--out", tmp_path / "tuned", "--epochs", 5)
    outcome = json.loads(done.stdout)
    held_out, general = outcome["held_out"], outcome["general"]
    assert (outcome["old_model"], outcome["verdict"]) == (describe("open").version, "better")
    assert outcome["trained_tickets"] + held_out["tickets"] == 56
    assert (held_out["old"]["parts_right"], held_out["new"]["parts_right"]) == (0, held_out["parts"])
    assert general["new"]["soft_f1"] >= general["old"]["soft_f1"] - 1 > 90
    assert [span.text for span in Segmenter.load(tmp_path / "tuned").segment([order(777)])[0]] == [f"{STATE} 777"]
    assert desk.get("segments") == stored


def test_the_configured_model_is_tuned_and_few_corrections_are_called_few(desk, tmp_path, monkeypatch):
    monkeypatch.setenv("TICKETSEG_MODEL", "fast")
    correct_orders(desk, 6)
    done = train("--out", tmp_path / "tuned", "--epochs", 1, "--format", "text")
    assert f"Old: {describe('fast').version}\n" in done.stdout
    assert "too few corrections to tell" in done.stdout
    assert "non-commercial" in describe(tmp_path / "tuned").terms


@pytest.mark.parametrize(
    ("flags", "message"),
    [([], "no correction is stored"), (["--base", "none"], "needs a model"), (["all.jsonl"], "takes no FILE")],
)
def test_a_training_that_cannot_be_done_names_the_reason(desk, tmp_path, flags, message):
    assert message in str(train("--out", tmp_path / "tuned", *flags).exception)
    assert not (tmp_path / "tuned").exists()
