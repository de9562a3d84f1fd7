"""Each recipe trains through `ticketseg train` on tiny data, and its tagger serves like any other."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from support.pipeline import write_events
from ticketseg.console.cli.main import app
from ticketseg.model import Segmenter
from ticketseg.research.papers.chauhan_gupta import domains
from ticketseg.research.papers.chauhan_gupta.answers import read_threads
from ticketseg.research.papers.recipes import RECIPES, AnswerRecipe, CharacterRecipe
from ticketseg.schemas.errors import BadInputError, SettingError
from ticketseg.schemas.updates import PartText

TAGGERS = [name for name, recipe in RECIPES.items() if not isinstance(recipe, AnswerRecipe)]
LEAD_IN, CLOSING = "The order does not arrive, and I get this:", "Please have a look."


def fault(number):
    return f"E{number}: parcel_lost(depot={number});"


def ticket(number):
    return f"{LEAD_IN}\n\n{fault(number)}\n\n{CLOSING}"


def html(number):
    return f"<p>{LEAD_IN}</p><pre>{fault(number)}</pre><p>{CLOSING}</p>"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    start, numbers = len(LEAD_IN) + 2, range(100, 116)
    labelled = [{"text": ticket(n), "spans": [[start, start + len(fault(n)), "error"]]} for n in numbers]
    write_events(folder / "labelled.jsonl", labelled)
    write_events(folder / "marked.jsonl", [{"ticket_id": n, "body": html(n), "body_format": "html"} for n in numbers])
    (folder / "site-packages").mkdir()
    (folder / "site-packages" / "tool.py").write_text("import os\nprint(os.getcwd())\n")
    (folder / "tool.conf").write_text("[main]\nport = 80\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(domains, "_SYSTEM_FOLDERS", [str(folder)])
        patch.setattr(domains, "_package_folders", lambda: [str(folder / "site-packages")])
        patch.chdir(folder)
        yield folder


def train(*arguments):
    return CliRunner().invoke(app, ["train", "--device", "cpu", *arguments], catch_exceptions=False)


@pytest.mark.parametrize("name", TAGGERS)
def test_a_recipe_learns_and_its_model_serves(folder, name):
    by_characters = isinstance(RECIPES[name], CharacterRecipe)
    data = "marked.jsonl" if by_characters else "labelled.jsonl"
    assert train(data, "--recipe", name, "--out", name, "--corpus", "marked.jsonl", "--epochs", "25").exit_code == 0

    segmenter = Segmenter.load(folder / name, "cpu")
    odd = "\0 \ud800 😀 ¶ →\r\n\t" + "x" * 300
    texts = [ticket(777), "", odd, f"{CLOSING}\n\n{CLOSING}", ticket(777) * 3]
    found = segmenter.segment(texts, [(), (), (), [(0, len(CLOSING))], ()])
    assert [(span.label, span.text) for span in found[0]] == [("code" if by_characters else "error", fault(777))]
    assert 0.3 < found[0][0].confidence <= 1
    assert found[0][0].confidence == pytest.approx(segmenter.segment(texts[:1])[0][0].confidence, abs=0.02)
    assert all(span.text == span.text.strip() == odd[span.start : span.end] for span in found[2])
    in_hint = "".join(span.text for span in found[3] if span.end <= len(CLOSING))
    assert in_hint.replace(" ", "") == CLOSING.replace(" ", "")


def test_a_second_run_takes_its_stages_from_the_cache_and_corruption_is_named(folder):
    for out in ("first", "second"):
        done = train("labelled.jsonl", "--recipe", "fasttext", "--out", out, "--epochs", "2")
    assert "step" not in done.output
    assert (folder / "first/weights.safetensors").read_bytes() == (folder / "second/weights.safetensors").read_bytes()
    with pytest.raises(SettingError, match="cannot be a base"):
        train("labelled.jsonl", "--base", "first", "--out", "third")
    (folder / "first/vectors.bin").write_bytes(b"cut short")
    with pytest.raises(SettingError, match=r"vectors\.bin is corrupt"):
        Segmenter.load(folder / "first")


def test_boosts_lift_the_answer_that_shares_the_error(folder):
    def thread(n):
        error = f"java.lang.IllegalStateException: depot{n} closed{n}"
        chatter = " ".join(f"{word}{n}" for word in ("monday", "rain", "lunch", "printer", "holiday"))
        answers = [
            {"body": f"<p>Open it again after {error}</p>", "accepted": True},
            {"body": f"<p>Nothing helps with {chatter}</p>", "accepted": False},
            {"body": f"<p>Downvoted, but about {error} {chatter}</p>", "score": -5},
        ]
        return {
            "body": f"<p>It was all about {chatter}, and then I got this:</p><pre>{error}</pre>",
            "answers": answers,
        }

    write_events(folder / "threads.jsonl", map(thread, range(6)))
    results = {}
    for name in ("whole-question", "gold-segments", "predicted-segments"):
        assert train("threads.jsonl", "--recipe", name, "--out", name).exit_code == 0
        results[name] = json.loads((folder / name / "retrieval.json").read_text())
    assert [(r["answers"], r["mrr"]) for r in results.values()] == [(12, 0.5), (12, 1), (12, 1)]
    assert results["gold-segments"]["boosts"]["block"] == results["predicted-segments"]["boosts"]["error"] == 1


def test_a_refused_thread_names_the_field_and_what_it_takes(tmp_path):
    records = [{"body": "secret"}, {"body": "secret", "format": "secret", "answers": []}]
    missing, wrong = (refusal.reason for refusal in read_threads(write_events(tmp_path / "threads.jsonl", records)))
    assert "answers: Field required" in missing
    assert re.search("format: .*'html'", wrong)
    assert "secret" not in missing + wrong


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("labelled.jsonl --recipe elmo", "no recipe elmo: give one of sentence-only"),
        ("labelled.jsonl --recipe cdme --base fast", "takes no --base"),
        ("labelled.jsonl --corpus marked.jsonl", "--corpus needs the --recipe"),
        ("marked.jsonl --recipe srn-large", "give that with --corpus"),
        ("labelled.jsonl --recipe gold-segments", "16 refusals"),
    ],
)
def test_a_wrong_call_names_its_remedy(folder, arguments, message):
    with pytest.raises((SettingError, BadInputError), match=message):
        train(*arguments.split(), "--out", "refused")
    assert not (folder / "refused").exists()


def test_no_secret_of_the_machine_reaches_a_language_model(folder):
    (folder / "private.conf").write_text("for root's eyes only\n")
    (folder / "private.conf").chmod(0o600)
    (folder / "public.conf").write_text("host = db\npassword = hunter2hunter2\n")
    texts = "".join(domains.domain_texts("config", [PartText("x" * 999, ((0, 999),))]))
    assert "host = db" in texts
    assert "hunter2" not in texts
    assert "eyes" not in texts


def test_serving_the_product_imports_nothing_of_the_papers():
    script = "import sys, ticketseg.console.cli.main, ticketseg.model as m; m.Segmenter.load(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "ticketseg.model.network.network" in modules
    assert "ticketseg.research.papers" not in modules


def test_the_docs_have_a_row_for_each_recipe():
    page = (Path(__file__).parents[3] / "docs/explanation/papers.md").read_text(encoding="utf-8")
    assert set(re.findall(r"(?m)^\| `([\w-]+)` \|", page)) == {*RECIPES, "fast", "accurate"}
