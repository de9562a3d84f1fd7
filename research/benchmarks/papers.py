"""Trains and measures the papers' recipes: `python -m research.benchmarks.papers DATA [RECIPE...]`.

Models and scores are kept in the work folder, so a second run only measures the speed again.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch

from ticketseg.model import Segmenter
from ticketseg.model.catalog import DESCRIPTION_FILE
from ticketseg.model.training.datasets import read_examples
from ticketseg.model.training.examples import Example
from ticketseg.model.training.scoring import compare, score
from ticketseg.research.papers.chrupala.character_tagger import CharacterTagger, chunk_scores
from ticketseg.research.papers.folders import load_paper_model
from ticketseg.research.papers.recipes import RECIPES, AnswerRecipe, CharacterRecipe
from ticketseg.research.papers.runs import Run
from ticketseg.research.papers.training import train_on_labels, train_on_markup

from .common import report, seconds, tickets
from .papers_data import marked_texts

_PRODUCT = ("open", "fast", "accurate")
_CURVE = "learning-curve"
_SHARES = (0.125, 0.25, 0.5, 1.0)


class Study:
    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data, work
        self.marked = cache(partial(marked_texts, data, work))
        self.tickets = cache(partial(tickets, data, 3000))
        announce = partial(print, file=sys.stderr, flush=True)

        def progress(done: int, steps: int, loss: float) -> None:
            if done * 10 // steps > (done - 1) * 10 // steps:
                announce(f"{time.strftime('%T')} step {done} of {steps}, loss {loss:.2f}")

        self.run = Run(
            cache=work / "cache", device=torch.device("cpu"), seed=0, epochs=None, announce=announce, progress=progress
        )

    def scores(self, name: str) -> dict[str, Any]:
        return self._kept(name, partial(self._measure, name))

    def rate(self, name: str) -> str:
        """On as many tickets as take about five seconds."""
        segmenter, texts = Segmenter.load(self._model(name), "cpu"), self.tickets()
        segmenter.segment(texts[-4:])
        count = max(40, min(2900, round(5 * 20 / seconds(lambda: segmenter.segment(texts[-24:-4])))))
        return f"{count / seconds(lambda: segmenter.segment(texts[:count])):,.1f} tickets/s"

    def curve(self, name: str) -> list[float]:
        """Block F1 on the development set, for each share of the training set."""

        def measure(share: float) -> dict[str, Any]:
            torch.manual_seed(self.run.seed)
            model = CharacterTagger(RECIPES[name])
            model.learn(self.marked().training, self.marked().corpus, self.run, share)
            return chunk_scores(model, self.marked().development)

        return [self._kept(f"{name}-{share}", partial(measure, share))["block"]["f1"] for share in _SHARES]

    def _measure(self, name: str) -> dict[str, Any]:
        recipe, folder = RECIPES.get(name), self._model(name)
        is_trained = not recipe or (self.work / name / DESCRIPTION_FILE).exists()
        if isinstance(recipe, AnswerRecipe):
            from ticketseg.research.papers.chauhan_gupta.answers import read_threads, study_answers

            threads = list(read_threads(self.data / "stackoverflow" / "threads.jsonl.gz"))
            return study_answers(recipe, threads, Segmenter.load(device="cpu"))
        if isinstance(recipe, CharacterRecipe):
            if not is_trained:
                train_on_markup(name, recipe, self.marked().training, self.marked().corpus, folder, self.run)
            return chunk_scores(load_paper_model(folder), self.marked().test)
        if not is_trained:
            train_on_labels(name, recipe, self._examples("train"), self.marked().corpus, folder, self.run)
        examples = self._examples("val")
        return score(list(map(compare, examples, Segmenter.load(folder, "cpu").segment([e.text for e in examples]))))

    def _model(self, name: str) -> Any:
        return name if name in _PRODUCT else self.work / name

    def _examples(self, split: str) -> list[Example]:
        items = read_examples(self.data / "askubuntu" / f"{split}.csv.gz")
        return [item for item in items if isinstance(item, Example)]

    def _kept(self, name: str, measure: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        path = self.work / f"{name}.json"
        if not path.exists():
            path.write_text(json.dumps(measure()), encoding="utf-8")
        return json.loads(path.read_bytes())


def _summary(scores: dict[str, Any]) -> str:
    if "soft" in scores:
        interval = " to ".join(map(str, scores["soft_f1_interval"]))
        exact, ratio = scores["exact"]["f1"], scores["span_ratio"]
        return f"soft F1 {scores['soft']['f1']} ({interval}), exact {exact}, span ratio {ratio}"
    return json.dumps(scores)


def _plot(curves: dict[str, Sequence[float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    millions = [10 * share for share in _SHARES]
    for (name, scores), marker in zip(curves.items(), "os^", strict=True):
        axes.plot(millions, scores, marker=marker, label=name)
    axes.set(xscale="log", xlabel="Millions of labelled characters", ylabel="Block F1, development set")
    axes.set_xticks(millions, [f"{count:g}" for count in millions])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


def main() -> None:
    everything = [*RECIPES, *_PRODUCT, _CURVE]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("names", nargs="*", metavar="RECIPE", help=f"default: all of {', '.join(everything)}")
    parser.add_argument("--work", type=Path, default=Path(".cache/papers"))
    parser.add_argument("--no-speed", action="store_true", help="for a machine that is busy")
    arguments = parser.parse_args()
    (arguments.work / "cache").mkdir(parents=True, exist_ok=True)
    study = Study(arguments.data, arguments.work)
    for name in arguments.names or everything:
        if name not in everything:
            parser.error(f"no recipe {name}")
        if name == _CURVE:
            curves = {each: study.curve(each) for each in RECIPES if isinstance(RECIPES[each], CharacterRecipe)}
            _plot(curves, arguments.work / "learning-curve.png")
            report(name, json.dumps(curves))
        elif arguments.no_speed or isinstance(RECIPES.get(name), AnswerRecipe):
            report(name, _summary(study.scores(name)))
        else:
            report(name, f"{_summary(study.scores(name))} | {study.rate(name)}")


if __name__ == "__main__":
    main()
